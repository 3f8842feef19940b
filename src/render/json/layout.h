/* Layout advice and contended cache lines, ready to be shown: the numbers, and their sentences. */
#pragma once

#include "render/json/json.h"
#include "view/layout/layout_view.h"

/* Into the open object. */
void render_layout_json(struct json *json, const struct layout_view *view);

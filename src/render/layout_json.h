/* Layout advice and contended cache lines as JSON; docs/layout-advice.md describes the fields. */
#pragma once

#include "render/json.h"
#include "view/layout/layout_view.h"

/* Into the open object. */
void render_layout_json(struct json *json, const struct layout_view *view);

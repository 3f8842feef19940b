/* Hot types as JSON; docs/struct-layouts.md describes the fields. */
#pragma once

#include "render/json/json.h"
#include "view/types/type_view.h"

/* The members "cache_line", "skid" and "sections" of the open object. */
void render_types_json(struct json *json, const struct type_view *view, bool skips_empty);

/* The views of `hotlens diff` as members of an open JSON document. docs/comparing.md lists the fields. */
#pragma once

#include "render/json/json.h"
#include "render/output.h"
#include "view/diff/cycles.h"
#include "view/diff/listings.h"
#include "view/diff/streams.h"
#include "view/diff/table.h"

void render_recordings_json(struct json *json, const struct comparison *comparison);

void render_diff_json(struct json *json, struct output *output, const struct diff *diff);
void render_cycles_diff_json(struct json *json, const struct cycles_diff *diff);
void render_stream_diff_json(struct json *json, const struct stream_diff *diff);
void render_listing_diff_json(struct json *json, const struct listing_diff *diff);

/* A report, and the blocks of --total-cycles, as members of an open JSON document. */
#pragma once

#include "render/json/json.h"
#include "render/output.h"
#include "view/report/blocks.h"
#include "view/report/report.h"

/* `json` writes to the output's text. */
void render_report_json(struct json *json, struct output *output, struct report *report);
void render_blocks_json(struct json *json, const struct blocks *blocks);

/* A row's "keys": its cells by the names of their keys; null if `cells` is NULL. */
void render_keys_json(struct json *json, const struct report_plan *plan, const char *const *cells);

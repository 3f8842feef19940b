/* --type-stat and --insn-stat, as text and as JSON. */
#pragma once

#include "render/json/json.h"
#include "view/types/type_stats.h"

void render_type_stats(struct buffer *out, const struct type_stats *stats);
void render_instruction_stats(struct buffer *out, const struct type_stats *stats);

/* The members "type_stats" and "instruction_stats" of the open object. */
void render_type_stats_json(struct json *json, const struct type_stats *stats);
void render_instruction_stats_json(struct json *json, const struct type_stats *stats);

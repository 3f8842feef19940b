/* What a recording says of itself, as perf prints it: --header, --stats, --tasks and --mmaps. */
#pragma once

#include "machine/task_list.h"
#include "profile/profile.h"
#include "render/output.h"
#include "view/header/header_lines.h"

void render_header(struct buffer *out, const struct header_lines *lines);
void render_record_stats(struct buffer *out, const struct profile *profile, bool skips_empty);
void render_tasks(struct output *output, const struct task_list *list, bool with_mappings);

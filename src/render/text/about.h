/* --header and --stats, as text in perf's layout and as JSON. */
#pragma once

#include "profile/profile.h"
#include "render/json/json.h"
#include "view/about.h"

void render_about(struct buffer *out, const struct recording_info *recording);

/* The member "header" of the open object. */
void render_about_json(struct json *json, const struct recording_info *recording);

/* --stats. */
void render_stats(struct buffer *out, const struct profile *profile);
void render_stats_json(struct json *json, const struct profile *profile);

/* "965K", as perf's headings round it; a number below 1,000 has a space in place of the letter. */
void render_rough_count(struct buffer *out, uint64_t count);

/* Pieces that several JSON documents share, so that they spell them alike. */
#pragma once

#include "code/store.h"
#include "profile/profile.h"
#include "render/json/json.h"

/* "samples" and "period", in the open object. */
void json_tally(struct json *json, struct tally tally);

/* "file" and "line", in the open object; null where unknown. */
void json_source_place(struct json *json, struct source_location place);

void json_data_access(struct json *json, const char *key, const struct data_access *access);

/* Counts, cycles and branch counters, in the open object. */
void json_run_sums(struct json *json, const struct run *sums, const struct profile *profile, uint32_t event);

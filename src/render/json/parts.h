/* Pieces that several JSON documents share, so that they spell them alike. */
#pragma once

#include "render/json/json.h"
#include "view/report/blocks.h"
#include "view/report/call_tree.h"

/* "warnings", in the open object. They stay to be shown on the terminal too. */
void json_warnings(struct json *json, struct warnings *warnings);

/* null for NO_INDEX. */
void json_index(struct json *json, const char *key, uint32_t index);

/* "samples" and "period", in the open object. */
void json_tally(struct json *json, struct tally tally);

/* "file" and "line", in the open object; null where unknown. */
void json_source_place(struct json *json, struct source_location place);

void json_data_access(struct json *json, const char *key, const struct data_access *access);

/* What only a processor can count of branches. It is null for traced ones. */
void json_measured(struct json *json, const char *key, uint64_t count, bool is_traced);

/* Counts, cycles and branch counters, in the open object. */
void json_run_sums(struct json *json, const struct run *sums, const struct profile *profile, uint32_t event);

/* A row's "keys": its cells by the names of their keys; null if `cells` is NULL. */
void json_keys(struct json *json, const struct report_plan *plan, const char *const *cells);

/* "bit_offset" and "bit_size", in the open object, of a member that is a bit-field. */
void json_bit_field(struct json *json, unsigned offset, unsigned size);

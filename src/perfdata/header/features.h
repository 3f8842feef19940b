/* What the header's features say. A feature that is absent or damaged reads as nothing. */
#pragma once

#include "perfdata/header/header.h"

struct reader feature_reader(const struct header *header, enum feature feature);

/* Goes through a list that starts with its length, while the body finds something to read. */
#define for_each_listed(in) for (uint32_t left_ = reader_u32(in); left_ && reader_left(in); left_--)

/* A string as features hold them: a length, then padded text. In place; "" if it is damaged. */
const char *feature_read_string(struct reader *in);

/* Of a feature that is one string; NULL if it is absent. */
const char *feature_string(const struct header *header, enum feature feature);

/* The times of the first and the last sample; false if they were not recorded. */
bool feature_sample_times(const struct header *header, uint64_t *first, uint64_t *last);

/* The value of a capability of `event`'s PMU, or of any PMU that counts for a core; NULL if there is none. */
const char *feature_pmu_capability(const struct header *header, const struct event *event, const char *name);

/* In bytes; 64 if the recording does not say. */
unsigned feature_cache_line(const struct header *header);

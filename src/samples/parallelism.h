/*
 * A sample's parallelism: how many of the recorded threads were on a processor at its time. It comes from the
 * records of context switches, which are sorted as those that change the machine are. The result is a list of
 * steps through time, so samples need no order. Only the steps of the rounds at hand are kept.
 */
#pragma once

#include "base/sort.h"
#include "perfdata/reading/stream.h"

struct parallelism_step {
	uint64_t time;
	uint32_t count; /* from then on */
};

struct parallelism {
	const struct header *header;
	VEC(struct parallelism_step) steps; /* never empty */

	/* Private. */
	VEC(struct running_news) news; /* not yet applied */
	struct table runners;
	uint32_t running, processors;
	uint32_t era; /* a new one begins where records were lost */
	bool is_by_processor;
	uint32_t sampled_tid; /* of the last sample that became news, as is the time */
	uint64_t sampled_time;
};

void parallelism_init(struct parallelism *parallelism, const struct header *header);
void parallelism_deinit(struct parallelism *parallelism);

/* Takes note of each chunk as it is read. It may run beside parallelism_at(). */
void parallelism_read(struct parallelism *parallelism, const struct chunk *chunk);

/* Makes the steps for these times, of which all records have been read, and forgets earlier ones. */
void parallelism_advance(struct parallelism *parallelism, struct range times);

/* 1 or more. A time that is forgotten gets the earliest that is not. */
static inline uint32_t parallelism_at(const struct parallelism *parallelism, uint64_t time)
{
	const struct parallelism_step *step = vec_last_up_to(&parallelism->steps, time);

	assert(parallelism->steps.items);
	return (step ?: parallelism->steps.items)->count;
}

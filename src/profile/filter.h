/* Which samples a command is asked about, as far as that can be told without symbols. */
#pragma once

#include "perfdata/sample.h"
#include "profile/machine.h"

/* As typed. Any may be NULL. */
struct filter_options {
	const char *pids, *tids, *cpus, *times, *comms, *dsos, *symbols;
};

struct name_list {
	VEC(char *) names;
};

/* An empty list lets everything through. */
bool name_list_admits(const struct name_list *list, const char *name);

/* Numbers from `start` to `end`, both included. */
struct number_list {
	VEC(struct range) ranges;
};

struct filter {
	struct number_list pids, tids, cpus, times;
	struct name_list comms, dsos, symbols;
};

/* Deinitialise the filter whether or not this fails. */
MUST_USE struct error *filter_init(struct filter *filter, const struct filter_options *options,
				   const struct header *header);
void filter_deinit(struct filter *filter);

static inline bool number_list_admits(const struct number_list *list, uint64_t number)
{
	vec_for_each (range, &list->ranges)
		if (number >= range->start && number <= range->end)
			return true;
	return !list->ranges.count;
}

/* --cpu and --time. As in perf, what these leave out is not part of the total. */
static inline bool filter_admits_moment(const struct filter *filter, const struct sample *sample)
{
	return number_list_admits(&filter->cpus, sample->cpu) &&
	       number_list_admits(&filter->times, sample->time);
}

/* --pid, --tid and --comms. */
bool filter_admits_task(const struct filter *filter, const struct machine *machine, uint32_t pid,
			uint32_t tid, uint32_t comm);

/* --dsos, by a module's name or its path. */
bool filter_admits_module(const struct filter *filter, const struct module *module);

/* Which samples a command is asked about, by time and task. The code store applies --dsos and --symbols. */
#pragma once

#include "base/name_list.h"
#include "base/sort.h"
#include "machine/machine.h"
#include "samples/stretch.h"

struct filter_options {
	const char *pids, *tids, *cpus, *times, *parallelisms, *comms, *dsos,
		*symbols; /* as typed, or NULL */
	const char *states; /* likewise. This and the next need --wall */
	bool hides_idle;
	const char *socket, *switch_on, *switch_off; /* as typed, or NULL */
	bool shows_switches; /* the samples that switch on and off */
	struct name_list comm_list, dso_list, symbol_list; /* copies of the options share these */
};

static inline bool filter_options_select(const struct filter_options *options)
{
	return options->pids || options->tids || options->cpus || options->times || options->parallelisms ||
	       options->comms || options->dsos || options->symbols || options->states ||
	       options->hides_idle || options->socket || options->switch_on || options->switch_off;
}

/* Fills the lists. It is done once for all recordings, since a pipe cannot be read twice. */
MUST_USE struct error *filter_options_read(struct filter_options *options);
void filter_options_deinit(struct filter_options *options);

/* Numbers from `start` to `end`, both included. */
struct number_list {
	VEC(struct range) ranges; /* in order, and apart */
};

struct filter {
	struct number_list pids, tids, cpus, times, parallelisms;
	struct number_list sockets;
	struct name_list comms;
	unsigned hidden_states; /* a set of enum thread_state_kind */
	struct table hidden_waits; /* of uint64_t. For --no-idle, whoever opens the source fills it */
};

/* Deinitialise the filter whether or not this fails. */
MUST_USE struct error *filter_init(struct filter *filter, const struct filter_options *options,
				   const struct header *header);
void filter_deinit(struct filter *filter);

static inline bool number_list_admits(const struct number_list *list, uint64_t number)
{
	if (!list->ranges.count)
		return true;
	const struct range *range = vec_last_up_to(&list->ranges, number);
	return range && number <= range->end;
}

/* --cpu and --time. As in perf, what these leave out is not part of the total. */
static inline bool filter_admits_moment(const struct filter *filter, const struct sample *sample)
{
	return number_list_admits(&filter->cpus, sample->cpu) &&
	       number_list_admits(&filter->times, sample->time);
}

/* --cpu, --state and --no-idle. What these leave out is not part of the total either. */
static inline bool filter_admits_stretch(const struct filter *filter, struct wall_stretch stretch,
					 uint32_t cpu)
{
	return number_list_admits(&filter->cpus, cpu) && !(filter->hidden_states & BIT(stretch.state)) &&
	       !(filter->hidden_waits.count && table_find(&filter->hidden_waits, &stretch.wait));
}

/* Or moments by their parallelism, or sockets. What is left out so is part of the total. */
static inline bool filter_selects_tasks(const struct filter *filter)
{
	return filter->pids.ranges.count || filter->tids.ranges.count || filter->comms.names.count ||
	       filter->parallelisms.ranges.count || filter->sockets.ranges.count;
}

/* --pid, --tid and --comms. */
bool filter_admits_task(const struct filter *filter, const struct machine *machine, uint32_t pid,
			uint32_t tid, uint32_t comm);

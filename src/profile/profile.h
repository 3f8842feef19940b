/*
 * What a recording comes down to: counts by address, and by whatever else its spec asks for. Once counted it
 * never changes, so threads may share it. Each array is sorted by module and offset. Within one address, hits
 * go by event in an order that is the same in every run; the other arrays have no fixed order there.
 */
#pragma once

#include "profile/spec.h"
#include "profile/times.h"
#include "samples/info.h"

/* All that tells samples apart but their addresses and callers. It has no padding. */
struct sample_context {
	const uint64_t *values; /* of the spec's fields, for spec_value(); equal values have one copy */
	uint32_t event;
	uint16_t is_exact; /* the sample is free of skid */
	uint16_t lacks_callers; /* KEEP_STACKS: its event records none */
};

struct tally {
	uint64_t samples, period;
};

static inline void tally_add(struct tally *to, struct tally from)
{
	to->samples += from.samples;
	to->period += from.period;
}

/* Sums over the samples of a stack, for a frame that is an end of a branch. */
struct history_sums {
	uint64_t count, cycles, predicted, aborted;
	uint64_t iterations, iteration_cycles; /* of a loop that was folded away here */
	uint64_t as_source; /* how many of `count` had this as the branch's source */
};

static inline void history_sums_add(struct history_sums *to, const struct history_sums *from)
{
	to->count += from->count;
	to->cycles += from->cycles;
	to->predicted += from->predicted;
	to->aborted += from->aborted;
	to->iterations += from->iterations;
	to->iteration_cycles += from->iteration_cycles;
	to->as_source += from->as_source;
}

/* The first frame is the sample's own address, unless this is a history. Unmapped frames in a row are one. */
struct stack {
	uint32_t depth;
	const struct code_address *frames;
	struct history_sums *history; /* KEEP_HISTORY: one for each frame */
};

/* The samples that had one key. */
struct hit {
	struct hit_key {
		struct code_address ip;
		struct sample_context context;
		const struct stack *stack; /* NULL unless kept and recorded */
	} key;
	struct tally tally;
	uint64_t weight; /* summed */
	uint32_t number; /* KEEP_HIT_TIMES: the subject of its moments */
};

/* The samples that had a call in their chain: its inclusive cost. */
struct call_cost {
	struct call_key {
		struct code_address ip;
		uint64_t event;
	} key;
	struct tally tally;
	uint64_t last_sample; /* the last sample added, so that a recursive call is counted once for it */
};

/* For a table of struct call_cost. */
static inline void call_costs_add(struct table *calls, struct call_key key, struct tally tally)
{
	tally_add(&((struct call_cost *)table_insert(calls, &key, NULL))->tally, tally);
}

/*
 * The samples that had an address in no mapping among their callers. Stacks do not keep such addresses: where
 * code has no frame pointers they are garbage, and would make nearly every stack distinct.
 */
struct unmapped_caller {
	struct code_address ip;
	const struct sample_context *context;
	uint64_t period;
};

enum { MOST_UNMAPPED_CALLERS = 500000 };

enum edge_flag {
	EDGE_MISPREDICTED = 1 << 0,
	EDGE_PREDICTED = 1 << 1,
	EDGE_IN_TRANSACTION = 1 << 2,
	EDGE_ABORTED = 1 << 3,
};

/* A taken branch. */
struct edge {
	struct edge_key {
		struct code_address from, to;
		struct sample_context context;
		uint32_t flags;
		uint32_t cycles; /* KEEP_EDGE_CYCLES */
	} key;
	uint64_t count;
};

/* Where branches are counted, each is a sample of period 1. */
static inline struct tally edge_tally(const struct edge *edge)
{
	return (struct tally){ edge->count, edge->count };
}

#define RUN_START_UNKNOWN UINT64_MAX

struct counter_sum {
	uint64_t sum;
	bool is_saturated;
};

/* Only bursts have the last three. */
enum run_kind {
	RUN_TO_BRANCH,
	RUN_TO_STOP, /* it ends with its burst, and `last` is its last byte */
	RUN_BURST_START, /* no code: `last` is the first instruction that a burst is known to have run */
	RUN_BURST_STOP, /* no code: `last` is the first that it did not reach */
};

/*
 * A straight stretch of code from where one taken branch landed to the next one, and what it cost. Runs are
 * keyed by both ends: a loop's first trip and its later ones end alike but differ in length.
 */
struct run {
	struct run_key {
		struct code_address last; /* the branch */
		uint64_t first; /* an offset in the same module, or RUN_START_UNKNOWN */
		uint32_t event;
		uint32_t kind; /* enum run_kind */
	} key;
	uint64_t count;
	uint64_t timed_count, cycles; /* of those that had a cycle count */
	uint32_t bursts; /* how many had it */
	uint32_t last_burst; /* the last one added, so that each counts once */
	uint16_t min_cycles, max_cycles;
	struct counter_sum *counters; /* one for each in the event's counter_layout; NULL if it has none */
};

/* The most that an object can be trusted to be aligned to: programs put stricter types in malloc's blocks. */
enum { DATA_ALIGNMENT = 16 };

/* The data addresses that bursts saw one instruction touch. */
struct traced_access {
	struct code_address ip;
	uint64_t by_remainder[DATA_ALIGNMENT]; /* how many left each when divided by that */
};

/* The branch counters in the samples of one event. */
struct counter_layout {
	uint32_t first, count; /* in the profile's `counters` */
	unsigned width; /* in bits */
};

struct branch_counter {
	const struct event *event;
	char letter[3];
};

/* A period's part of the elapsed time, in thousandths of its unit. The idle task has none. */
static inline uint64_t latency_of(uint64_t period, uint32_t parallelism)
{
	return parallelism ? period * 1000 / parallelism : 0;
}

struct event_profile {
	struct tally total; /* of all samples that --cpu and --time let through */
	struct tally without_callers; /* those of them whose event records no call chains */
	bool has_callers; /* there are others */
	uint64_t weight;
	uint64_t latency, latency_with_callers; /* sums of latency_of(), if field_parallelism is kept */
	uint64_t parallel_samples; /* likewise: those taken while another thread ran */
	uint64_t branches; /* likewise, those that were not left out */
	uint64_t bursts; /* likewise: those of this event, or those whose branches count for it */
	struct counter_layout counters;
};

/* Whether its branches come from bursts, and so say nothing of cycles or predictions. */
static inline bool branches_are_traced(const struct event_profile *event)
{
	return event->bursts;
}

/* What inclusive costs are shares of: the period of the samples that say who called. */
static inline uint64_t period_with_callers(const struct event_profile *event)
{
	return event->has_callers
		       ? event->total.period - MIN(event->without_callers.period, event->total.period)
		       : 0;
}

/* Branch records that cannot be trusted. */
struct branch_faults {
	uint64_t unmapped, crossing, repeated;
	uint64_t unread_bursts; /* their branches are counted, but where they start is not known */
};

static inline void branch_faults_add(struct branch_faults *to, const struct branch_faults *from)
{
	to->unmapped += from->unmapped;
	to->crossing += from->crossing;
	to->repeated += from->repeated;
	to->unread_bursts += from->unread_bursts;
}

struct profile {
	struct recording_info recording;
	const struct machine *machine; /* for the names of threads */
	struct profile_spec spec;
	struct event_profile *events;
	size_t event_count;
	struct hit *hits;
	struct call_cost *calls;
	struct edge *edges;
	struct run *runs;
	struct traced_access *traced_accesses;
	struct unmapped_caller *unmapped; /* none if there are too many */
	struct hit *chain_starts; /* KEEP_CALLS without KEEP_STACKS, until the calls are repaired */
	size_t hit_count, call_count, edge_count, run_count, traced_access_count, unmapped_count,
		chain_start_count;
	bool has_too_many_unmapped;
	VEC(struct branch_counter) counters;
	struct branch_faults branch_faults;
	struct table *wait_sites; /* with --wall: of struct wait_site (waits.h); else NULL */
	struct thread_times thread_times; /* KEEP_THREAD_TIMES */
	struct time_table hit_times; /* KEEP_HIT_TIMES; only to be gone through, since keys may repeat */
	uint64_t cut_chains; /* that the kernel did not follow to their end */
	struct arena arena;
};

/* All the samples of an event. Bursts are in no total, since they stand for no time. */
static inline struct tally profile_recorded(const struct profile *profile, size_t event)
{
	const struct event_profile *counted = &profile->events[event];

	return profile->recording.header->events.items[event]->is_traced
		       ? (struct tally){ counted->bursts, counted->bursts }
		       : counted->total;
}

/* How many of the recording's sample records are no bursts. */
uint64_t profile_sample_records(const struct profile *profile);

/* NULL if no burst ran the instruction. */
const struct traced_access *profile_traced_access(const struct profile *profile, struct code_address ip);

/* Puts hits that are sorted by address in their order within each. */
void profile_order_within_addresses(struct profile *profile);
void profile_deinit(struct profile *profile);

/* Finds the branch counters of each event, and letters them. */
void profile_describe_counters(struct profile *profile, const struct header *header,
			       struct warnings *warnings);

/* Adds all but the key. `to` gets counters of its own, in `arena`. */
void run_add(struct run *to, const struct run *from, uint32_t counter_count, struct arena *arena);

/* Adds `count` runs that took `cycles` together. */
static inline void run_add_timing(struct run *run, uint64_t count, uint64_t cycles, uint16_t min,
				  uint16_t max)
{
	if (!count)
		return;
	run->min_cycles = run->timed_count ? MIN(run->min_cycles, min) : min;
	run->max_cycles = MAX(run->max_cycles, max);
	run->timed_count += count;
	run->cycles += cycles;
}

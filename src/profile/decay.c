#include "profile/decay.h"

#include <math.h>

#include "profile/count/stacks.h"
#include "profile/count/values.h"

enum { OWED_BY_HITS, OWED_BY_CALLS, OWED_BY_EDGES, OWED_BY_RUNS };

/* The next profile, in which nothing points into the two that it is made from. */
struct blend {
	struct table hits, calls, edges, runs;
	struct value_sets values;
	struct stacks stacks;
	struct arena arena;
};

static uint64_t scaled(uint64_t value, double factor)
{
	return factor >= 1 ? value : (uint64_t)round((double)value * factor);
}

/* Thins out `*count`, and returns the share of it that is left. */
static double thin(uint64_t *count, double kept, double *owed)
{
	uint64_t before = *count;

	*owed += (double)before * (1 - kept);
	uint64_t taken = MIN((uint64_t)*owed, before);
	*owed -= (double)taken;
	*count -= taken;
	return before ? (double)*count / (double)before : 0;
}

/* A total is its parts and what the filters left out. The parts are taken out, faded, and put back. */
static void move_parts(struct profile *profile, uint64_t sign)
{
	array_for_each (hit, profile->hits, profile->hit_count) {
		struct event_profile *event = &profile->events[hit->key.context.event];

		tally_add(&event->total,
			  (struct tally){ sign * hit->tally.samples, sign * hit->tally.period });
		event->weight += sign * hit->weight;
	}
	array_for_each (edge, profile->edges, profile->edge_count)
		profile->events[edge->key.context.event].branches += sign * edge->count;
}

static void fade_run(struct run *run, const struct profile *profile, struct decay *decay)
{
	double left = thin(&run->count, decay->kept, &decay->owed[OWED_BY_RUNS]);
	uint64_t timed = scaled(run->timed_count, left);

	run->cycles = timed ? scaled(run->cycles, (double)timed / (double)run->timed_count) : 0;
	run->timed_count = timed;
	for (uint32_t i = 0; run->counters && i < profile->events[run->key.event].counters.count; i++)
		run->counters[i].sum = scaled(run->counters[i].sum, left);
}

static void fade(struct decay *decay, struct profile *profile)
{
	move_parts(profile, -UINT64_C(1));
	array_for_each (event, profile->events, profile->event_count) {
		uint64_t *rests[] = { &event->total.samples, &event->total.period, &event->weight,
				      &event->branches };

		for (size_t j = 0; j < ARRAY_SIZE(rests); j++)
			*rests[j] = (uint64_t)((double)*rests[j] * decay->kept);
	}
	array_for_each (hit, profile->hits, profile->hit_count) {
		double left = thin(&hit->tally.samples, decay->kept, &decay->owed[OWED_BY_HITS]);

		hit->tally.period = scaled(hit->tally.period, left);
		hit->weight = scaled(hit->weight, left);
	}
	array_for_each (call, profile->calls, profile->call_count) {
		double left = thin(&call->tally.samples, decay->kept, &decay->owed[OWED_BY_CALLS]);

		call->tally.period = scaled(call->tally.period, left);
	}
	for (size_t i = 0; i < profile->edge_count; i++)
		thin(&profile->edges[i].count, decay->kept, &decay->owed[OWED_BY_EDGES]);
	for (size_t i = 0; i < profile->run_count; i++)
		fade_run(&profile->runs[i], profile, decay);
	move_parts(profile, 1);
}

static void add_hit(struct blend *blend, const struct hit *hit)
{
	struct hit_key key = hit->key;

	key.context.values = value_sets_keep(&blend->values, key.context.values);
	if (key.stack)
		key.stack = stacks_intern(&blend->stacks, key.stack, &key, &blend->arena);
	struct hit *sum = table_insert(&blend->hits, &key, NULL);
	tally_add(&sum->tally, hit->tally);
	sum->weight += hit->weight;
}

static void add_profile(struct blend *blend, const struct profile *profile)
{
	for (size_t i = 0; i < profile->hit_count; i++)
		if (profile->hits[i].tally.samples)
			add_hit(blend, &profile->hits[i]);
	array_for_each (call, profile->calls, profile->call_count)
		if (call->tally.samples)
			call_costs_add(&blend->calls, call->key, call->tally);
	for (size_t i = 0; i < profile->edge_count; i++) {
		struct edge edge = profile->edges[i];

		if (!edge.count)
			continue;
		edge.key.context.values = value_sets_keep(&blend->values, edge.key.context.values);
		((struct edge *)table_insert(&blend->edges, &edge.key, NULL))->count += edge.count;
	}
	array_for_each (run, profile->runs, profile->run_count)
		if (run->count)
			run_add(table_insert(&blend->runs, &run->key, NULL), run,
				profile->events[run->key.event].counters.count, &blend->arena);
}

/* The fresh profile knows of every event that the old one does. */
static void take_totals(struct profile *next, const struct profile *old, struct profile *fresh)
{
	next->events = fresh->events;
	next->event_count = fresh->event_count;
	fresh->events = NULL;
	spec_add(&next->spec, &fresh->spec);
	next->cut_chains = old->cut_chains + fresh->cut_chains;
	next->branch_faults = old->branch_faults;
	branch_faults_add(&next->branch_faults, &fresh->branch_faults);
	vec_for_each (counter, &fresh->counters)
		vec_push(&next->counters, *counter);
	for (size_t i = 0; i < old->event_count; i++) {
		tally_add(&next->events[i].total, old->events[i].total);
		next->events[i].has_callers |= old->events[i].has_callers;
		next->events[i].weight += old->events[i].weight;
		next->events[i].branches += old->events[i].branches;
		next->events[i].bursts += old->events[i].bursts;
	}
}

void decay_advance(struct decay *decay, struct profile *profile, struct profile *fresh)
{
	struct blend blend = { .hits = TABLE_OF(struct hit, key), .calls = TABLE_OF(struct call_cost, key) };
	struct profile next = { .recording = fresh->recording, .machine = fresh->machine };

	blend.edges = TABLE_OF(struct edge, key);
	blend.runs = TABLE_OF(struct run, key);
	value_sets_init(&blend.values, &fresh->spec);
	stacks_init(&blend.stacks, DEFAULT_MAX_STACK, 0);
	fade(decay, profile);
	add_profile(&blend, profile);
	add_profile(&blend, fresh);
	take_totals(&next, profile, fresh);
	next.hits = table_release_by_address(&blend.hits, &next.hit_count);
	next.calls = table_release_by_address(&blend.calls, &next.call_count);
	next.edges = table_release_by_address(&blend.edges, &next.edge_count);
	next.runs = table_release_by_address(&blend.runs, &next.run_count);
	next.arena = blend.arena;
	arena_adopt(&next.arena, &blend.values.arena);
	profile_order_within_addresses(&next);

	value_sets_deinit(&blend.values);
	stacks_deinit(&blend.stacks);
	profile_deinit(profile);
	profile_deinit(fresh);
	*profile = next;
}

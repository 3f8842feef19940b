#include "analysis/stacks/lending.h"

#include "profile/fields.h"

/* The stacks of one function and thread, and how far one event's samples have got through them. */
struct loan {
	struct loan_key {
		const void *function; /* its symbol, or else its image */
		uint64_t address; /* 0 if it has a symbol */
		uint64_t comm, task; /* 0 unless the profile tells them apart */
		uint64_t event;
	} key;
	VEC(const struct hit *) lenders;
	uint64_t lent_period, borrowers; /* in all */
	size_t next; /* lender */
	uint64_t passed_period, served; /* before that lender; so far */
};

struct lending {
	const struct profile *profile;
	struct code_store *code;
	struct table loans;
	VEC(struct hit) hits;
	struct event_profile *events;
};

static struct loan_key key_of(const struct lending *lending, const struct hit *hit, uint32_t event)
{
	const struct profile_spec *spec = &lending->profile->spec;
	struct resolved_address resolved = code_resolve(lending->code, hit->key.ip);

	return (struct loan_key){ resolved.symbol ? (const void *)resolved.symbol : resolved.image,
				  resolved.symbol ? 0 : resolved.address,
				  *spec_value(spec, hit->key.context.values, &field_comm),
				  *spec_value(spec, hit->key.context.values, &field_task), event };
}

static bool borrows(const struct profile *profile, uint32_t event)
{
	return profile->events[event].total.samples && !profile->events[event].has_callers;
}

static void find_loans(struct lending *lending, uint32_t reference)
{
	const struct profile *profile = lending->profile;

	array_for_each (hit, profile->hits, profile->hit_count) {
		if (!borrows(profile, hit->key.context.event))
			continue;
		struct loan_key key = key_of(lending, hit, hit->key.context.event);

		((struct loan *)table_insert(&lending->loans, &key, NULL))->borrowers += hit->tally.samples;
	}
	array_for_each (hit, profile->hits, profile->hit_count) {
		if (hit->key.context.event != reference || !hit->key.stack || !hit->tally.period)
			continue;
		for (struct loan_key key = key_of(lending, hit, 0); key.event < profile->event_count;
		     key.event++) {
			struct loan *loan =
				borrows(profile, key.event) ? table_find(&lending->loans, &key) : NULL;

			if (!loan)
				continue;
			vec_push(&loan->lenders, hit);
			loan->lent_period += hit->tally.period;
		}
	}
}

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t all)
{
	return part == all ? whole : (uint64_t)((double)whole * (double)part / (double)all + 0.5);
}

/* The lenders, end to end, have as many places as there are borrowers. These take the next free ones. */
static void share_out(struct lending *lending, struct loan *loan, struct hit rest)
{
	rest.key.context.lacks_callers = false;
	while (rest.tally.samples) {
		const struct hit *lender = loan->lenders.items[loan->next];
		uint64_t end = part_of(loan->borrowers, loan->passed_period + lender->tally.period,
				       loan->lent_period);
		uint64_t taken = MIN(rest.tally.samples, end - MIN(end, loan->served));
		struct hit part = rest;

		if (!taken) {
			loan->passed_period += lender->tally.period;
			loan->next++;
			continue;
		}
		part.key.stack = lender->key.stack;
		part.tally = (struct tally){ taken, part_of(rest.tally.period, taken, rest.tally.samples) };
		part.weight = part_of(rest.weight, taken, rest.tally.samples);
		vec_push(&lending->hits, part);
		loan->served += taken;
		rest.tally =
			(struct tally){ rest.tally.samples - taken, rest.tally.period - part.tally.period };
		rest.weight -= part.weight;
	}
}

static void add_hit(struct lending *lending, const struct hit *hit)
{
	const struct sample_context *context = &hit->key.context;
	struct event_profile *event = &lending->events[context->event];

	if (!borrows(lending->profile, context->event)) {
		vec_push(&lending->hits, *hit);
		return;
	}
	struct loan_key key = key_of(lending, hit, context->event);
	struct loan *loan = table_find(&lending->loans, &key);
	if (loan->lenders.count) {
		share_out(lending, loan, *hit);
		return;
	}
	vec_push(&lending->hits, *hit);
	tally_add(&event->without_callers, hit->tally);
	event->latency_with_callers -=
		MIN(event->latency_with_callers,
		    latency_of(hit->tally.period, profile_parallelism(lending->profile, context)));
}

const struct profile *profile_with_lent_callers(const struct profile *profile, struct code_store *code,
						struct arena *arena)
{
	struct lending lending = { profile, code, TABLE_OF(struct loan, key),
				   .events = arena_copy(arena, profile->events,
							profile->event_count * sizeof *profile->events) };
	uint32_t reference = NO_INDEX;
	bool is_wanted = false;

	for (uint32_t i = profile->event_count; i--;) {
		reference = profile->events[i].has_callers ? i : reference;
		if (!borrows(profile, i))
			continue;
		is_wanted = lending.events[i].has_callers = true;
		lending.events[i].without_callers = (struct tally){ 0 };
		lending.events[i].latency_with_callers = lending.events[i].latency;
	}
	if (!is_wanted || reference == NO_INDEX) {
		warnings_add(code->warnings,
			     "--show-ref-call-graph needs an event with call chains and one without, and %s "
			     "has no such "
			     "pair. Record as with -e 'cycles/call-graph=fp/,instructions/call-graph=no/'.",
			     profile->recording.name);
		return profile;
	}
	find_loans(&lending, reference);
	array_for_each (hit, profile->hits, profile->hit_count)
		add_hit(&lending, hit);
	table_for_each (struct loan, loan, &lending.loans)
		vec_deinit(&loan->lenders);
	table_deinit(&lending.loans);

	struct profile *copy = arena_copy(arena, profile, sizeof *profile);
	copy->events = lending.events;
	copy->hits = vec_move_to_arena(&lending.hits, arena);
	copy->hit_count = lending.hits.count;
	return copy;
}

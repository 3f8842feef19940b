/*
 * The types that a profile touched: each one's outline, what each member cost, and the code that touches it.
 * Every sample is charged to one row: its member, or what lies around the members that it may be for.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "view/event_sets.h"
#include "view/memory_levels.h"
#include "view/types/outline.h"

/* What one event charged to something. An instruction that reads and writes counts in both. */
struct data_cost {
	struct tally all, reads, writes;
	uint64_t weight; /* summed: the latency of memory samples */
};

/* Wherever there are `costs` or `tallies` below, there is one for each event of the section. */
struct member_instruction {
	struct resolved_address resolved;
	bool reads, writes;
	struct tally *tallies;
	double heat; /* its shares of the events' totals, in percent and summed: what lists are sorted by */
};

/* One line of one function that touches a member. */
struct member_use {
	const char *function; /* as a report shows it */
	const char *inlined; /* the inlined function that holds `line`, or NULL */
	struct source_location line;
	const char *file; /* as much of its path as tells it apart; NULL if unknown */
	struct data_cost *costs;
	struct member_instruction *instructions; /* the hottest first; at least one */
	uint32_t instruction_count;
	double heat;
};

struct member_costs {
	struct data_cost *costs; /* with all that lies inside the row */
	struct member_use *uses; /* of the row itself, the hottest first */
	struct memory_levels levels; /* likewise; of all events together */
	uint32_t use_count;
};

struct hot_type {
	const struct data_type *type;
	const struct image *image; /* the binary of its hottest use */
	struct outline outline;
	struct member_costs *members; /* one for each row; the first has the type's totals */
	double heat;
};

/* The types of some events that are shown side by side. */
struct type_section {
	struct event_set events;
	const char *title;
	struct tally *totals; /* of the events: what a type's share is a share of */
	struct tally *classes[CLASS_COUNT]; /* where the samples went, typed or not */
	struct hot_type *types; /* the hottest first */
	size_t type_count;
	size_t hidden_types; /* under the limit */
	bool has_weights;
};

struct type_view {
	struct type_section *sections; /* none for events without samples */
	size_t section_count;
	unsigned cache_line;
	const char *skid_note; /* may be NULL */
	struct arena arena;
};

/* Zeroed, these ask for everything, each event by itself. */
struct type_view_options {
	const char *name; /* only types that answer to this; NULL for all */
	enum grouping grouping;
	double percent_limit;
	bool skips_empty_events;
};

/* What to count with. */
void type_view_ask(struct profile_spec *spec, const struct header *header);

/* `attribution` has types, and need not outlive the view. */
void type_view_build(struct type_view *view, struct code_store *code, const struct attribution *attribution,
		     const struct type_view_options *options);
void type_view_deinit(struct type_view *view);

/* A cost's share of its event's, in percent. */
static inline double section_percent(const struct type_section *section, uint32_t event, struct tally part)
{
	return percent_of(part.period, section->totals[event].period);
}

/* A cost's share of its type's, in percent. */
static inline double hot_type_percent(const struct hot_type *type, uint32_t event, struct tally part)
{
	return percent_of(part.period, type->members[0].costs[event].all.period);
}

/* Whether the row has samples of any event. */
bool member_is_sampled(const struct type_section *section, const struct member_costs *member);

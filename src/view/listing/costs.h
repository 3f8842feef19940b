/*
 * What a listing's lines cost, for one set of events. Every array has a tally for each event, item by item,
 * and all are sums of the lines': instructions add up to their source lines, their loops and their function.
 */
#pragma once

#include "analysis/branch_paths.h"
#include "view/listing/listing.h"
#include "view/memory_levels.h"

/* --percent-type. */
struct percent_type {
	bool is_global; /* of the event's total, not the function's */
	bool by_hits; /* of samples, not of periods */
};

MUST_USE struct error *percent_type_parse(const char *text, struct percent_type *type);

/* "local period". */
const char *percent_type_name(struct percent_type type);

/* The memory samples of one line. */
struct line_memory {
	uint64_t samples, weight;
	struct memory_levels levels;
};

struct listing_costs {
	const struct listing *listing;
	struct event_set events;
	bool counts_branch_ends;
	/* Of each of these, the first event that has any in this function; else the first of all. */
	uint32_t samples_column, calls_column, branches_column;

	/* If only an inlined function is counted, its name and which lines are its own; else NULL. */
	const char *only_inlined;
	const bool *is_counted;

	struct tally *of_events, *of_function, *of_parts, *of_lines;
	struct tally *of_recordings; /* the function's, in each that is merged; NULL unless the options ask */
	struct tally *of_sources; /* with what is inlined at them */
	struct tally *of_loops; /* with the loops inside */

	/* These have one entry for each line, and are NULL where there is nothing to say. */
	struct tally *of_calls; /* the samples that have this call in their chain */
	double *stalls; /* the share of the function's period, from 0 to 1, that this probably caused */
	struct line_memory *memory;
	struct cause_site_run *causes;
	const struct paths *paths;
};

/*
 * Unless `name` is NULL, of just the copies of the inlined function that answers to it. A function without
 * samples gets zeros. All lies in `arena`.
 */
void listing_count(struct listing_costs *costs, const struct listing *listing, struct event_set events,
		   const char *name, struct arena *arena);

static inline bool costs_cover(const struct listing_costs *costs, uint32_t line)
{
	return !costs->is_counted || costs->is_counted[line];
}

/* The findings that have a site at a line. */
static inline struct cause_site_run costs_causes(const struct listing_costs *costs, uint32_t line)
{
	return costs->causes ? costs->causes[line] : (struct cause_site_run){ 0 };
}

/* Zeroed, for so many items. */
static inline struct tally *costs_new(const struct listing_costs *costs, size_t count, struct arena *arena)
{
	return arena_array(arena, struct tally, count * costs->events.count);
}

/* The tallies of item `index` in one of the arrays. */
static inline const struct tally *costs_at(const struct listing_costs *costs, const struct tally *array,
					   size_t index)
{
	return array + index * costs->events.count;
}

static inline double costs_percent(const struct listing_costs *costs, struct tally tally, uint32_t column,
				   struct percent_type type)
{
	struct tally whole = type.is_global ? costs->of_events[column] : costs->of_function[column];

	return type.by_hits ? percent_of(tally.samples, whole.samples)
			    : percent_of(tally.period, whole.period);
}

/* The largest local share, in percent, among an item's tallies. */
double costs_heat(const struct listing_costs *costs, const struct tally *tallies);

/* The share of a line's calls in all samples that say who called. There must be `of_calls`. */
double costs_inclusive_percent(const struct listing_costs *costs, uint32_t line);

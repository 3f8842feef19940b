/* How much of a struct's time is a wait for memory, and so the most that advice on it could gain. */
#pragma once

#include "analysis/layout/sharing.h"
#include "analysis/layout/usage.h"

/*
 * In percent of the findings' event: the time that fewer cache lines could save, and that which padding
 * could. Each is 0 unless it is enough of the struct's time to call for advice.
 */
double struct_time_on_misses(const struct struct_usage *usage);
double struct_time_on_sharing(const struct struct_usage *usage);

/* An upper bound on what is saved of that time on misses, if so many percent of the lines are. */
double most_gain(double time, double percent_of_lines);

/* Whether its samples are stalls on memory. They may be so in an event that is not the findings'. */
bool struct_stalls(const struct struct_usage *usage);

/* What else much of its time is put down to; CAUSE_COUNT if there is no such cause. */
enum cause struct_other_cause(const struct struct_usage *usage);

/* Whether bursts or counters saw most of its time. */
static inline bool struct_is_judged(const struct struct_usage *usage)
{
	return 2 * usage->time.judged > usage->time.all;
}

/* The time of a contended line's accesses. `attributed` has the hits, moved for skid. */
double shared_line_time(const struct shared_line *line, const struct layout_causes *causes,
			const struct profile *attributed);

/* What `hotlens compare` measured of whole runs: wall time, CPU time and peak memory. */
#pragma once

#include "analysis/diff/change.h"
#include "base/io/child.h"

struct run_figure {
	const char *name, *title;
	size_t offset; /* in struct child_usage */
	bool is_time; /* else it is bytes */
	bool has_waiting;
	struct change change;
	bool is_regression;
};

enum { RUN_TIMES = 2, RUN_FIGURES = 3 }; /* the times come first */

struct run_figures {
	struct run_figure items[RUN_FIGURES];
	unsigned looks; /* how often the runs may be judged as they come in */
	const char *ending; /* a sentence on why there are no more; may be NULL */
};

/* Sets the items, from so many runs of each side. */
void run_figures_compare(struct run_figures *figures, const struct child_usage *const usages[2],
			 unsigned runs);

/* Whether a time changed, or else both are known to be about the same. */
bool run_figures_are_clear(const struct run_figures *figures);

/* The risk of a false alarm that one look may take. `figures` may be NULL. */
static inline double risk_of_a_look(const struct run_figures *figures)
{
	return FALSE_ALARMS / (figures ? figures->looks : 1);
}

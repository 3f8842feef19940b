#include "view/diff/figures.h"

#define TRIFLING_CHANGE 2.0 /* in percent */

static const struct run_figure kinds[RUN_FIGURES] = {
	{ "wall_time", "Wall time", offsetof(struct child_usage, wall_time), .is_time = true,
	  .has_waiting = true },
	{ "cpu_time", "CPU time", offsetof(struct child_usage, cpu_time), .is_time = true },
	{ "peak_memory", "Peak memory", offsetof(struct child_usage, peak_memory), .is_time = false },
};

void run_figures_compare(struct run_figures *figures, const struct child_usage *const usages[2],
			 unsigned runs)
{
	memcpy(figures->items, kinds, sizeof kinds);
	array_for_each (figure, figures->items, RUN_FIGURES) {
		struct series series[2] = { { .runs = runs }, { .runs = runs } };

		for (int side = 0; side < 2; side++) {
			for (uint32_t run = 0; run < runs; run++) {
				uint64_t value =
					load_u64((const uint8_t *)&usages[side][run] + figure->offset, false);

				series_add(&series[side],
					   (struct run_value){ run, .value = (double)MAX(value, 1) });
			}
		}
		/* The two times share one risk. */
		figure->change =
			change_of_figures(series, (struct conditions){ risk_of_a_look(figures) / RUN_TIMES,
								       .counts_work = !figure->is_time,
								       .has_waiting = figure->has_waiting });
	}
}

bool run_figures_are_clear(const struct run_figures *figures)
{
	bool any_changed = false, all_are_near = true;

	array_for_each (figure, figures->items, RUN_TIMES) {
		any_changed |= figure->change.is_significant;
		all_are_near &= MAX(figure->change.high, -figure->change.low) <= TRIFLING_CHANGE;
	}
	return any_changed || all_are_near;
}

#include "view/diff/notes.h"

#include <math.h>

#include "analysis/diff/pace.h"

#define NOTABLE_PACE 10.0 /* in percent */

#define note(notes, ...) vec_push(&(notes)->sentences, arena_printf(&(notes)->arena, __VA_ARGS__))

static const char *side_word(struct diff_notes *notes, const struct comparison *comparison, uint32_t side)
{
	return comparison->side_count > 2 ? arena_printf(&notes->arena, "side [%u]", side)
	       : side			  ? "the new side"
					  : "the old side";
}

static void note_counts(struct diff_notes *notes, const struct comparison *comparison,
			const struct event_match *match)
{
	struct buffer counts = { 0 };

	for (uint32_t i = 0; i < comparison->side_count; i++)
		buffer_printf(&counts, "%s%u",
			      !i			       ? ""
			      : i + 1 < comparison->side_count ? ", "
							       : " and ",
			      match->runs[i].count);
	note(notes, "Runs: %s. Costs are for one run, and intervals from the spread between runs.",
	     buffer_string(&counts));
	buffer_deinit(&counts);
}

static void note_pace(struct diff_notes *notes, const struct comparison *comparison,
		      const struct event_match *match, uint32_t side)
{
	double percent = pace_change(comparison, match, side);

	if (fabs(percent) >= NOTABLE_PACE)
		note(notes,
		     "Across its functions %s costs %.0f%% %s, as on a machine that was %s throughout.",
		     side_word(notes, comparison, side), fabs(percent), percent > 0 ? "more" : "less",
		     percent > 0 ? "slower" : "faster");
}

void diff_note_runs(struct diff_notes *notes, const struct comparison *comparison,
		    const struct event_match *match)
{
	bool depends_on_machine = !event_counts_work(match->events[0]), is_in_blocks = false;
	uint32_t fewest = UINT32_MAX, most = 0;

	for (uint32_t i = 0; i < comparison->side_count; i++) {
		fewest = MIN(fewest, match->runs[i].count);
		most = MAX(most, match->runs[i].count);
		is_in_blocks |= i && comparison->sides[i].is_in_blocks;
	}
	if (most > 1)
		note_counts(notes, comparison, match);
	/* Where runs take turns, what is common to all functions is no less the program's. */
	for (uint32_t i = 1; (fewest == 1 || is_in_blocks) && i < comparison->side_count; i++)
		note_pace(notes, comparison, match, i);
	if (fewest == 1) {
		note(notes, "One run cannot show how runs differ, so the intervals allow for %s.",
		     depends_on_machine ? "a noisy machine" : "a little of that");
		note(notes, "For a firm answer: %s.",
		     comparison->sides->command
			     ? "more --runs"
			     : "`hotlens compare -- OLD ::: NEW`, or folders from `hotlens run --repeat 5`");
	} else if (is_in_blocks && depends_on_machine) {
		note(notes, "The sides did not take turns, so the intervals allow for drift. `hotlens "
			    "compare` needs none.");
	}
}

static bool leaves_run_out(const struct diff *diff, const struct diff_table *table,
			   const struct diff_entry *entries)
{
	for (uint32_t i = 0; i < diff->comparison->side_count; i++)
		if (entries[i].kept.runs < table->runs[i].count)
			return true;
	return false;
}

static void note_disturbances(struct diff_notes *notes, const struct diff *diff,
			      const struct diff_table *table)
{
	size_t rows = 0;

	for (uint32_t i = 0; i < diff->comparison->side_count; i++) {
		uint32_t run = table->sum.entries[i].kept.disturbed;

		if (run != NO_RUN)
			note(notes, "Left out of the total as disturbed: run %u of %s.", run + 1,
			     side_word(notes, diff->comparison, i));
	}
	vec_for_each (row, &table->rows)
		rows += leaves_run_out(diff, table, row->entries);
	if (rows)
		note(notes, "Rows that leave out a disturbed run: %zu.", rows);
}

void diff_note_table(struct diff_notes *notes, const struct diff *diff, const struct diff_table *table)
{
	if (diff->options->method == DIFF_CHANGE) {
		diff_note_runs(notes, diff->comparison, table->match);
		note_disturbances(notes, diff, table);
	} else if (comparison_has_runs(diff->comparison)) {
		note(notes, "Results are of the periods for one run.");
	}
	if (diff_has_children(diff))
		note(notes, "A row's cost includes that of its callees.");
	if (table->is_traced)
		note(notes, "Branches: traced, so their numbers say nothing of time.");
	if (diff->options->normalizes)
		note(notes, "New costs are scaled to the old total.");
}

void diff_notes_deinit(struct diff_notes *notes)
{
	vec_deinit(&notes->sentences);
	arena_deinit(&notes->arena);
}

/* What makes two sides' rows one, for each sort key. A key that is not listed goes by its text. */
#pragma once

#include "analysis/diff/identity.h"
#include "view/report/report.h"

/* What the plan's keys need. */
enum match_depth plan_match_depth(const struct report_plan *plan);

/*
 * Adds to `crowded` the functions as written that a name and a file do not tell apart in one side's report.
 * Only those go by their lines too, which is less sure.
 */
void find_crowded_functions(struct identity *identity, const struct report *report, struct names *crowded);

/* `crowded` has those of all sides. */
void identity_add_row(struct identity *identity, const struct report_plan *plan, struct key_context *keys,
		      const struct report_row *row, const struct names *crowded);

/* Whether one key of the row stands for all of a binary's code that cannot be matched. */
bool row_key_is_lumped(const struct identity *identity, const struct dimension *key,
		       const struct key_context *keys, const struct report_row *row);

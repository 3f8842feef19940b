/* From claims at instructions to findings at the user's lines. */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/causes/requests.h"

/* `function` is as in a findings_request, and may be NULL. */
finding_list group_claims(const claim_list *claims, const struct requests *requests, const char *function,
			  double percent_limit);

/* Moves those that reach the limit to `findings`, adds all to its totals, and deinitialises the list. */
void keep_findings(struct findings *findings, finding_list *all, double percent_limit);

/* From claims at instructions to findings at the user's lines. */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/causes/requests.h"

/* `function` is as in a findings_request, and may be NULL. */
void group_claims(struct findings *findings, const claim_list *claims, const struct requests *requests,
		  const char *function, double percent_limit);

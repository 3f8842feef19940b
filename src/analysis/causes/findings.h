/*
 * Why the hot code is slow. Time that code asked others for goes to its call (requests.h). The rest is
 * searched function by function (claims/claims.h), with the model of the bursts (model/bursts.h) where there
 * are any. The claims with one cause at one line of the user's, or at a few that lie together, are a finding.
 */
#pragma once

#include "analysis/causes/cause.h"
#include "analysis/causes/evidence.h"
#include "analysis/waiting/waited.h"

/* An instruction that a finding is about: the slow one, or the call that asks for the work. */
struct finding_site {
	struct resolved_address at;
	struct source_location line; /* the user's */
	double percent;
};

struct finding {
	enum symptom symptom;
	unsigned candidates; /* as in a claim */
	double percent;
	enum asker_certainty placing;
	struct own_code own;
	struct resolved_address at; /* the main site of that line */
	struct cause_figures figures; /* of that site */
	double kernel_percent; /* the part of `percent` that is the kernel's */
	const char *data; /* what that touches, as "order.next" or "prices"; may be NULL */
	const struct waited_for *waited; /* of CAUSE_WAITING, but for a processor; else NULL */
	VEC(struct finding_site) sites; /* the largest first */
};

typedef VEC(struct finding) finding_list;

struct searched_function {
	struct function_key key;
	bool is_traced; /* the bursts saw enough of it to judge by */
};

/* A function's time that has no cause. */
struct unexplained {
	struct function_key function;
	double percent;
	struct own_code
		caller; /* of a library's function: the line that asks for most of it; else no image */
	double caller_percent;
};

struct findings {
	finding_list decided, undecided; /* the largest first */
	VEC(struct unexplained) unexplained; /* likewise, and only a few */
	double totals[CAUSE_COUNT]; /* with the findings under the limit */
	double small_percent; /* of the findings under the limit */
	const struct event *event; /* that the percentages are of; NULL if none will do */
	uint64_t period; /* of that event; with --wall, less the idle waits */
	struct waited_list waited; /* empty without --wall */
	bool measures_time;
	uint32_t bursts;
	struct table searched; /* of struct searched_function */
	struct arena arena;
};

struct findings_request {
	double percent_limit;
	const char *function; /* only what lies in the functions that answer to this, or is asked for there */
	const char *listed; /* no other function is of interest than those that answer to this; may be NULL */
	bool names_data; /* and the functions whose time is unexplained */
};

/* The profile was counted with evidence_ask(), and the evidence beside it. */
void findings_init(struct findings *findings, struct code_store *code, const struct profile *profile,
		   const struct evidence *evidence, struct findings_request request);
void findings_deinit(struct findings *findings);

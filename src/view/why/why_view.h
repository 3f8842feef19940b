/* The findings, ready to be shown: each with its source line, and its evidence and remedy in words. */
#pragma once

#include "analysis/causes/findings.h"
#include "debuginfo/sources/sources.h"
#include "view/cell.h"

/* Under this a finding is not shown, unless the user asks. */
#define USUAL_FINDING_PERCENT 2.0

/* An undecided one has its candidates for a cause, and for a remedy the recording that would decide. */
struct why_row {
	const struct finding *finding;
	const char *cause;
	const char *function; /* that has the user's line */
	const char *inside; /* the function whose code has the instruction, if that is another; else NULL */
	bool is_called; /* `function` calls that one, and is not inlined in it */
	const char *source; /* the line's text, without its indent; NULL if it was not found */
	const char *evidence, *remedy;
};

typedef VEC(struct why_row) why_rows;

struct why_view {
	struct findings findings;
	why_rows rows, undecided; /* the largest first */
	const char *heading; /* what was measured; NULL if no comments are wanted */
	VEC(const char *) notes; /* on the time that no row has, and on what the recording cannot show */
	const char *gaps; /* that of the notes which says that the program mostly waited; may be NULL */
	uint64_t samples;
	struct arena arena;
};

struct why_options {
	struct findings_request request;
	struct source_search sources;
	bool reads_sources;
};

/*
 * The profile was counted with evidence_ask(), and the evidence beside it. Fails if the function has no
 * samples, or if no event says anything of causes. Deinitialise the view in either case.
 */
MUST_USE struct error *why_view_build(struct why_view *view, struct code_store *code,
				      const struct profile *profile, const struct evidence *evidence,
				      const struct why_options *options);
void why_view_deinit(struct why_view *view);

/* A row's first line: its share, cause, place and function. */
void why_title_cells(struct cells *cells, const struct why_row *row);

/*
 * What all the listings of one profile share. A listing is made in three steps, so that each can be left out
 * or done again: listing_decode() and listings_add_text() depend only on the code, listing_count() on the
 * profile, and listing_rows() on what the reader wants to see. Any thread may take them, each with its own
 * worker number.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "analysis/cause_sites.h"
#include "base/threads/parallel.h"
#include "debuginfo/sources/sources.h"
#include "isa/text/disassembler.h"
#include "view/about.h"
#include "view/labels.h"

/* As typed; zero is the default throughout. */
struct listing_options {
	struct disassembler_options disassembler;
	struct source_search sources;
	enum skid_mode skid;
	enum choice groups;
	bool without_source; /* no lines and no inlined frames */
	bool with_types, explains; /* each access's field, and the evidence for it */
	bool counts_branch_ends; /* where there are branch stacks, count their ends and not the samples */
	bool asks_for_branch_ends; /* even those of bursts, which say nothing of time */
	bool without_branches, without_calls;
	bool tells_recordings; /* count a function in each of the merged recordings too */
	bool full_paths, skips_empty_events;
};

/* The findings for the margin: those that are known or, with `get`, a way to wait for them. */
struct cause_source {
	const struct cause_sites *known;
	const struct cause_sites *(*get)(void *context);
	void *context;
};

struct lister {
	struct code_store *code;
	const struct profile *profile; /* NULL until lister_take_profile() */
	struct listing_options options;
	struct sampled_functions functions; /* moved for skid if that is on */
	struct event_set *event_sets;
	size_t event_set_count;
	const char *skid_note; /* may be NULL */
	struct cause_source causes; /* the caller's; zeroed while there is none */

	/* Private. */
	struct disassembler *disassembler;
	struct sources *sources;
	struct attribution attribution;
	struct labels labels;
	struct data_follower *followers[MAX_THREADS]; /* by worker; made on first use */
	struct arena arena;
};

/* Checks the options. Deinitialise the lister whether or not this fails. */
MUST_USE struct error *lister_init(struct lister *lister, struct code_store *code,
				   const struct header *header, const struct listing_options *options);

void lister_deinit(struct lister *lister);

/* Raises the warnings about the source files met so far. lister_deinit() does it too. */
void lister_warn(struct lister *lister);

/* Adds what the profile must be counted with. */
void lister_ask(const struct lister *lister, const struct header *header, struct profile_spec *spec);

/* Call it once the samples are counted, and again whenever the profile was replaced. */
void lister_take_profile(struct lister *lister, const struct profile *profile);

/*
 * Reads ahead the debug data that listings will need: that of `function`, or for NULL of all that were
 * sampled. Of the profile it looks only at the hits.
 */
void lister_read_ahead(const struct lister *lister, const struct profile *profile, const char *function);

/* What listings read of the debug data (enum debug_need), for code_prepare(). */
unsigned lister_needs(const struct lister *lister);

/* Whether, for these events, the ends of branches are counted. */
bool lister_counts_branch_ends(const struct lister *lister, struct event_set events);

/* What was counted in a function, and in the whole profile, for one event of `events`. */
struct tally lister_function_total(const struct lister *lister, const struct sampled_function *sampled,
				   struct event_set events, uint32_t column);
struct tally lister_event_total(const struct lister *lister, struct event_set events, uint32_t column);

/* The first of the events that has branch records; NO_INDEX if there is none, or if they are not wanted. */
uint32_t lister_branches_column(const struct lister *lister, struct event_set events);

/* A sampled function's counts of these events, and of any that are numbered between them. */
struct sampled_function lister_function_part(const struct sampled_function *sampled, struct event_set events);

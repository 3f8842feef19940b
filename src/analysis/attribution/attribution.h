/*
 * Attributes each hit to the instruction that really ran, and to the data that this touched. The samples of
 * an imprecise event name the instruction after the one that took the time; where several can have run
 * before, the hit is shared out in whole samples, so that all totals stay what they were.
 */
#pragma once

#include "analysis/attribution/skid.h"
#include "analysis/sampled_functions.h"

/* A lower percentage of samples without debug data shows as such, and needs no remedy. */
#define UNTYPED_WORTH_WARNING 1.0

#define DEBUG_DATA_REMEDY "Build with -g, install the debug package, or set DEBUGINFOD_URLS."

/* --skid. */
enum skid_mode { SKID_MODE_AUTO, SKID_MODE_ON, SKID_MODE_OFF };

/* What `auto` means: figures about data are corrected for skid, and those about code are not. */
static inline bool skid_is_corrected(enum skid_mode mode, bool is_about_data)
{
	return mode == SKID_MODE_AUTO ? is_about_data : mode == SKID_MODE_ON;
}

/* What is known of the instruction that a hit is attributed to, where types were asked for. */
struct hit_detail {
	struct data_access access;
	struct code_address sampled; /* where the hit was before it was moved */
	const char *mnemonic; /* NULL if there is no code to decode */
	const char *variable; /* the global that the sample's data address lies in, or NULL */
	const struct data_name *data; /* see analysis/data/data_names.h; may be NULL */
};

struct attribution {
	const struct profile *sampled;
	struct profile profile; /* has the hits of `sampled`, moved and split, and shares all else with it */
	struct hit_detail *details; /* one for each hit; NULL unless types were asked for */
	enum precision precision; /* the worst that was corrected for */
	struct arena arena;
};

/* The types of functions, kept for a profile that is attributed again and again with the same options. */
struct typing_cache {
	struct table functions;
	struct arena arena;
};

void typing_cache_init(struct typing_cache *cache);
void typing_cache_deinit(struct typing_cache *cache);

struct attribution_options {
	enum skid_mode skid;
	bool finds_types;
	struct typing_cache *cache; /* may be NULL; with one, a single thread does the work */
	bool is_unfiltered; /* the caller applies --dsos and --symbols, to more than the sampled symbol */
};

/* Whether hits are attributed at all, which takes the code's bytes. */
static inline bool attribution_is_needed(struct attribution_options options)
{
	return options.finds_types || skid_is_corrected(options.skid, false);
}

/* Adds what the profile must be counted with. */
void attribution_ask(struct profile_spec *spec, const struct header *header,
		     struct attribution_options options);

/* Leaves out what --dsos and --symbols do. With types, warns of sampled binaries that have no debug data. */
void attribution_init(struct attribution *attribution, struct code_store *code, const struct profile *profile,
		      struct attribution_options options);
void attribution_deinit(struct attribution *attribution);

/* How a hit's address relates to the instruction that caused it. */
enum precision hit_precision(const struct hit *hit, const struct header *header);

/* Prepares `skid` from the samples of a function, and from its branch records if there are any. */
void attribution_prepare_skid(struct skid *skid, const struct sampled_function *sampled,
			      const struct function *function, const struct graph *graph,
			      struct arena *arena);

/* Words for a heading, on what was done about skid; NULL if nothing was. */
const char *attribution_skid_note(const struct attribution *attribution);

/*
 * Charges each hit to the instruction that really ran, and to the data that this touched. The samples of an
 * imprecise event name the instruction after the one that took the time; where several can have run before,
 * the hit is shared out in whole samples, so that all totals stay what they were.
 */
#pragma once

#include "analysis/attribution/skid.h"
#include "analysis/sampled_functions.h"

/* A lower percentage of samples without debug data shows as such, and needs no remedy. */
#define UNTYPED_WORTH_WARNING 1.0

#define DEBUG_DATA_REMEDY "Build with -g, install the debug package, or set DEBUGINFOD_URLS."

/* --skid. */
enum skid_mode {
	SKID_MODE_AUTO, /* the data views correct for it, the others do not */
	SKID_MODE_ON,
	SKID_MODE_OFF,
};

/* What is known of the instruction that a hit is attributed to, where types were asked for. */
struct hit_detail {
	struct data_access access;
	struct code_address sampled; /* where the hit was before it was moved */
	const char *mnemonic; /* NULL if there is no code to decode */
	const char *variable; /* the global that the sample's data address lies in, or NULL */
};

struct attribution {
	/* The profile's hits, moved and split. The rest of it is the study's. */
	struct profile profile;
	struct hit_detail *details; /* one for each hit; NULL unless types were asked for */
	enum precision precision; /* the worst that was corrected for */
	struct arena arena;
};

/* Functions keep their types here, for a profile that is attributed again and again, always with the same
 * options. */
struct typing_cache {
	struct table functions;
	struct arena arena;
};

void typing_cache_init(struct typing_cache *cache);
void typing_cache_deinit(struct typing_cache *cache);

struct attribution_options {
	bool corrects_skid;
	bool finds_types; /* count with attribution_keep() for this */
	struct typing_cache *cache; /* may be NULL; with one, a single thread does the work */
};

/* What to count with, beside whatever else is wanted (enum keep). */
unsigned attribution_keep(const struct header *header);

/* Leaves out what --dsos and --symbols do. With types, warns of sampled binaries that have no debug data. */
void attribution_init(struct attribution *attribution, struct study *study,
		      struct attribution_options options);
void attribution_deinit(struct attribution *attribution);

/* How a hit's address relates to the instruction that caused it. */
enum precision hit_precision(const struct hit *hit, const struct header *header);

/* Prepares `skid` from the samples of a function, and from its branch records if there are any. */
void attribution_prepare_skid(struct skid *skid, const struct sampled_function *sampled,
			      const struct function *function, const struct graph *graph, struct study *study,
			      struct arena *arena);

/* Words for a heading, on what was done about skid; NULL if nothing was. */
const char *attribution_skid_note(const struct attribution *attribution);

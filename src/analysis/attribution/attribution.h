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

/* What is known of a charge's instruction, where types were asked for. */
struct touch {
	struct data_access access;
	struct place sampled; /* where the hit was before it was moved */
	const char *mnemonic; /* NULL if there is no code to decode */
	const char *variable; /* the global that the sample's data address lies in, or NULL */
};

struct charges {
	/* The profile's hits, moved and split. The rest of it is the study's. */
	struct profile profile;
	struct touch *touches; /* one for each hit; NULL unless types were asked for */
	enum precision precision; /* the worst that was corrected for */
	struct arena arena;
};

/* Functions stay decoded here for a profile that is charged again and again, always with the same options. */
struct charge_cache {
	struct table functions;
	struct arena arena;
};

void charge_cache_init(struct charge_cache *cache);
void charge_cache_deinit(struct charge_cache *cache);

struct charge_options {
	bool corrects_skid;
	bool finds_types; /* count with charges_keep() for this */
	struct charge_cache *cache; /* may be NULL; with one, a single thread does the work */
};

/* What to count with, beside whatever else is wanted (enum keep). */
unsigned charges_keep(const struct header *header);

/* Leaves out what --dsos and --symbols do. With types, warns of sampled binaries that have no debug data. */
void charges_init(struct charges *charges, struct study *study, struct charge_options options);
void charges_deinit(struct charges *charges);

/* How a hit's address relates to the instruction that caused it. */
enum precision hit_precision(const struct hit *hit, const struct header *header);

/* Prepares `skid` from the samples of a subject, and from its branch records if there are any. */
void charges_prepare_skid(struct skid *skid, const struct subject *subject, const struct function *function,
			  const struct graph *graph, struct study *study, struct arena *arena);

/* Words for a heading, on what was done about skid; NULL if nothing was. */
const char *charges_skid_note(const struct charges *charges);

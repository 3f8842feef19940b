/*
 * A profile sorted by function. A subject is a function with its cold parts, and all that was counted in it:
 * whatever works on functions one at a time starts from here.
 */
#pragma once

#include "analysis/study.h"

/* Something that was counted, at a link-time address. */
struct evidence {
	uint64_t address;
	const void *item;
};

enum evidence_kind {
	EVIDENCE_HIT, /* struct hit */
	EVIDENCE_CALL, /* struct call_cost, at the call */
	EVIDENCE_RUN, /* struct run, at its last instruction */
	EVIDENCE_EXIT, /* struct edge, at its source */
	EVIDENCE_ENTRY, /* struct edge, at its target */
	EVIDENCE_KINDS,
};

struct subject {
	struct subject_key {
		struct image *image;
		const struct symbol *symbol; /* the main part; NULL for all of the image that has no symbol */
	} key;
	VEC(struct evidence) evidence[EVIDENCE_KINDS];
};

struct subjects {
	struct table table; /* of struct subject */
};

/* Takes in all of `profile` that --dsos and --symbols let through. */
void subjects_init(struct subjects *subjects, struct study *study, const struct profile *profile);
void subjects_deinit(struct subjects *subjects);

uint32_t evidence_event(enum evidence_kind kind, const struct evidence *evidence);

/* Orders the evidence of each kind by its event first, for subject_of_events(). */
void subjects_order_by_event(struct subjects *subjects);

/* A subject that shares the evidence whose events' indices lie in `events`. It is not to be changed. */
struct subject subject_of_events(const struct subject *subject, struct range events);

/* The subject that `symbol` is a part of; NULL if nothing was counted in it. */
struct subject *subjects_find(const struct subjects *subjects, struct image *image,
			      const struct symbol *symbol);

/* For a function of any image. */
struct subject_key subject_key_of(struct image *image, const struct symbol *symbol);

/*
 * Samples that lie inside an instruction prove that the code is not what was recorded. Warns of them, and
 * returns whether there were any.
 */
bool subject_warn_if_stale(const struct subject *subject, const struct function *function,
			   struct warnings *warnings);

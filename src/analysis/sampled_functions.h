/*
 * A profile sorted by function. Each function comes with its cold parts, and all that was counted in them:
 * whatever works on functions one at a time starts from here.
 */
#pragma once

#include "code/flow/function.h"
#include "code/store.h"
#include "profile/profile.h"

/* Something that was counted, at a link-time address. */
struct counted_item {
	uint64_t address;
	union {
		const void *item;
		const struct hit *hit;
		const struct call_cost *call;
		const struct run *run;
		const struct edge *edge;
	};
};

enum counted_kind {
	COUNTED_HIT, /* struct hit */
	COUNTED_CALL, /* struct call_cost, at the call */
	COUNTED_RUN, /* struct run, at its last instruction */
	COUNTED_EXIT, /* struct edge, at its source */
	COUNTED_ENTRY, /* struct edge, at its target */
	COUNTED_KINDS,
};

struct sampled_function {
	struct function_key key;
	const struct code_store *code;
	const struct profile *profile; /* which the items are from */
	VEC(struct counted_item) counted[COUNTED_KINDS];
};

struct sampled_functions {
	struct table table; /* of struct sampled_function */
};

/* Takes in all of `profile` that --dsos and --symbols let through; or all of it. */
void sampled_functions_init(struct sampled_functions *functions, struct code_store *code,
			    const struct profile *profile);
void sampled_functions_init_unfiltered(struct sampled_functions *functions, struct code_store *code,
				       const struct profile *profile);
void sampled_functions_deinit(struct sampled_functions *functions);

uint32_t counted_event(enum counted_kind kind, const struct counted_item *counted);

/* Orders the counted items of each kind by its event first, for sampled_function_of_events(). */
void sampled_functions_order_by_event(struct sampled_functions *functions);

/* A function that shares the items whose events' indices lie in `events`. It is not to be changed. */
struct sampled_function sampled_function_of_events(const struct sampled_function *sampled,
						   struct range events);

/* The function that `symbol` is a part of; NULL if nothing was counted in it. */
struct sampled_function *sampled_functions_find(const struct sampled_functions *functions,
						struct image *image, const struct symbol *symbol);

/*
 * Samples that lie inside an instruction prove that the code is not what was recorded. Warns of them, and
 * returns whether there were any.
 */
bool sampled_function_warn_if_stale(const struct sampled_function *sampled, const struct function *function,
				    struct warnings *warnings);

/* Which binary of an old recording each binary of a new one stands for. */
#pragma once

#include "analysis/diff/symbol_matcher.h"
#include "code/store.h"

struct image_pair {
	struct image *new, *old; /* `old` may be NULL */
	bool is_same_build;
	const struct image_pair *next_of_old; /* another that has the same old image, or NULL */
};

/* How an old image stands to all the new ones that are paired with it. */
struct old_image {
	const struct image_pair *pairs; /* the first of them, or NULL */
	bool was_rebuilt; /* some are of another build */
	bool differs_in_names; /* some have symbols where it has none, or none where it has */
};

struct image_pairs {
	/* Private. Both are by module. */
	struct image_pair *of_new;
	struct old_image *of_old;
	size_t new_count, old_count;
};

/* Pairs the binaries that the two programs have opened so far. */
void image_pairs_init(struct image_pairs *pairs, const struct code_store *old, const struct code_store *new,
		      struct symbol_matcher *matcher);
void image_pairs_deinit(struct image_pairs *pairs);

struct image_pair image_pairs_of_new(const struct image_pairs *pairs, struct image *new);

/* Zeroed for an image that is not the old recording's. */
struct old_image image_pairs_of_old(const struct image_pairs *pairs, const struct image *old);

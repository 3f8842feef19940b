/*
 * Lines up two sequences without changing the order of either. Short ones get the best alignment; long ones
 * are first cut at stretches that occur once in each, so that the work stays near linear.
 */
#pragma once

#include "base/util.h"

#define UNALIGNED UINT32_MAX

/* Tokens of one kind may stand for each other; those that agree in their detail too are preferred. */
struct token {
	uint32_t kind, detail;
};

struct tokens {
	const struct token *items;
	uint32_t count;
};

static inline bool tokens_equal(struct token a, struct token b)
{
	return a.kind == b.kind && a.detail == b.detail;
}

/* Gives each token of `new` the index of its partner in `old`, or UNALIGNED. */
void align_tokens(struct tokens old, struct tokens new, uint32_t *partners);

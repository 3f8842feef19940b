/*
 * Lines up two sequences without changing the order of either. Short ones get the best alignment; long ones
 * are first cut at stretches that occur once in each, so that the work stays near linear.
 */
#pragma once

#include "base/util.h"

#define UNALIGNED UINT32_MAX

/* Tokens of one kind may stand for each other; those that agree in their detail too are preferred. */
struct align_token {
	uint32_t kind, detail;
};

struct align_tokens {
	const struct align_token *items;
	uint32_t count;
};

static inline bool tokens_equal(struct align_token a, struct align_token b)
{
	return a.kind == b.kind && a.detail == b.detail;
}

/* Gives each token of `new` the index of its partner in `old`, or UNALIGNED. */
void align_tokens(struct align_tokens old, struct align_tokens new, uint32_t *partners);

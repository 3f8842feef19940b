/*
 * The values that one pointer has had through time. Setting it takes constant time and asking for any moment
 * logarithmic time, however often it changed. It lies in an arena, and a zeroed one has always been NULL.
 */
#pragma once

#include "base/arena.h"
#include "base/sort.h"

struct history {
	struct version {
		uint64_t since;
		void *value;
	} * versions;
	uint32_t count;
};

static inline void *history_latest(const struct history *history)
{
	return history->count ? history->versions[history->count - 1].value : NULL;
}

/* A `stamp` before that of the last change counts as that one. */
static inline void history_set(struct history *history, uint64_t stamp, void *value, struct arena *arena)
{
	uint32_t count = history->count;

	if (value == history_latest(history))
		return;
	if (count && stamp <= history->versions[count - 1].since) {
		history->versions[count - 1].value = value;
		return;
	}
	/* There is room for the next power of two. */
	if (!(count & (count - 1))) {
		struct version *grown = arena_take(arena, MAX(2 * (size_t)count, 1) * sizeof *grown);

		if (count)
			memcpy(grown, history->versions, count * sizeof *grown);
		history->versions = grown;
	}
	history->versions[history->count++] = (struct version){ stamp, value };
}

/* How many versions there were by `stamp`. */
static inline uint32_t history_count_at(const struct history *history, uint64_t stamp)
{
	return count_up_to(history->versions, history->count, sizeof *history->versions, stamp);
}

/* NULL before the first value. Narrows `stamps` to those for which the answer is the same. */
static inline void *history_at(const struct history *history, uint64_t stamp, struct range *stamps)
{
	uint32_t count = history_count_at(history, stamp);

	if (count < history->count)
		stamps->end = MIN(stamps->end, history->versions[count].since);
	if (!count || !history->versions)
		return NULL;
	stamps->start = MAX(stamps->start, history->versions[count - 1].since);
	return history->versions[count - 1].value;
}

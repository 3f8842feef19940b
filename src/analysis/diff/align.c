#include "analysis/diff/align.h"

#include "base/sort.h"
#include "base/table.h"
#include "base/vec.h"

/* The first limit also keeps every score within 16 bits. */
enum { MOST_CELLS = 1 << 20, ANCHOR_LENGTH = 6, MOST_ANCHORINGS = 3 };
enum { KIND_SCORE = 2, EQUAL_SCORE = 3 };

struct aligner {
	const struct align_token *old, *new;
	uint32_t *partners;
};

/* A part of each sequence. */
struct window {
	uint32_t old, old_end, new, new_end;
};

struct token_range {
	uint64_t hash;
	uint32_t old, new; /* where it last occurred */
	uint32_t in_old, in_new;
	uint32_t before; /* in a chain of anchors: the index of the one before, or UNALIGNED */
};

static void align_window(const struct aligner *aligner, struct window window, unsigned anchorings);

static unsigned score_of(struct align_token a, struct align_token b)
{
	return a.kind != b.kind ? 0 : a.detail == b.detail ? EQUAL_SCORE : KIND_SCORE;
}

static void align_best(const struct aligner *aligner, struct window window)
{
	const struct align_token *old = aligner->old + window.old, *new = aligner->new + window.new;
	size_t rows = window.old_end - window.old, columns = window.new_end - window.new, width = columns + 1;
	uint16_t *best = xcalloc((rows + 1) * width, sizeof *best); /* of what follows each pair of places */

	for (size_t i = rows; i--;) {
		for (size_t j = columns; j--;) {
			uint16_t *cell = &best[i * width + j];
			unsigned paired = cell[width + 1] + score_of(old[i], new[j]),
				 skipped = MAX(cell[1], cell[width]);

			*cell = MAX(paired, skipped);
		}
	}
	for (size_t i = 0, j = 0; i < rows && j < columns;) {
		const uint16_t *cell = &best[i * width + j];
		unsigned score = score_of(old[i], new[j]);

		if (score && *cell == cell[width + 1] + score)
			aligner->partners[window.new + j++] = window.old + i++;
		else if (*cell == cell[width])
			i++;
		else
			j++;
	}
	free(best);
}

static struct token_range *stretch_at(struct table *stretches, const struct align_token *tokens)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < ANCHOR_LENGTH; i++)
		hash = hash_mix(hash, tokens[i].kind);
	return table_insert(stretches, &hash, NULL);
}

/* The longest chain, in one order, of stretches that occur once in each. Returns its last, or UNALIGNED. */
static uint32_t chain_anchors(struct table *stretches)
{
	struct token_range *all = stretches->entries;
	VEC(struct ordered) ends = { 0 }; /* of the best chain of each length, by its place in the new */

	/* Those that count were first met in the old sequence, so they come in its order. */
	for (uint32_t i = 0; i < stretches->count; i++) {
		if (all[i].in_old != 1 || all[i].in_new != 1)
			continue;
		vec_reserve(&ends, ends.count + 1);
		size_t length = vec_count_below(&ends, all[i].new);

		all[i].before = length ? ends.items[length - 1].index : UNALIGNED;
		ends.items[length] = (struct ordered){ all[i].new, i };
		ends.count = MAX(ends.count, length + 1);
	}
	uint32_t last = ends.count ? vec_last(&ends)->index : UNALIGNED;
	vec_deinit(&ends);
	return last;
}

static bool align_between_anchors(const struct aligner *aligner, struct window window, unsigned anchorings)
{
	struct table stretches = TABLE_OF(struct token_range, hash);

	for (uint32_t at = window.old; at + ANCHOR_LENGTH <= window.old_end; at++) {
		struct token_range *stretch = stretch_at(&stretches, aligner->old + at);

		stretch->old = at;
		stretch->in_old++;
	}
	for (uint32_t at = window.new; at + ANCHOR_LENGTH <= window.new_end; at++) {
		struct token_range *stretch = stretch_at(&stretches, aligner->new + at);

		stretch->new = at;
		stretch->in_new++;
	}
	uint32_t last = chain_anchors(&stretches);
	for (uint32_t index = last; index != UNALIGNED;) {
		const struct token_range *anchor = table_at(&stretches, index);

		align_window(aligner,
			     (struct window){ anchor->old, window.old_end, anchor->new, window.new_end },
			     anchorings);
		window.old_end = anchor->old;
		window.new_end = anchor->new;
		index = anchor->before;
	}
	table_deinit(&stretches);
	if (last != UNALIGNED)
		align_window(aligner, window, anchorings);
	return last != UNALIGNED;
}

/* False if either part of the window is empty. */
static bool ends_are_equal(const struct aligner *aligner, struct window window, uint32_t old, uint32_t new)
{
	return window.old != window.old_end &&
	       window.new != window.new_end &&tokens_equal(aligner->old[old], aligner->new[new]);
}

static void align_window(const struct aligner *aligner, struct window window, unsigned anchorings)
{
	while (ends_are_equal(aligner, window, window.old, window.new)) {
		aligner->partners[window.new] = window.old++;
		window.new += 1;
	}
	while (ends_are_equal(aligner, window, window.old_end - 1, window.new_end - 1))
		aligner->partners[--window.new_end] = --window.old_end;

	uint32_t rows = window.old_end - window.old, columns = window.new_end - window.new;
	if (!rows || !columns)
		return;
	if ((uint64_t)rows * columns <= MOST_CELLS) {
		align_best(aligner, window);
	} else if (!anchorings || !align_between_anchors(aligner, window, anchorings - 1)) {
		uint32_t old = window.old + rows / 2, new = window.new + columns / 2;

		align_window(aligner, (struct window){ window.old, old, window.new, new }, 0);
		align_window(aligner, (struct window){ old, window.old_end, new, window.new_end }, 0);
	}
}

void align_tokens(struct align_tokens old, struct align_tokens new, uint32_t *partners)
{
	for (uint32_t i = 0; i < new.count; i++)
		partners[i] = UNALIGNED;
	align_window(&(struct aligner){ old.items, new.items, partners },
		     (struct window){ 0, old.count, 0, new.count }, MOST_ANCHORINGS);
}

/* What to do about one struct's layout, if anything, and what that should gain. */
#pragma once

#include "analysis/layout/access_pattern.h"
#include "analysis/layout/sharing.h"

enum verdict {
	VERDICT_REORDER,
	VERDICT_PAD, /* against false sharing */
	VERDICT_NOTHING_TO_GAIN, /* from another order; a split may still help */
	VERDICT_TOO_FEW_SAMPLES,
	VERDICT_FIXED, /* packed, or laid out by rules that are not known */
	VERDICT_INTERFACE, /* a table of functions */
	VERDICT_FOREIGN, /* the system's, or a standard library's */
	VERDICT_LOCK,
	VERDICT_NO_STALLS, /* another layout would touch fewer lines, but the samples are not misses */
};

static inline bool verdict_changes_layout(enum verdict verdict)
{
	return verdict == VERDICT_REORDER || verdict == VERDICT_PAD;
}

enum split_kind { SPLIT_NONE, SPLIT_HOT_COLD, SPLIT_ARRAYS };

/* For loops that step through an array of the struct. Lines are for each element. */
struct split {
	enum split_kind kind;
	bool *is_hot; /* for each piece */
	uint64_t hot_size;
	double lines_today, lines_reordered, lines_split;
	double most_gain; /* as that of the advice */
};

struct advice {
	enum verdict verdict;
	struct shape shape;
	struct access_pattern pattern;
	struct arrangement before, after; /* alike, unless the verdict is to reorder or to pad */
	struct line_count saved; /* the percentage of lines that `after` saves, weighted by cost */
	double most_gain; /* an upper bound on what `after` saves, in percent of the findings' event */
	enum cause other_cause; /* with VERDICT_NO_STALLS, why it is slow; CAUSE_COUNT if that is not known */
	bool is_judged; /* with that verdict: bursts or counters gave it */
	bool depends_on_alignment;
	/* Members that different threads use share a line, and it is not known of which objects. */
	bool has_conflict_in_line;
	struct split split;
};

/* Two of a type's members, by index, that must keep their order. */
struct member_order {
	uint32_t earlier, later;
};

struct advice_options {
	unsigned cache_line;
	const char *const *pins; /* those that the struct lacks are passed over */
	size_t pin_count;
	bool is_foreign;
	const struct member_order *orders;
	size_t order_count;
};

/* `advice` points into itself, so it stays where it was made. */
void advice_make(struct advice *advice, const struct struct_usage *usage, const struct sharing *sharing,
		 const struct advice_options *options, struct arena *arena);

/*
 * What kind of work an instruction is, and roughly what it costs on a large core of the last ten years. The
 * figures serve to rank causes, and are never shown as times.
 */
#pragma once

#include "isa/isa.h"

enum work_kind {
	WORK_SIMPLE,
	WORK_MOVE,
	WORK_MULTIPLY,
	WORK_FLOAT,
	WORK_PAUSE, /* a hint that the thread spins */
	/* The rest are slow. */
	WORK_DIVIDE,
	WORK_FLOAT_DIVIDE,
	WORK_ROOT,
	WORK_FENCE,
};

/* Operations of one family can be regrouped, so a loop that only folds values with them can be split up. */
enum fold_family { FOLD_NONE, FOLD_SUM, FOLD_BITS, FOLD_EXTREME };

enum work_flag {
	WORK_READS_FLAGS = 1 << 0,
	WORK_WRITES_FLAGS = 1 << 1,
	WORK_PACKED = 1 << 2, /* arithmetic on several elements at once */
	WORK_SCALAR_ONLY = 1 << 3, /* the usual vector extensions have nothing like it */
};

struct insn_work {
	uint8_t kind;
	uint8_t latency; /* in cycles, without that of a load */
	uint8_t occupancy; /* of a slow one: the cycles until the next can start */
	uint8_t fold;
	uint8_t flags;
};

/* It compares names, so keep the answer. */
struct insn_work insn_work_of(const struct isa *isa, const struct insn *insn);

static inline bool work_is_slow(struct insn_work work)
{
	return work.kind >= WORK_DIVIDE;
}

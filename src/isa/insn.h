/*
 * A decoded instruction, the same for every architecture: where control goes, what memory is touched, and
 * what happens to registers. Analyses read this and never text.
 *
 * `writes` is the truth about which registers change. `effects` explain as many of those changes as can be
 * put simply; a register in `writes` with no effect gets a value that nothing is known about. All effects
 * read their operands before any of them writes.
 */
#pragma once

#include "base/util.h"

/*
 * Each architecture numbers the registers worth following from 0, so that a set of them is one word. A part
 * of a register has the number of the whole.
 */
enum {
	REG_COUNT = 64,
	REG_MEMORY = REG_COUNT, /* REG_MEMORY + n is the value in the instruction's nth memory access */
	REG_OTHER = 0xfe, /* a register that is not followed */
	REG_NONE = 0xff, /* as an operand, zero */
};

enum insn_flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_TRAP, /* never goes on: ud2, hlt, brk */
};

enum insn_flag {
	INSN_CONDITIONAL = 1 << 0, /* the jump, call or return may not happen */
	INSN_INDIRECT = 1 << 1, /* the target is in `via`, not in `target` */
	INSN_INVALID = 1 << 2, /* bytes that are no instruction */
	INSN_OPAQUE = 1 << 3, /* its meaning is not decoded; `writes` errs on the safe side */
	INSN_NOP = 1 << 4,
	INSN_FUSIBLE = 1 << 5, /* runs as one with a conditional jump that follows it */
	INSN_ATOMIC = 1 << 6,
	INSN_SYSCALL = 1 << 7,
	INSN_REPEATED = 1 << 8, /* a string operation, which may be interrupted halfway */
	INSN_SECOND_SET = 1 << 9, /* in the architecture's other encoding, such as Thumb */
	INSN_DATA = 1 << 10, /* marked as data among the code; it is INSN_INVALID too */
};

/* What a conditional jump asks of the last comparison, as far as bounding a jump table's index needs. */
enum insn_condition {
	CONDITION_OTHER,
	CONDITION_EQUAL,
	CONDITION_NOT_EQUAL,
	CONDITION_ABOVE, /* these four are unsigned, unless the comparison `is_signed` */
	CONDITION_ABOVE_OR_EQUAL,
	CONDITION_BELOW,
	CONDITION_BELOW_OR_EQUAL,
};

enum access_flag {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
	ACCESS_STACK = 1 << 2, /* the implicit half of a push, pop, call or return */
	ACCESS_PC_RELATIVE = 1 << 3, /* `displacement` has the program counter added in */
	ACCESS_THREAD = 1 << 4, /* from the thread pointer, where that is no ordinary register */
	ACCESS_PER_CPU = 1 << 5, /* from the kernel's per-processor base */
	ACCESS_PREFETCH = 1 << 6,
	ACCESS_FLOAT = 1 << 7, /* one floating-point number */
};

/* Memory at base + index * scale + displacement, with the registers as they were before the instruction. */
struct memory_access {
	int64_t displacement;
	uint16_t size; /* in bytes; 0 if it is not fixed */
	uint16_t flags;
	uint8_t base, index, scale;
};

enum effect_kind {
	EFFECT_SUM, /* to = a + b * scale + constant: also a copy, load, store, constant or address */
	EFFECT_SUBTRACT, /* to = a - b * scale + constant */
	EFFECT_MULTIPLY, /* to = a * constant + b; a shift to the left is one */
	EFFECT_SHIFT_RIGHT, /* to = a >> constant */
	EFFECT_AND, /* these three take a and b, or a and the constant if b is REG_NONE */
	EFFECT_OR,
	EFFECT_XOR,
	EFFECT_SELECT, /* to = a or b */
	EFFECT_EXTRACT, /* to = those bits of a that are set in the constant, moved down to bit 0 */
	EFFECT_INSERT, /* to = a, with the bits that are set in the constant taken from b */
	EFFECT_PACK, /* to = a vector with a in its first `width` bytes and b in the next */
	EFFECT_COMPARE, /* sets the condition from a - b, or from a - constant if b is REG_NONE; no `to` */
	EFFECT_TEST, /* likewise, from a & b or a & constant */
	EFFECT_UNPACK, /* to = the second `width` bytes of the vector a */
	/* to = a * factor + b, where `factor` is a register, often one that holds a constant */
	EFFECT_PRODUCT,
	/* to = (a rotated left by `scale` bits) & constant: a bit-field as a scaled index */
	EFFECT_ROTATE_AND,
	EFFECT_HIGH_PRODUCT, /* to = the upper word of a * b, unsigned */
};

/* One thing that an instruction computes; see enum effect_kind. */
struct effect {
	int64_t constant;
	uint8_t kind;
	uint8_t to, a, b; /* registers, or REG_MEMORY + n */
	uint8_t scale;
	uint8_t factor;
	uint8_t width; /* how many bytes of the result count; a register gets them extended */
	bool is_signed : 1; /* extended by sign */
	bool pc_relative : 1; /* `constant` has the program counter added in: it is an address, or its page */
	bool thread_relative : 1; /* the thread pointer is added in, where that is no ordinary register */
	bool per_cpu_relative : 1; /* the kernel's per-processor base is added in, likewise */
	bool b_is_signed : 1;
	uint8_t b_width : 3; /* unless it is 0, so many bytes of b count, extended before they are scaled */
};

enum { INSN_MAX_ACCESSES = 2, INSN_MAX_EFFECTS = 3, INSN_MAX_LENGTH = 15 };

struct insn {
	uint64_t address;
	uint64_t target; /* of a direct jump or call */
	uint64_t reads, writes; /* sets of registers; a call's callee is not counted */
	struct memory_access accesses[INSN_MAX_ACCESSES]; /* one that the text shows comes first */
	struct effect effects[INSN_MAX_EFFECTS];
	uint16_t flags;
	uint16_t mnemonic; /* for isa.mnemonic_name */
	uint8_t length;
	uint8_t flow;
	uint8_t condition;
	/* the register, or REG_MEMORY, that holds an indirect target; an effect may set it first */
	uint8_t via;
	uint8_t access_count, effect_count;
};

/* Whether it only sets the condition. */
static inline bool effect_is_comparison(const struct effect *effect)
{
	return effect->kind == EFFECT_COMPARE || effect->kind == EFFECT_TEST;
}

static inline uint64_t insn_end(const struct insn *insn)
{
	return insn->address + insn->length;
}

static inline bool insn_has_target(const struct insn *insn)
{
	return (insn->flow == FLOW_JUMP || insn->flow == FLOW_CALL) && !(insn->flags & INSN_INDIRECT);
}

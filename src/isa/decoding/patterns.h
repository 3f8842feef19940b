/*
 * Decoding by a list of bit patterns, for architectures whose instructions are words. The first pattern that
 * matches names the instruction and describes it; a word that matches none is opaque.
 */
#pragma once

#include "base/reader.h"
#include "isa/decoding/describe.h"

struct insn_word {
	struct insn *insn;
	const struct isa *isa;
	uint64_t bits;
	unsigned argument; /* the pattern's */
};

struct pattern {
	uint64_t mask, value;
	const char *name;
	void (*describe)(const struct insn_word *w); /* NULL if no followed register or memory is involved */
	unsigned argument;
};

struct pattern_list {
	const struct pattern *patterns;
	size_t count;
};

#define PATTERN_LIST(array) \
	{ \
		array, ARRAY_SIZE(array) \
	}

/* The instruction's address and length are set already. */
void patterns_describe(const struct isa *isa, uint64_t bits, struct insn *insn);
const char *patterns_name(const struct isa *isa, uint16_t mnemonic);

/* Begins an instruction of `length` bytes; or, if `code` is shorter, an invalid one, and is false. */
bool insn_begin_within(struct insn *insn, const struct isa *isa, struct span code, uint64_t address,
		       size_t length);

/* `count` bits, from bit `low` up. */
static inline uint32_t field(const struct insn_word *w, unsigned low, unsigned count)
{
	return (uint32_t)(w->bits >> low & low_mask(count));
}

static inline int64_t signed_field(const struct insn_word *w, unsigned low, unsigned count)
{
	return sign_extend(w->bits >> low, count);
}

static inline uint64_t word_relative(const struct insn_word *w, int64_t offset)
{
	return w->insn->address + (uint64_t)offset;
}

/* Descriptions that take nothing from the word. */
void word_has_flags(const struct insn_word *w);
void word_has_flow(const struct insn_word *w);
void word_is_system_call(const struct insn_word *w); /* the argument is the registers that it changes */
void word_is_opaque(const struct insn_word *w);

/* The names "x0" to "x31" and the like, for tables of registers. */
#define NAMES_0_TO_13(p) \
	p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9", p "10", p "11", p "12", p "13"
#define NAMES_0_TO_15(p) NAMES_0_TO_13(p), p "14", p "15"
#define NAMES_0_TO_30(p) \
	NAMES_0_TO_15(p), p "16", p "17", p "18", p "19", p "20", p "21", p "22", p "23", p "24", p "25", \
		p "26", p "27", p "28", p "29", p "30"
#define NAMES_0_TO_31(p) NAMES_0_TO_30(p), p "31"

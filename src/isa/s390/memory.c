/* Operations with an operand in memory. */
#include "isa/s390/s390.h"

enum { PREFETCH = 1 << 24, ELEMENT = 1 << 25, SEVERAL = 1 << 26 }; /* more bits of an argument */

static unsigned data_flags(const struct insn_word *w)
{
	return (w->argument & FLOAT ? ACCESS_FLOAT : 0) | (w->argument & PREFETCH ? ACCESS_PREFETCH : 0) |
	       (w->argument & ATOMIC ? ACCESS_WRITE : 0);
}

static struct memory_access based(const struct insn_word *w, int64_t offset)
{
	return memory_at(gpr_or_zero(w, B2), offset, size_of(w), data_flags(w));
}

static struct memory_access indexed(const struct insn_word *w, int64_t offset)
{
	struct memory_access access = based(w, offset);

	*(access.base == REG_NONE ? &access.base : &access.index) = gpr_or_zero(w, R2);
	access.scale = 1;
	return access;
}

static void with_register(const struct insn_word *w, uint8_t reg, struct memory_access access)
{
	unsigned operation = operation_of(w);

	access.flags |= operation == STORE || operation == STORE_IF || operation == OVERWRITE ? ACCESS_WRITE
											      : ACCESS_READ;
	s390_operate(w, reg, reg, insn_access(w->insn, access), 0);
}

static void rx(const struct insn_word *w)
{
	with_register(w, w->argument & PREFETCH ? REG_OTHER : data_register(w, R1),
		      indexed(w, displacement(w)));
}

static void rxe(const struct insn_word *w)
{
	with_register(w, data_register(w, R1), indexed(w, short_displacement(w)));
}

static void rxf(const struct insn_word *w)
{
	with_register(w, data_register(w, 12), indexed(w, short_displacement(w)));
}

static void rs(const struct insn_word *w)
{
	with_register(w, gpr(w, R1), based(w, displacement(w)));
}

static void memory_alone(const struct insn_word *w)
{
	with_register(w, REG_OTHER, based(w, short_displacement(w)));
}

/* Register 0 says how much room there is, and then how much was needed. */
static void store_facilities(const struct insn_word *w)
{
	memory_alone(w);
	insn_writes(w->insn, 0);
}

static void relative(const struct insn_word *w)
{
	int64_t address = (int64_t)word_relative(w, signed_field(w, 0, 32) * 2);

	with_register(w, w->argument & PREFETCH ? REG_OTHER : gpr(w, R1),
		      memory_at(REG_NONE, address, size_of(w), data_flags(w) | ACCESS_PC_RELATIVE));
}

static void vrx(const struct insn_word *w)
{
	struct memory_access access = indexed(w, short_displacement(w));

	if (w->argument & ELEMENT)
		access.size = 1 << field(w, 12, 2);
	with_register(w, vector(w, R1), access);
}

/* The length is in a register, or it is that of several vectors. */
static void vrs(const struct insn_word *w)
{
	with_register(w, vector(w, R1), based(w, short_displacement(w)));
	if (w->argument & SEVERAL)
		w->insn->writes |= REGISTERS(S390_V0, S390_V0 + 31);
}

static void vector_indexed(const struct insn_word *w)
{
	struct memory_access access = based(w, short_displacement(w));

	access.index = REG_OTHER;
	with_register(w, vector(w, R1), access);
}

/* How an operation whose first operand is in memory uses it. */
static unsigned first_operand_flags(const struct insn_word *w)
{
	unsigned operation = operation_of(w);

	if (operation == EFFECT_COMPARE || operation == EFFECT_TEST)
		return ACCESS_READ;
	return operation == LOAD ? ACCESS_WRITE : ACCESS_READ | ACCESS_WRITE;
}

static void with_constant(const struct insn_word *w, struct memory_access access, int64_t constant)
{
	access.flags |= first_operand_flags(w);
	uint8_t memory = insn_access(w->insn, access);
	s390_operate(w, memory, memory, REG_NONE, constant);
}

static void si(const struct insn_word *w)
{
	with_constant(w, based(w, displacement(w)), immediate(w, 32, 8));
}

static void sil(const struct insn_word *w)
{
	with_constant(w, based(w, short_displacement(w)), immediate(w, 0, 16));
}

static void ss(const struct insn_word *w)
{
	unsigned size = field(w, 32, 8) + 1, operation = operation_of(w);
	bool clears = operation == EFFECT_XOR && field(w, 16, 16) == field(w, 0, 16);
	struct memory_access to = memory_at(gpr_or_zero(w, B2), short_displacement(w), size,
					    clears ? ACCESS_WRITE : first_operand_flags(w));
	struct memory_access from = memory_at(gpr_or_zero(w, 12), field(w, 0, 12), size, ACCESS_READ);
	uint8_t first = insn_access(w->insn, to);
	uint8_t second = clears ? REG_NONE : insn_access(w->insn, from);

	if (size <= UINT8_MAX && (operation == LOAD || clears))
		insn_copy(w->insn, first, second, size);
	else if (size <= 8 && operation == EFFECT_COMPARE)
		insn_compare(w->insn, first, second, 0, size);
}

/* A byte of memory for each bit of the mask. With the low ones alone it is a plain load or store. */
static void under_mask(const struct insn_word *w)
{
	unsigned mask = field(w, R2, 4), operation = operation_of(w);
	struct insn_word plain = *w;

	if ((mask & (mask + 1)) || (w->argument & WIDE))
		operation = operation == LOAD ? CHANGE : operation == STORE ? OVERWRITE : READ;
	plain.argument = operation | BYTES(__builtin_popcount(mask));
	if (mask)
		rs(&plain);
}

static void multiple(const struct insn_word *w)
{
	unsigned first = gpr(w, R1), count = (gpr(w, R2) - first) % 16 + 1;
	bool loads = operation_of(w) == LOAD;
	struct memory_access access = based(w, displacement(w));

	access.flags = loads ? ACCESS_READ : ACCESS_WRITE;
	for (unsigned i = 0; i < count; i++) {
		uint8_t reg = (first + i) % 16;

		(loads ? insn_writes : insn_reads)(w->insn, reg);
		if (count <= INSN_MAX_ACCESSES) {
			insn_transfer(w->insn, reg, access, false);
			access.displacement += access.size;
		}
	}
	if (count > INSN_MAX_ACCESSES) {
		access.size *= count;
		insn_access(w->insn, access);
	}
}

/* The register gets the old value. */
static void interlocked(const struct insn_word *w)
{
	w->insn->flags |= INSN_ATOMIC;
	insn_reads(w->insn, gpr(w, R2));
	rs(w);
}

/* ic leaves the rest of its register alone, but compilers load a byte with it and never look at the rest. */
static const struct pattern patterns[] = {
	{ RXY(0x04), "lg", rx, LOAD | G },
	{ RXY(0x24), "stg", rx, STORE | G },
	{ OP8(0x58), "l", rx, LOAD | W },
	{ OP8(0x50), "st", rx, STORE | W },
	{ RSY(0x04), "lmg", multiple, LOAD | G },
	{ RSY(0x24), "stmg", multiple, STORE | G },
	{ RXY(0x02), "ltg", rx, LOAD | G },
	{ RXY(0x12), "lt", rx, LOAD | W },
	{ RXY(0x58), "ly", rx, LOAD | W },
	{ RXY(0x14), "lgf", rx, LOAD | GF | SIGNED },
	{ RXY(0x32), "ltgf", rx, LOAD | GF | SIGNED },
	{ RXY(0x16), "llgf", rx, LOAD | GF },
	{ OP8(0x48), "lh", rx, LOAD | H | SIGNED },
	{ RXY(0x78), "lhy", rx, LOAD | H | SIGNED },
	{ RXY(0x15), "lgh", rx, LOAD | H | SIGNED },
	{ RXY(0x95), "llh", rx, LOAD | H },
	{ RXY(0x91), "llgh", rx, LOAD | H },
	{ RXY(0x76), "lb", rx, LOAD | B | SIGNED },
	{ RXY(0x77), "lgb", rx, LOAD | B | SIGNED },
	{ RXY(0x94), "llc", rx, LOAD | B },
	{ RXY(0x90), "llgc", rx, LOAD | B },
	{ RXY(0x85), "lgat", rx, LOAD | G },
	{ RXY(0x9f), "lat", rx, LOAD | W },
	{ RXY(0x9d), "llgfat", rx, LOAD | GF },
	{ OP8(0x43), "ic", rx, LOAD | B },
	{ RXY(0x73), "icy", rx, LOAD | B },
	{ RXY(0x17), "llgt", rx, CHANGE | W },
	{ RXY(0x2a), "lzrg", rx, CHANGE | G },
	{ RXY(0x3b), "lzrf", rx, CHANGE | W },
	{ RXY(0x3a), "llzrgf", rx, CHANGE | W },
	{ RXY(0x0f), "lrvg", rx, CHANGE | G },
	{ RXY(0x1e), "lrv", rx, CHANGE | W },
	{ RXY(0x1f), "lrvh", rx, CHANGE | H },
	{ RXY(0x8f), "lpq", rx, CHANGE_PAIR | BYTES(16) },
	{ RXY(0x50), "sty", rx, STORE | W },
	{ OP8(0x40), "sth", rx, STORE | H },
	{ RXY(0x70), "sthy", rx, STORE | H },
	{ OP8(0x42), "stc", rx, STORE | B },
	{ RXY(0x72), "stcy", rx, STORE | B },
	{ RXY(0x2f), "strvg", rx, OVERWRITE | G },
	{ RXY(0x3e), "strv", rx, OVERWRITE | W },
	{ RXY(0x3f), "strvh", rx, OVERWRITE | H },
	{ RXY(0x8e), "stpq", rx, OVERWRITE | BYTES(16) },
	{ OP8(0x98), "lm", multiple, LOAD | W },
	{ RSY(0x98), "lmy", multiple, LOAD | W },
	{ OP8(0x90), "stm", multiple, STORE | W },
	{ RSY(0x90), "stmy", multiple, STORE | W },
	{ RSY(0xe2), "locg", rs, LOAD_IF | G },
	{ RSY(0xf2), "loc", rs, LOAD_IF | W },
	{ RSY(0xe3), "stocg", rs, STORE_IF | G },
	{ RSY(0xf3), "stoc", rs, STORE_IF | W },
	{ OP8(0xbf), "icm", under_mask, LOAD },
	{ RSY(0x81), "icmy", under_mask, LOAD },
	{ RSY(0x80), "icmh", under_mask, LOAD | WIDE },
	{ OP8(0xbe), "stcm", under_mask, STORE },
	{ RSY(0x2d), "stcmy", under_mask, STORE },
	{ RSY(0x2c), "stcmh", under_mask, STORE | WIDE },
	{ OP8(0xbd), "clm", under_mask, EFFECT_COMPARE },
	{ RSY(0x21), "clmy", under_mask, EFFECT_COMPARE },
	{ RSY(0x20), "clmh", under_mask, EFFECT_COMPARE | WIDE },

	{ OP16(0xe548), "mvghi", sil, LOAD | G | SIGNED },
	{ OP16(0xe54c), "mvhi", sil, LOAD | W | SIGNED },
	{ OP16(0xe544), "mvhhi", sil, LOAD | H | SIGNED },
	{ OP16(0xe558), "cghsi", sil, EFFECT_COMPARE | G | SIGNED },
	{ OP16(0xe55c), "chsi", sil, EFFECT_COMPARE | W | SIGNED },
	{ OP16(0xe554), "chhsi", sil, EFFECT_COMPARE | H | SIGNED },
	{ OP16(0xe559), "clghsi", sil, EFFECT_COMPARE | G },
	{ OP16(0xe55d), "clfhsi", sil, EFFECT_COMPARE | W },
	{ OP16(0xe555), "clhhsi", sil, EFFECT_COMPARE | H },
	{ OP8(0x92), "mvi", si, LOAD | B },
	{ RSY(0x52), "mviy", si, LOAD | B },
	{ OP8(0x95), "cli", si, EFFECT_COMPARE | B },
	{ RSY(0x55), "cliy", si, EFFECT_COMPARE | B },
	{ OP8(0x91), "tm", si, EFFECT_TEST | B },
	{ RSY(0x51), "tmy", si, EFFECT_TEST | B },
	{ OP8(0x94), "ni", si, EFFECT_AND | B },
	{ RSY(0x54), "niy", si, EFFECT_AND | B },
	{ OP8(0x96), "oi", si, EFFECT_OR | B },
	{ RSY(0x56), "oiy", si, EFFECT_OR | B },
	{ OP8(0x97), "xi", si, EFFECT_XOR | B },
	{ RSY(0x57), "xiy", si, EFFECT_XOR | B },
	{ RSY(0x7a), "agsi", si, EFFECT_SUM | G | SIGNED },
	{ RSY(0x6a), "asi", si, EFFECT_SUM | W | SIGNED },
	{ RSY(0x7e), "algsi", si, EFFECT_SUM | G | SIGNED },
	{ RSY(0x6e), "alsi", si, EFFECT_SUM | W | SIGNED },
	{ OP8(0xd2), "mvc", ss, LOAD },
	{ OP8(0xd5), "clc", ss, EFFECT_COMPARE },
	{ OP8(0xd7), "xc", ss, EFFECT_XOR },
	{ OP8(0xd4), "nc", ss, EFFECT_AND },
	{ OP8(0xd6), "oc", ss, EFFECT_OR },
	{ OP8(0xdc), "tr", ss, CHANGE },

	{ RXY(0x08), "ag", rx, EFFECT_SUM | G },
	{ RXY(0x0a), "alg", rx, EFFECT_SUM | G },
	{ RXY(0x18), "agf", rx, EFFECT_SUM | GF | SIGNED },
	{ RXY(0x1a), "algf", rx, EFFECT_SUM | GF },
	{ RXY(0x38), "agh", rx, EFFECT_SUM | GH | SIGNED },
	{ OP8(0x5a), "a", rx, EFFECT_SUM | W },
	{ RXY(0x5a), "ay", rx, EFFECT_SUM | W },
	{ OP8(0x5e), "al", rx, EFFECT_SUM | W },
	{ RXY(0x5e), "aly", rx, EFFECT_SUM | W },
	{ OP8(0x4a), "ah", rx, EFFECT_SUM | H | SIGNED },
	{ RXY(0x7a), "ahy", rx, EFFECT_SUM | H | SIGNED },
	{ RXY(0x09), "sg", rx, EFFECT_SUBTRACT | G },
	{ RXY(0x0b), "slg", rx, EFFECT_SUBTRACT | G },
	{ RXY(0x19), "sgf", rx, EFFECT_SUBTRACT | GF | SIGNED },
	{ RXY(0x1b), "slgf", rx, EFFECT_SUBTRACT | GF },
	{ RXY(0x39), "sgh", rx, EFFECT_SUBTRACT | GH | SIGNED },
	{ OP8(0x5b), "s", rx, EFFECT_SUBTRACT | W },
	{ RXY(0x5b), "sy", rx, EFFECT_SUBTRACT | W },
	{ OP8(0x5f), "sl", rx, EFFECT_SUBTRACT | W },
	{ RXY(0x5f), "sly", rx, EFFECT_SUBTRACT | W },
	{ OP8(0x4b), "sh", rx, EFFECT_SUBTRACT | H | SIGNED },
	{ RXY(0x7b), "shy", rx, EFFECT_SUBTRACT | H | SIGNED },
	{ RXY(0x20), "cg", rx, EFFECT_COMPARE | G | SIGNED },
	{ RXY(0x21), "clg", rx, EFFECT_COMPARE | G },
	{ RXY(0x30), "cgf", rx, EFFECT_COMPARE | GF | SIGNED },
	{ RXY(0x31), "clgf", rx, EFFECT_COMPARE | GF },
	{ RXY(0x34), "cgh", rx, EFFECT_COMPARE | GH | SIGNED },
	{ OP8(0x59), "c", rx, EFFECT_COMPARE | W | SIGNED },
	{ RXY(0x59), "cy", rx, EFFECT_COMPARE | W | SIGNED },
	{ OP8(0x55), "cl", rx, EFFECT_COMPARE | W },
	{ RXY(0x55), "cly", rx, EFFECT_COMPARE | W },
	{ OP8(0x49), "ch", rx, EFFECT_COMPARE | H | SIGNED },
	{ RXY(0x79), "chy", rx, EFFECT_COMPARE | H | SIGNED },
	{ RSY(0x2b), "clgt", rs, READ | G },
	{ RSY(0x23), "clt", rs, READ | W },
	{ RXY(0x80), "ng", rx, EFFECT_AND | G },
	{ OP8(0x54), "n", rx, EFFECT_AND | W },
	{ RXY(0x54), "ny", rx, EFFECT_AND | W },
	{ RXY(0x81), "og", rx, EFFECT_OR | G },
	{ OP8(0x56), "o", rx, EFFECT_OR | W },
	{ RXY(0x56), "oy", rx, EFFECT_OR | W },
	{ RXY(0x82), "xg", rx, EFFECT_XOR | G },
	{ OP8(0x57), "x", rx, EFFECT_XOR | W },
	{ RXY(0x57), "xy", rx, EFFECT_XOR | W },
	{ RXY(0x0c), "msg", rx, EFFECT_PRODUCT | G },
	{ RXY(0x83), "msgc", rx, EFFECT_PRODUCT | G },
	{ RXY(0x1c), "msgf", rx, EFFECT_PRODUCT | GF },
	{ RXY(0x3c), "mgh", rx, EFFECT_PRODUCT | GH },
	{ OP8(0x71), "ms", rx, EFFECT_PRODUCT | W },
	{ RXY(0x51), "msy", rx, EFFECT_PRODUCT | W },
	{ RXY(0x53), "msc", rx, EFFECT_PRODUCT | W },
	{ OP8(0x4c), "mh", rx, EFFECT_PRODUCT | H },
	{ RXY(0x7c), "mhy", rx, EFFECT_PRODUCT | H },
	{ RXY(0x88), "alcg", rx, CHANGE | G },
	{ RXY(0x98), "alc", rx, CHANGE | W },
	{ RXY(0x89), "slbg", rx, CHANGE | G },
	{ RXY(0x99), "slb", rx, CHANGE | W },
	{ RXY(0x84), "mg", rx, CHANGE_PAIR | G },
	{ RXY(0x86), "mlg", rx, CHANGE_PAIR | G },
	{ OP8(0x5c), "m", rx, CHANGE_PAIR | W },
	{ RXY(0x5c), "mfy", rx, CHANGE_PAIR | W },
	{ RXY(0x96), "ml", rx, CHANGE_PAIR | W },
	{ RXY(0x0d), "dsg", rx, CHANGE_PAIR | G },
	{ RXY(0x87), "dlg", rx, CHANGE_PAIR | G },
	{ RXY(0x1d), "dsgf", rx, CHANGE_PAIR | W },
	{ OP8(0x5d), "d", rx, CHANGE_PAIR | W },
	{ RXY(0x97), "dl", rx, CHANGE_PAIR | W },

	{ OP12(0xc4, 0x8), "lgrl", relative, LOAD | G },
	{ OP12(0xc4, 0xd), "lrl", relative, LOAD | W },
	{ OP12(0xc4, 0xc), "lgfrl", relative, LOAD | GF | SIGNED },
	{ OP12(0xc4, 0xe), "llgfrl", relative, LOAD | GF },
	{ OP12(0xc4, 0x5), "lhrl", relative, LOAD | H | SIGNED },
	{ OP12(0xc4, 0x4), "lghrl", relative, LOAD | H | SIGNED },
	{ OP12(0xc4, 0x2), "llhrl", relative, LOAD | H },
	{ OP12(0xc4, 0x6), "llghrl", relative, LOAD | H },
	{ OP12(0xc4, 0xb), "stgrl", relative, STORE | G },
	{ OP12(0xc4, 0xf), "strl", relative, STORE | W },
	{ OP12(0xc4, 0x7), "sthrl", relative, STORE | H },
	{ OP12(0xc6, 0x8), "cgrl", relative, EFFECT_COMPARE | G | SIGNED },
	{ OP12(0xc6, 0xa), "clgrl", relative, EFFECT_COMPARE | G },
	{ OP12(0xc6, 0xc), "cgfrl", relative, EFFECT_COMPARE | GF | SIGNED },
	{ OP12(0xc6, 0xe), "clgfrl", relative, EFFECT_COMPARE | GF },
	{ OP12(0xc6, 0xd), "crl", relative, EFFECT_COMPARE | W | SIGNED },
	{ OP12(0xc6, 0xf), "clrl", relative, EFFECT_COMPARE | W },
	{ OP12(0xc6, 0x4), "cghrl", relative, EFFECT_COMPARE | GH | SIGNED },
	{ OP12(0xc6, 0x6), "clghrl", relative, EFFECT_COMPARE | GH },
	{ OP12(0xc6, 0x5), "chrl", relative, EFFECT_COMPARE | H | SIGNED },
	{ OP12(0xc6, 0x7), "clhrl", relative, EFFECT_COMPARE | H },
	{ OP12(0xc6, 0x2), "pfdrl", relative, READ | PREFETCH },
	{ RXY(0x36), "pfd", rx, READ | PREFETCH },

	{ OP8(0xba), "cs", interlocked, LOAD | W | ATOMIC },
	{ RSY(0x14), "csy", interlocked, LOAD | W | ATOMIC },
	{ RSY(0x30), "csg", interlocked, LOAD | G | ATOMIC },
	{ OP8(0xbb), "cds", interlocked, CHANGE_PAIR | G | ATOMIC },
	{ RSY(0x3e), "cdsg", interlocked, CHANGE_PAIR | BYTES(16) | ATOMIC },
	{ RSY(0xe8), "laag", interlocked, LOAD | G | ATOMIC },
	{ RSY(0xea), "laalg", interlocked, LOAD | G | ATOMIC },
	{ RSY(0xe4), "lang", interlocked, LOAD | G | ATOMIC },
	{ RSY(0xe6), "laog", interlocked, LOAD | G | ATOMIC },
	{ RSY(0xe7), "laxg", interlocked, LOAD | G | ATOMIC },
	{ RSY(0xf8), "laa", interlocked, LOAD | W | ATOMIC },
	{ RSY(0xfa), "laal", interlocked, LOAD | W | ATOMIC },
	{ RSY(0xf4), "lan", interlocked, LOAD | W | ATOMIC },
	{ RSY(0xf6), "lao", interlocked, LOAD | W | ATOMIC },
	{ RSY(0xf7), "lax", interlocked, LOAD | W | ATOMIC },

	{ OP8(0x68), "ld", rx, LOAD | D },
	{ OP8(0x60), "std", rx, STORE | D },
	{ OP8(0x78), "le", rx, LOAD | E },
	{ OP8(0x70), "ste", rx, STORE | E },
	{ RXE(0x65), "ldy", rx, LOAD | D },
	{ RXE(0x67), "stdy", rx, STORE | D },
	{ RXE(0x64), "ley", rx, LOAD | E },
	{ RXE(0x66), "stey", rx, STORE | E },
	{ RXE(0x24), "lde", rxe, LOAD | E },
	{ RXE(0x04), "ldeb", rxe, CHANGE | E },
	{ RXE(0x05), "lxdb", rxe, CHANGE_PAIR | D },
	{ RXE(0x06), "lxeb", rxe, CHANGE_PAIR | E },
	{ RXE(0x08), "keb", rxe, READ | E },
	{ RXE(0x09), "ceb", rxe, READ | E },
	{ RXE(0x0a), "aeb", rxe, CHANGE | E },
	{ RXE(0x0b), "seb", rxe, CHANGE | E },
	{ RXE(0x17), "meeb", rxe, CHANGE | E },
	{ RXE(0x0d), "deb", rxe, CHANGE | E },
	{ RXE(0x14), "sqeb", rxe, CHANGE | E },
	{ RXE(0x0e), "maeb", rxf, CHANGE | E },
	{ RXE(0x0f), "mseb", rxf, CHANGE | E },
	{ RXE(0x18), "kdb", rxe, READ | D },
	{ RXE(0x19), "cdb", rxe, READ | D },
	{ RXE(0x1a), "adb", rxe, CHANGE | D },
	{ RXE(0x1b), "sdb", rxe, CHANGE | D },
	{ RXE(0x1c), "mdb", rxe, CHANGE | D },
	{ RXE(0x1d), "ddb", rxe, CHANGE | D },
	{ RXE(0x15), "sqdb", rxe, CHANGE | D },
	{ RXE(0x1e), "madb", rxf, CHANGE | D },
	{ RXE(0x1f), "msdb", rxf, CHANGE | D },
	{ ENDS_GROUP(0xed, 0xfc, 0x10), "tcdb", NULL, 0 },
	{ OP16(0xb29c), "stfpc", memory_alone, OVERWRITE | W },
	{ OP16(0xb29d), "lfpc", memory_alone, READ | W },
	{ OP16(0xb205), "stck", memory_alone, OVERWRITE | G },
	{ OP16(0xb27c), "stckf", memory_alone, OVERWRITE | G },
	{ OP16(0xb2b0), "stfle", store_facilities, OVERWRITE },
	{ OP8(0x9b), "stam", memory_alone, OVERWRITE },
	{ OP8(0x9a), "lam", memory_alone, READ },

	{ VRX(0x06), "vl", vrx, LOAD | BYTES(16) },
	{ VRX(0x0e), "vst", vrx, STORE | BYTES(16) },
	{ VRX(0x00), "vleb", vrx, CHANGE | B },
	{ VRX(0x01), "vleh", vrx, CHANGE | H },
	{ VRX(0x03), "vlef", vrx, CHANGE | W },
	{ VRX(0x02), "vleg", vrx, CHANGE | G },
	{ VRX(0x04), "vllez", vrx, CHANGE | ELEMENT },
	{ VRX(0x05), "vlrep", vrx, CHANGE | ELEMENT },
	{ VRX(0x07), "vlbb", vrx, CHANGE },
	{ VRX(0x08), "vsteb", vrx, OVERWRITE | B },
	{ VRX(0x09), "vsteh", vrx, OVERWRITE | H },
	{ VRX(0x0b), "vstef", vrx, OVERWRITE | W },
	{ VRX(0x0a), "vsteg", vrx, OVERWRITE | G },
	{ VRX(0x37), "vll", vrs, CHANGE },
	{ VRX(0x3f), "vstl", vrs, OVERWRITE },
	{ VRX(0x36), "vlm", vrs, CHANGE | SEVERAL },
	{ VRX(0x3e), "vstm", vrs, OVERWRITE },
	{ ENDS_GROUP(0xe7, 0xfe, 0x12), "vge", vector_indexed, CHANGE },
	{ ENDS_GROUP(0xe7, 0xfe, 0x1a), "vsce", vector_indexed, OVERWRITE },
	{ ENDS_GROUP(0xe6, 0xfe, 0x06), "vlbr", vrx, CHANGE | BYTES(16) },
	{ ENDS_GROUP(0xe6, 0xfe, 0x0e), "vstbr", vrx, OVERWRITE | BYTES(16) },
};

const struct pattern_list s390_memory = PATTERN_LIST(patterns);

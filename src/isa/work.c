#include "isa/work.h"

#include <elf.h>
#include <string.h>

#include "isa/division.h"

enum {
	READS = WORK_READS_FLAGS,
	WRITES = WORK_WRITES_FLAGS,
	PACKED = WORK_PACKED,
	SCALAR = WORK_SCALAR_ONLY
};

/* A name that ends in a star stands for all that start so. The first row that fits counts. */
struct named_work {
	const char *names;
	struct insn_work work;
};

/* Without the "v" of AVX. */
static const struct named_work of_x86[] = {
	{ "mov* lddqu push pop leave", { WORK_MOVE, .latency = 0 } },
	{ "add sub inc dec neg", { WORK_SIMPLE, 1, .fold = FOLD_SUM, WRITES } },
	{ "lea", { WORK_SIMPLE, 1, .fold = FOLD_SUM } },
	{ "cmp test", { WORK_SIMPLE, 1, .fold = FOLD_EXTREME, WRITES } },
	{ "and or xor", { WORK_SIMPLE, 1, .fold = FOLD_BITS, WRITES } },
	{ "shl shr sar sal rol ror andn", { WORK_SIMPLE, 1, .flags = WRITES } },
	{ "adc sbb", { WORK_SIMPLE, 1, .fold = FOLD_SUM, READS | WRITES } },
	{ "cmov*", { WORK_SIMPLE, 1, .fold = FOLD_EXTREME, READS } },
	{ "set*", { WORK_SIMPLE, 1, .flags = READS } },
	{ "imul", { WORK_MULTIPLY, 3, .flags = WRITES } },
	{ "mul mulx crc32 pdep pext shld shrd", { WORK_MULTIPLY, 3, .flags = SCALAR } },
	{ "popcnt lzcnt tzcnt bsf bsr bt bts btr btc bls* bzhi bextr bswap xadd cmpxchg*",
	  { WORK_SIMPLE, 2, .flags = WRITES | SCALAR } },
	{ "div idiv", { WORK_DIVIDE, 18, 10, .flags = SCALAR } },
	{ "divss", { WORK_FLOAT_DIVIDE, 11, .occupancy = 4 } },
	{ "divsd fdiv* fidiv*", { WORK_FLOAT_DIVIDE, 14, .occupancy = 5 } },
	{ "divp*", { WORK_FLOAT_DIVIDE, 13, 6, .flags = PACKED } },
	{ "fprem*", { WORK_FLOAT_DIVIDE, 30, 25, .flags = SCALAR } },
	{ "sqrtss", { WORK_ROOT, 14, .occupancy = 5 } },
	{ "sqrtsd fsqrt", { WORK_ROOT, 20, .occupancy = 8 } },
	{ "sqrtp*", { WORK_ROOT, 20, 9, .flags = PACKED } },
	{ "adds* subs*", { WORK_FLOAT, 4, .fold = FOLD_SUM } },
	{ "mins* maxs*", { WORK_FLOAT, 3, .fold = FOLD_EXTREME } },
	{ "muls* fmadd* fmsub* fnmadd* fnmsub* round* cvt* rsqrt* rcp*", { WORK_FLOAT, .latency = 4 } },
	{ "comis* ucomis*", { WORK_FLOAT, 4, .fold = FOLD_EXTREME, WRITES } },
	{ "addp* subp* mulp* minp* maxp* hadd*", { WORK_FLOAT, 4, .flags = PACKED } },
	{ "pmul* pmadd* psad* aes* pclmul* sha*", { WORK_MULTIPLY, 4, .flags = PACKED } },
	{ "padd* psub* pcmp* pmin* pmax* pshuf* pack*", { WORK_SIMPLE, 1, .flags = PACKED } },
	{ "ptest kortest* ktest*", { WORK_SIMPLE, 3, .flags = WRITES | PACKED } },
	{ "mfence", { WORK_FENCE, 30, 30, .flags = SCALAR } },
	{ "pause", { WORK_PAUSE, 60, .flags = SCALAR } },
	{ "f*", { WORK_FLOAT, 4, .flags = SCALAR } },
};

/* The other architectures spell their common operations much alike. */
static const struct named_work of_others[] = {
	{ "mov mv mr fmov fmv* ld* st* lw* lb* lh* sd sw sb sh", { WORK_MOVE, .latency = 0 } },
	{ "add* sub*", { WORK_SIMPLE, 1, .fold = FOLD_SUM } },
	{ "and* or* eor xor*", { WORK_SIMPLE, 1, .fold = FOLD_BITS } },
	{ "cmp* cmn tst", { WORK_SIMPLE, 1, .fold = FOLD_EXTREME, WRITES } },
	{ "csel csinc cset fcsel isel", { WORK_SIMPLE, 1, .fold = FOLD_EXTREME, READS } },
	{ "umulh smulh mulh* crc32*", { WORK_MULTIPLY, 3, .flags = SCALAR } },
	{ "mul* madd msub umul* smul* umadd* smadd*", { WORK_MULTIPLY, .latency = 3 } },
	{ "fadd* fsub*", { WORK_FLOAT, 3, .fold = FOLD_SUM } },
	{ "fcmp*", { WORK_FLOAT, 3, .fold = FOLD_EXTREME, WRITES } },
	{ "dmb dsb sync hwsync fence", { WORK_FENCE, 30, 30, .flags = SCALAR } },
	{ "yield wfe pause", { WORK_PAUSE, 60, .flags = SCALAR } },
	{ "f*", { WORK_FLOAT, .latency = 4 } },
};

static bool is_among(const char *names, const char *name)
{
	for (size_t length; *names; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		bool is_start = names[length - 1] == '*';

		if (*names == *name && strncmp(names, name, length - is_start) == 0 &&
		    (is_start || !name[length]))
			return true;
	}
	return false;
}

static struct insn_work look_up(const struct named_work *rows, size_t count, const char *name)
{
	array_for_each (row, rows, count)
		if (is_among(row->names, name))
			return row->work;
	return (struct insn_work){ WORK_SIMPLE, .latency = 1 };
}

struct insn_work insn_work_of(const struct isa *isa, const struct insn *insn)
{
	const char *name = isa->mnemonic_name(isa, insn->mnemonic);
	struct insn_work work = { WORK_SIMPLE, .latency = 1 };

	if (insn->flags & (INSN_NOP | INSN_INVALID) && !is_among("pause yield", name))
		return (struct insn_work){ WORK_MOVE, .latency = 0 };
	if (insn->flow != FLOW_NEXT)
		work.flags = insn->flags & INSN_CONDITIONAL && !insn->reads ? READS : 0;
	else if (isa->elf_machine == EM_X86_64 || isa->elf_machine == EM_386)
		work = look_up(of_x86, ARRAY_SIZE(of_x86), name + (*name == 'v'));
	else if (!insn_divides(isa, insn))
		work = look_up(of_others, ARRAY_SIZE(of_others), name);
	else if (strstr(name, "sq"))
		work = (struct insn_work){ WORK_ROOT, 18, .occupancy = 8 };
	else
		work = (struct insn_work){ *name == 'f' ? WORK_FLOAT_DIVIDE : WORK_DIVIDE, 14,
					   .occupancy = 8 };
	array_for_each (effect, insn->effects, insn->effect_count)
		work.flags |= effect_is_comparison(effect) && insn->flow == FLOW_NEXT ? WRITES : 0;
	if (insn->flags & (INSN_ATOMIC | INSN_REPEATED | INSN_SYSCALL))
		work.flags |= SCALAR;
	return work;
}

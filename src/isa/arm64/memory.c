/* Loads and stores. */
#include "isa/arm64/arm64.h"

enum { SIGNED = 1 << 15 }; /* beside the flags of an access */
enum { LOAD = ACCESS_READ, STORE = ACCESS_WRITE, PREFETCH = ACCESS_READ | ACCESS_PREFETCH };
enum { POST_INDEX = 1, PRE_INDEX = 3 };

static bool is_vector(const struct insn_word *w)
{
	return field(w, 26, 1);
}

static void transfer(const struct insn_word *w, unsigned low, struct memory_access access)
{
	access.flags |= w->argument & ~SIGNED;
	if (access.flags & ACCESS_PREFETCH) {
		access.size = 0;
		insn_access(w->insn, access);
		return;
	}
	/* No ACCESS_FLOAT: a vector register may as well hold two small members on their way elsewhere. */
	insn_transfer(w->insn, is_vector(w) ? vector(w, low) : x_or_zero(w, low), access,
		      w->argument & SIGNED);
}

/* The access, and any step of its base. */
static struct memory_access indexed(const struct insn_word *w, unsigned mode, int64_t offset, unsigned size)
{
	if (mode == POST_INDEX || mode == PRE_INDEX)
		insn_add(w->insn, x_or_sp(w, RN), x_or_sp(w, RN), offset, 8);
	return memory_at(x_or_sp(w, RN), mode == POST_INDEX ? 0 : offset, size, 0);
}

static void single(const struct insn_word *w)
{
	unsigned size = is_vector(w) && field(w, 23, 1) ? 16 : 1 << field(w, 30, 2);
	struct memory_access access = memory_at(x_or_sp(w, RN), 0, size, 0);

	if (field(w, 24, 1)) {
		access.displacement = field(w, 10, 12) * size;
	} else if (field(w, 21, 1)) {
		access.index = x_or_zero(w, RM);
		access.scale = field(w, 12, 1) ? size : 1;
	} else {
		access = indexed(w, field(w, 10, 2), signed_field(w, 12, 9), size);
	}
	transfer(w, RD, access);
}

static void pair(const struct insn_word *w)
{
	unsigned kind = field(w, 30, 2), size = is_vector(w) ? 4 << kind : 4 << (kind >> 1), unit = size;

	if (kind == 1 && !is_vector(w) && w->argument == STORE) {
		size = 8; /* stgp, which counts in tag granules */
		unit = 16;
	}
	struct memory_access access = indexed(w, field(w, 23, 2), signed_field(w, 15, 7) * unit, size);
	transfer(w, RD, access);
	access.displacement += size;
	transfer(w, RA, access);
}

static void literal(const struct insn_word *w)
{
	unsigned kind = field(w, 30, 2), size = is_vector(w) ? 4 << kind : 4 << (kind & 1);

	transfer(w, RD,
		 memory_at(REG_NONE, (int64_t)word_relative(w, signed_field(w, 5, 19) * 4), size,
			   ACCESS_PC_RELATIVE));
}

static struct memory_access at_base(const struct insn_word *w, unsigned flags)
{
	return memory_at(x_or_sp(w, RN), 0, 1 << field(w, 30, 2), flags);
}

static void ordered(const struct insn_word *w)
{
	transfer(w, RD, at_base(w, 0));
}

static void ordered_with_offset(const struct insn_word *w)
{
	transfer(w, RD, memory_at(x_or_sp(w, RN), signed_field(w, 12, 9), 1 << field(w, 30, 2), 0));
}

static void authenticated(const struct insn_word *w)
{
	int64_t offset = sign_extend(field(w, 22, 1) << 9 | field(w, 12, 9), 10) * 8;

	transfer(w, RD, indexed(w, field(w, 11, 1) ? PRE_INDEX : 0, offset, 8));
}

static void exclusive(const struct insn_word *w)
{
	struct memory_access access = at_base(w, 0);

	w->insn->flags |= INSN_ATOMIC;
	transfer(w, RD, access);
	access.displacement = access.size;
	if (field(w, 21, 1))
		transfer(w, RA, access);
	if (w->argument == STORE)
		insn_writes(w->insn, x_or_zero(w, RM));
}

static void compare_and_swap(const struct insn_word *w)
{
	struct memory_access access = at_base(w, LOAD | STORE);
	uint8_t memory = insn_access(w->insn, access);

	w->insn->flags |= INSN_ATOMIC;
	insn_reads(w->insn, x_or_zero(w, RM));
	insn_compute(w->insn, EFFECT_SELECT, memory, memory, x_or_zero(w, RD), 0, access.size);
	insn_copy(w->insn, x_or_zero(w, RM), memory, access.size);
}

static void compare_and_swap_pair(const struct insn_word *w)
{
	uint64_t old = UINT64_C(3) << (field(w, RM, 5) & 30), new = UINT64_C(3) << (field(w, RD, 5) & 30);

	w->insn->flags |= INSN_ATOMIC;
	insn_access(w->insn, memory_at(x_or_sp(w, RN), 0, 8 << field(w, 30, 1), LOAD | STORE));
	w->insn->reads |= (old | new) & ~BIT(ARM64_SP);
	w->insn->writes |= old & ~BIT(ARM64_SP);
}

/* The argument tells whether the new value simply replaces the old. */
static void atomic_operation(const struct insn_word *w)
{
	struct memory_access access = at_base(w, LOAD | STORE);
	uint8_t memory = insn_access(w->insn, access);

	w->insn->flags |= INSN_ATOMIC;
	insn_reads(w->insn, x_or_zero(w, RM));
	if (w->argument)
		insn_copy(w->insn, memory, x_or_zero(w, RM), access.size);
	insn_copy(w->insn, x_or_zero(w, RD), memory, access.size);
}

static void use_vectors(const struct insn_word *w, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		(w->argument == LOAD ? insn_writes : insn_reads)(w->insn,
								 ARM64_V0 + (field(w, RD, 5) + i) % 32);
}

static void structures(const struct insn_word *w, unsigned registers, unsigned size)
{
	uint8_t base = x_or_sp(w, RN), step = x_or_zero(w, RM);

	insn_access(w->insn, memory_at(base, 0, size, w->argument));
	use_vectors(w, registers);
	if (field(w, 23, 1))
		insn_compute(w->insn, EFFECT_SUM, base, base, step, step == REG_NONE ? size : 0, 8);
}

static void whole_structures(const struct insn_word *w)
{
	static const uint8_t counts[16] = { [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2 };
	unsigned registers = counts[field(w, 12, 4)];

	structures(w, registers, registers * (8 << field(w, 30, 1)));
}

static void one_structure(const struct insn_word *w)
{
	unsigned registers = (field(w, 13, 1) << 1 | field(w, 21, 1)) + 1, scale = field(w, 14, 2);

	if (scale >= 2)
		scale = scale == 3 ? field(w, 10, 2) : 2 + field(w, 10, 1);
	structures(w, registers, registers << scale);
}

/* An offset in vector lengths cannot be told in bytes, and a gather's base may be a vector. */
static void scalable(const struct insn_word *w)
{
	unsigned form = field(w, 13, 3);
	bool is_contiguous =
		field(w, 29, 2) == 1 || (w->argument == STORE && (form == 2 || form == 3 || form == 7));
	bool has_index =
		is_contiguous && (w->argument == STORE ? form != 7 : form == 2 || form == 3 || form == 6);
	struct memory_access access =
		memory_at(is_contiguous ? x_or_sp(w, RN) : REG_OTHER, 0, 0, w->argument);

	if (has_index || field(w, RM, 4)) {
		access.index = has_index ? x_or_zero(w, RM) : REG_OTHER;
		access.scale = 1 << field(w, 23, 2);
	}
	insn_access(w->insn, access);
	use_vectors(w, 4);
}

static void scalable_register(const struct insn_word *w)
{
	struct memory_access access = memory_at(x_or_sp(w, RN), 0, 0, w->argument);

	if (field(w, 10, 3) || field(w, 16, 6))
		access.index = REG_OTHER;
	insn_access(w->insn, access);
	use_vectors(w, 1);
}

/* Memory tags are not data, though some of these clear it too. */
static void tags(const struct insn_word *w)
{
	if (!field(w, 10, 2))
		insn_writes(w->insn, x_or_zero(w, RD));
	indexed(w, field(w, 10, 2), signed_field(w, 12, 9) * 16, 0);
}

static void copy_or_set(const struct insn_word *w)
{
	w->insn->flags |= INSN_REPEATED;
	insn_access(w->insn, memory_at(x_or_zero(w, RD), 0, 0, STORE));
	insn_writes(w->insn, x_or_zero(w, RD));
	insn_writes(w->insn, x_or_zero(w, RN));
	if (w->argument & LOAD) {
		insn_access(w->insn, memory_at(x_or_zero(w, RM), 0, 0, LOAD));
		insn_writes(w->insn, x_or_zero(w, RM));
	}
}

static const struct pattern patterns[] = {
	{ 0x3f20fc00, 0x3820c000, "ldapr", ordered, LOAD },
	{ 0x3f20fc00, 0x38208000, "swp", atomic_operation, true },
	{ 0x3f20fc00, 0x38200000, "ldadd", atomic_operation, false },
	{ 0x3f20fc00, 0x38201000, "ldclr", atomic_operation, false },
	{ 0x3f20fc00, 0x38202000, "ldeor", atomic_operation, false },
	{ 0x3f20fc00, 0x38203000, "ldset", atomic_operation, false },
	{ 0x3f20dc00, 0x38204000, "ldmax", atomic_operation, false },
	{ 0x3f20dc00, 0x38205000, "ldmin", atomic_operation, false },
	{ 0xff200400, 0xf8200400, "ldra", authenticated, LOAD },
	{ 0x3b200800, 0x38200000, "(other)", word_is_opaque, 0 },
	{ 0xbec00000, 0xb8400000, "ldr", single, LOAD },
	{ 0xbec00000, 0xb8000000, "str", single, STORE },
	{ 0x3e400000, 0x3c400000, "ldr", single, LOAD },
	{ 0x3e400000, 0x3c000000, "str", single, STORE },
	{ 0xfec00000, 0x38400000, "ldrb", single, LOAD },
	{ 0xfec00000, 0x38000000, "strb", single, STORE },
	{ 0xfec00000, 0x78400000, "ldrh", single, LOAD },
	{ 0xfec00000, 0x78000000, "strh", single, STORE },
	{ 0xfe800000, 0x38800000, "ldrsb", single, LOAD | SIGNED },
	{ 0xfe800000, 0x78800000, "ldrsh", single, LOAD | SIGNED },
	{ 0xfec00000, 0xb8800000, "ldrsw", single, LOAD | SIGNED },
	{ 0xfec00000, 0xf8800000, "prfm", single, PREFETCH },
	{ 0xfe400000, 0x68400000, "ldpsw", pair, LOAD | SIGNED },
	{ 0x3a400000, 0x28400000, "ldp", pair, LOAD },
	{ 0x3a400000, 0x28000000, "stp", pair, STORE },
	{ 0xff000000, 0x98000000, "ldrsw", literal, LOAD | SIGNED },
	{ 0xff000000, 0xd8000000, "prfm", literal, PREFETCH },
	{ 0x3b000000, 0x18000000, "ldr", literal, LOAD },
	{ 0xbfa00000, 0x08200000, "casp", compare_and_swap_pair, 0 },
	{ 0x3fa00000, 0x08a00000, "cas", compare_and_swap, 0 },
	{ 0x3fc00000, 0x08400000, "ldxr", exclusive, LOAD },
	{ 0x3fc00000, 0x08000000, "stxr", exclusive, STORE },
	{ 0x3fe00000, 0x08c00000, "ldar", ordered, LOAD },
	{ 0x3fe00000, 0x08800000, "stlr", ordered, STORE },
	{ 0x3fe00c00, 0x19000000, "stlur", ordered_with_offset, STORE },
	{ 0x3fe00c00, 0x19400000, "ldapur", ordered_with_offset, LOAD },
	{ 0x3fa00c00, 0x19800000, "ldapurs", ordered_with_offset, LOAD | SIGNED },
	{ 0xbf400000, 0x0c400000, "ld1", whole_structures, LOAD },
	{ 0xbf400000, 0x0c000000, "st1", whole_structures, STORE },
	{ 0xbf400000, 0x0d400000, "ld1", one_structure, LOAD },
	{ 0xbf400000, 0x0d000000, "st1", one_structure, STORE },
	{ 0xff200000, 0xd9200000, "stg", tags, 0 },
	{ 0xfbe00c00, 0x19c00400, "set", copy_or_set, STORE },
	{ 0xfb200c00, 0x19000400, "cpy", copy_or_set, LOAD | STORE },
	{ 0xffc0a000, 0x85800000, "ldr", scalable_register, LOAD },
	{ 0xffc0a000, 0xe5800000, "str", scalable_register, STORE },
	{ 0xfe000000, 0xe4000000, "st1", scalable, STORE },
	{ 0x9e000000, 0x84000000, "ld1", scalable, LOAD },
};

const struct pattern_list arm64_memory = PATTERN_LIST(patterns);

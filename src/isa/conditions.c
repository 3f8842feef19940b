#include "isa/conditions.h"

#include <elf.h>

#include "base/reader.h"
#include "base/text.h"

static enum flag_test x86_test(const char *suffix)
{
	static const char suffixes[][3] = {
		[TEST_EQUAL] = "e", "ne", "b", "ae", "a", "be", "l", "ge", "g", "le", "s", "ns", "o", "no"
	};

	for (unsigned test = TEST_EQUAL; test < ARRAY_SIZE(suffixes); test++)
		if (text_equal(suffix, suffixes[test]))
			return test;
	return TEST_UNKNOWN;
}

static struct flag_use x86_flag_use(const char *name)
{
	static const struct {
		const char *name;
		enum flag_change change;
	} changes[] = {
		{ "add", FLAGS_BY_SUM },    { "sub", FLAGS_BY_DIFFERENCE }, { "neg", FLAGS_BY_NEGATION },
		{ "inc", FLAGS_BY_RESULT }, { "dec", FLAGS_BY_RESULT },	    { "and", FLAGS_BY_RESULT },
		{ "or", FLAGS_BY_RESULT },  { "xor", FLAGS_BY_RESULT },	    { "lea", FLAGS_KEPT },
		{ "not", FLAGS_KEPT },	    { "push", FLAGS_KEPT },	    { "pop", FLAGS_KEPT },
		{ "nop", FLAGS_KEPT },	    { "xorps", FLAGS_KEPT },	    { "pxor", FLAGS_KEPT },
	};

	if (*name == 'j' || text_starts_with(name, "cmov"))
		return (struct flag_use){ x86_test(name + (*name == 'j' ? 1 : strlen("cmov"))), FLAGS_KEPT };
	if (text_starts_with(name + (*name == 'v'), "mov") || text_starts_with(name, "set"))
		return (struct flag_use){ TEST_UNKNOWN, FLAGS_KEPT };
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		if (text_equal(name, changes[i].name))
			return (struct flag_use){ TEST_UNKNOWN, changes[i].change };
	return (struct flag_use){ TEST_UNKNOWN, FLAGS_LOST };
}

static struct flag_use arm64_flag_use(uint32_t word)
{
	static const uint8_t tests[16] = {
		TEST_EQUAL,	   TEST_NOT_EQUAL, TEST_NOT_BELOW,   TEST_BELOW,       TEST_NEGATIVE,
		TEST_NOT_NEGATIVE, TEST_OVERFLOW,  TEST_NO_OVERFLOW, TEST_ABOVE,       TEST_NOT_ABOVE,
		TEST_NOT_LESS,	   TEST_LESS,	   TEST_GREATER,     TEST_NOT_GREATER,
	};
	static const struct {
		uint32_t mask, value;
	} keeping[] = {
		{ 0x0a000000, 0x08000000 }, /* loads and stores */
		{ 0x3c000000, 0x10000000 }, /* sums and logic with a constant, moves and addresses */
		{ 0x7c000000, 0x50000000 }, { 0x7f000000, 0x32000000 }, /* orr */
		{ 0x3e000000, 0x0a000000 }, /* sums and logic of registers */
		{ 0x7f000000, 0x2a000000 }, /* mov */
		{ 0x1f000000, 0x10000000 }, /* adr, adrp */
		{ 0x3fe00000, 0x1a800000 }, /* csinc and the like */
		{ 0xfc000000, 0x14000000 }, /* b */
	};

	if ((word & 0xff000000) == 0x54000000) /* b.cond */
		return (struct flag_use){ tests[word & 15], FLAGS_KEPT };
	if ((word & 0x7fe00c00) == 0x1a800000) /* csel, which takes `a` if the condition holds */
		return (struct flag_use){ tests[(word >> 12 & 15) ^ 1], FLAGS_KEPT };
	for (size_t i = 0; i < ARRAY_SIZE(keeping); i++)
		if ((word & keeping[i].mask) == keeping[i].value)
			return (struct flag_use){ TEST_UNKNOWN, FLAGS_KEPT };
	return (struct flag_use){ TEST_UNKNOWN, FLAGS_LOST };
}

struct flag_use insn_flag_use(const struct isa *isa, const struct insn *insn, struct span code)
{
	struct flag_use use = { TEST_UNKNOWN, FLAGS_LOST };

	if (isa->elf_machine == EM_X86_64 || isa->elf_machine == EM_386)
		return x86_flag_use(isa->mnemonic_name(isa, insn->mnemonic));
	if (isa->elf_machine == EM_AARCH64 && code.size >= sizeof(uint32_t))
		use = arm64_flag_use(load_u32(code.data, HOST_IS_BIG_ENDIAN));
	/* Elsewhere a branch is followed only if it compares, or comes right after what does. */
	if (!use.test && (insn->condition == CONDITION_EQUAL || insn->condition == CONDITION_NOT_EQUAL))
		use.test = insn->condition == CONDITION_EQUAL ? TEST_EQUAL : TEST_NOT_EQUAL;
	return use;
}

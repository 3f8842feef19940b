/*
 * What instructions are said to do, written out. Accesses come first, as M0 and M1; then effects, each with
 * its width; then "?r" for each register that is written with no effect; then the flow.
 */
#include <inttypes.h>

#include "../unit.h"
#include "base/buffer.h"
#include "isa/decoding/describe.h"

struct writer {
	const struct isa *isa;
	struct buffer text;
};

static void add_operand(struct writer *w, const char *before, uint8_t operand)
{
	if (operand >= REG_OTHER)
		buffer_printf(&w->text, "%s%s", before, operand == REG_NONE ? "0" : "?");
	else if (operand >= REG_MEMORY)
		buffer_printf(&w->text, "%sM%d", before, operand - REG_MEMORY);
	else
		buffer_printf(&w->text, "%s%s", before, isa_register_name(w->isa, operand));
}

static void add_constant(struct writer *w, int64_t constant)
{
	if (constant > -4096 && constant < 4096)
		buffer_printf(&w->text, "%+" PRId64, constant);
	else
		buffer_printf(&w->text, "+%#" PRIx64, constant);
}

static void add_flags(struct writer *w, unsigned flags, const char *const *names)
{
	for (; flags; flags >>= 1, names++)
		if (flags & 1)
			buffer_printf(&w->text, " %s", *names);
}

static void add_access(struct writer *w, const struct memory_access *access)
{
	add_operand(w, " [", access->base);
	if (access->index != REG_NONE) {
		add_operand(w, "+", access->index);
		buffer_printf(&w->text, "*%d", access->scale);
	}
	add_constant(w, access->displacement);
	buffer_printf(&w->text, " %d", access->size);
	add_flags(w, access->flags,
		  (const char *[]){ "r", "w", "stack", "pc", "thread", "cpu", "prefetch", "float" });
	buffer_char(&w->text, ']');
}

static void add_effect(struct writer *w, const struct effect *effect)
{
	static const char *const kinds[] = { "",     "sub",    "mul",	  "shr",    "and",  "or",
					     "xor",  "select", "extract", "insert", "pack", "cmp",
					     "test", "unpack", "product", "rotate", "high" };

	add_operand(w, " ", effect->to);
	buffer_printf(&w->text, "=%s%s%s%s", kinds[effect->kind], effect->pc_relative ? "pc" : "",
		      effect->thread_relative ? "thread" : "", effect->per_cpu_relative ? "cpu" : "");
	add_operand(w, "(", effect->a);
	if (effect->kind == EFFECT_PRODUCT)
		add_operand(w, "*", effect->factor);
	if (effect->b != REG_NONE)
		add_operand(w, ",", effect->b);
	if (effect->b_width)
		buffer_printf(&w->text, ":%d%s", effect->b_width, effect->b_is_signed ? "s" : "");
	if (effect->scale > 1)
		buffer_printf(&w->text, "*%d", effect->scale);
	if (effect->constant)
		add_constant(w, effect->constant);
	buffer_printf(&w->text, ")%d%s", effect->width, effect->is_signed ? "s" : "");
}

static const char *describe(struct writer *w, const struct insn *insn)
{
	static const char *const flows[] = { "", " jump", " call", " return", " trap" };
	static const char *const conditions[] = { "", " ==", " !=", " >", " >=", " <", " <=" };
	uint64_t unexplained = insn->writes;

	w->text.size = 0;
	for (unsigned i = 0; i < insn->access_count; i++)
		add_access(w, &insn->accesses[i]);
	for (unsigned i = 0; i < insn->effect_count; i++) {
		add_effect(w, &insn->effects[i]);
		unexplained &= ~register_set(insn->effects[i].to);
	}
	if (__builtin_popcountll(unexplained) > 8)
		buffer_printf(&w->text, " ?%d", __builtin_popcountll(unexplained));
	else
		for (; unexplained; unexplained &= unexplained - 1)
			add_operand(w, " ?", __builtin_ctzll(unexplained));
	buffer_printf(&w->text, "%s%s", flows[insn->flow], conditions[insn->condition]);
	if (insn_has_target(insn))
		buffer_printf(&w->text, " %#" PRIx64, insn->target);
	if (insn->flags & INSN_INDIRECT)
		add_operand(w, " ", insn->via);
	add_flags(w, insn->flags,
		  (const char *[]){ "if", "indirect", "invalid", "opaque", "nop", "fusible", "atomic",
				    "syscall", "repeated" });
	return buffer_string(&w->text) + !!w->text.size;
}

/* The last instruction of the bytes is the one described. They lie at 0x10000. */
struct example {
	const char *assembly, *bytes, *description;
};

#include "effect_examples.h"

static void check_examples(const char *machine, const struct example *examples, size_t count)
{
	struct writer w = { isa_for_name(machine), { 0 } };

	for (const struct example *example = examples; example < examples + count; example++) {
		uint8_t bytes[INSN_MAX_LENGTH];
		struct insn_walk walk = { w.isa, NULL, { bytes, strlen(example->bytes) / 2 }, 0x10000, 0 };
		struct insn insn = { 0 };

		for (size_t i = 0; i < walk.code.size; i++)
			bytes[i] = strtoul((char[]){ example->bytes[2 * i], example->bytes[2 * i + 1], 0 },
					   NULL, 16);
		while (walk.code.size)
			insn_walk_next(&walk, &insn);
		if (strcmp(describe(&w, &insn), example->description) != 0)
			fail_msg("%s: %s\n is %s\nnot %s", machine, example->assembly, describe(&w, &insn),
				 example->description);
	}
	buffer_deinit(&w.text);
}

#define EXAMPLES_TEST(machine) \
	static void machine##_effects(UNUSED void **state) \
	{ \
		check_examples(#machine, machine##_examples, ARRAY_SIZE(machine##_examples)); \
	}

EXAMPLES_TEST(x86_64)
EXAMPLES_TEST(i686)
EXAMPLES_TEST(aarch64)
EXAMPLES_TEST(ppc64le)
EXAMPLES_TEST(s390x)
EXAMPLES_TEST(riscv64)

static void assert_operand(const struct isa *isa, const struct insn *insn, uint8_t operand)
{
	if (operand < REG_COUNT)
		assert_true(isa->registers & BIT(operand));
	else if (operand != REG_NONE)
		assert_in_range(operand, REG_MEMORY, REG_MEMORY + insn->access_count - 1);
}

static void assert_well_formed(const struct isa *isa, const struct insn *insn, size_t room)
{
	assert_in_range(insn->length, 1, room);
	assert_non_null(isa->mnemonic_name(isa, insn->mnemonic));
	assert_int_equal(insn->writes & ~isa->registers, 0);
	for (const struct effect *effect = insn->effects; effect < insn->effects + insn->effect_count;
	     effect++) {
		assert_operand(isa, insn, effect->to);
		assert_operand(isa, insn, effect->a);
		assert_operand(isa, insn, effect->b);
		assert_int_equal(register_set(effect->to) & ~insn->writes, 0);
		assert_int_equal((register_set(effect->a) | register_set(effect->b)) & ~insn->reads, 0);
		assert_int_not_equal(effect->width, 0);
	}
	if (insn->flags & INSN_INVALID)
		assert_int_equal(isa->integer_registers & ~insn->writes,
				 isa->integer_registers & register_set(isa->stack_pointer));
}

static void any_bytes_give_a_well_formed_instruction(UNUSED void **state)
{
	static const char *const machines[] = { "x86_64", "i686",  "aarch64", "armv7l",	 "ppc64le", "ppc64",
						"ppc",	  "s390x", "riscv64", "riscv32", "mips64",  "m68k" };
	uint64_t seed = 7;

	for (size_t i = 0; i < 30000 * ARRAY_SIZE(machines); i++) {
		const struct isa *isa = isa_for_name(machines[i % ARRAY_SIZE(machines)]);
		uint64_t words[] = { random_next(&seed), random_next(&seed) };
		size_t size = 1 + (random_next(&seed) >> 32) % sizeof words;
		struct insn insn;

		/* At the end of the array, so that a read past the code is a read past it too. */
		isa->decode(isa, (struct span){ (uint8_t *)words + sizeof words - size, size },
			    random_next(&seed), &insn);
		assert_well_formed(isa, &insn, size);
	}
}

static void dwarf_numbers_name_the_right_registers(UNUSED void **state)
{
	static const struct {
		const char *machine;
		unsigned number;
		const char *name;
	} cases[] = {
		{ "x86_64", 1, "%rdx" },  { "x86_64", 5, "%rdi" },   { "x86_64", 7, "%rsp" },
		{ "x86_64", 16, "?" },	  { "x86_64", 17, "%xmm0" }, { "x86_64", 67, "%xmm16" },
		{ "i686", 1, "%ecx" },	  { "i686", 4, "%esp" },     { "i686", 21, "%xmm0" },
		{ "aarch64", 31, "sp" },  { "aarch64", 65, "v1" },   { "ppc64le", 33, "f1" },
		{ "ppc64le", 65, "lr" },  { "ppc64le", 79, "v2" },   { "s390x", 15, "%r15" },
		{ "s390x", 17, "%v2" },	  { "s390x", 72, "%v17" },   { "riscv64", 10, "a0" },
		{ "riscv64", 42, "fa0" }, { "armv7l", 14, "r14" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct isa *isa = isa_for_name(cases[i].machine);

		assert_string_equal(isa_register_name(isa, isa->register_from_dwarf(cases[i].number)),
				    cases[i].name);
	}
}

static void samples_hold_registers_under_the_kernels_numbers(UNUSED void **state)
{
	static const struct {
		const char *machine;
		unsigned dwarf;
		int perf;
	} cases[] = { { "x86_64", 1, 3 },    { "x86_64", 3, 1 },   { "x86_64", 4, 4 },	{ "x86_64", 7, 7 },
		      { "x86_64", 8, 16 },   { "x86_64", 17, -1 }, { "i686", 4, 7 },	{ "aarch64", 31, 31 },
		      { "ppc64le", 65, 36 }, { "s390x", 15, 15 },  { "riscv64", 2, 2 }, { "mips", 2, -1 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct isa *isa = isa_for_name(cases[i].machine);

		assert_int_equal(isa->perf_register(isa->register_from_dwarf(cases[i].dwarf)), cases[i].perf);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_hold_registers_under_the_kernels_numbers),
		cmocka_unit_test(x86_64_effects),
		cmocka_unit_test(i686_effects),
		cmocka_unit_test(aarch64_effects),
		cmocka_unit_test(ppc64le_effects),
		cmocka_unit_test(s390x_effects),
		cmocka_unit_test(riscv64_effects),
		cmocka_unit_test(any_bytes_give_a_well_formed_instruction),
		cmocka_unit_test(dwarf_numbers_name_the_right_registers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

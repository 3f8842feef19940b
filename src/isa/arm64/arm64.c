/* Branches and system instructions, and the table. */
#include "isa/arm64/arm64.h"

#include <elf.h>
#include <inttypes.h>

#include "isa/architectures.h"

static void link_if_call(const struct insn_word *w)
{
	if (w->argument == FLOW_CALL)
		insn_writes(w->insn, ARM64_LR);
}

static void branch(const struct insn_word *w)
{
	insn_branch(w->insn, w->argument, word_relative(w, signed_field(w, 0, 26) * 4));
	link_if_call(w);
}

static void branch_to_register(const struct insn_word *w)
{
	insn_branch_via(w->insn, w->argument, x_or_zero(w, RN));
	link_if_call(w);
}

static void branch_on_condition(const struct insn_word *w)
{
	static const uint8_t conditions[16] = {
		CONDITION_EQUAL, CONDITION_NOT_EQUAL,	CONDITION_ABOVE_OR_EQUAL,
		CONDITION_BELOW, [8] = CONDITION_ABOVE, CONDITION_BELOW_OR_EQUAL
	};
	enum { ALWAYS = 14 };

	insn_branch(w->insn, FLOW_JUMP, word_relative(w, signed_field(w, 5, 19) * 4));
	if (field(w, 0, 4) < ALWAYS)
		insn_only_if(w->insn, conditions[field(w, 0, 4)]);
}

static void branch_on_zero(const struct insn_word *w)
{
	insn_branch(w->insn, FLOW_JUMP, word_relative(w, signed_field(w, 5, 19) * 4));
	insn_only_if(w->insn, w->argument);
	insn_compare(w->insn, x_or_zero(w, RD), REG_NONE, 0, field(w, 31, 1) ? 8 : 4);
}

static void branch_on_bit(const struct insn_word *w)
{
	insn_branch(w->insn, FLOW_JUMP, word_relative(w, signed_field(w, 5, 14) * 4));
	insn_only_if(w->insn, w->argument);
	insn_compute(w->insn, EFFECT_TEST, REG_NONE, x_or_zero(w, RD), REG_NONE,
		     (int64_t)BIT(field(w, 31, 1) << 5 | field(w, 19, 5)), field(w, 31, 1) ? 8 : 4);
}

static void return_to_register(const struct insn_word *w)
{
	insn_return(w->insn, w->argument ? w->argument : x_or_zero(w, RN));
}

static void read_thread_pointer(const struct insn_word *w)
{
	insn_thread_pointer(w->insn, x_or_zero(w, RD), 8);
}

static void read_per_cpu_base(const struct insn_word *w)
{
	struct effect effect = effect_of(EFFECT_SUM, x_or_zero(w, RD), REG_NONE, REG_NONE, 0, 8);

	effect.per_cpu_relative = true;
	insn_effect(w->insn, effect);
}

static void system_register(const struct insn_word *w)
{
	(field(w, 21, 1) ? insn_writes : insn_reads)(w->insn, x_or_zero(w, RD));
}

static const struct pattern patterns[] = {
	{ 0xfc000000, 0x94000000, "bl", branch, FLOW_CALL },
	{ 0xfc000000, 0x14000000, "b", branch, FLOW_JUMP },
	{ 0xff000000, 0x54000000, "b.cond", branch_on_condition, 0 },
	{ 0x7f000000, 0x34000000, "cbz", branch_on_zero, CONDITION_EQUAL },
	{ 0x7f000000, 0x35000000, "cbnz", branch_on_zero, CONDITION_NOT_EQUAL },
	{ 0x7f000000, 0x36000000, "tbz", branch_on_bit, CONDITION_EQUAL },
	{ 0x7f000000, 0x37000000, "tbnz", branch_on_bit, CONDITION_NOT_EQUAL },
	{ 0xfffffc1f, 0xd65f0000, "ret", return_to_register, 0 },
	{ 0xfffffbff, 0xd65f0bff, "reta", return_to_register, ARM64_LR },
	{ 0xfefff000, 0xd61f0000, "br", branch_to_register, FLOW_JUMP },
	{ 0xfefff000, 0xd63f0000, "blr", branch_to_register, FLOW_CALL },
	{ 0xffdff000, 0xd69f0000, "eret", word_has_flow, FLOW_RETURN },
	{ 0xffffffff, 0xd503201f, "nop", word_has_flags, INSN_NOP },
	{ 0xffffff3f, 0xd503241f, "bti", word_has_flags, INSN_NOP },
	{ 0xffe0001f, 0xd4000001, "svc", word_is_system_call, BIT(0) },
	{ 0xffe0001e, 0xd4000002, "hvc", word_is_system_call, REGISTERS(0, 17) },
	{ 0xffe0001f, 0xd4200000, "brk", word_has_flow, FLOW_TRAP },
	{ 0xffe0001f, 0xd4400000, "hlt", word_has_flow, FLOW_TRAP },
	{ 0xffff0000, 0x00000000, "udf", word_has_flow, FLOW_TRAP },
	{ 0xffffffe0, 0xd53bd040, "mrs", read_thread_pointer, 0 },
	{ 0xffffffe0, 0xd538d080, "mrs", read_per_cpu_base, 0 }, /* tpidr_el1 */
	{ 0xffffffe0, 0xd53cd040, "mrs", read_per_cpu_base, 0 }, /* tpidr_el2, for a kernel that runs there */
	{ 0xffe00000, 0xd5200000, "mrs", system_register, 0 },
	{ 0xffe00000, 0xd5000000, "msr", system_register, 0 },
};

static const struct pattern_list control = PATTERN_LIST(patterns);
static const struct pattern_list *const lists[] = { &control, &arm64_memory, &arm64_data, NULL };

static void decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	if (insn_begin_within(insn, isa, code, address, 4))
		patterns_describe(isa, load_u32(code.data, HOST_IS_BIG_ENDIAN), insn);
}

/*
 * A wide constant is a movz and then a movk for each other part. The state is the set of registers that are
 * on that way, since only there does a movk just add bits.
 */
static void decode_in_context(struct insn_walk *walk, struct insn *insn)
{
	enum { MOVZ = 0xa5, MOVK = 0xe5 };

	decode(walk->isa, walk->code, walk->address, insn);

	struct insn_word w = { insn, walk->isa,
			       insn->length == 4 ? load_u32(walk->code.data, HOST_IS_BIG_ENDIAN) : 0, 0 };
	if (field(&w, 23, 8) == MOVZ)
		walk->state |= insn->writes;
	else if (field(&w, 23, 8) != MOVK)
		walk->state &= ~insn->writes;
	else if (walk->state & insn->writes)
		insn_compute(insn, EFFECT_OR, field(&w, RD, 5), field(&w, RD, 5), REG_NONE,
			     (int64_t)((uint64_t)field(&w, 5, 16) << (16 * field(&w, 21, 2))), 8);
}

static const char register_names[][8] = { NAMES_0_TO_30("x"), "sp", NAMES_0_TO_31("v") };

static uint8_t register_from_dwarf(unsigned number)
{
	if (number <= ARM64_SP)
		return number;
	return number >= 64 && number < 128 ? ARM64_V0 + number % 32 : REG_OTHER;
}

static int perf_register(uint8_t reg)
{
	return reg <= ARM64_SP ? reg : -1;
}

/* LLVM shows the distance to what adrp, adr or a literal load means, which no reader can use. */
static void show_address(struct insn_text *text, const struct insn *insn, struct arena *arena)
{
	bool is_load = insn->access_count && (insn->accesses[0].flags & ACCESS_PC_RELATIVE);
	const char *number = strrchr(text->operands, '#');

	if (number && (is_load || (insn->effect_count && insn->effects[0].pc_relative)))
		text->operands =
			arena_printf(arena, "%.*s0x%" PRIx64, (int)(number - text->operands), text->operands,
				     is_load ? insn->accesses[0].displacement : insn->effects[0].constant);
}

static const uint8_t integer_arguments[] = { 0, 1, 2, 3, 4, 5, 6, 7, REG_NONE };
static const uint8_t float_arguments[] = { 32, 33, 34, 35, 36, 37, 38, 39, REG_NONE };

static const struct isa_syntax spelling = {
	.triple = "aarch64-linux-gnu",
	.llvm_target = "AArch64",
	.llvm_features = "+v8.8a,+sve2,+mte,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+rand",
	.amend = show_address,
	.capstone = CAPSTONE_ARM64,
};

#define ARM64 \
	.name = "arm64", .elf_machine = EM_AARCH64, .pointer_size = 8, .alignment = 4, \
	.stack_pointer = ARM64_SP, \
	.frame_pointer = ARM64_FP, .frame_chain = FRAME_CHAIN_RECORDS, .link_register = ARM64_LR, .thread_pointer = REG_NONE, \
	.table_pointer = REG_NONE, \
	.registers = UINT64_MAX, .integer_registers = REGISTERS(0, ARM64_SP), .thread_block_offset = 16, \
	.abi = { \
		.integer_arguments = integer_arguments, \
		.float_arguments = float_arguments, \
		.integer_result = 0, \
		.second_result = 1, \
		.result_address = 8, \
		.largest_register_result = 16, \
		.call_clobbers = REGISTERS(0, 18) | BIT(ARM64_LR) | REGISTERS(32, 39) | REGISTERS(48, 63), \
	}, \
	.spelling = &spelling, \
	.perf_register = perf_register, .perf_program_counter = 32, .return_address_tags = UINT64_MAX << 48, \
	.decode = decode, .decode_in_context = decode_in_context, .patterns = lists, \
	.mnemonic_name = patterns_name, .register_names = register_names, \
	.register_from_dwarf = register_from_dwarf

const struct isa isa_arm64 = { ARM64 };
const struct isa isa_arm64_big = { ARM64, .big_endian = true };

/* Branches, and the tables. */
#include "isa/power/power.h"

#include <elf.h>

#include "base/text.h"
#include "binary/binary.h"
#include "isa/architectures.h"

enum { PREFIX_OPCODE = 1, TOC_BIAS = 0x8000 };

/* The bits of a conditional branch's BO field. */
enum { KEEPS_COUNTER = 4, IF_SET = 8, IGNORES_CONDITION = 16 };

static enum insn_flow jump_or_link(const struct insn_word *w)
{
	if (!field(w, 0, 1))
		return FLOW_JUMP;
	insn_writes(w->insn, POWER_LR);
	return FLOW_CALL;
}

static void branch_by(const struct insn_word *w, int64_t offset)
{
	uint64_t target = field(w, 1, 1) ? (uint64_t)offset : word_relative(w, offset);

	insn_branch(w->insn, jump_or_link(w), target & low_mask(8 * w->isa->pointer_size));
}

static void add_condition(const struct insn_word *w)
{
	static const uint8_t conditions[4][2] = { { CONDITION_ABOVE_OR_EQUAL, CONDITION_BELOW },
						  { CONDITION_BELOW_OR_EQUAL, CONDITION_ABOVE },
						  { CONDITION_NOT_EQUAL, CONDITION_EQUAL } };
	unsigned options = field(w, 21, 5);

	if (!(options & KEEPS_COUNTER)) {
		insn_add(w->insn, POWER_CTR, POWER_CTR, -1, 8);
		insn_only_if(w->insn, CONDITION_OTHER);
	} else if (!(options & IGNORES_CONDITION)) {
		insn_only_if(w->insn, conditions[field(w, 16, 2)][!!(options & IF_SET)]);
	}
}

static void branch(const struct insn_word *w)
{
	branch_by(w, signed_field(w, 2, 24) * 4);
}

static void branch_if(const struct insn_word *w)
{
	branch_by(w, signed_field(w, 2, 14) * 4);
	add_condition(w);
}

static void learn_own_address(const struct insn_word *w)
{
	insn_address(w->insn, POWER_LR, insn_end(w->insn), 8);
}

static void branch_to_register(const struct insn_word *w)
{
	if (w->argument == POWER_LR && !field(w, 0, 1))
		insn_return(w->insn, POWER_LR);
	else
		insn_branch_via(w->insn, jump_or_link(w), w->argument);
	add_condition(w);
}

static void trap_if(const struct insn_word *w)
{
	enum { ALWAYS = 31 };

	if (field(w, 21, 5) == ALWAYS)
		w->insn->flow = FLOW_TRAP;
}

static void system_call(const struct insn_word *w)
{
	w->insn->flags |= INSN_SYSCALL;
	w->insn->writes |= w->isa->abi.call_clobbers;
}

/* Tables of jumps and of frame data lie among the code, and most of their words begin with zeros. */
static void no_instruction(const struct insn_word *w)
{
	insn_invalid(w->insn, w->isa, w->insn->address, w->insn->length);
}

static const struct pattern patterns[] = {
	{ D_FORM(18), "b", branch, 0 },
	{ UINT64_MAX, 0x429f0005, "bcl", learn_own_address, 0 },
	{ D_FORM(16), "bc", branch_if, 0 },
	{ X_FORM(19, 16), "bclr", branch_to_register, POWER_LR },
	{ X_FORM(19, 528), "bcctr", branch_to_register, POWER_CTR },
	{ X_FORM(19, 560), "bctar", branch_to_register, REG_OTHER },
	{ FORM(19, 0x3e, 18 << 1), "rfid", word_has_flow, FLOW_RETURN },
	{ D_FORM(17), "sc", system_call, 0 },
	{ FORM(31, 0x77e, 4 << 1), "trap", trap_if, 0 },
	{ D_FORM(2), "tdi", trap_if, 0 },
	{ D_FORM(3), "twi", trap_if, 0 },
	{ D_FORM(0), "(bad)", no_instruction, 0 },
};

static const struct pattern_list control = PATTERN_LIST(patterns);
static const struct pattern_list *const lists[] = { &control, &power_memory, &power_data, NULL };

static void decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	struct reader in = reader_of(code, isa->big_endian);
	uint64_t bits = reader_u32(&in);

	if (bits >> 26 == PREFIX_OPCODE)
		bits = bits << 32 | reader_u32(&in);
	if (insn_begin_within(insn, isa, code, address, bits >> 32 ? 8 : 4))
		patterns_describe(isa, bits, insn);
}

static const char register_names[][8] = { NAMES_0_TO_31("r"), NAMES_0_TO_15("f"), NAMES_0_TO_13("v"), "lr",
					  "ctr" };

static uint8_t register_from_dwarf(unsigned number)
{
	enum { LR = 65, CTR, V0 = 77 };

	if (number < 64)
		return number < 32 ? number : vsr(number - 32);
	if (number == LR || number == CTR)
		return number == LR ? POWER_LR : POWER_CTR;
	return number >= V0 && number < V0 + 32 ? vsr(32 + number - V0) : REG_OTHER;
}

static uint64_t table_of_contents(struct binary *binary)
{
	uint64_t address = binary_symbol_value(binary, ".TOC.");
	size_t count;
	const struct binary_section *sections = binary_sections(binary, &count);

	for (size_t i = 0; !address && i < count; i++)
		if (strcmp(sections[i].name, ".got") == 0)
			address = sections[i].addresses.start + TOC_BIAS;
	return address;
}

static int perf_register(uint8_t reg)
{
	return reg < POWER_F0 ? reg : reg == POWER_CTR ? 35 : reg == POWER_LR ? 36 : -1;
}

/* LLVM writes "bf 4*cr7+lt" and "bclr 12, eq" for the usual "bge cr7" and "beqlr". */
static void name_condition(struct insn_text *text, UNUSED const struct insn *insn, struct arena *arena)
{
	static const char *const names[][3] = {
		{ "lt", "ge", "lt" }, { "gt", "le", "gt" }, { "eq", "ne", "eq" }, { "un", "ns", "so" }
	};
	bool if_set = text_starts_with(text->mnemonic, "bt");
	const char *bit = text->operands, *field_number = NULL;

	if (text_starts_with(text->mnemonic, "bc") &&
	    (text_starts_with(bit, "12, ") || text_starts_with(bit, "4, "))) {
		if_set = bit[0] == '1';
		bit = strchr(bit, ' ') + 1;
	} else if (!if_set && !text_starts_with(text->mnemonic, "bf")) {
		return;
	}
	if (text_starts_with(bit, "4*cr") && strchr(bit, '+')) {
		field_number = bit + strlen("4*cr");
		bit = strchr(bit, '+') + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text_starts_with(bit, names[i][0])) {
			text->mnemonic =
				arena_printf(arena, "b%s%s", names[i][1 + if_set], text->mnemonic + 2);
			text->operands =
				field_number ? arena_printf(arena, "cr%c%s", *field_number, bit + 2) : "";
		}
	}
}

static const uint8_t integer_arguments[] = { 3, 4, 5, 6, 7, 8, 9, 10, REG_NONE };
static const uint8_t float_arguments[] = { 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, REG_NONE };

#define POWER_ABI \
	.integer_arguments = integer_arguments, .float_arguments = float_arguments, .integer_result = 3, \
	.second_result = 4, .result_address = REG_NONE, .floats_shadow_integers = true, \
	.call_clobbers = BIT(0) | REGISTERS(3, 12) | REGISTERS(POWER_F0, POWER_F0 + 13) | \
			 REGISTERS(POWER_V0, POWER_CTR)

#define POWER \
	.alignment = 4, .stack_pointer = POWER_SP, .frame_pointer = 31, .frame_chain = FRAME_CHAIN_STACK, \
	.link_register = POWER_LR, .registers = UINT64_MAX, .perf_register = perf_register, \
	.perf_program_counter = 32, .decode = decode, .patterns = lists, .mnemonic_name = patterns_name, \
	.register_names = register_names, .register_from_dwarf = register_from_dwarf

#define POWER_64 \
	POWER, .elf_machine = EM_PPC64, .pointer_size = 8, .thread_pointer = POWER_TP, \
	       .table_pointer = POWER_TOC, \
	       .integer_registers = REGISTERS(0, 31) | BIT(POWER_LR) | BIT(POWER_CTR), \
	       .canary_offset = -0x7010, .thread_block_offset = -0x7000, .thread_offset_bias = 0x8000, \
	       .table_address = table_of_contents

#define SPELLING(triple_, mode, order) \
	&(const struct isa_syntax) \
	{ \
		.triple = triple_, .big_endian = order, .llvm_target = "PowerPC", .llvm_cpu = "pwr10", \
		.amend = name_condition, .capstone = CAPSTONE_POWER, .capstone_mode = mode \
	}

const struct isa isa_ppc64le = {
	POWER_64,
	.name = "ppc64le",
	.abi = { POWER_ABI, .largest_register_result = 16, .stack_arguments = 32 + 64 },
	.spelling = SPELLING("powerpc64le-linux-gnu", CAPSTONE_64_BIT, false),
};

/* With the first version of the ABI, which is what big-endian distributions use. */
const struct isa isa_ppc64 = {
	POWER_64,
	.name = "ppc64",
	.big_endian = true,
	.abi = { POWER_ABI, .stack_arguments = 48 + 64 },
	.spelling = SPELLING("powerpc64-linux-gnu", CAPSTONE_64_BIT, true),
};

const struct isa isa_ppc = {
	POWER,
	.name = "ppc",
	.elf_machine = EM_PPC,
	.pointer_size = 4,
	.big_endian = true,
	.thread_pointer = 2,
	.table_pointer = REG_NONE,
	.abi = { POWER_ABI },
	.spelling = SPELLING("powerpc-linux-gnu", CAPSTONE_32_BIT, true),
};

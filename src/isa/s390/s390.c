/* Branches, and the tables. */
#include "isa/s390/s390.h"

#include <elf.h>

#include "isa/architectures.h"

/* A branch's mask has a bit for each outcome of a comparison, and one for a fourth state. */
enum { EQUAL = 8, LOW = 4, HIGH = 2, ALWAYS = 15 };

static void add_condition(const struct insn_word *w, unsigned mask)
{
	static const uint8_t conditions[ALWAYS] = {
		[EQUAL] = CONDITION_EQUAL, [LOW | HIGH] = CONDITION_NOT_EQUAL,
		[HIGH] = CONDITION_ABOVE,  [HIGH | EQUAL] = CONDITION_ABOVE_OR_EQUAL,
		[LOW] = CONDITION_BELOW,   [LOW | EQUAL] = CONDITION_BELOW_OR_EQUAL,
	};

	if (mask != ALWAYS)
		insn_only_if(w->insn, conditions[mask & ~1U]);
}

/* The argument is the number of bits in the offset. */
static uint64_t target(const struct insn_word *w)
{
	return word_relative(w, signed_field(w, 32 - w->argument, w->argument) * 2);
}

/* A jump into its own middle is how code traps. */
static void branch_relative(const struct insn_word *w)
{
	unsigned mask = field(w, R1, 4);

	if (!mask) {
		w->insn->flags |= INSN_NOP;
	} else if (target(w) == w->insn->address + 2) {
		w->insn->flow = mask == ALWAYS ? FLOW_TRAP : FLOW_NEXT;
	} else {
		insn_branch(w->insn, FLOW_JUMP, target(w));
		add_condition(w, mask);
	}
}

static void branch_through(const struct insn_word *w, uint8_t via)
{
	if (via == S390_RETURN)
		insn_return(w->insn, via);
	else
		insn_branch_via(w->insn, FLOW_JUMP, via);
	add_condition(w, field(w, R1, 4));
}

static void branch_to_register(const struct insn_word *w)
{
	if (!field(w, R1, 4))
		w->insn->flags |= INSN_NOP;
	else if (field(w, R2, 4)) /* with register 0 it is a barrier */
		branch_through(w, gpr(w, R2));
}

static void branch_to_address(const struct insn_word *w)
{
	if (!field(w, R1, 4)) {
		w->insn->flags |= INSN_NOP;
		return;
	}
	insn_compute(w->insn, EFFECT_SUM, S390_TARGET, gpr_or_zero(w, B2), gpr_or_zero(w, R2),
		     short_displacement(w), 8);
	branch_through(w, !field(w, R2, 4) && gpr(w, B2) == S390_RETURN ? S390_RETURN : S390_TARGET);
}

static void branch_to_loaded(const struct insn_word *w)
{
	struct memory_access access = { displacement(w),    8, ACCESS_READ, gpr_or_zero(w, B2),
					gpr_or_zero(w, R2), 1 };

	branch_through(w, insn_access(w->insn, access));
}

/* With another register than the usual one, the short form jumps over constants and learns their address. */
static void call_relative(const struct insn_word *w)
{
	bool is_call = w->argument == 32 || gpr(w, R1) == S390_RETURN;

	insn_branch(w->insn, is_call ? FLOW_CALL : FLOW_JUMP, target(w));
	insn_writes(w->insn, gpr(w, R1));
	if (!is_call)
		insn_address(w->insn, gpr(w, R1), insn_end(w->insn), 8);
}

static void call_register(const struct insn_word *w)
{
	insn_writes(w->insn, gpr(w, R1));
	if (field(w, R2, 4))
		insn_branch_via(w->insn, FLOW_CALL, gpr(w, R2));
	else
		insn_address(w->insn, gpr(w, R1), insn_end(w->insn), 8);
}

static void call_address(const struct insn_word *w)
{
	insn_writes(w->insn, gpr(w, R1));
	insn_branch_via(w->insn, FLOW_CALL, REG_OTHER);
}

static void branch_near_if(const struct insn_word *w, unsigned mask)
{
	insn_branch(w->insn, FLOW_JUMP, word_relative(w, signed_field(w, 16, 16) * 2));
	add_condition(w, mask);
}

static void branch_on_count(const struct insn_word *w)
{
	branch_near_if(w, LOW | HIGH);
	insn_add(w->insn, gpr(w, R1), gpr(w, R1), -1, width_of(w));
}

static void branch_on_index(const struct insn_word *w)
{
	branch_near_if(w, 0);
	insn_reads(w->insn, gpr(w, R2) | 1);
	insn_compute(w->insn, EFFECT_SUM, gpr(w, R1), gpr(w, R1), gpr(w, R2), 0, width_of(w));
}

static void compare_and_branch(const struct insn_word *w)
{
	branch_near_if(w, field(w, 12, 4) & ~1U);
	s390_operate(w, gpr(w, R1), gpr(w, R1), gpr(w, R2), 0);
}

static void compare_constant_and_branch(const struct insn_word *w)
{
	branch_near_if(w, field(w, R2, 4) & ~1U);
	s390_operate(w, gpr(w, R1), gpr(w, R1), REG_NONE, immediate(w, 8, 8));
}

/* Compilers use it to give a length to a move, a comparison or a clearing of memory. */
static void execute(const struct insn_word *w)
{
	insn_reads(w->insn, gpr_or_zero(w, R1));
}

static const struct pattern patterns[] = {
	{ OP12(0xa7, 0x4), "brc", branch_relative, 16 },
	{ OP12(0xc0, 0x4), "brcl", branch_relative, 32 },
	{ OP12(0xc0, 0x5), "brasl", call_relative, 32 },
	{ OP12(0xa7, 0x5), "bras", call_relative, 16 },
	{ OP8(0x07), "bcr", branch_to_register, 0 },
	{ OP8(0x47), "bc", branch_to_address, 0 },
	{ RXY(0x47), "bic", branch_to_loaded, 0 },
	{ OP8(0x0d), "basr", call_register, 0 },
	{ OP8(0x4d), "bas", call_address, 0 },
	{ OP12(0xa7, 0x6), "brct", branch_on_count, W },
	{ OP12(0xa7, 0x7), "brctg", branch_on_count, G },
	{ OP8(0x84), "brxh", branch_on_index, W },
	{ OP8(0x85), "brxle", branch_on_index, W },
	{ RIE(0x44), "brxhg", branch_on_index, G },
	{ RIE(0x45), "brxlg", branch_on_index, G },
	{ RIE(0x64), "cgrj", compare_and_branch, EFFECT_COMPARE | G | SIGNED },
	{ RIE(0x65), "clgrj", compare_and_branch, EFFECT_COMPARE | G },
	{ RIE(0x76), "crj", compare_and_branch, EFFECT_COMPARE | W | SIGNED },
	{ RIE(0x77), "clrj", compare_and_branch, EFFECT_COMPARE | W },
	{ RIE(0x7c), "cgij", compare_constant_and_branch, EFFECT_COMPARE | G | SIGNED },
	{ RIE(0x7d), "clgij", compare_constant_and_branch, EFFECT_COMPARE | G },
	{ RIE(0x7e), "cij", compare_constant_and_branch, EFFECT_COMPARE | W | SIGNED },
	{ RIE(0x7f), "clij", compare_constant_and_branch, EFFECT_COMPARE | W },
	{ OP8(0x0a), "svc", word_is_system_call, BIT(2) },
	{ OP12(0xc6, 0x0), "exrl", execute, 0 },
	{ OP8(0x44), "ex", execute, 0 },
	{ OP8(0x00), "(bad)", word_has_flow, FLOW_TRAP },
};

static const struct pattern_list control = PATTERN_LIST(patterns);
static const struct pattern_list *const lists[] = { &control, &s390_memory, &s390_registers, NULL };

static void decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	static const uint8_t lengths[] = { 2, 4, 4, 6 };
	unsigned length = lengths[code.data[0] >> 6];
	uint64_t bits = 0;

	if (!insn_begin_within(insn, isa, code, address, length))
		return;
	for (unsigned i = 0; i < 6; i++)
		bits = bits << 8 | (i < length ? code.data[i] : 0);
	patterns_describe(isa, bits, insn);
}

static const char register_names[][8] = { NAMES_0_TO_15("%r"), NAMES_0_TO_31("%v"), "target" };

/* DWARF numbers the even registers of each eight before the odd ones. */
static uint8_t register_from_dwarf(unsigned number)
{
	static const uint8_t order[] = { 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15 };

	if (number < 32)
		return number < 16 ? (int)number : S390_V0 + order[number - 16];
	return number >= 68 && number < 84 ? S390_V0 + 16 + order[number - 68] : REG_OTHER;
}

static int perf_register(uint8_t reg)
{
	return reg <= S390_SP ? reg : -1;
}

static const uint8_t integer_arguments[] = { 2, 3, 4, 5, 6, REG_NONE };
static const uint8_t float_arguments[] = { S390_V0, S390_V0 + 2, S390_V0 + 4, S390_V0 + 6, REG_NONE };

static const struct isa_syntax spelling = {
	.triple = "s390x-linux-gnu",
	.big_endian = true,
	.llvm_target = "SystemZ",
	.llvm_cpu = "arch14",
	.objdump_machine = "s390:64-bit",
	.capstone = CAPSTONE_S390,
};

#define S390 \
	.elf_machine = EM_S390, .alignment = 2, .big_endian = true, .stack_pointer = S390_SP, \
	.frame_pointer = S390_FP, \
	.link_register = S390_RETURN, .thread_pointer = REG_NONE, .table_pointer = REG_NONE, \
	.registers = REGISTERS(0, S390_TARGET), .canary_offset = 0x28, .thread_block_below = true, \
	.abi = { \
		.integer_arguments = integer_arguments, \
		.float_arguments = float_arguments, \
		.integer_result = 2, \
		.second_result = REG_NONE, \
		.result_address = REG_NONE, \
		.entry_cfa = 160, \
		.call_clobbers = REGISTERS(0, 5) | BIT(S390_RETURN) | REGISTERS(S390_V0, S390_V0 + 7) | \
				 REGISTERS(S390_V0 + 16, S390_TARGET), \
	}, \
	.spelling = &spelling, .perf_register = perf_register, .perf_program_counter = 33, .decode = decode, \
	.patterns = lists, .mnemonic_name = patterns_name, .register_names = register_names, \
	.register_from_dwarf = register_from_dwarf

const struct isa isa_s390x = { S390, .name = "s390x", .pointer_size = 8,
			       .integer_registers = REGISTERS(0, S390_SP) };
const struct isa isa_s390 = { S390, .name = "s390", .pointer_size = 4 };

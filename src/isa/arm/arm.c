/*
 * 32-bit arm, in both its encodings. Only lengths and the flow of control are decoded. Mapping symbols tell
 * arm code, Thumb code and literal pools apart.
 */
#include <elf.h>

#include "binary/binary.h"
#include "isa/architectures.h"
#include "isa/decoding/patterns.h"

/* A word's encoding, above its own bits. A short Thumb instruction is the upper half of a long one. */
#define THUMB BIT(32)
#define ARM(mask, value) THUMB | (mask), (value)
#define LONG(mask, value) THUMB | (mask), THUMB | (value)
#define SHORT(mask, value) LONG((uint64_t)(mask) << 16, (uint64_t)(value) << 16)

enum { ALWAYS = 14, PC = 15 };

/* The program counter runs two instructions ahead. */
static void branch_by(const struct insn_word *w, enum insn_flow flow, int64_t offset)
{
	insn_branch(w->insn, flow, (uint32_t)word_relative(w, offset + (w->bits & THUMB ? 4 : 8)));
}

static void arm_branch(const struct insn_word *w)
{
	branch_by(w, w->argument, signed_field(w, 0, 24) * 4);
}

static void arm_call_thumb(const struct insn_word *w)
{
	branch_by(w, FLOW_CALL, signed_field(w, 0, 24) * 4 + field(w, 24, 1) * 2);
}

static void short_branch(const struct insn_word *w)
{
	branch_by(w, FLOW_JUMP, signed_field(w, 16, w->argument) * 2);
	if (w->argument == 8)
		insn_only_if(w->insn, CONDITION_OTHER);
}

static void branch_on_zero(const struct insn_word *w)
{
	branch_by(w, FLOW_JUMP, field(w, 25, 1) << 6 | field(w, 19, 5) << 1);
	insn_only_if(w->insn, CONDITION_OTHER);
}

static void long_branch(const struct insn_word *w)
{
	unsigned flip = !field(w, 26, 1);
	uint32_t offset = field(w, 26, 1) << 24 | (field(w, 13, 1) ^ flip) << 23 |
			  (field(w, 11, 1) ^ flip) << 22 | field(w, 16, 10) << 12 | field(w, 0, 11) << 1;

	branch_by(w, w->argument, sign_extend(offset, 25));
	if (!field(w, 12, 1)) /* to arm code */
		w->insn->target &= ~UINT64_C(3);
}

static void long_branch_if(const struct insn_word *w)
{
	uint32_t offset = field(w, 26, 1) << 20 | field(w, 11, 1) << 19 | field(w, 13, 1) << 18 |
			  field(w, 16, 6) << 12 | field(w, 0, 11) << 1;

	branch_by(w, FLOW_JUMP, sign_extend(offset, 21));
	insn_only_if(w->insn, CONDITION_OTHER);
}

static void indirect(const struct insn_word *w)
{
	insn_branch_via(w->insn, w->argument, REG_OTHER);
}

static const struct pattern patterns[] = {
	{ SHORT(0xffff, 0xbf00), "nop", word_has_flags, INSN_NOP },
	{ SHORT(0xff00, 0xde00), "udf", word_has_flow, FLOW_TRAP },
	{ SHORT(0xff00, 0xdf00), "svc", word_has_flags, INSN_SYSCALL },
	{ SHORT(0xf000, 0xd000), "b", short_branch, 8 },
	{ SHORT(0xf800, 0xe000), "b", short_branch, 11 },
	{ SHORT(0xf500, 0xb100), "cbz", branch_on_zero, 0 },
	{ SHORT(0xffff, 0x4770), "bx", word_has_flow, FLOW_RETURN },
	{ SHORT(0xffff, 0x46f7), "mov", word_has_flow, FLOW_RETURN },
	{ SHORT(0xff00, 0xbd00), "pop", word_has_flow, FLOW_RETURN },
	{ SHORT(0xff80, 0x4700), "bx", indirect, FLOW_JUMP },
	{ SHORT(0xff80, 0x4780), "blx", indirect, FLOW_CALL },
	{ SHORT(0xfd87, 0x4487), "mov", indirect, FLOW_JUMP },
	{ LONG(0xffffffff, 0xf3af8000), "nop", word_has_flags, INSN_NOP },
	{ LONG(0xfff0f000, 0xf7f0a000), "udf", word_has_flow, FLOW_TRAP },
	{ LONG(0xfb80d000, 0xf3808000), "(system)", NULL, 0 },
	{ LONG(0xf800d000, 0xf0008000), "b", long_branch_if, 0 },
	{ LONG(0xf800d000, 0xf0009000), "b", long_branch, FLOW_JUMP },
	{ LONG(0xf800c000, 0xf000c000), "bl", long_branch, FLOW_CALL },
	{ LONG(0xffff8000, 0xe8bd8000), "pop", word_has_flow, FLOW_RETURN },
	{ LONG(0xffffff00, 0xf85dfb00), "pop", word_has_flow, FLOW_RETURN },
	{ LONG(0xfff0ffe0, 0xe8d0f000), "tbb", indirect, FLOW_JUMP },
	{ LONG(0xffd08000, 0xe8908000), "ldm", indirect, FLOW_JUMP },
	{ LONG(0xff70f000, 0xf850f000), "ldr", indirect, FLOW_JUMP },

	{ ARM(0xfe000000, 0xfa000000), "blx", arm_call_thumb, 0 },
	{ ARM(0xf0000000, 0xf0000000), "(other)", NULL, 0 },
	{ ARM(0x0f000000, 0x0a000000), "b", arm_branch, FLOW_JUMP },
	{ ARM(0x0f000000, 0x0b000000), "bl", arm_branch, FLOW_CALL },
	{ ARM(0xffffffff, 0xe320f000), "nop", word_has_flags, INSN_NOP },
	{ ARM(0xfff000f0, 0xe7f000f0), "udf", word_has_flow, FLOW_TRAP },
	{ ARM(0x0f000000, 0x0f000000), "svc", word_has_flags, INSN_SYSCALL },
	{ ARM(0x0fffffff, 0x012fff1e), "bx", word_has_flow, FLOW_RETURN },
	{ ARM(0x0fffffff, 0x01a0f00e), "mov", word_has_flow, FLOW_RETURN },
	{ ARM(0x0e108000, 0x08108000), "pop", word_has_flow, FLOW_RETURN },
	{ ARM(0x0ffff000, 0x049df000), "pop", word_has_flow, FLOW_RETURN },
	{ ARM(0x0ffffff0, 0x012fff10), "bx", indirect, FLOW_JUMP },
	{ ARM(0x0ffffff0, 0x012fff30), "blx", indirect, FLOW_CALL },
	{ ARM(0x0e50f000, 0x0410f000), "ldr", indirect, FLOW_JUMP },
	{ ARM(0x0e50f010, 0x0610f000), "ldr", indirect, FLOW_JUMP },
	{ ARM(0x0de0f000, 0x01a0f000), "mov", indirect, FLOW_JUMP },
	{ ARM(0x0de0f000, 0x0080f000), "add", indirect, FLOW_JUMP },
	{ ARM(0x0de0f000, 0x0040f000), "sub", indirect, FLOW_JUMP },
};

static const struct pattern_list list = PATTERN_LIST(patterns);
static const struct pattern_list *const lists[] = { &list, NULL };

static void describe(const struct isa *isa, uint64_t bits, struct insn *insn)
{
	patterns_describe(isa, bits, insn);
	insn->writes = isa->registers;
}

static void decode_arm(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	if (!insn_begin_within(insn, isa, code, address, 4))
		return;
	uint32_t bits = load_u32(code.data, HOST_IS_BIG_ENDIAN);
	describe(isa, bits, insn);
	if (insn->flow != FLOW_NEXT && bits >> 28 < ALWAYS)
		insn_only_if(insn, CONDITION_OTHER);
}

/* The walk's state is how many instructions of an IT block are to come. */
static void decode_thumb(struct insn_walk *walk, struct insn *insn)
{
	struct reader in = reader_of(walk->code, false);
	uint32_t first = reader_u16(&in);
	bool is_long = first >= 0xe800;

	if (!insn_begin_within(insn, walk->isa, walk->code, walk->address, is_long ? 4 : 2))
		return;
	describe(walk->isa, THUMB | first << 16 | (is_long ? reader_u16(&in) : 0), insn);
	insn->flags |= INSN_SECOND_SET;
	if (walk->state && insn->flow != FLOW_NEXT)
		insn_only_if(insn, CONDITION_OTHER);
	if (first >> 8 == 0xbf && (first & 15))
		walk->state = 4 - (uint32_t)__builtin_ctz(first);
	else if (walk->state)
		walk->state--;
}

static void decode_in_context(struct insn_walk *walk, struct insn *insn)
{
	enum code_kind kind = walk->binary ? binary_code_kind(walk->binary, walk->address) : CODE_PLAIN;

	if (kind == CODE_COMPACT) {
		decode_thumb(walk, insn);
	} else if (kind == CODE_DATA) {
		bool is_word = walk->address % 4 == 0 &&
			       binary_code_kind(walk->binary, walk->address + 2) == CODE_DATA;

		insn_invalid(insn, walk->isa, walk->address, MIN(is_word ? 4U : 2U, walk->code.size));
		insn->flags |= INSN_DATA;
	} else {
		decode_arm(walk->isa, walk->code, walk->address, insn);
	}
}

static const char register_names[][8] = { NAMES_0_TO_15("r") };

static uint8_t register_from_dwarf(unsigned number)
{
	return number <= PC ? number : REG_OTHER;
}

static int perf_register(uint8_t reg)
{
	return reg <= PC ? reg : -1;
}

#define SPELLING .triple = "arm-linux-gnueabihf", .llvm_target = "ARM", .capstone = CAPSTONE_ARM

static const struct isa_syntax arm = { SPELLING, .llvm_triple = "armv8a-linux-gnueabihf" };
static const struct isa_syntax thumb = { SPELLING, .llvm_triple = "thumbv8a-linux-gnueabihf",
					 .objdump_options = "force-thumb", .capstone_mode = CAPSTONE_THUMB,
					 .has_state = true };

/* Since ARMv6, instructions are little-endian whatever the order of data. */
#define ARM_32 \
	ISA_WITHOUT_TYPES, .frame_pointer = 11, .frame_chain = FRAME_CHAIN_RECORDS, .stack_pointer = 13, \
			   .link_register = 14, .registers = REGISTERS(0, PC), \
			   .register_names = register_names, .register_from_dwarf = register_from_dwarf, \
			   .perf_register = perf_register, .perf_program_counter = PC, \
			   .return_address_tags = 1, .name = "arm", .elf_machine = EM_ARM, \
			   .pointer_size = 4, .alignment = 2, .spelling = &arm, .second_spelling = &thumb, \
			   .decode = decode_arm, .decode_in_context = decode_in_context, .patterns = lists, \
			   .mnemonic_name = patterns_name

const struct isa isa_arm = { ARM_32 };
const struct isa isa_arm_big = { ARM_32, .big_endian = true };

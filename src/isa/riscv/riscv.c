#include "isa/riscv/riscv.h"

#include <elf.h>

#include "binary/binary.h"
#include "isa/architectures.h"

enum { RD = 7, RS1 = 15, RS2 = 20 };
enum { AUIPC = 0x17, JALR = 0x67 };

static uint8_t integer(const struct insn_word *w, unsigned low)
{
	return field(w, low, 5) ? field(w, low, 5) : REG_NONE;
}

static uint8_t floating(const struct insn_word *w, unsigned low)
{
	return RISCV_F0 + field(w, low, 5);
}

/* The forms that end in "w" have bit 3 set, and extend their result by its sign. */
static void compute(const struct insn_word *w, struct effect effect)
{
	if (field(w, 3, 1)) {
		effect.width = 4;
		effect.is_signed = effect.is_signed || effect.kind != EFFECT_SHIFT_RIGHT;
	}
	insn_effect(w->insn, effect);
}

static struct effect operation(const struct insn_word *w, enum effect_kind kind, uint8_t b, int64_t constant)
{
	return effect_of(kind, integer(w, RD), integer(w, RS1), b, constant, w->isa->pointer_size);
}

static void with_immediate(const struct insn_word *w)
{
	compute(w, operation(w, w->argument, REG_NONE, signed_field(w, 20, 12)));
}

static void with_register(const struct insn_word *w)
{
	struct effect effect = operation(w, w->argument, integer(w, RS2), 0);

	if (effect.a == REG_NONE && effect.kind == EFFECT_SUM)
		effect = effect_of(EFFECT_SUM, effect.to, effect.b, REG_NONE, 0, effect.width);
	compute(w, effect);
}

static void shift_left(const struct insn_word *w)
{
	insn_shift_left(w->insn, integer(w, RD), integer(w, RS1), field(w, 20, 6),
			w->argument ? w->argument : w->isa->pointer_size);
}

static void shift_right(const struct insn_word *w)
{
	struct effect effect = operation(w, EFFECT_SHIFT_RIGHT, REG_NONE, field(w, 20, 6));

	effect.is_signed = w->argument;
	compute(w, effect);
}

/* The first source is the one that is shifted, and in the ".uw" forms cut to 32 bits. */
static void shift_and_add(const struct insn_word *w)
{
	struct effect effect = effect_of(EFFECT_SUM, integer(w, RD), integer(w, RS2), integer(w, RS1), 0,
					 w->isa->pointer_size);

	effect.scale = 1 << field(w, 13, 2);
	effect.b_width = field(w, 3, 1) ? 4 : 0;
	if (effect.a == REG_NONE && effect.scale == 1)
		insn_copy(w->insn, effect.to, effect.b, 4);
	else
		insn_effect(w->insn, effect);
}

static void extend(const struct insn_word *w)
{
	insn_extend(w->insn, integer(w, RD), integer(w, RS1), w->argument, field(w, 29, 1));
}

static void multiply(const struct insn_word *w)
{
	insn_product(w->insn, integer(w, RD), integer(w, RS1), integer(w, RS2), REG_NONE,
		     field(w, 3, 1) ? 4 : w->isa->pointer_size);
}

static void zero_or_keep(const struct insn_word *w)
{
	insn_reads(w->insn, integer(w, RS2));
	insn_effect(w->insn, operation(w, EFFECT_SELECT, REG_NONE, 0));
}

static void integer_result(const struct insn_word *w)
{
	insn_writes(w->insn, integer(w, RD));
}

static void result_of_one(const struct insn_word *w)
{
	insn_reads(w->insn, integer(w, RS1));
	integer_result(w);
}

static void result_of_two(const struct insn_word *w)
{
	insn_reads(w->insn, integer(w, RS2));
	result_of_one(w);
}

static void float_result(const struct insn_word *w)
{
	insn_writes(w->insn, floating(w, RD));
}

static void float_of_integer(const struct insn_word *w)
{
	insn_reads(w->insn, integer(w, RS1));
	float_result(w);
}

static unsigned float_width(const struct insn_word *w)
{
	return field(w, 25, 1) ? 8 : 4;
}

static void move_float(const struct insn_word *w)
{
	if (field(w, RS1, 5) == field(w, RS2, 5))
		insn_copy(w->insn, floating(w, RD), floating(w, RS1), float_width(w));
	float_result(w);
}

static void move_from_float(const struct insn_word *w)
{
	insn_copy(w->insn, integer(w, RD), floating(w, RS1), float_width(w));
}

static void move_to_float(const struct insn_word *w)
{
	insn_copy(w->insn, floating(w, RD), integer(w, RS1), float_width(w));
}

static int64_t upper_immediate(uint64_t bits)
{
	return (int32_t)(bits & 0xfffff000);
}

static uint64_t code_address(const struct insn_word *w, int64_t offset)
{
	return word_relative(w, offset) & low_mask(8 * w->isa->pointer_size);
}

static void load_upper(const struct insn_word *w)
{
	insn_constant(w->insn, integer(w, RD), upper_immediate(w->bits), w->isa->pointer_size);
}

static void add_upper_to_pc(const struct insn_word *w)
{
	insn_address(w->insn, integer(w, RD), code_address(w, upper_immediate(w->bits)),
		     w->isa->pointer_size);
}

static void load(const struct insn_word *w)
{
	struct memory_access access = memory_at(integer(w, RS1), signed_field(w, 20, 12),
						1 << field(w, 12, 2), ACCESS_READ | w->argument);

	insn_transfer(w->insn, w->argument ? floating(w, RD) : integer(w, RD), access,
		      !w->argument && !field(w, 14, 1) && access.size < w->isa->pointer_size);
}

static void store(const struct insn_word *w)
{
	int64_t offset = signed_field(w, 25, 7) * 32 + field(w, 7, 5);

	insn_transfer(w->insn, w->argument ? floating(w, RS2) : integer(w, RS2),
		      memory_at(integer(w, RS1), offset, 1 << field(w, 12, 2), ACCESS_WRITE | w->argument),
		      false);
}

static void vector_transfer(const struct insn_word *w)
{
	struct memory_access access = memory_at(integer(w, RS1), 0, 0, w->argument);

	if (field(w, 26, 1))
		access.index = REG_OTHER;
	insn_access(w->insn, access);
}

static void prefetch(const struct insn_word *w)
{
	insn_access(w->insn, memory_at(integer(w, RS1), signed_field(w, 25, 7) * 32, 0,
				       ACCESS_READ | ACCESS_PREFETCH));
}

static void atomic(const struct insn_word *w)
{
	enum { SWAP = 1 };
	unsigned size = 1 << field(w, 12, 2);
	uint8_t memory = insn_access(w->insn, memory_at(integer(w, RS1), 0, size, w->argument));

	w->insn->flags |= INSN_ATOMIC;
	result_of_two(w);
	if (w->argument & ACCESS_READ)
		insn_extend(w->insn, integer(w, RD), memory, size, size < w->isa->pointer_size);
	if (w->argument == ACCESS_WRITE || field(w, 27, 5) == SWAP)
		insn_copy(w->insn, memory, integer(w, RS2), size);
}

static void branch(const struct insn_word *w)
{
	int64_t offset = signed_field(w, 31, 1) * 4096 +
			 (field(w, 7, 1) << 11 | field(w, 25, 6) << 5 | field(w, 8, 4) << 1);

	insn_branch(w->insn, FLOW_JUMP, code_address(w, offset));
	insn_only_if(w->insn, w->argument);
	insn_compare(w->insn, integer(w, RS1), integer(w, RS2), 0, w->isa->pointer_size);
}

static enum insn_flow jump_or_call(const struct insn_word *w)
{
	return field(w, RD, 5) ? FLOW_CALL : FLOW_JUMP;
}

static void jump(const struct insn_word *w)
{
	int64_t offset = signed_field(w, 31, 1) * (1 << 20) +
			 (field(w, 12, 8) << 12 | field(w, 20, 1) << 11 | field(w, 21, 10) << 1);

	insn_branch(w->insn, jump_or_call(w), code_address(w, offset));
	integer_result(w);
}

static void jump_to_register(const struct insn_word *w)
{
	insn_branch_via(w->insn, jump_or_call(w), integer(w, RS1));
	integer_result(w);
}

static void return_to_caller(const struct insn_word *w)
{
	insn_return(w->insn, RISCV_RA);
}

static const struct pattern patterns[] = {
	{ 0xffffffff, 0x00000013, "nop", word_has_flags, INSN_NOP },
	{ 0x0000707f, 0x00000013, "addi", with_immediate, EFFECT_SUM },
	{ 0x0000707f, 0x00003003, "ld", load, 0 },
	{ 0x0000707f, 0x00003023, "sd", store, 0 },
	{ 0xfe00707f, 0x00000033, "add", with_register, EFFECT_SUM },
	{ 0x0000007f, 0x0000006f, "jal", jump, 0 },
	{ 0x0000007f, 0x00000017, "auipc", add_upper_to_pc, 0 },
	{ 0x0000007f, 0x00000037, "lui", load_upper, 0 },
	{ 0x0000707f, 0x00000063, "beq", branch, CONDITION_EQUAL },
	{ 0x0000707f, 0x00001063, "bne", branch, CONDITION_NOT_EQUAL },
	{ 0x0000707f, 0x00004063, "blt", branch, CONDITION_OTHER },
	{ 0x0000707f, 0x00005063, "bge", branch, CONDITION_OTHER },
	{ 0x0000707f, 0x00006063, "bltu", branch, CONDITION_BELOW },
	{ 0x0000707f, 0x00007063, "bgeu", branch, CONDITION_ABOVE_OR_EQUAL },
	{ 0xffffffff, 0x00008067, "ret", return_to_caller, 0 },
	{ 0x0000707f, 0x00000067, "jalr", jump_to_register, 0 },
	{ 0x0000707f, 0x00000003, "lb", load, 0 },
	{ 0x0000707f, 0x00001003, "lh", load, 0 },
	{ 0x0000707f, 0x00002003, "lw", load, 0 },
	{ 0x0000707f, 0x00004003, "lbu", load, 0 },
	{ 0x0000707f, 0x00005003, "lhu", load, 0 },
	{ 0x0000707f, 0x00006003, "lwu", load, 0 },
	{ 0x0000707f, 0x00000023, "sb", store, 0 },
	{ 0x0000707f, 0x00001023, "sh", store, 0 },
	{ 0x0000707f, 0x00002023, "sw", store, 0 },
	{ 0x0000707f, 0x00001007, "flh", load, ACCESS_FLOAT },
	{ 0x0000707f, 0x00002007, "flw", load, ACCESS_FLOAT },
	{ 0x0000707f, 0x00003007, "fld", load, ACCESS_FLOAT },
	{ 0x0000707f, 0x00001027, "fsh", store, ACCESS_FLOAT },
	{ 0x0000707f, 0x00002027, "fsw", store, ACCESS_FLOAT },
	{ 0x0000707f, 0x00003027, "fsd", store, ACCESS_FLOAT },
	{ 0x0000707f, 0x0000001b, "addiw", with_immediate, EFFECT_SUM },
	{ 0x01c07fff, 0x00006013, "prefetch", prefetch, 0 },
	{ 0x0000707f, 0x00004013, "xori", with_immediate, EFFECT_XOR },
	{ 0x0000707f, 0x00006013, "ori", with_immediate, EFFECT_OR },
	{ 0x0000707f, 0x00007013, "andi", with_immediate, EFFECT_AND },
	{ 0xfc00707f, 0x00001013, "slli", shift_left, 0 },
	{ 0xfe00707f, 0x0000101b, "slliw", shift_left, 4 },
	{ 0xfc00707f, 0x0800101b, "slli.uw", shift_left, 0 },
	{ 0xfc007077, 0x00005013, "srli", shift_right, false },
	{ 0xfc007077, 0x40005013, "srai", shift_right, true },
	{ 0xfe00707f, 0x0000003b, "addw", with_register, EFFECT_SUM },
	{ 0xfe007077, 0x40000033, "sub", with_register, EFFECT_SUBTRACT },
	{ 0xfe00707f, 0x00004033, "xor", with_register, EFFECT_XOR },
	{ 0xfe00707f, 0x00006033, "or", with_register, EFFECT_OR },
	{ 0xfe00707f, 0x00007033, "and", with_register, EFFECT_AND },
	{ 0xfe007077, 0x02000033, "mul", multiply, 0 },
	{ 0xfe00707f, 0x02003033, "mulhu", with_register, EFFECT_HIGH_PRODUCT },
	{ 0xfe001077, 0x20000033, "shadd", shift_and_add, 0 },
	{ 0xfe00707f, 0x0800003b, "add.uw", shift_and_add, 0 },
	{ 0xfff0707f, 0x60401013, "sext.b", extend, 1 },
	{ 0xfff0707f, 0x60501013, "sext.h", extend, 2 },
	{ 0xfff0707f, 0x0800403b, "zext.h", extend, 2 },
	{ 0xfe00507f, 0x0e005033, "czero", zero_or_keep, 0 },
	{ 0xfe004077, 0x02004033, "div", result_of_two, 0 },
	{ 0x00000077, 0x00000013, "(integer)", result_of_one, 0 },
	{ 0x00000077, 0x00000033, "(integer)", result_of_two, 0 },
	{ 0xf800007f, 0x1000002f, "lr", atomic, ACCESS_READ },
	{ 0xf800007f, 0x1800002f, "sc", atomic, ACCESS_WRITE },
	{ 0x0000407f, 0x0000002f, "amo", atomic, ACCESS_READ | ACCESS_WRITE },
	{ 0xfc00707f, 0x20000053, "fsgnj", move_float, 0 },
	{ 0xfdf0707f, 0xe0000053, "fmv.x", move_from_float, 0 },
	{ 0xfdf0707f, 0xf0000053, "fmv", move_to_float, 0 },
	{ 0x9000007f, 0x80000053, "fcvt", integer_result, 0 },
	{ 0x9000007f, 0x90000053, "fcvt", float_of_integer, 0 },
	{ 0xf800007f, 0x18000053, "fdiv", float_result, 0 },
	{ 0xf800007f, 0x58000053, "fsqrt", float_result, 0 },
	{ 0x0000007f, 0x00000053, "(float)", float_result, 0 },
	{ 0x00000073, 0x00000043, "fmadd", float_result, 0 },
	{ 0x0000007f, 0x0000000f, "fence", NULL, 0 },
	{ 0xffffffff, 0x00000073, "ecall", word_is_system_call, REGISTERS(RISCV_A0, RISCV_A0 + 1) },
	{ 0xffffffff, 0x00100073, "ebreak", word_has_flow, FLOW_TRAP },
	{ 0xffffffff, 0xc0001073, "unimp", word_has_flow, FLOW_TRAP },
	{ 0xdfffffff, 0x10200073, "sret", word_has_flow, FLOW_RETURN },
	{ 0x0000007f, 0x00000073, "csr", result_of_one, 0 },
	{ 0x0000007f, 0x00000007, "vl", vector_transfer, ACCESS_READ },
	{ 0x0000007f, 0x00000027, "vs", vector_transfer, ACCESS_WRITE },
	{ 0x0000707f, 0x00007057, "vsetvl", result_of_one, 0 },
	{ 0xfc00707f, 0x40002057, "vmv.x", integer_result, 0 },
	{ 0xfc00707f, 0x40001057, "vfmv.f", float_result, 0 },
	{ 0x0000007f, 0x00000057, "(vector)", NULL, 0 },
};

static const struct pattern_list list = PATTERN_LIST(patterns);
static const struct pattern_list *const lists[] = { &list, NULL };

static void decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	bool is_compressed = (code.data[0] & 3) != 3;

	if (!insn_begin_within(insn, isa, code, address, is_compressed ? 2 : 4))
		return;
	if (!is_compressed)
		patterns_describe(isa, load_u32(code.data, HOST_IS_BIG_ENDIAN), insn);
	else if (code.data[0] || code.data[1])
		patterns_describe(
			isa, riscv_expand(load_u16(code.data, HOST_IS_BIG_ENDIAN), isa->pointer_size == 8),
			insn);
	else
		insn->flow = FLOW_TRAP;
}

/* A call too far for one instruction is auipc and jalr. The state is the word before, if that is an auipc. */
static void decode_in_context(struct insn_walk *walk, struct insn *insn)
{
	decode(walk->isa, walk->code, walk->address, insn);

	struct insn_word w = { insn, walk->isa,
			       insn->length == 4 ? load_u32(walk->code.data, HOST_IS_BIG_ENDIAN) : 0, 0 };
	if (field(&w, 0, 7) == JALR && walk->state && field(&w, RS1, 5) == (walk->state >> RD & 31)) {
		insn->flags &= ~INSN_INDIRECT;
		insn->via = REG_NONE;
		insn_branch(insn, jump_or_call(&w),
			    code_address(&w, upper_immediate(walk->state) + signed_field(&w, 20, 12) - 4));
	}
	walk->state = field(&w, 0, 7) == AUIPC ? (uint32_t)w.bits : 0;
}

static const char register_names[][8] = {
	"zero", "ra",  "sp",  "gp",  "tp",  "t0",  "t1",   "t2",   "s0",  "s1",	 "a0",	 "a1",	 "a2",
	"a3",	"a4",  "a5",  "a6",  "a7",  "s2",  "s3",   "s4",   "s5",  "s6",	 "s7",	 "s8",	 "s9",
	"s10",	"s11", "t3",  "t4",  "t5",  "t6",  "ft0",  "ft1",  "ft2", "ft3", "ft4",	 "ft5",	 "ft6",
	"ft7",	"fs0", "fs1", "fa0", "fa1", "fa2", "fa3",  "fa4",  "fa5", "fa6", "fa7",	 "fs2",	 "fs3",
	"fs4",	"fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
};

static uint8_t register_from_dwarf(unsigned number)
{
	return number && number < REG_COUNT ? number : REG_OTHER;
}

static uint64_t global_pointer(struct binary *binary)
{
	return binary_symbol_value(binary, "__global_pointer$");
}

static int perf_register(uint8_t reg)
{
	return reg && reg < RISCV_F0 ? reg : -1;
}

static const uint8_t integer_arguments[] = { 10, 11, 12, 13, 14, 15, 16, 17, REG_NONE };
static const uint8_t float_arguments[] = { 42, 43, 44, 45, 46, 47, 48, 49, REG_NONE };

#define SPELLING(bits) \
	&(const struct isa_syntax) \
	{ \
		.triple = "riscv" #bits "-linux-gnu", .llvm_target = "RISCV", \
		.llvm_features = "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs,+zfh", .capstone = CAPSTONE_RISCV, \
		.capstone_mode = CAPSTONE_RISCV_##bits \
	}

#define RISCV(size) \
	.elf_machine = EM_RISCV, .pointer_size = size, .alignment = 2, .stack_pointer = RISCV_SP, \
	.frame_pointer = RISCV_S0, .frame_chain = FRAME_CHAIN_BELOW, \
	.link_register = RISCV_RA, .thread_pointer = RISCV_TP, .table_pointer = RISCV_GP, \
	.registers = REGISTERS(1, 63), .integer_registers = REGISTERS(1, 31), \
	.abi = { \
		.integer_arguments = integer_arguments, \
		.float_arguments = float_arguments, \
		.integer_result = RISCV_A0, \
		.second_result = RISCV_A0 + 1, \
		.result_address = REG_NONE, \
		.largest_register_result = 2 * (size), \
		.call_clobbers = BIT(RISCV_RA) | REGISTERS(5, 7) | REGISTERS(10, 17) | REGISTERS(28, 39) | \
				 REGISTERS(42, 49) | REGISTERS(60, 63), \
	}, \
	.thread_offset_bias = 0x800, .table_address = global_pointer, .perf_register = perf_register, \
	.perf_program_counter = 0, .decode = decode, .decode_in_context = decode_in_context, \
	.patterns = lists, .mnemonic_name = patterns_name, .register_names = register_names, \
	.register_from_dwarf = register_from_dwarf

const struct isa isa_riscv64 = {
	.name = "riscv64",
	.spelling = SPELLING(64),
	RISCV(8),
};

const struct isa isa_riscv32 = {
	.name = "riscv32",
	.spelling = SPELLING(32),
	RISCV(4),
};

#include "isa/x86/ahead/stubs.h"

#include "isa/x86/x86.h"

enum {
	MODRM_RIP_RELATIVE = 0x05,
	MODRM_REGISTER_FIELD = 0x38,
	DISPLACEMENT_SIZE = 4,
	STUB_ALIGNMENT = 16,
	CALLEE_SAVED = 1 << STATE_BX | 1 << STATE_BP | 0xf << STATE_R12,
};

enum direction { LOAD, STORE };

/* An instruction as its stub runs it, but with a displacement of 0. */
struct rewritten_insn {
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH + DISPLACEMENT_SIZE + 3];
	uint8_t length;
	uint8_t displacement_at; /* 0 if it has no operand in memory */
};

struct known_stub {
	struct rewritten_insn key;
	x86_stub *stub;
};

/* Sets of registers. One that is written is loaded too, since the write may be partial or conditional. */
struct named_registers {
	uint32_t integers[2], vectors[2], masks[2]; /* by enum direction */
	uint32_t wide_vectors; /* those that are named as more than an xmm */
};

struct stub_writer {
	uint8_t *at;
	struct x86_state *state;
};

void x86_stubs_init(struct x86_stubs *stubs, struct x86_state *state, uint8_t *code, size_t size)
{
	*stubs = (struct x86_stubs){ state, code, size, .by_bytes = TABLE_OF(struct known_stub, key) };
}

void x86_stubs_clear(struct x86_stubs *stubs)
{
	table_clear(&stubs->by_bytes);
	stubs->used = 0;
}

void x86_stubs_deinit(struct x86_stubs *stubs)
{
	table_deinit(&stubs->by_bytes);
}

static uint16_t flags_named(const struct x86_parts *parts)
{
	const ZydisAccessedFlags *flags = parts->head.cpu_flags;

	return flags ? (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & FLAGS_ARITHMETIC
		     : 0;
}

/* Zydis names too few for some instructions, such as vptest. Only inc and dec are worth trusting it for. */
uint16_t x86_flags_written(const struct x86_parts *parts)
{
	ZydisMnemonic mnemonic = parts->head.mnemonic;
	uint16_t named = flags_named(parts);

	return !named || mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC ? named
											  : FLAGS_ARITHMETIC;
}

/* Whether it reads flags, or may pass some on. A shift by 0 leaves the flags as they were. */
static bool needs_flags(const struct x86_parts *parts)
{
	const ZydisDecodedInstruction *head = &parts->head;

	if ((head->cpu_flags && head->cpu_flags->tested & FLAGS_ARITHMETIC) ||
	    flags_named(parts) != x86_flags_written(parts))
		return true;
	return (head->meta.category == ZYDIS_CATEGORY_SHIFT ||
		head->meta.category == ZYDIS_CATEGORY_ROTATE) &&
	       x86_flags_written(parts) && !(head->raw.imm[0].size && head->raw.imm[0].value.u % 32);
}

static bool name_register(struct named_registers *named, const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;
	uint32_t *sets;

	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
		sets = named->integers;
		break;
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
		named->wide_vectors |= BIT(ZydisRegisterGetId(reg));
		sets = named->vectors;
		break;
	case ZYDIS_REGCLASS_XMM:
		sets = named->vectors;
		break;
	case ZYDIS_REGCLASS_MASK:
		sets = named->masks;
		break;
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
	case ZYDIS_REGCLASS_FLAGS:
		return true;
	default:
		return reg == ZYDIS_REGISTER_MXCSR || reg == ZYDIS_REGISTER_X87CONTROL ||
		       reg == ZYDIS_REGISTER_X87STATUS || reg == ZYDIS_REGISTER_X87TAG;
	}
	sets[LOAD] |= BIT(ZydisRegisterGetId(reg));
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		sets[STORE] |= BIT(ZydisRegisterGetId(reg));
	return !(operand->attributes & ZYDIS_OATTRIB_IS_MULTISOURCE4);
}

static bool has_modrm_memory(const ZydisDecodedInstruction *head)
{
	return head->attributes & ZYDIS_ATTRIB_HAS_MODRM && head->raw.modrm.mod != 3;
}

static bool name_operands(const struct x86_parts *parts, struct named_registers *named)
{
	unsigned in_memory = 0;

	array_for_each (operand, parts->operands, parts->head.operand_count) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !name_register(named, operand))
			return false;
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || !operand->size ||
		    operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
		    operand->size > 8 * LARGEST_OPERAND)
			return false;
		in_memory++;
	}
	return in_memory == has_modrm_memory(&parts->head);
}

static void keep(struct rewritten_insn *insn, const uint8_t *bytes, size_t from, size_t to)
{
	memcpy(insn->bytes + insn->length, bytes + from, to - from);
	insn->length += to - from;
}

/* Of the prefixes, those go that lock or that bear on the address, and a REX that is not the last. */
static struct rewritten_insn rewrite(const ZydisDecodedInstruction *head, const uint8_t *bytes)
{
	struct rewritten_insn insn = { 0 };
	size_t prefixes = head->raw.prefix_count, modrm = head->raw.modrm.offset;

	for (size_t i = 0; i < prefixes; i++)
		if (bytes[i] == 0x66 || bytes[i] == 0xf2 || bytes[i] == 0xf3 ||
		    (i + 1 == prefixes && (bytes[i] & 0xf0) == 0x40))
			keep(&insn, bytes, i, i + 1);
	if (!has_modrm_memory(head)) {
		keep(&insn, bytes, prefixes, head->length);
		return insn;
	}
	keep(&insn, bytes, prefixes, modrm);
	insn.bytes[insn.length++] = (bytes[modrm] & MODRM_REGISTER_FIELD) | MODRM_RIP_RELATIVE;
	insn.displacement_at = insn.length;
	insn.length += DISPLACEMENT_SIZE;
	keep(&insn, bytes, modrm + 1 + !!(head->attributes & ZYDIS_ATTRIB_HAS_SIB) + head->raw.disp.size / 8,
	     head->length);
	return insn;
}

static void put_bytes(struct stub_writer *out, const uint8_t *bytes, size_t size)
{
	memcpy(out->at, bytes, size);
	out->at += size;
}

#define PUT(out, ...) put_bytes(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* Sets a displacement of the instruction that was put last. */
static void aim(const struct stub_writer *out, uint8_t *displacement, const void *target)
{
	uint32_t distance = (uintptr_t)target - (uintptr_t)out->at;

	for (unsigned i = 0; i < DISPLACEMENT_SIZE; i++)
		displacement[i] = distance >> 8 * i;
}

/* Ends an instruction whose operands are a register and a part of the state. */
static void put_operands(struct stub_writer *out, unsigned reg, const void *target)
{
	PUT(out, (reg & 7) << 3 | MODRM_RIP_RELATIVE, 0, 0, 0, 0);
	aim(out, out->at - DISPLACEMENT_SIZE, target);
}

static void move_integer(struct stub_writer *out, enum direction direction, unsigned reg, const void *target)
{
	PUT(out, reg & 8 ? 0x4c : 0x48, direction == LOAD ? 0x8b : 0x89); /* mov */
	put_operands(out, reg, target);
}

/* As movups, in the instruction's own encoding, which the processor is then sure to have. */
static void move_vector(struct stub_writer *out, enum direction direction, unsigned reg,
			ZydisInstructionEncoding encoding, bool is_wide)
{
	uint8_t not_bit_3 = reg & 8 ? 0 : 0x80, not_bit_4 = reg & 16 ? 0 : 0x10;

	if (encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
		PUT(out, 0x62, not_bit_3 | not_bit_4 | 0x61, 0x7c, 0x48);
	else if (encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		PUT(out, 0xc5, not_bit_3 | (is_wide ? 0x7c : 0x78));
	else if (reg & 8)
		PUT(out, 0x44, 0x0f);
	else
		PUT(out, 0x0f);
	PUT(out, direction == LOAD ? 0x10 : 0x11);
	put_operands(out, reg, out->state->registers.vectors[reg]);
}

static void move_registers(struct stub_writer *out, enum direction direction,
			   const struct named_registers *named, ZydisInstructionEncoding encoding)
{
	struct x86_registers *registers = &out->state->registers;

	for (unsigned reg = 0; reg < ARRAY_SIZE(registers->vectors); reg++) {
		if (named->integers[direction] & BIT(reg))
			move_integer(out, direction, reg, &registers->integers[reg]);
		if (named->vectors[direction] & BIT(reg))
			move_vector(out, direction, reg, encoding,
				    direction == STORE || named->wide_vectors & BIT(reg));
		if (named->masks[direction] & BIT(reg)) {
			PUT(out, 0xc4, 0xe1, 0xf8, direction == LOAD ? 0x90 : 0x91); /* kmovq */
			put_operands(out, reg, &registers->masks[reg]);
		}
	}
}

/* A VEX instruction clears its destination's upper half as a zmm. Clean upper halves keep SSE code fast. */
static void clear_upper_halves(struct stub_writer *out, const struct named_registers *named,
			       ZydisInstructionEncoding encoding)
{
	if (encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY || !named->vectors[LOAD])
		return;
	for (unsigned reg = 0; encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX && reg < 16; reg++) {
		if (!(named->vectors[STORE] & BIT(reg)))
			continue;
		PUT(out, 0xc5, 0xf8, 0x57, 0xc0, 0xc5, 0xfc, 0x11); /* vxorps of xmm0, and vmovups of ymm0 */
		put_operands(out, 0, out->state->registers.vectors[reg] + YMM_SIZE);
	}
	PUT(out, 0xc5, 0xf8, 0x77); /* vzeroupper */
}

static void push_or_pop(struct stub_writer *out, uint8_t opcode, unsigned reg)
{
	if (reg & 8)
		PUT(out, 0x41);
	PUT(out, opcode | (reg & 7));
}

static void put_stub(struct stub_writer *out, const struct x86_parts *parts,
		     const struct rewritten_insn *insn, const struct named_registers *named)
{
	enum { PUSH = 0x50, POP = 0x58, PUSH_FLAGS = 0x9c, POP_FLAGS = 0x9d };
	uint32_t saved = named->integers[LOAD] & CALLEE_SAVED;
	bool takes_stack_pointer = named->integers[LOAD] & BIT(STATE_SP);

	for (unsigned reg = 0; reg < STATE_ZERO; reg++)
		if (saved & BIT(reg))
			push_or_pop(out, PUSH, reg);
	if (needs_flags(parts)) {
		move_integer(out, LOAD, STATE_AX, &out->state->registers.flags);
		PUT(out, PUSH | STATE_AX, POP_FLAGS);
	}
	if (takes_stack_pointer)
		move_integer(out, STORE, STATE_SP, &out->state->own_stack_pointer);
	move_registers(out, LOAD, named, parts->head.encoding);
	put_bytes(out, insn->bytes, insn->length);
	if (insn->displacement_at)
		aim(out, out->at - insn->length + insn->displacement_at, out->state->operand);
	move_registers(out, STORE, named, parts->head.encoding);
	clear_upper_halves(out, named, parts->head.encoding);
	if (takes_stack_pointer)
		move_integer(out, LOAD, STATE_SP, &out->state->own_stack_pointer);
	if (x86_flags_written(parts))
		PUT(out, PUSH_FLAGS, POP | STATE_AX);
	for (unsigned reg = STATE_ZERO; reg--;)
		if (saved & BIT(reg))
			push_or_pop(out, POP, reg);
	PUT(out, 0xc3); /* ret */
}

x86_stub *x86_stub_of(struct x86_stubs *stubs, const struct x86_parts *parts, const uint8_t *bytes)
{
	struct named_registers named = { 0 };

	assert(!x86_stubs_are_full(stubs));
	if (!name_operands(parts, &named))
		return NULL;
	struct rewritten_insn insn = rewrite(&parts->head, bytes);
	if (insn.length > ZYDIS_MAX_INSTRUCTION_LENGTH)
		return NULL;
	struct known_stub *known = table_insert(&stubs->by_bytes, &insn, NULL);
	if (!known->stub) {
		uint8_t *start = stubs->code + stubs->used;
		struct stub_writer out = { start, stubs->state };

		put_stub(&out, parts, &insn, &named);
		assert(out.at - start <= LONGEST_STUB);
		stubs->used += align_up(out.at - start, STUB_ALIGNMENT);
		known->stub = (x86_stub *)start;
	}
	return known->stub;
}

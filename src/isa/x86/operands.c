#include "isa/x86/operands.h"

static uint8_t register_number(ZydisRegister reg)
{
	if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
		return (reg - ZYDIS_REGISTER_AX) % 16;
	if (reg == ZYDIS_REGISTER_NONE)
		return REG_NONE;
	if (reg < ZYDIS_REGISTER_AX)
		return reg - (reg < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH);
	return x86_is_vector_register(reg) ? X86_XMM0 + (reg - ZYDIS_REGISTER_XMM0) % 32 : REG_OTHER;
}

struct memory_access x86_address_of(const struct decoding *d, const ZydisDecodedOperandMem *memory)
{
	bool long_mode = x86_is_long_mode(d->parts);
	struct memory_access access = {
		.displacement = memory->disp.value,
		.base = register_number(memory->base),
		.index = memory->type == ZYDIS_MEMOP_TYPE_VSIB ? REG_OTHER : register_number(memory->index),
		.scale = memory->scale,
	};

	if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
		access.flags =
			(memory->segment == ZYDIS_REGISTER_FS) == long_mode ? ACCESS_THREAD : ACCESS_PER_CPU;
	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP) {
		access.base = REG_NONE;
		access.displacement = (int64_t)(insn_end(d->insn) + (uint64_t)memory->disp.value);
		access.flags |= ACCESS_PC_RELATIVE;
	} else if (!long_mode && access.base == REG_NONE && access.index == REG_NONE &&
		   !(access.flags & ACCESS_THREAD)) {
		access.displacement = (uint32_t)access.displacement;
	}
	return access;
}

static bool is_one_float(const ZydisDecodedOperand *memory)
{
	return memory->element_count <= 1 && memory->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
	       memory->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

static uint8_t add_access(struct decoding *d, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = d->parts->head.meta.category;
	struct memory_access access = x86_address_of(d, &operand->mem);

	if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
		insn_reads(d->insn, access.base);
		insn_reads(d->insn, access.index);
		return REG_OTHER;
	}
	access.size = operand->size / 8;
	access.flags |= is_one_float(operand) ? ACCESS_FLOAT : 0;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		access.flags |= ACCESS_READ;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		access.flags |= ACCESS_WRITE;
	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1) {
		access.flags |= ACCESS_PREFETCH;
		access.size = 0;
	}
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    (access.base == X86_SP || access.base == X86_BP)) {
		access.flags |= ACCESS_STACK;
		if (access.flags & ACCESS_WRITE)
			access.displacement = -(int64_t)access.size;
	}
	return insn_access(d->insn, access);
}

static struct operand add_operand(struct decoding *d, const ZydisDecodedOperand *from)
{
	struct operand operand = { .place = REG_OTHER, .size = (uint8_t)(from->size / 8) };

	if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		operand.place = register_number(from->reg.value);
		operand.is_high_byte =
			from->reg.value >= ZYDIS_REGISTER_AH && from->reg.value <= ZYDIS_REGISTER_BH;
		if (from->actions & ~ZYDIS_OPERAND_ACTION_WRITE)
			insn_reads(d->insn, operand.place);
		if (from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			insn_writes(d->insn, operand.place);
	} else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		operand.place = add_access(d, from);
	} else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operand.place = REG_NONE;
		operand.constant = from->imm.value.s;
	}
	return operand;
}

void x86_read_operands(struct decoding *d, const struct x86_parts *parts, struct insn *insn)
{
	const ZydisDecodedInstruction *head = &parts->head;
	unsigned count = 0;

	d->insn = insn;
	d->parts = parts;
	d->word = head->stack_width / 8;
	d->visible = head->operand_count_visible;
	for (unsigned i = 0; i < head->operand_count; i++) {
		if (d->parts->operands[i].encoding == ZYDIS_OPERAND_ENCODING_MASK)
			d->visible--;
		else
			d->operands[count++] = add_operand(d, &d->parts->operands[i]);
	}
}

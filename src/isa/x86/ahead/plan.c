#include "isa/x86/ahead/plan.h"

#include <elf.h>

#include "isa/x86/x86.h"

#define ALWAYS UINT32_MAX

enum { CODE_EQUAL = 4, CODE_UNEQUAL = 5 };

/* The kinds that compute on their operands alone. x86_stub_of() refuses the odd ones among them. */
static const bool computes[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
#define KIND(name) [ZYDIS_CATEGORY_##name] = true
	KIND(ADOX_ADCX),     KIND(AES),		KIND(AVX),	  KIND(AVX2),	 KIND(AVX512),
	KIND(AVX512_BITALG), KIND(AVX512_VBMI), KIND(BINARY),	  KIND(BITBYTE), KIND(BLEND),
	KIND(BMI1),	     KIND(BMI2),	KIND(BROADCAST),  KIND(CMOV),	 KIND(COMPRESS),
	KIND(CONFLICT),	     KIND(CONVERT),	KIND(DATAXFER),	  KIND(EXPAND),	 KIND(FCMOV),
	KIND(FMA4),	     KIND(FP16),	KIND(GFNI),	  KIND(IFMA),	 KIND(KMASK),
	KIND(LOGICAL),	     KIND(LOGICAL_FP),	KIND(LZCNT),	  KIND(MMX),	 KIND(PCLMULQDQ),
	KIND(ROTATE),	     KIND(SEMAPHORE),	KIND(SETCC),	  KIND(SHA),	 KIND(SHIFT),
	KIND(SSE),	     KIND(STTNI),	KIND(TBM),	  KIND(VAES),	 KIND(VBMI2),
	KIND(VEX),	     KIND(VFMA),	KIND(VPCLMULQDQ), KIND(X87_ALU), KIND(XOP),
#undef KIND
};

/* The truth table of the condition in the low four bits of a branch's opcode. */
static uint32_t truth_table(unsigned code)
{
	const uint32_t carry = 0xaaaaaaaa, overflow = 0xcccccccc, parity = 0xf0f0f0f0, zero = 0xff00ff00,
		       sign = 0xffff0000;
	const uint32_t tables[] = {
		overflow, carry, zero, carry | zero, sign, parity, sign ^ overflow, (sign ^ overflow) | zero
	};

	return code & 1 ? ~tables[code >> 1 & 7] : tables[code >> 1 & 7];
}

static uint8_t integer_number(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg) : STATE_ZERO;
}

static struct plan_address address_of(const struct x86_parts *parts, const ZydisDecodedOperandMem *memory,
				      uint64_t next)
{
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;

	return (struct plan_address){
		.displacement = (uint64_t)memory->disp.value + (is_relative ? next : 0),
		.base = integer_number(memory->base),
		.index = memory->type == ZYDIS_MEMOP_TYPE_VSIB ? ZydisRegisterGetId(memory->index)
							       : integer_number(memory->index),
		.scale = memory->scale,
		.segment = memory->type == ZYDIS_MEMOP_TYPE_AGEN  ? STATE_ZERO
			   : memory->segment == ZYDIS_REGISTER_FS ? STATE_FS_BASE
			   : memory->segment == ZYDIS_REGISTER_GS ? STATE_GS_BASE
								  : STATE_ZERO,
		.is_32_bit = parts->head.address_width == 32,
	};
}

/* False for a register that is no integer's. */
static bool take_operand(struct x86_plan *plan, const struct x86_parts *parts,
			 const ZydisDecodedOperand *operand, uint64_t next)
{
	plan->size = operand->size / 8;
	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		plan->operand =
			operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH
				? PLAN_HIGH_BYTE
				: PLAN_REGISTER;
		plan->reg = integer_number(operand->reg.value);
		return plan->reg != STATE_ZERO;
	case ZYDIS_OPERAND_TYPE_MEMORY:
		plan->operand = PLAN_MEMORY;
		plan->address = address_of(parts, &operand->mem, next);
		plan->writes_memory = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
		return true;
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		plan->operand = PLAN_CONSTANT;
		plan->constant = operand->imm.value.u + (operand->imm.is_relative ? next : 0);
		return true;
	default:
		return false;
	}
}

static const ZydisDecodedOperand *memory_operand(const struct x86_parts *parts)
{
	array_for_each (operand, parts->operands, parts->head.operand_count)
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			return operand;
	return NULL;
}

static enum plan_action plan_stub(struct x86_plan *plan, struct x86_stubs *stubs,
				  const struct x86_parts *parts, const uint8_t *bytes, uint64_t next)
{
	const ZydisDecodedOperand *memory = memory_operand(parts);

	if (!(plan->stub = x86_stub_of(stubs, parts, bytes)))
		return PLAN_UNKNOWN_RESULT;
	plan->flags_written = x86_flags_written(parts);
	array_for_each (operand, parts->operands, parts->head.operand_count)
		plan->uses_x87 |= operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
				  operand->reg.value >= ZYDIS_REGISTER_ST0 &&
				  operand->reg.value <= ZYDIS_REGISTER_MM7;
	if (memory)
		take_operand(plan, parts, memory, next);
	return memory ? PLAN_STUB_ON_MEMORY : PLAN_STUB;
}

/* With a prefix, some processors cut these to 16 bits and others do not. */
static bool is_of_64_bits(const ZydisDecodedInstruction *head)
{
	return head->operand_width == 64 && head->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
}

static enum plan_action plan_with_operand(struct x86_plan *plan, const struct x86_parts *parts, uint64_t next,
					  enum plan_action action)
{
	return is_of_64_bits(&parts->head) && take_operand(plan, parts, parts->operands, next)
		       ? action
		       : PLAN_UNKNOWN_RESULT;
}

static enum plan_action plan_branch(struct x86_plan *plan, const struct x86_parts *parts, uint64_t next)
{
	enum { LOOP_IF_UNEQUAL = 0xe0, LOOP_IF_EQUAL, LOOP, JUMP_IF_NO_COUNT };
	const ZydisDecodedInstruction *head = &parts->head;

	if (head->meta.isa_ext != ZYDIS_ISA_EXT_BASE && head->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE)
		return PLAN_UNKNOWN_RESULT;
	plan->target = next + parts->operands[0].imm.value.u;
	if (head->opcode < LOOP_IF_UNEQUAL) {
		plan->condition = truth_table(head->opcode);
		return PLAN_BRANCH;
	}
	plan->size = head->address_width / 8;
	plan->constant = head->opcode != JUMP_IF_NO_COUNT;
	plan->condition = head->opcode >= LOOP
				  ? ALWAYS
				  : truth_table(head->opcode == LOOP_IF_EQUAL ? CODE_EQUAL : CODE_UNEQUAL);
	return PLAN_BRANCH_ON_COUNT;
}

static enum plan_action plan_string(struct x86_plan *plan, const ZydisDecodedInstruction *head)
{
	if (head->address_width != 64 ||
	    head->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))
		return PLAN_UNKNOWN_RESULT;
	plan->size = head->opcode & 1 ? head->operand_width / 8 : 1;
	for (size_t i = 0; i < head->raw.prefix_count; i++)
		if ((head->raw.prefixes[i].value & 0xfe) == 0xf2)
			plan->repeat =
				head->raw.prefixes[i].value & 1 ? REPEAT_WHILE_EQUAL : REPEAT_WHILE_UNEQUAL;
	switch (head->opcode & ~1) {
	case 0xa4:
		return PLAN_MOVE_STRING;
	case 0xa6:
		return PLAN_COMPARE_STRINGS;
	case 0xaa:
		return PLAN_STORE_STRING;
	case 0xac:
		return PLAN_LOAD_STRING;
	case 0xae:
		return PLAN_SCAN_STRING;
	default:
		return PLAN_UNKNOWN_RESULT;
	}
}

/* The opcode's low bit tells the indexes' size, and W the elements'. The wider of the two fill a vector. */
static enum plan_action plan_gather(struct x86_plan *plan, const struct x86_parts *parts, uint64_t next)
{
	const ZydisDecodedInstruction *head = &parts->head;
	bool is_evex = head->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;

	if ((head->opcode & ~3) != 0x90)
		return PLAN_UNKNOWN_RESULT;
	take_operand(plan, parts, memory_operand(parts), next);
	plan->size = (is_evex ? head->raw.evex.W : head->raw.vex.W) ? 8 : 4;
	plan->reg = ZydisRegisterGetId(parts->operands[0].reg.value);
	plan->gather.index_size = head->opcode & 1 ? 8 : 4;
	plan->gather.lanes = head->avx.vector_length / 8 / MAX(plan->size, plan->gather.index_size);
	plan->gather.has_mask_register = is_evex;
	plan->gather.mask = ZydisRegisterGetId(is_evex ? head->avx.mask.reg : parts->operands[2].reg.value);
	return PLAN_GATHER;
}

static enum plan_action plan_by_category(struct x86_plan *plan, struct x86_stubs *stubs,
					 const struct x86_parts *parts, const uint8_t *bytes, uint64_t next)
{
	switch (parts->head.meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
		return PLAN_NOTHING;
	case ZYDIS_CATEGORY_COND_BR:
		return plan_branch(plan, parts, next);
	case ZYDIS_CATEGORY_STRINGOP:
		return plan_string(plan, &parts->head);
	case ZYDIS_CATEGORY_AVX2GATHER:
	case ZYDIS_CATEGORY_GATHER:
		return plan_gather(plan, parts, next);
	default:
		return computes[parts->head.meta.category] ? plan_stub(plan, stubs, parts, bytes, next)
							   : PLAN_UNKNOWN_RESULT;
	}
}

static enum plan_action choose_action(struct x86_plan *plan, struct x86_stubs *stubs,
				      const struct x86_parts *parts, const uint8_t *bytes, uint64_t next)
{
	const ZydisDecodedOperand *operands = parts->operands;
	ZydisMnemonic mnemonic = parts->head.mnemonic;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		take_operand(plan, parts, &operands[1], next);
		take_operand(plan, parts, &operands[0], next);
		return PLAN_LEA;
	case ZYDIS_MNEMONIC_PUSH:
		return plan_with_operand(plan, parts, next, PLAN_PUSH);
	case ZYDIS_MNEMONIC_POP:
		return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER
			       ? plan_with_operand(plan, parts, next, PLAN_POP)
			       : PLAN_UNKNOWN_RESULT;
	case ZYDIS_MNEMONIC_LEAVE:
		return is_of_64_bits(&parts->head) ? PLAN_LEAVE : PLAN_UNKNOWN_RESULT;
	case ZYDIS_MNEMONIC_JMP:
		return plan_with_operand(plan, parts, next, PLAN_JUMP);
	case ZYDIS_MNEMONIC_CALL:
		return plan_with_operand(plan, parts, next, PLAN_CALL);
	case ZYDIS_MNEMONIC_RET:
		plan->constant = parts->head.operand_count_visible ? operands[0].imm.value.u : 0;
		return is_of_64_bits(&parts->head) ? PLAN_RETURN : PLAN_UNKNOWN_RESULT;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		plan->is_signed = mnemonic == ZYDIS_MNEMONIC_IDIV;
		take_operand(plan, parts, operands, next);
		plan_stub(plan, stubs, parts, bytes, next);
		return plan->stub ? PLAN_DIVIDE : PLAN_UNKNOWN_RESULT;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		/* A bit's number in a register reaches beyond the operand. */
		return memory_operand(parts) && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER
			       ? PLAN_UNKNOWN_RESULT
			       : plan_stub(plan, stubs, parts, bytes, next);
	case ZYDIS_MNEMONIC_CLC:
	case ZYDIS_MNEMONIC_STC:
	case ZYDIS_MNEMONIC_CMC:
	case ZYDIS_MNEMONIC_LAHF:
	case ZYDIS_MNEMONIC_SAHF:
		return plan_stub(plan, stubs, parts, bytes, next);
	case ZYDIS_MNEMONIC_CLD:
	case ZYDIS_MNEMONIC_STD:
		plan->constant = mnemonic == ZYDIS_MNEMONIC_STD;
		return PLAN_SET_DIRECTION;
	case ZYDIS_MNEMONIC_VZEROUPPER:
	case ZYDIS_MNEMONIC_VZEROALL:
		plan->constant = mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ? XMM_SIZE : 0;
		return PLAN_CLEAR_VECTORS;
	case ZYDIS_MNEMONIC_ENDBR32:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return PLAN_NOTHING;
	case ZYDIS_MNEMONIC_PAUSE:
		return PLAN_PAUSE;
	case ZYDIS_MNEMONIC_SYSCALL:
		return PLAN_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return PLAN_FAULT;
	default:
		return plan_by_category(plan, stubs, parts, bytes, next);
	}
}

void x86_plan(struct x86_stubs *stubs, struct span code, uint64_t address, struct x86_plan *plan)
{
	struct x86_parts parts;

	*plan = (struct x86_plan){ .action = PLAN_FAULT, .length = MIN(code.size, LONGEST_X86_INSN) };
	if (!x86_split_any(isa_for_elf(EM_X86_64, true, false), code, true, &parts))
		return;
	const ZydisDecodedInstruction *head = &parts.head;
	plan->length = head->length;
	if (head->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
	    head->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
		return;
	plan->action = choose_action(plan, stubs, &parts, code.data, address + head->length);
}

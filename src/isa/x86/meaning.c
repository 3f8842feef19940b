/* The effects of integer instructions, and where control goes. */
#include "isa/x86/operands.h"

static void move(struct decoding *d, struct operand to, struct operand from, bool is_signed)
{
	unsigned width = MIN(to.size, from.size);

	if (to.is_high_byte)
		return;
	if (is_partial(to)) {
		if (from.place != REG_NONE && !from.is_high_byte && from.size == to.size)
			insn_compute(d->insn, EFFECT_INSERT, to.place, to.place, from.place,
				     (int64_t)low_mask(8 * to.size), d->word);
	} else if (from.place == REG_NONE) {
		bool is_cut = is_integer_register(to) && to.size == 4;

		insn_constant(d->insn, to.place, is_cut ? (uint32_t)from.constant : from.constant, to.size);
	} else if (from.is_high_byte) {
		if (!is_signed)
			insn_compute(d->insn, EFFECT_EXTRACT, to.place, from.place, REG_NONE, 0xff00, 4);
	} else {
		insn_extend(d->insn, to.place, from.place, width, is_signed);
	}
}

static void plain_move(struct decoding *d, int is_signed)
{
	const struct memory_access *access = &d->insn->accesses[0];

	/* The first word of a thread's control block points to the block itself. */
	if (d->operands[1].place == REG_MEMORY && (access->flags & ACCESS_THREAD) && !access->displacement &&
	    access->base == REG_NONE && access->index == REG_NONE && access->size == d->word)
		insn_thread_pointer(d->insn, d->operands[0].place, d->word);
	else
		move(d, d->operands[0], d->operands[1], is_signed);
}

static void extend_accumulator(struct decoding *d, int width)
{
	insn_extend(d->insn, X86_AX, X86_AX, (unsigned)width, true);
}

static void load_address(struct decoding *d, UNUSED int unused)
{
	struct memory_access address = x86_address_of(d, &d->parts->operands[1].mem);
	struct operand to = d->operands[0];

	if (is_partial(to))
		return;
	/* Assemblers pad 32-bit code with lea 0(%esi),%esi. */
	if (address.base == to.place && address.index == REG_NONE && !address.displacement &&
	    to.size == d->word) {
		d->insn->flags |= INSN_NOP;
		d->insn->reads = d->insn->writes = 0;
		return;
	}
	struct effect effect =
		effect_of(EFFECT_SUM, to.place, address.base, address.index, address.displacement,
			  MIN(to.size, d->parts->head.address_width / 8));
	effect.scale = address.index == REG_NONE ? 0 : address.scale;
	effect.pc_relative = address.flags & ACCESS_PC_RELATIVE;
	insn_effect(d->insn, effect);
}

static void mark_fusible(struct decoding *d)
{
	const struct insn *insn = d->insn;

	if (insn->access_count && ((insn->accesses[0].flags & (ACCESS_WRITE | ACCESS_PC_RELATIVE)) ||
				   second_source(d, 0).place == REG_NONE))
		return;
	d->insn->flags |= INSN_FUSIBLE;
}

static void add_or_subtract(struct decoding *d, int kind)
{
	struct operand to = d->operands[0], from = d->operands[1];

	mark_fusible(d);
	if (to.is_high_byte || from.is_high_byte || (kind == EFFECT_SUBTRACT && zeroes(d)))
		return;
	if (from.place == REG_NONE)
		insn_add(d->insn, to.place, to.place, kind == EFFECT_SUM ? from.constant : -from.constant,
			 to.size);
	else
		insn_compute(d->insn, kind, to.place, to.place, from.place, 0, to.size);
}

static void step(struct decoding *d, int by)
{
	struct operand to = d->operands[0];

	if (!d->insn->access_count)
		d->insn->flags |= INSN_FUSIBLE;
	if (!to.is_high_byte)
		insn_add(d->insn, to.place, to.place, by, to.size);
}

static void negate(struct decoding *d, int constant)
{
	struct operand to = d->operands[0];

	if (!to.is_high_byte)
		insn_compute(d->insn, EFFECT_SUBTRACT, to.place, REG_NONE, to.place, constant, to.size);
}

/* The bits of the whole register, or of memory, that `constant` stands for in an operation on `operand`. */
static int64_t bits_within(struct operand operand, int64_t constant)
{
	return (int64_t)(((uint64_t)constant & low_mask(8 * operand.size)) << (operand.is_high_byte ? 8 : 0));
}

static void mask_with(struct decoding *d, int kind, struct operand to, int64_t constant)
{
	if (!is_partial(to))
		insn_compute(d->insn, kind, to.place, to.place, REG_NONE, constant, to.size);
	else
		insn_compute(d->insn, kind, to.place, to.place, REG_NONE,
			     kind == EFFECT_AND ? ~bits_within(to, ~constant) : bits_within(to, constant),
			     d->word);
}

static void logic(struct decoding *d, int kind)
{
	struct operand to = d->operands[0], from = d->operands[1];

	if (kind == EFFECT_AND)
		mark_fusible(d);
	if (from.place == REG_NONE)
		mask_with(d, kind, to, from.constant);
	else if (!to.is_high_byte && !from.is_high_byte && !(kind == EFFECT_XOR && zeroes(d)))
		insn_compute(d->insn, kind, to.place, to.place, from.place, 0, to.size);
}

static void compare(struct decoding *d, int kind)
{
	struct operand a = d->operands[0], b = d->operands[1];

	mark_fusible(d);
	if (a.is_high_byte && kind == EFFECT_TEST && b.place == REG_NONE)
		insn_compute(d->insn, kind, REG_NONE, a.place, REG_NONE, bits_within(a, b.constant), 2);
	else if (!a.is_high_byte && !b.is_high_byte)
		insn_compute(d->insn, kind, REG_NONE, a.place, b.place, bits_within(a, b.constant), a.size);
}

static void single_bit(struct decoding *d, int kind)
{
	struct operand to = d->operands[0], number = d->operands[1];

	if (number.place != REG_NONE)
		return;
	int64_t bit = (int64_t)BIT(number.constant & (8 * to.size - 1));
	if (kind == EFFECT_TEST)
		insn_compute(d->insn, kind, REG_NONE, to.place, REG_NONE, bit, to.size);
	else
		mask_with(d, kind, to, kind == EFFECT_AND ? ~bit : bit);
}

static void multiply(struct decoding *d, UNUSED int unused)
{
	if (d->visible == 3)
		insn_compute(d->insn, EFFECT_MULTIPLY, d->operands[0].place, d->operands[1].place, REG_NONE,
			     d->operands[2].constant, d->operands[0].size);
	else if (d->visible == 2)
		insn_product(d->insn, d->operands[0].place, d->operands[0].place, d->operands[1].place,
			     REG_NONE, d->operands[0].size);
}

enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED };

static void shift(struct decoding *d, int direction)
{
	struct operand to = d->operands[0], by = d->operands[1];

	if (by.place != REG_NONE || to.is_high_byte)
		return;
	int64_t count = by.constant & (to.size == 8 ? 63 : 31);
	struct effect effect = effect_of(EFFECT_SHIFT_RIGHT, to.place, to.place, REG_NONE, count, to.size);
	if (direction == SHIFT_LEFT) {
		effect.kind = EFFECT_MULTIPLY;
		effect.constant = (int64_t)BIT(count);
	}
	effect.is_signed = direction == SHIFT_RIGHT_SIGNED && to.size >= d->word;
	insn_effect(d->insn, effect);
}

static void conditional_move(struct decoding *d, UNUSED int unused)
{
	struct operand to = d->operands[0];

	if (!is_partial(to))
		insn_compute(d->insn, EFFECT_SELECT, to.place, to.place, d->operands[1].place, 0, to.size);
}

static void exchange(struct decoding *d, UNUSED int unused)
{
	if (d->insn->access_count)
		d->insn->flags |= INSN_ATOMIC;
	if (d->operands[0].size == 1 && d->operands[0].place == d->operands[1].place)
		return;
	move(d, d->operands[0], d->operands[1], false);
	if (d->operands[0].place != d->operands[1].place)
		move(d, d->operands[1], d->operands[0], false);
}

static void exchange_and_add(struct decoding *d, UNUSED int unused)
{
	struct operand to = d->operands[0], from = d->operands[1];

	if (is_partial(from) || to.place == from.place)
		return;
	insn_compute(d->insn, EFFECT_SUM, to.place, to.place, from.place, 0, to.size);
	insn_copy(d->insn, from.place, to.place, to.size);
}

static void compare_and_exchange(struct decoding *d, UNUSED int unused)
{
	struct operand to = d->operands[0], from = d->operands[1];

	if (is_partial(from) || to.place != REG_MEMORY)
		return;
	insn_compute(d->insn, EFFECT_SELECT, to.place, to.place, from.place, 0, to.size);
	insn_copy(d->insn, X86_AX, to.place, to.size);
}

/* The hidden access of an instruction that uses the stack is its last. */
static struct operand stack_slot(const struct decoding *d)
{
	unsigned last = d->insn->access_count - 1;

	return (struct operand){ .place = REG_MEMORY + last, .size = (uint8_t)d->insn->accesses[last].size };
}

static void push(struct decoding *d, UNUSED int unused)
{
	if (d->visible)
		move(d, stack_slot(d), d->operands[0], false);
	insn_add(d->insn, X86_SP, X86_SP, -stack_slot(d).size, d->word);
}

static void pop(struct decoding *d, UNUSED int unused)
{
	struct operand slot = stack_slot(d);

	if (d->visible) {
		move(d, d->operands[0], slot, false);
		if (d->operands[0].place == X86_SP)
			return;
		/* The address of the destination is worked out after the pop. */
		if (d->operands[0].place == REG_MEMORY && d->insn->accesses[0].base == X86_SP)
			d->insn->accesses[0].displacement += slot.size;
	}
	insn_add(d->insn, X86_SP, X86_SP, slot.size, d->word);
}

static void leave(struct decoding *d, UNUSED int unused)
{
	d->insn->accesses[0].base = X86_BP;
	insn_copy(d->insn, X86_BP, REG_MEMORY, d->word);
	insn_add(d->insn, X86_SP, X86_BP, d->word, d->word);
}

static void branch(struct decoding *d, int flow)
{
	struct operand to = d->operands[0];

	if (to.place == REG_NONE)
		insn_branch(d->insn, flow,
			    (insn_end(d->insn) + (uint64_t)to.constant) & low_mask(8 * d->word));
	else
		insn_branch_via(d->insn, flow, to.place);
}

static void branch_if(struct decoding *d, int condition)
{
	branch(d, FLOW_JUMP);
	insn_only_if(d->insn, condition);
}

static void call(struct decoding *d, UNUSED int unused)
{
	/* 32-bit code calls the next instruction to learn its own address. */
	if (d->word == 4 && d->operands[0].place == REG_NONE && !d->operands[0].constant) {
		insn_address(d->insn, REG_MEMORY, insn_end(d->insn), d->word);
		insn_add(d->insn, X86_SP, X86_SP, -(int64_t)d->word, d->word);
		return;
	}
	branch(d, FLOW_CALL);
	d->insn->writes = 0;
}

static void near_return(struct decoding *d, UNUSED int unused)
{
	d->insn->flow = FLOW_RETURN;
	insn_add(d->insn, X86_SP, X86_SP, stack_slot(d).size + (d->visible ? d->operands[0].constant : 0),
		 d->word);
}

static void set_flow(struct decoding *d, int flow)
{
	d->insn->flow = flow;
}

static void system_call(struct decoding *d, UNUSED int unused)
{
	d->insn->flags |= INSN_SYSCALL;
	insn_reads(d->insn, X86_AX);
	d->insn->writes = (d->insn->writes & ~BIT(X86_SP)) | BIT(X86_AX);
	d->insn->access_count = 0;
}

static void read_thread_pointer(struct decoding *d, UNUSED int unused)
{
	insn_thread_pointer(d->insn, d->operands[0].place, d->operands[0].size);
}

/* The direction flag is taken to be clear, as the ABI has it. */
static void string_operation(struct decoding *d)
{
	const ZydisDecodedInstruction *head = &d->parts->head;
	struct insn *insn = d->insn;
	bool repeats =
		head->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
	bool may_stop_early = head->attributes & ZYDIS_ATTRIB_ACCEPTS_REPE;

	if (repeats)
		insn->flags |= INSN_REPEATED;
	else if (!may_stop_early)
		move(d, d->operands[0], d->operands[1], false);
	array_for_each (access, insn->accesses, insn->access_count) {
		struct effect advance =
			effect_of(EFFECT_SUM, access->base, access->base, REG_NONE, access->size, d->word);

		if (repeats) {
			advance = effect_of(EFFECT_SUM, access->base, access->base, X86_CX, 0, d->word);
			advance.scale = (uint8_t)access->size;
			access->size = 0;
		}
		insn_writes(insn, access->base);
		if (!repeats || !may_stop_early)
			insn_effect(insn, advance);
	}
}

static const struct x86_description meanings[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	ON(MOV, plain_move, false),
	ON(MOVZX, plain_move, false),
	ON(MOVNTI, plain_move, false),
	ON(MOVSX, plain_move, true),
	ON(MOVSXD, plain_move, true),
	ON(CDQE, extend_accumulator, 4),
	ON(CWDE, extend_accumulator, 2),
	ON(LEA, load_address, 0),
	ON(ADD, add_or_subtract, EFFECT_SUM),
	ON(SUB, add_or_subtract, EFFECT_SUBTRACT),
	ON(INC, step, 1),
	ON(DEC, step, -1),
	ON(NEG, negate, 0),
	ON(NOT, negate, -1),
	ON(AND, logic, EFFECT_AND),
	ON(OR, logic, EFFECT_OR),
	ON(XOR, logic, EFFECT_XOR),
	ON(CMP, compare, EFFECT_COMPARE),
	ON(TEST, compare, EFFECT_TEST),
	ON(BT, single_bit, EFFECT_TEST),
	ON(BTS, single_bit, EFFECT_OR),
	ON(BTR, single_bit, EFFECT_AND),
	ON(BTC, single_bit, EFFECT_XOR),
	ON(IMUL, multiply, 0),
	ON(SHL, shift, SHIFT_LEFT),
	ON(SHR, shift, SHIFT_RIGHT),
	ON(SAR, shift, SHIFT_RIGHT_SIGNED),
	ON(XCHG, exchange, 0),
	ON(XADD, exchange_and_add, 0),
	ON(CMPXCHG, compare_and_exchange, 0),
	ON(PUSH, push, 0),
	ON(PUSHFD, push, 0),
	ON(PUSHFQ, push, 0),
	ON(POP, pop, 0),
	ON(POPFD, pop, 0),
	ON(POPFQ, pop, 0),
	ON(LEAVE, leave, 0),
	ON(RDFSBASE, read_thread_pointer, 0),

	ON(JMP, branch, FLOW_JUMP),
	ON(CALL, call, 0),
	ON(RET, near_return, 0),
	ON(JZ, branch_if, CONDITION_EQUAL),
	ON(JNZ, branch_if, CONDITION_NOT_EQUAL),
	ON(JNBE, branch_if, CONDITION_ABOVE),
	ON(JNB, branch_if, CONDITION_ABOVE_OR_EQUAL),
	ON(JB, branch_if, CONDITION_BELOW),
	ON(JBE, branch_if, CONDITION_BELOW_OR_EQUAL),
	ON(IRET, set_flow, FLOW_RETURN),
	ON(IRETD, set_flow, FLOW_RETURN),
	ON(IRETQ, set_flow, FLOW_RETURN),
	ON(SYSRET, set_flow, FLOW_RETURN),
	ON(SYSEXIT, set_flow, FLOW_RETURN),
	ON(UD0, set_flow, FLOW_TRAP),
	ON(UD1, set_flow, FLOW_TRAP),
	ON(UD2, set_flow, FLOW_TRAP),
	ON(HLT, set_flow, FLOW_TRAP),
	ON(INT3, set_flow, FLOW_TRAP),
	ON(SYSCALL, system_call, 0),
	ON(SYSENTER, system_call, 0),
	ON(INT, system_call, 0),

};

static bool does_nothing(const ZydisDecodedInstruction *head)
{
	return head->mnemonic == ZYDIS_MNEMONIC_NOP || head->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
	       head->mnemonic == ZYDIS_MNEMONIC_ENDBR32;
}

void x86_describe(const struct x86_parts *parts, uint64_t address, struct insn *insn)
{
	const ZydisDecodedInstruction *head = &parts->head;
	const struct x86_description *meaning = &meanings[head->mnemonic];
	struct decoding d;

	insn_begin(insn, address, head->length);
	insn->mnemonic = head->mnemonic;
	if (does_nothing(head)) {
		insn->flags = INSN_NOP;
		return;
	}
	if (head->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		insn->flags = INSN_ATOMIC;
	x86_read_operands(&d, parts, insn);
	if (x86_is_string_operation(parts))
		string_operation(&d);
	else if (meaning->describe)
		meaning->describe(&d, meaning->argument);
	else if (head->meta.category == ZYDIS_CATEGORY_CMOV)
		conditional_move(&d, 0);
	else if (head->meta.category == ZYDIS_CATEGORY_COND_BR && d.visible)
		branch_if(&d, CONDITION_OTHER);
	else
		x86_describe_vector(&d);
}

void x86_decode(const struct isa *isa, struct span code, uint64_t address, struct insn *insn)
{
	struct x86_parts parts;

	if (x86_split(isa, code, true, &parts))
		x86_describe(&parts, address, insn);
	else
		insn_invalid(insn, isa, address, 1);
	insn->writes &= isa->registers; /* Zydis has syscall write %r11 in any mode */
}

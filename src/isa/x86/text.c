/* Operands as objdump writes them, in AT&T's syntax or in Intel's. */
#include "isa/decoding/describe.h"
#include "isa/x86/x86.h"

enum { LONGEST_REGISTER_NAME = 16 };

struct x86_writer {
	const struct x86_parts *parts;
	const struct insn *insn;
	struct buffer *out;
	bool intel;
};

static void add_register_name(const struct x86_writer *w, const char *name)
{
	char *at = buffer_room(w->out, LONGEST_REGISTER_NAME);

	if (!w->intel)
		*at++ = '%';
	while (*name)
		*at++ = *name++;
	w->out->size = (size_t)(at - w->out->data);
}

static void add_register(const struct x86_writer *w, ZydisRegister reg)
{
	add_register_name(w, ZydisRegisterGetString(reg));
}

static void add_register_operand(const struct x86_writer *w, const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;

	if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7) {
		add_register_name(w, "st");
		if (operand->encoding != ZYDIS_OPERAND_ENCODING_NONE)
			buffer_add(w->out, (char[]){ '(', (char)('0' + reg - ZYDIS_REGISTER_ST0), ')' }, 3);
	} else if (reg >= ZYDIS_REGISTER_DR0 && reg <= ZYDIS_REGISTER_DR15 && !w->intel) {
		buffer_printf(w->out, "%%db%d", reg - ZYDIS_REGISTER_DR0);
	} else if (reg == ZYDIS_REGISTER_DX && !w->intel &&
		   (w->parts->head.meta.category == ZYDIS_CATEGORY_IO || x86_is_string_operation(w->parts))) {
		buffer_text(w->out, "(%dx)");
	} else if (w->parts->head.mnemonic == ZYDIS_MNEMONIC_MOV && w->parts->head.opcode == 0x8e &&
		   operand->id == 1 && w->parts->head.operand_width != 16) {
		/* A segment register takes the low half of the register that is named. */
		add_register(w, ZydisRegisterEncode(ZYDIS_REGCLASS_GPR32, ZydisRegisterGetId(reg)));
	} else {
		add_register(w, reg);
	}
}

/* An index field that selects no register is shown if the address could have been encoded without it. */
static const char *index_name(const struct x86_writer *w, const ZydisDecodedOperandMem *memory)
{
	const ZydisDecodedInstruction *head = &w->parts->head;

	if (memory->index)
		return ZydisRegisterGetString(memory->index);
	if (!(head->attributes & ZYDIS_ATTRIB_HAS_SIB))
		return NULL;
	if (!head->raw.sib.scale && (memory->base ? head->raw.sib.base == X86_SP : head->address_width == 64))
		return NULL;
	return head->address_width == 64 ? "riz" : "eiz";
}

static void add_displacement(const struct x86_writer *w, const ZydisDecodedOperandMem *memory)
{
	/* In Intel's syntax objdump shows no sign beside the program counter. */
	bool is_negative = memory->disp.value < 0 && !(w->intel && memory->base == ZYDIS_REGISTER_RIP);

	if (!memory->disp.has_displacement)
		return;
	if (is_negative || w->intel)
		buffer_char(w->out, is_negative ? '-' : '+');
	buffer_address(w->out, is_negative ? -(uint64_t)memory->disp.value : (uint64_t)memory->disp.value);
}

static void add_scale(const struct x86_writer *w, char separator)
{
	if (w->parts->head.attributes & ZYDIS_ATTRIB_HAS_SIB) {
		buffer_char(w->out, separator);
		buffer_char(w->out, (char)('0' + (1 << w->parts->head.raw.sib.scale)));
	}
}

static void add_att_address(const struct x86_writer *w, const ZydisDecodedOperandMem *memory,
			    const char *index)
{
	add_displacement(w, memory);
	buffer_char(w->out, '(');
	if (memory->base)
		add_register(w, memory->base);
	if (index) {
		buffer_char(w->out, ',');
		add_register_name(w, index);
		add_scale(w, ',');
	}
	buffer_char(w->out, ')');
}

static void add_intel_address(const struct x86_writer *w, const ZydisDecodedOperandMem *memory,
			      const char *index)
{
	buffer_char(w->out, '[');
	if (memory->base)
		add_register(w, memory->base);
	if (index) {
		if (memory->base)
			buffer_char(w->out, '+');
		add_register_name(w, index);
		add_scale(w, '*');
	}
	add_displacement(w, memory);
	buffer_char(w->out, ']');
}

static bool broadcasts(const ZydisDecodedInstruction *head)
{
	return head->avx.broadcast.mode && !head->avx.broadcast.is_static;
}

static void add_intel_size(const struct x86_writer *w, const ZydisDecodedOperand *operand)
{
	static const char *const names[] = {
		[1] = "BYTE",	[2] = "WORD",	  [4] = "DWORD",    [6] = "FWORD",   [8] = "QWORD",
		[10] = "TBYTE", [16] = "XMMWORD", [32] = "YMMWORD", [64] = "ZMMWORD"
	};
	const ZydisDecodedInstruction *head = &w->parts->head;
	bool has_modrm = head->attributes & ZYDIS_ATTRIB_HAS_MODRM;
	unsigned size = operand->size / 8;

	if (head->meta.category == ZYDIS_CATEGORY_PREFETCH || head->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
	    head->mnemonic == ZYDIS_MNEMONIC_CLFLUSHOPT || head->mnemonic == ZYDIS_MNEMONIC_CLWB)
		size = 1;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || size >= ARRAY_SIZE(names) || !names[size] ||
	    (!has_modrm && operand->mem.disp.has_displacement))
		return;
	buffer_text(w->out, head->mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B ? "OWORD" : names[size]);
	buffer_text(w->out, broadcasts(head) ? " BCST " : " PTR ");
}

static void add_memory(const struct x86_writer *w, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *head = &w->parts->head;
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const char *segment = x86_segment_override(w->parts), *index = index_name(w, memory);
	bool is_absolute = !memory->base && !index;

	if (w->intel)
		add_intel_size(w, operand);
	if (x86_is_string_operation(w->parts) || (w->intel && is_absolute && !segment))
		segment = ZydisRegisterGetString(memory->segment);
	if (segment) {
		add_register_name(w, segment);
		buffer_char(w->out, ':');
	}
	if (is_absolute)
		buffer_address(w->out, (uint64_t)memory->disp.value & low_mask(head->address_width));
	else if (w->intel)
		add_intel_address(w, memory, index);
	else
		add_att_address(w, memory, index);
	if (broadcasts(head) && !w->intel)
		buffer_printf(w->out, "{1to%u}",
			      2U << (head->avx.broadcast.mode - ZYDIS_BROADCAST_MODE_1_TO_2));
}

static void add_immediate(const struct x86_writer *w, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *head = &w->parts->head;
	uint64_t value = operand->imm.value.u;

	if (operand->imm.is_relative) {
		buffer_hex(w->out, insn_end(w->insn) + value, 0);
	} else if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
		buffer_decimal(w->out, value, 0);
	} else {
		if (!w->intel)
			buffer_char(w->out, '$');
		buffer_address(w->out,
			       operand->imm.is_signed ? value & low_mask(head->operand_width) : value);
	}
}

static void add_operand(const struct x86_writer *w, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		add_register_operand(w, operand);
	else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		add_memory(w, operand);
	else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		add_immediate(w, operand);
	else
		buffer_printf(w->out, w->intel ? "0x%x:0x%x" : "$0x%x,$0x%x", operand->ptr.segment,
			      operand->ptr.offset);
}

static void add_mask(const struct x86_writer *w)
{
	const ZydisDecodedInstruction *head = &w->parts->head;

	if (head->avx.mask.reg <= ZYDIS_REGISTER_K0)
		return;
	buffer_char(w->out, '{');
	add_register(w, head->avx.mask.reg);
	buffer_text(w->out, head->raw.evex.z ? "}{z}" : "}");
}

static const char *rounding_name(const ZydisDecodedInstruction *head)
{
	static const char *const names[] = { "{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}" };

	return head->avx.has_sae || head->avx.rounding.mode ? names[head->avx.rounding.mode] : NULL;
}

/* Of an x87 operation on one stack register, that which is always the top is left out. */
static bool hides_stack_top(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_FLD || mnemonic == ZYDIS_MNEMONIC_FST ||
	       mnemonic == ZYDIS_MNEMONIC_FSTP || mnemonic == ZYDIS_MNEMONIC_FXCH ||
	       mnemonic == ZYDIS_MNEMONIC_FCOM || mnemonic == ZYDIS_MNEMONIC_FCOMP ||
	       mnemonic == ZYDIS_MNEMONIC_FUCOM || mnemonic == ZYDIS_MNEMONIC_FUCOMP;
}

static bool is_shown(const struct x86_writer *w, unsigned index)
{
	const ZydisDecodedInstruction *head = &w->parts->head;
	const ZydisDecodedOperand *operand = &w->parts->operands[index];
	bool is_encoded = operand->encoding != ZYDIS_OPERAND_ENCODING_NONE;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return operand->imm.is_relative ? !insn_has_target(w->insn) : is_encoded || w->intel;
	if (x86_is_x87(w->parts))
		return is_encoded || !(head->raw.modrm.mod != 3 || hides_stack_top(head->mnemonic));
	return operand->encoding != ZYDIS_OPERAND_ENCODING_MASK &&
	       !(head->mnemonic == ZYDIS_MNEMONIC_NOP && index);
}

/* Those that the text shows, in Intel's order. Returns their number. */
static unsigned choose_operands(const struct x86_writer *w, const ZydisDecodedOperand **shown)
{
	const ZydisDecodedInstruction *head = &w->parts->head;
	unsigned count = 0;

	for (unsigned i = 0; i < (x86_is_string_operation(w->parts) ? 2 : head->operand_count_visible); i++)
		if (is_shown(w, i))
			shown[count++] = &w->parts->operands[i];
	/* These two have their operands in the same order in both syntaxes. */
	if (count == 2 && !w->intel &&
	    (head->mnemonic == ZYDIS_MNEMONIC_ENTER || head->mnemonic == ZYDIS_MNEMONIC_BOUND)) {
		shown[0] = &w->parts->operands[1];
		shown[1] = &w->parts->operands[0];
	}
	return count;
}

static void add_operands(const struct x86_writer *w, bool without_last)
{
	const ZydisDecodedOperand *shown[ZYDIS_MAX_OPERAND_COUNT];
	unsigned count = choose_operands(w, shown);
	const char *rounding = rounding_name(&w->parts->head);

	if (without_last && count)
		count--;
	if ((w->insn->flags & INSN_INDIRECT) && !w->intel && count &&
	    shown[0]->type != ZYDIS_OPERAND_TYPE_POINTER)
		buffer_char(w->out, '*');
	for (unsigned i = 0; i < count; i++) {
		unsigned at = w->intel ? i : count - 1 - i;
		bool is_last_source =
			shown[at]->type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
			(at + 1 == count || shown[at + 1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE);

		if (i)
			buffer_char(w->out, ',');
		if (rounding && is_last_source && !w->intel)
			buffer_printf(w->out, "%s,", rounding);
		add_operand(w, shown[at]);
		if (rounding && is_last_source && w->intel)
			buffer_text(w->out, rounding);
		if (at == 0)
			add_mask(w);
	}
}

size_t x86_spell(const struct x86_parts *parts, const struct insn *insn, bool intel, struct buffer *out)
{
	struct x86_writer w = { parts, insn, out, intel };
	size_t start = out->size;

	if (parts->head.mnemonic == ZYDIS_MNEMONIC_NOP && parts->head.opcode == 0x90 &&
	    parts->head.operand_width == 16) {
		buffer_add(out, "xchg", sizeof "xchg");
		buffer_text(out, intel ? "ax,ax" : "%ax,%ax");
		return start + sizeof "xchg";
	}
	x86_add_prefixes(parts, out);
	bool took_last = x86_add_name(parts, intel, out);
	buffer_char(out, '\0');
	start = out->size;
	add_operands(&w, took_last);
	return start;
}

/*
 * A short cut past Zydis for the few dozen integer opcodes that make up nine tenths of compiled code. It
 * fills in those of Zydis's fields that this folder reads; a test compares the two ways over all that it
 * accepts.
 */
#include <elf.h>

#include "base/reader.h"
#include "isa/x86/x86.h"

/* Where an operand is encoded. */
enum operand_field {
	NO_FIELD,
	RM, /* a register or memory */
	RM_BYTE,
	RM_WORD,
	RM_DWORD,
	ADDRESS,
	REG,
	IN_OPCODE,
	ACCUMULATOR,
	SIGNED_BYTE,
	UNSIGNED_BYTE,
	IMMEDIATE, /* as wide as the operation, but of at most 32 bits */
	FULL_IMMEDIATE,
	RELATIVE_BYTE,
	RELATIVE_DWORD,
};

enum trait {
	ON_BYTES = 1 << 0,
	ON_STACK_WORDS = 1 << 1,
	PUSHES = 1 << 2 | ON_STACK_WORDS,
	POPS = 1 << 3 | ON_STACK_WORDS,
	LONG_MODE_ONLY = 1 << 4,
};

enum { READ = ZYDIS_OPERAND_ACTION_READ, WRITE = ZYDIS_OPERAND_ACTION_WRITE, UPDATE = READ | WRITE };

struct opcode_form {
	uint16_t mnemonic;
	uint8_t fields[2];
	uint8_t action; /* on the first operand; the second is only read */
	uint8_t traits;
	uint8_t category; /* of those that this folder tells apart */
	const struct opcode_form *group; /* eight forms to choose among by the reg field */
};

#define FORM(name, first, second, ...) \
	{ \
		ZYDIS_MNEMONIC_##name, { first, second }, __VA_ARGS__ \
	}

#define ARITHMETIC(opcode, name, action) \
	[opcode] = FORM(name, RM, REG, action, ON_BYTES), FORM(name, RM, REG, action), \
	FORM(name, REG, RM, action, ON_BYTES), FORM(name, REG, RM, action), \
	FORM(name, ACCUMULATOR, IMMEDIATE, action, ON_BYTES), FORM(name, ACCUMULATOR, IMMEDIATE, action)

#define ARITHMETIC_GROUP(field, traits) \
	FORM(ADD, RM, field, UPDATE, traits), FORM(OR, RM, field, UPDATE, traits), \
		FORM(ADC, RM, field, UPDATE, traits), FORM(SBB, RM, field, UPDATE, traits), \
		FORM(AND, RM, field, UPDATE, traits), FORM(SUB, RM, field, UPDATE, traits), \
		FORM(XOR, RM, field, UPDATE, traits), FORM(CMP, RM, field, READ, traits)

#define EACH_CONDITION(make, argument) \
	make(O, argument), make(NO, argument), make(B, argument), make(NB, argument), make(Z, argument), \
		make(NZ, argument), make(BE, argument), make(NBE, argument), make(S, argument), \
		make(NS, argument), make(P, argument), make(NP, argument), make(L, argument), \
		make(NL, argument), make(LE, argument), make(NLE, argument)

#define JUMP_IF(condition, field) \
	FORM(J##condition, field, NO_FIELD, READ, ON_STACK_WORDS, ZYDIS_CATEGORY_COND_BR)
#define MOVE_IF(condition, field) \
	FORM(CMOV##condition, REG, field, ZYDIS_OPERAND_ACTION_CONDWRITE, 0, ZYDIS_CATEGORY_CMOV)
#define SET_IF(condition, field) FORM(SET##condition, field, NO_FIELD, WRITE, ON_BYTES)
#define GROUP(...) \
	{ \
		.group = (const struct opcode_form[8]) \
		{ \
			__VA_ARGS__ \
		} \
	}

enum { ESCAPE = 0x0f, ESCAPED = 0x100 };

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct opcode_form forms[2 * ESCAPED] = {
	ARITHMETIC(0x00, ADD, UPDATE),
	ARITHMETIC(0x08, OR, UPDATE),
	ARITHMETIC(0x20, AND, UPDATE),
	ARITHMETIC(0x28, SUB, UPDATE),
	ARITHMETIC(0x30, XOR, UPDATE),
	ARITHMETIC(0x38, CMP, READ),
	[0x50 ... 0x57] = FORM(PUSH, IN_OPCODE, NO_FIELD, READ, PUSHES),
	[0x58 ... 0x5f] = FORM(POP, IN_OPCODE, NO_FIELD, WRITE, POPS),
	[0x63] = FORM(MOVSXD, REG, RM_DWORD, WRITE, LONG_MODE_ONLY),
	[0x70] = EACH_CONDITION(JUMP_IF, RELATIVE_BYTE),
	[0x80] = GROUP(ARITHMETIC_GROUP(IMMEDIATE, ON_BYTES)),
	[0x81] = GROUP(ARITHMETIC_GROUP(IMMEDIATE, 0)),
	[0x83] = GROUP(ARITHMETIC_GROUP(SIGNED_BYTE, 0)),
	[0x84] = FORM(TEST, RM, REG, READ, ON_BYTES),
	[0x85] = FORM(TEST, RM, REG, READ),
	[0x88] = FORM(MOV, RM, REG, WRITE, ON_BYTES),
	[0x89] = FORM(MOV, RM, REG, WRITE),
	[0x8a] = FORM(MOV, REG, RM, WRITE, ON_BYTES),
	[0x8b] = FORM(MOV, REG, RM, WRITE),
	[0x8d] = FORM(LEA, REG, ADDRESS, WRITE),
	[0xb8 ... 0xbf] = FORM(MOV, IN_OPCODE, FULL_IMMEDIATE, WRITE),
	[0xc1] = GROUP([4] = FORM(SHL, RM, UNSIGNED_BYTE, UPDATE), [5] = FORM(SHR, RM, UNSIGNED_BYTE, UPDATE),
		       [7] = FORM(SAR, RM, UNSIGNED_BYTE, UPDATE)),
	[0xc3] = FORM(RET, NO_FIELD, NO_FIELD, READ, POPS),
	[0xc6] = GROUP(FORM(MOV, RM, IMMEDIATE, WRITE, ON_BYTES)),
	[0xc7] = GROUP(FORM(MOV, RM, IMMEDIATE, WRITE)),
	[0xe8] = FORM(CALL, RELATIVE_DWORD, NO_FIELD, READ, PUSHES),
	[0xe9] = FORM(JMP, RELATIVE_DWORD, NO_FIELD, READ, ON_STACK_WORDS),
	[0xeb] = FORM(JMP, RELATIVE_BYTE, NO_FIELD, READ, ON_STACK_WORDS),
	[0xf6] = GROUP(FORM(TEST, RM, IMMEDIATE, READ, ON_BYTES)),
	[0xf7] = GROUP(FORM(TEST, RM, IMMEDIATE, READ)),
	[0xff] = GROUP(
		FORM(INC, RM, NO_FIELD, UPDATE), FORM(DEC, RM, NO_FIELD, UPDATE),
		FORM(CALL, RM, NO_FIELD, READ, PUSHES), [4] = FORM(JMP, RM, NO_FIELD, READ, ON_STACK_WORDS),
		[6] = FORM(PUSH, RM, NO_FIELD, READ, PUSHES)),
	[ESCAPED + 0x1f] = GROUP(FORM(NOP, RM, NO_FIELD, READ)),
	[ESCAPED + 0x40] = EACH_CONDITION(MOVE_IF, RM),
	[ESCAPED + 0x80] = EACH_CONDITION(JUMP_IF, RELATIVE_DWORD),
	[ESCAPED + 0x90] = EACH_CONDITION(SET_IF, RM),
	[ESCAPED + 0xb6] = FORM(MOVZX, REG, RM_BYTE, WRITE),
	[ESCAPED + 0xb7] = FORM(MOVZX, REG, RM_WORD, WRITE),
	[ESCAPED + 0xbe] = FORM(MOVSX, REG, RM_BYTE, WRITE),
	[ESCAPED + 0xbf] = FORM(MOVSX, REG, RM_WORD, WRITE),
};

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct splitter {
	struct reader in;
	struct x86_parts *parts;
	uint8_t rex, modrm;
};

static ZydisRegister integer_register(const struct splitter *s, unsigned number, unsigned bits)
{
	if (bits == 8)
		return number < 4 || !s->rex ? ZYDIS_REGISTER_AL + number : ZYDIS_REGISTER_AH + number;
	return (bits == 16   ? ZYDIS_REGISTER_AX
		: bits == 32 ? ZYDIS_REGISTER_EAX
			     : ZYDIS_REGISTER_RAX) +
	       number;
}

static unsigned extended(const struct splitter *s, unsigned field, unsigned rex_bit)
{
	return (field & 7) | (s->rex & rex_bit ? 8 : 0);
}

static ZydisDecodedOperand *add_operand(struct splitter *s, ZydisOperandType type, unsigned bits,
					unsigned actions)
{
	ZydisDecodedOperand *operand = &s->parts->operands[s->parts->head.operand_count++];

	*operand = (ZydisDecodedOperand){ .type = type,
					  .size = bits,
					  .actions = actions,
					  .visibility = ZYDIS_OPERAND_VISIBILITY_EXPLICIT,
					  .encoding = ZYDIS_OPERAND_ENCODING_OPCODE };
	return operand;
}

static void add_register(struct splitter *s, unsigned number, unsigned bits, unsigned actions)
{
	add_operand(s, ZYDIS_OPERAND_TYPE_REGISTER, bits, actions)->reg.value =
		integer_register(s, number, bits);
}

static int64_t read_signed(struct reader *in, unsigned bits)
{
	return bits == 8    ? (int8_t)reader_u8(in)
	       : bits == 32 ? (int32_t)reader_u32(in)
			    : sign_extend(reader_uint(in, bits / 8), bits);
}

static void read_address(struct splitter *s, ZydisDecodedOperandMem *memory)
{
	ZydisDecodedInstruction *head = &s->parts->head;
	unsigned mode = s->modrm >> 6, base = s->modrm & 7;
	bool has_sib = base == X86_SP;

	if (has_sib) {
		uint8_t sib = reader_u8(&s->in);
		unsigned index = extended(s, sib >> 3, REX_X);

		head->attributes |= ZYDIS_ATTRIB_HAS_SIB;
		head->raw.sib.scale = sib >> 6;
		head->raw.sib.base = base = sib & 7;
		if (index != X86_SP) {
			memory->index = integer_register(s, index, head->address_width);
			memory->scale = 1 << (sib >> 6);
		}
	}
	if (mode || base != X86_BP)
		memory->base = integer_register(s, extended(s, base, REX_B), head->address_width);
	else if (!has_sib && x86_is_long_mode(s->parts))
		memory->base = ZYDIS_REGISTER_RIP;
	memory->segment = ZYDIS_REGISTER_DS;
	memory->disp.has_displacement = mode || base == X86_BP;
	if (memory->disp.has_displacement)
		memory->disp.value = read_signed(&s->in, mode == 1 ? 8 : 32);
}

static void add_register_or_memory(struct splitter *s, unsigned bits, unsigned actions,
				   ZydisMemoryOperandType type)
{
	if (s->modrm >= 0xc0) {
		add_register(s, extended(s, s->modrm, REX_B), bits, actions);
		return;
	}
	ZydisDecodedOperand *operand = add_operand(s, ZYDIS_OPERAND_TYPE_MEMORY, bits, actions);
	operand->mem.type = type;
	read_address(s, &operand->mem);
}

static void add_immediate(struct splitter *s, unsigned bits, enum operand_field field)
{
	ZydisDecodedOperandImm *immediate = &add_operand(s, ZYDIS_OPERAND_TYPE_IMMEDIATE, bits, READ)->imm;

	s->parts->head.raw.imm[0].size = bits;
	immediate->is_signed = field != UNSIGNED_BYTE;
	immediate->is_relative = field >= RELATIVE_BYTE;
	immediate->value.s = immediate->is_signed ? read_signed(&s->in, bits) : reader_u8(&s->in);
}

static void add_field(struct splitter *s, enum operand_field field, unsigned actions)
{
	static const uint8_t fixed_widths[] = {
		[RM_BYTE] = 8,	     [RM_WORD] = 16,	  [RM_DWORD] = 32,	[SIGNED_BYTE] = 8,
		[UNSIGNED_BYTE] = 8, [RELATIVE_BYTE] = 8, [RELATIVE_DWORD] = 32
	};
	unsigned bits = fixed_widths[field] ? fixed_widths[field] : s->parts->head.operand_width;

	if (field <= ADDRESS)
		add_register_or_memory(s, bits, actions,
				       field == ADDRESS ? ZYDIS_MEMOP_TYPE_AGEN : ZYDIS_MEMOP_TYPE_MEM);
	else if (field == REG)
		add_register(s, extended(s, s->modrm >> 3, REX_R), bits, actions);
	else if (field <= ACCUMULATOR)
		add_register(s, field == IN_OPCODE ? extended(s, s->parts->head.opcode, REX_B) : X86_AX, bits,
			     actions);
	else
		add_immediate(s, field == IMMEDIATE ? MIN(bits, 32) : bits, field);
}

static void add_stack_operands(struct splitter *s, unsigned actions)
{
	unsigned bits = s->parts->head.stack_width;

	add_register(s, X86_SP, bits, UPDATE);
	ZydisDecodedOperand *slot = add_operand(s, ZYDIS_OPERAND_TYPE_MEMORY, bits, actions);
	slot->visibility = ZYDIS_OPERAND_VISIBILITY_HIDDEN;
	slot->mem.type = ZYDIS_MEMOP_TYPE_MEM;
	slot->mem.base = integer_register(s, X86_SP, bits);
}

/* Clearing the whole structure would cost as much as all the rest. */
static void begin(ZydisDecodedInstruction *head, bool long_mode)
{
	head->attributes = head->operand_count = 0;
	head->avx = (ZydisDecodedInstructionAvx){ 0 };
	head->meta.branch_type = ZYDIS_BRANCH_TYPE_NONE;
	head->raw.prefix_count = head->raw.disp.size = head->raw.imm[0].size = 0;
	head->machine_mode = long_mode ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;
	head->stack_width = head->address_width = long_mode ? 64 : 32;
	head->operand_width = 32;
}

/* Reads up to the operands. NULL if the instruction is not one of the common ones. */
static const struct opcode_form *read_form(struct splitter *s)
{
	ZydisDecodedInstruction *head = &s->parts->head;
	uint8_t byte = reader_u8(&s->in);

	if (byte == 0x66) {
		head->operand_width = 16;
		byte = reader_u8(&s->in);
	}
	if ((byte & 0xf0) == 0x40 && x86_is_long_mode(s->parts)) {
		s->rex = byte;
		byte = reader_u8(&s->in);
	}
	head->opcode = byte == ESCAPE ? reader_u8(&s->in) : byte;
	head->opcode_map = byte == ESCAPE ? ZYDIS_OPCODE_MAP_0F : ZYDIS_OPCODE_MAP_DEFAULT;

	const struct opcode_form *form = &forms[(byte == ESCAPE ? ESCAPED : 0) + head->opcode];
	if (form->group || form->fields[0] == RM || form->fields[0] == REG) {
		s->modrm = reader_u8(&s->in);
		head->attributes = ZYDIS_ATTRIB_HAS_MODRM;
	}
	if (form->group)
		form = &form->group[s->modrm >> 3 & 7];
	bool sets_width = head->operand_width == 16 || (s->rex & REX_W);
	if (!form->mnemonic || (sets_width && (form->traits & (ON_BYTES | ON_STACK_WORDS))) ||
	    (head->operand_width == 16 && (s->rex & REX_W)) ||
	    (form->fields[1] == ADDRESS && s->modrm >= 0xc0) ||
	    ((form->traits & LONG_MODE_ONLY) && !(s->rex & REX_W)))
		return NULL;
	return form;
}

bool x86_split_common(const struct isa *isa, struct span code, struct x86_parts *parts)
{
	struct splitter s = { reader_of(code, false), parts, 0, 0 };
	ZydisDecodedInstruction *head = &parts->head;

	begin(head, isa->elf_machine == EM_X86_64);
	const struct opcode_form *form = read_form(&s);
	if (!form)
		return false;
	head->mnemonic = form->mnemonic;
	head->meta.category = form->category;
	if (form->traits & (ON_BYTES | ON_STACK_WORDS))
		head->operand_width = form->traits & ON_BYTES ? 8 : head->stack_width;
	else if (s.rex & REX_W)
		head->operand_width = 64;
	for (unsigned i = 0; i < 2 && form->fields[i]; i++)
		add_field(&s, form->fields[i], i ? READ : form->action);
	head->operand_count_visible = head->operand_count;
	if ((form->traits & PUSHES) == PUSHES || (form->traits & POPS) == POPS)
		add_stack_operands(&s, (form->traits & PUSHES) == PUSHES ? WRITE : READ);
	head->length = (uint8_t)reader_offset(&s.in);
	return !s.in.failed;
}

/* Mnemonics as objdump spells them, which is not always as Intel's manuals and Zydis do. */
#include "isa/x86/x86.h"

#define AS(mnemonic, name) [ZYDIS_MNEMONIC_##mnemonic] = name

static const char *const common_names[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	AS(JZ, "je"),	      AS(SETZ, "sete"),	    AS(CMOVZ, "cmove"),	  AS(JNZ, "jne"),
	AS(SETNZ, "setne"),   AS(CMOVNZ, "cmovne"), AS(JNB, "jae"),	  AS(SETNB, "setae"),
	AS(CMOVNB, "cmovae"), AS(JNBE, "ja"),	    AS(SETNBE, "seta"),	  AS(CMOVNBE, "cmova"),
	AS(JNL, "jge"),	      AS(SETNL, "setge"),   AS(CMOVNL, "cmovge"), AS(JNLE, "jg"),
	AS(SETNLE, "setg"),   AS(CMOVNLE, "cmovg"), AS(PUSHFD, "pushf"),  AS(PUSHFQ, "pushf"),
	AS(POPFD, "popf"),    AS(POPFQ, "popf"),    AS(PUSHAD, "pusha"),  AS(POPAD, "popa"),
	AS(IRETD, "iret"),    AS(IRET, "iretw"),    AS(PUSHF, "pushfw"),  AS(POPF, "popfw"),
	AS(INVALID, "(bad)"),
};

static const char *const att_names[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	AS(CBW, "cbtw"), AS(CWDE, "cwtl"), AS(CDQE, "cltq"),
	AS(CWD, "cwtd"), AS(CDQ, "cltd"),  AS(CQO, "cqto"),
};

const char *x86_mnemonic_name(uint16_t mnemonic)
{
	if (mnemonic > ZYDIS_MNEMONIC_MAX_VALUE)
		mnemonic = ZYDIS_MNEMONIC_INVALID;
	return common_names[mnemonic] ? common_names[mnemonic] : ZydisMnemonicGetString(mnemonic);
}

static char size_letter(unsigned bits)
{
	return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q';
}

static const ZydisDecodedOperand *memory_operand(const struct x86_parts *parts)
{
	for (unsigned i = 0; i < parts->head.operand_count_visible; i++)
		if (parts->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			return &parts->operands[i];
	return NULL;
}

static bool names_register(const struct x86_parts *parts)
{
	for (unsigned i = 0; i < parts->head.operand_count_visible; i++)
		if (parts->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			return true;
	return false;
}

/* When AT&T's syntax adds the size of a memory operand to the mnemonic. */
enum suffix_rule {
	SUFFIX_NEVER,
	SUFFIX_WITHOUT_REGISTER,
	SUFFIX_ALWAYS,
	SUFFIX_IF_WORD,
	SUFFIX_VECTOR, /* where the destination is the same for sources of different lengths */
};

static const uint8_t suffix_rules[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
/* clang-format off */
#define RULE(mnemonic) [ZYDIS_MNEMONIC_##mnemonic] = SUFFIX_WITHOUT_REGISTER
	RULE(MOV), RULE(ADD), RULE(ADC), RULE(SUB), RULE(SBB), RULE(AND), RULE(OR), RULE(XOR), RULE(CMP),
	RULE(TEST), RULE(INC), RULE(DEC), RULE(NEG), RULE(NOT), RULE(MUL), RULE(IMUL), RULE(DIV), RULE(IDIV),
	RULE(BT), RULE(BTS), RULE(BTR), RULE(BTC), RULE(PTWRITE),
#undef RULE
#define RULE(mnemonic) [ZYDIS_MNEMONIC_##mnemonic] = SUFFIX_ALWAYS
	RULE(SHL), RULE(SHR), RULE(SAR), RULE(ROL), RULE(ROR), RULE(RCL), RULE(RCR), RULE(NOP), RULE(CRC32),
	RULE(CVTSI2SD), RULE(CVTSI2SS), RULE(VCVTSI2SD), RULE(VCVTSI2SS), RULE(VCVTUSI2SD), RULE(VCVTUSI2SS),
	RULE(VCVTSI2SH), RULE(VCVTUSI2SH),
#undef RULE
#define RULE(mnemonic) [ZYDIS_MNEMONIC_##mnemonic] = SUFFIX_IF_WORD
	RULE(PUSH), RULE(POP),
#undef RULE
#define RULE(mnemonic) [ZYDIS_MNEMONIC_##mnemonic] = SUFFIX_VECTOR
	RULE(VCVTPD2PS), RULE(VCVTPD2DQ), RULE(VCVTTPD2DQ), RULE(VCVTPD2UDQ), RULE(VCVTTPD2UDQ), RULE(VCVTQQ2PS),
	RULE(VCVTUQQ2PS), RULE(VCVTNEPS2BF16), RULE(VFPCLASSPS), RULE(VFPCLASSPD),
#undef RULE
	/* clang-format on */
};

static const char *x87_suffix(const struct x86_parts *parts, const ZydisDecodedOperand *memory)
{
	switch (memory->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return "s";
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return "l";
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return "t";
	default:
		if (ZydisMnemonicGetString(parts->head.mnemonic)[1] != 'i')
			return "";
		return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
	}
}

static void add_suffix(const struct x86_parts *parts, struct buffer *out)
{
	enum suffix_rule rule = suffix_rules[parts->head.mnemonic];
	const ZydisDecodedOperand *memory = memory_operand(parts);

	if (!memory)
		return;
	if (x86_is_x87(parts)) {
		buffer_text(out, x87_suffix(parts, memory));
	} else if (rule == SUFFIX_VECTOR) {
		if (!parts->head.avx.broadcast.mode && parts->operands[0].size <= 128)
			buffer_char(out, memory->size == 128 ? 'x' : memory->size == 256 ? 'y' : 'z');
	} else if (rule == SUFFIX_ALWAYS || (rule == SUFFIX_WITHOUT_REGISTER && !names_register(parts)) ||
		   (rule == SUFFIX_IF_WORD && memory->size == 16)) {
		buffer_char(out, size_letter(memory->size));
	}
}

/* The size is left to the operands, unless all are in memory and the syntax is AT&T's. */
static void add_string_name(const struct x86_parts *parts, const char *name, bool intel, struct buffer *out)
{
	buffer_add(out, name, strlen(name) - 1);
	if (!intel && name[0] != 's' && name[0] != 'l')
		buffer_char(out, size_letter(parts->operands[name[0] == 'o'].size));
}

static const char *float_predicate(uint64_t code, bool is_legacy)
{
	static const char names[][9] = {
		"eq",	 "lt",	   "le",     "unord",	 "neq",	   "nlt",    "nle",    "ord",
		"eq_uq", "nge",	   "ngt",    "false",	 "neq_oq", "ge",     "gt",     "true",
		"eq_os", "lt_oq",  "le_oq",  "unord_s",	 "neq_us", "nlt_uq", "nle_uq", "ord_s",
		"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
	};

	return code < (is_legacy ? 8 : ARRAY_SIZE(names)) ? names[code] : NULL;
}

/* Comparisons and carry-less products take their last operand into their name. Returns whether it was so. */
static bool add_name_with_predicate(const struct x86_parts *parts, const char *name, struct buffer *out)
{
	static const char *const integer_predicates[] = { "eq", "lt", "le", NULL, "neq", "nlt", "nle" };
	static const char *const halves[] = {
		[0x00] = "lqlq", [0x01] = "hqlq", [0x10] = "lqhq", [0x11] = "hqhq"
	};
	const ZydisDecodedInstruction *head = &parts->head;
	uint64_t code = head->raw.imm[0].value.u;
	const char *predicate = NULL, *rest = name + (name[0] == 'v');

	if (head->opcode == 0xc2) {
		predicate = float_predicate(code, name[0] != 'v');
		rest += strlen("cmp");
	} else if (head->opcode_map == ZYDIS_OPCODE_MAP_0F3A && (head->opcode & 0xde) == 0x1e) {
		predicate = code < ARRAY_SIZE(integer_predicates) ? integer_predicates[code] : NULL;
		rest += strlen("pcmp");
	} else if (head->opcode_map == ZYDIS_OPCODE_MAP_0F3A && head->opcode == 0x44) {
		predicate = code < ARRAY_SIZE(halves) ? halves[code] : NULL;
		rest += strlen("pclmul");
	}
	if (!predicate)
		return false;
	buffer_add(out, name, (size_t)(rest - name));
	buffer_text(out, predicate);
	buffer_text(out, rest + (head->opcode == 0x44));
	return true;
}

/* AT&T's assemblers have always had the reversed and the plain forms of these the wrong way round. */
static ZydisMnemonic att_x87_mnemonic(const ZydisDecodedInstruction *head)
{
	static const ZydisMnemonic pairs[][2] = {
		{ ZYDIS_MNEMONIC_FSUB, ZYDIS_MNEMONIC_FSUBR },
		{ ZYDIS_MNEMONIC_FSUBP, ZYDIS_MNEMONIC_FSUBRP },
		{ ZYDIS_MNEMONIC_FDIV, ZYDIS_MNEMONIC_FDIVR },
		{ ZYDIS_MNEMONIC_FDIVP, ZYDIS_MNEMONIC_FDIVRP },
	};

	for (size_t i = 0; head->raw.modrm.mod == 3 && head->opcode != 0xd8 && i < ARRAY_SIZE(pairs); i++)
		if (head->mnemonic == pairs[i][0] || head->mnemonic == pairs[i][1])
			return pairs[i][head->mnemonic == pairs[i][0]];
	return head->mnemonic;
}

static void add_att_name(const struct x86_parts *parts, const char *name, struct buffer *out)
{
	const ZydisDecodedInstruction *head = &parts->head;

	if (head->mnemonic == ZYDIS_MNEMONIC_MOVZX || head->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
	    (head->mnemonic == ZYDIS_MNEMONIC_MOVSXD && head->operand_width == 64)) {
		buffer_add(out, name, strlen("movz"));
		buffer_char(out, size_letter(parts->operands[1].size));
		buffer_char(out, size_letter(parts->operands[0].size));
		return;
	}
	if (head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		buffer_char(out, 'l');
	if (x86_is_x87(parts))
		name = x86_mnemonic_name(att_x87_mnemonic(head));
	buffer_text(out, att_names[head->mnemonic] ? att_names[head->mnemonic] : name);
	if (head->mnemonic == ZYDIS_MNEMONIC_SYSRET || head->mnemonic == ZYDIS_MNEMONIC_SYSEXIT ||
	    (head->mnemonic == ZYDIS_MNEMONIC_RET && head->operand_width == 64 &&
	     head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR))
		buffer_char(out, size_letter(head->operand_width));
	add_suffix(parts, out);
}

bool x86_add_name(const struct x86_parts *parts, bool intel, struct buffer *out)
{
	const ZydisDecodedInstruction *head = &parts->head;
	const char *name = x86_mnemonic_name(head->mnemonic);

	if (head->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT && add_name_with_predicate(parts, name, out))
		return true;
	if (x86_is_string_operation(parts))
		add_string_name(parts, name, intel, out);
	else if (head->raw.imm[0].size == 64 || head->raw.disp.size == 64)
		buffer_text(out, "movabs");
	else if (!intel)
		add_att_name(parts, name, out);
	else if (head->mnemonic == ZYDIS_MNEMONIC_RET && head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		buffer_text(out, head->operand_width == 64 ? "retfq" : "retf");
	else
		buffer_text(out, name);
	return false;
}

static const char *repeat_name(const ZydisDecodedInstruction *head, uint8_t prefix)
{
	if (head->attributes & (ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE))
		return prefix == 0xf2 ? "xacquire" : "xrelease";
	if (prefix == 0xf2)
		return head->attributes & ZYDIS_ATTRIB_HAS_BND ? "bnd" : "repnz";
	return head->attributes & ZYDIS_ATTRIB_HAS_REP ? "rep" : "repz";
}

static const char *segment_name(uint8_t prefix)
{
	static const char *const old[] = { "es", "cs", "ss", "ds" };

	return prefix == 0x64 ? "fs" : prefix == 0x65 ? "gs" : old[prefix >> 3 & 3];
}

/* The prefix that chooses a memory operand's segment, or 0. Long mode heeds only two. */
static uint8_t segment_prefix(const struct x86_parts *parts)
{
	const ZydisDecodedInstruction *head = &parts->head;

	for (unsigned i = head->raw.prefix_count; i-- > 0;) {
		uint8_t prefix = head->raw.prefixes[i].value;

		if ((prefix & 0xfe) == 0x64 || ((prefix & 0xe7) == 0x26 && !x86_is_long_mode(parts) &&
						!(head->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)))
			return prefix;
	}
	return 0;
}

/* NULL for a prefix that shows in the mnemonic or in the operands. */
static const char *prefix_name(const struct x86_parts *parts, unsigned index)
{
	const ZydisDecodedInstruction *head = &parts->head;
	uint8_t prefix = head->raw.prefixes[index].value;
	bool is_ignored = head->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_IGNORED;

	if (head->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_MANDATORY && !x86_is_string_operation(parts))
		return NULL;
	switch (prefix) {
	case 0xf0:
		return "lock";
	case 0xf2:
	case 0xf3:
		return repeat_name(head, prefix);
	case 0x66:
		return is_ignored || (head->attributes & ZYDIS_ATTRIB_HAS_REX && head->raw.rex.W) ? "data16"
												  : NULL;
	case 0x67:
		if (!is_ignored &&
		    (memory_operand(parts) || x86_is_string_operation(parts) || head->opcode == 0xe3))
			return NULL;
		return x86_is_long_mode(parts) ? "addr32" : "addr16";
	default:
		if ((prefix & 0xf0) == 0x40)
			return prefix == 0x48 && head->meta.branch_type &&
					       head->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR
				       ? "rex.W"
				       : NULL;
		if (prefix == 0x3e && (head->attributes & ZYDIS_ATTRIB_HAS_NOTRACK))
			return "notrack";
		return segment_prefix(parts) == prefix &&
				       (memory_operand(parts) || x86_is_string_operation(parts))
			       ? NULL
			       : segment_name(prefix);
	}
}

const char *x86_segment_override(const struct x86_parts *parts)
{
	uint8_t prefix = segment_prefix(parts);

	return prefix ? segment_name(prefix) : NULL;
}

void x86_add_prefixes(const struct x86_parts *parts, struct buffer *out)
{
	for (unsigned i = 0; i < parts->head.raw.prefix_count; i++) {
		const char *name = prefix_name(parts, i);

		if (name) {
			buffer_text(out, name);
			buffer_char(out, ' ');
		}
	}
}

#include "isa/x86/x86.h"

const char *x86_mnemonic_name(uint16_t mnemonic)
{
	const char *name = ZydisMnemonicGetString(mnemonic);

	return name ? name : "?";
}

bool x86_format(const struct isa *isa, struct span code, const struct insn *insn, bool intel,
		struct buffer *out)
{
	struct x86_parts parts;
	ZydisFormatter formatter;
	char text[256];

	if (!x86_split(isa, code, false, &parts))
		return false;
	ZydisFormatterInit(&formatter, intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterFormatInstruction(&formatter, &parts.head, parts.operands,
					parts.head.operand_count_visible, text, sizeof text,
					ZYDIS_RUNTIME_ADDRESS_NONE, NULL);
	size_t length = strcspn(text, " ");
	buffer_add(out, text, length);
	buffer_char(out, '\0');
	if (text[length] && !insn_has_target(insn))
		buffer_text(out, text + length + 1);
	return true;
}

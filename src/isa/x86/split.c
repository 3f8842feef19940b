#include <elf.h>

#include "isa/x86/x86.h"

bool x86_split_any(const struct isa *isa, struct span code, bool with_hidden_operands,
		   struct x86_parts *parts)
{
	ZydisDecodedInstruction *head = &parts->head;
	ZydisDecoderContext context;
	ZydisDecoder decoder;

	if (isa->elf_machine == EM_X86_64)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code.data, code.size, head)))
		return false;
	if (!with_hidden_operands && !x86_is_string_operation(parts))
		head->operand_count = head->operand_count_visible;
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeOperands(&decoder, &context, head, parts->operands, head->operand_count));
}

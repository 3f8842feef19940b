/* Decoding, and hotlens's own text. The input is a line with what `uname -m` prints, and then the code. */
#include <assert.h>

#include "fuzz.h"
#include "isa/text/disassembler.h"

static bool is_register(uint8_t reg)
{
	return reg < REG_COUNT || reg == REG_OTHER || reg == REG_NONE;
}

static bool is_operand(const struct insn *insn, uint8_t reg)
{
	return is_register(reg) || reg - REG_MEMORY < insn->access_count;
}

/* What the analyses rely on. */
static void check(const struct isa *isa, const struct insn *insn, size_t left)
{
	assert(insn->length >= 1 && insn->length <= left);
	assert(insn->access_count <= INSN_MAX_ACCESSES && insn->effect_count <= INSN_MAX_EFFECTS);
	for (unsigned i = 0; i < insn->access_count; i++)
		assert(is_register(insn->accesses[i].base) && is_register(insn->accesses[i].index));
	for (const struct effect *effect = insn->effects; effect < insn->effects + insn->effect_count;
	     effect++)
		assert(is_operand(insn, effect->to) && is_operand(insn, effect->a) &&
		       is_operand(insn, effect->b));
	fuzz_use_text(isa->mnemonic_name(isa, insn->mnemonic));
}

static void spell(struct text_request request, const char *style, struct arena *arena)
{
	struct disassembler *disassembler;
	struct warnings warnings;

	warnings_init(&warnings);
	struct error *error =
		disassembler_create(&(struct disassembler_options){ .order = "builtin", .style = style },
				    &warnings, &disassembler);
	assert(!error);
	request.texts = arena_array(arena, struct insn_text, request.count);
	disassembler_format(disassembler, 0, &request, 1, arena);
	for (size_t i = 0; i < request.count; i++)
		assert(request.texts[i].mnemonic && request.texts[i].operands);
	disassembler_destroy(disassembler);
	warnings_deinit(&warnings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span code = { data, size }, machine = fuzz_cut(&code, '\n');
	struct arena arena = { 0 };
	const struct isa *isa = isa_for_name(arena_strndup(&arena, (const char *)machine.data, machine.size));

	if (isa && code.size) {
		struct insn *insns = arena_array(&arena, struct insn, code.size);
		struct insn_walk walk = { .isa = isa, .code = code, .address = 0x401000 };
		size_t count = 0;

		for (size_t left; (left = walk.code.size); count++) {
			insn_walk_next(&walk, &insns[count]);
			check(isa, &insns[count], left);
		}
		spell((struct text_request){ isa, code, insns, count, NULL }, size % 2 ? "intel" : "att",
		      &arena);
	}
	arena_deinit(&arena);
	return 0;
}

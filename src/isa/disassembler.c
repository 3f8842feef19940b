#include "isa/disassembler.h"

#include "base/text.h"
#include "isa/x86/x86.h"

struct disassembler {
	bool intel;
};

struct error *disassembler_create(const struct disassembler_options *options,
				  UNUSED struct warnings *warnings, struct disassembler **disassembler)
{
	*disassembler = xcalloc(1, sizeof **disassembler);
	(*disassembler)->intel = options->style && text_equal(options->style, "intel");
	return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	free(disassembler);
}

void disassembler_format(struct disassembler *disassembler, UNUSED unsigned worker,
			 const struct text_request *requests, size_t count, struct arena *arena)
{
	struct buffer text = { 0 };

	for (const struct text_request *request = requests; request < requests + count; request++) {
		for (size_t i = 0; i < request->count; i++) {
			const struct insn *insn = &request->insns[i];
			struct span code = { request->code.data + (insn->address - request->insns->address),
					     insn->length };

			text.size = 0;
			request->texts[i] = (struct insn_text){ "(bad)", "" };
			struct x86_parts parts;
			if (!x86_split(request->isa, code, false, &parts))
				continue;
			x86_spell(&parts, insn, disassembler->intel, &text);
			const char *copy = arena_copy(arena, buffer_string(&text), text.size + 1);
			request->texts[i] = (struct insn_text){ copy, copy + strlen(copy) + 1 };
		}
	}
	buffer_deinit(&text);
}

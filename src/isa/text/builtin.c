#include "isa/text/backend.h"
#include "isa/x86/x86.h"

static struct error *spell(const struct text_job *job)
{
	struct buffer text = { 0 };
	struct x86_parts parts;

	if (!job->runs->spelling->is_x86)
		return error_create("it spells x86 only");
	for (const struct text_run *run = job->runs; run < job->runs + job->count; run++) {
		for (size_t i = 0; i < run->count; i++) {
			if (!x86_split(run->isa, run_code_at(run, i), false, &parts))
				continue;
			text.size = 0;
			size_t operands = x86_spell(&parts, &run->insns[i], job->settings->intel, &text);
			const char *copy = arena_copy(job->arena, buffer_string(&text), text.size + 1);
			run->texts[i] = (struct insn_text){ copy, copy + operands };
		}
	}
	buffer_deinit(&text);
	return NULL;
}

const struct backend backend_builtin = { "builtin", true, NULL, spell };

/* A call chain, with a line for each frame. */
#include "render/script/printer.h"
#include "samples/chains.h"

void print_chain(struct printer *printer, const struct sample *sample)
{
	const struct script *script = printer->script;
	bool has_names = printer->fields & (SHOW_SYM | SHOW_SRCLINE);

	chain_of_sample(&printer->chain, sample, script->options->max_stack, printer->locator);
	printer->cut_chains += chain_is_cut(sample, printer->locator);
	buffer_char(printer->out, '\n');
	vec_for_each (frame, &printer->chain.frames) {
		if (choice_or(script->options->inlining,
			      frame->is_unwound || (has_names && frame->ip.module != MODULE_UNKNOWN)))
			print_remembered(printer, MEMO_FRAME_WITH_INLINED, print_frame_with_inlined,
					 frame->address, frame->ip);
		else
			print_remembered(printer, MEMO_FRAME, print_frame, frame->address, frame->ip);
	}
}

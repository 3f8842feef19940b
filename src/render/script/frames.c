/* A call chain, with a line for each frame. */
#include "render/script/frames.h"

#include "samples/chains.h"

enum { COOKIE_WIDTH = 16 };

void print_frame(struct printer *printer, uint64_t address, struct code_address ip)
{
	print_frames_at(printer, address, ip, false);
}

void print_frame_with_inlined(struct printer *printer, uint64_t address, struct code_address ip)
{
	print_frames_at(printer, address, ip, true);
}

static void print_cookie(struct printer *printer, uint64_t cookie)
{
	buffer_char(printer->out, '\t');
	buffer_hex(printer->out, cookie, COOKIE_WIDTH);
	buffer_text(printer->out, printer->fields & SHOW_SYM ? " (cookie)" : "");
	print_module(printer, (struct code_address){ .module = MODULE_UNKNOWN });
	buffer_char(printer->out, '\n');
}

void print_chain(struct printer *printer, const struct sample *sample)
{
	const struct script_options *options = printer->script->options;
	bool has_names = printer->fields & (SHOW_SYM | SHOW_SRCLINE);
	/*
	 * Bare addresses are for a program, such as llvm-profgen, which knows what a recorded chain lacks. A
	 * tracepoint's lines are perf's throughout.
	 */
	bool as_recorded = !has_names || sample->event->tracepoint;

	chain_of_sample(&printer->chain, sample, options->max_stack, as_recorded, printer->locator);
	printer->cut_chains += chain_is_cut(sample, printer->locator);
	buffer_char(printer->out, '\n');
	vec_for_each (frame, &printer->chain.frames) {
		bool with_inlined =
			choice_or(options->inlining,
				  frame->is_unwound || (has_names && frame->ip.module != MODULE_UNKNOWN));

		if (options->last_frames.names.count) {
			if (print_frames_at(printer, frame->address, frame->ip, with_inlined))
				return;
		} else if (with_inlined) {
			print_remembered(printer, MEMO_FRAME_WITH_INLINED, print_frame_with_inlined,
					 frame->address, frame->ip);
		} else {
			print_remembered(printer, MEMO_FRAME, print_frame, frame->address, frame->ip);
		}
	}
	if (chain_is_deferred(sample->chain) && printer->chain.frames.count < options->max_stack)
		print_cookie(printer, words_at(sample->chain, sample->chain.count - 1));
}

/*
 * LLVM's sample profile, as text. Each level of inlining is indented by one more space:
 *
 *     FUNCTION:TOTAL:ENTRIES
 *      LINE[.DISCRIMINATOR]: COUNT [CALLEE:COUNT]...
 *      LINE[.DISCRIMINATOR]: INLINED:TOTAL
 */
#include "render/feedback/formats.h"

static void write_position(struct buffer *out, struct body_position position, unsigned depth)
{
	buffer_repeat(out, ' ', depth);
	buffer_decimal(out, position.line, 0);
	if (position.discriminator) {
		buffer_char(out, '.');
		buffer_decimal(out, position.discriminator, 0);
	}
	buffer_text(out, ": ");
}

static void write_count(struct buffer *out, const char *name, uint64_t count)
{
	buffer_text(out, name);
	buffer_char(out, ':');
	buffer_decimal(out, count, 0);
}

static void write_body(struct buffer *out, const struct source_body *body, unsigned depth)
{
	vec_for_each (line, &body->lines) {
		write_position(out, line->position, depth);
		buffer_decimal(out, line->count, 0);
		vec_for_each (callee, &line->callees) {
			buffer_char(out, ' ');
			write_count(out, callee->name, callee->count);
		}
		buffer_char(out, '\n');
	}
	vec_for_each (inlined, &body->inlined) {
		write_position(out, (*inlined)->call, depth);
		write_count(out, (*inlined)->name, (*inlined)->total);
		buffer_char(out, '\n');
		write_body(out, *inlined, depth + 1);
	}
}

void feedback_llvm_sample(struct buffer *out, const struct source_view *view)
{
	vec_for_each (function, &view->functions) {
		write_count(out, (*function)->name, (*function)->total);
		write_count(out, "", (*function)->entries);
		buffer_char(out, '\n');
		write_body(out, *function, 1);
	}
}

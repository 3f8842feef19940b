#include "perfdata/tracepoints/precedence.h"

#include <ctype.h>

#include "base/text.h"
#include "perfdata/tracepoints/parser.h"

enum { CONDITIONAL = 16 }; /* looser than the library's priority of any other operator */

/* Those of calls and of casts' operands stay as they are, and so do the constants between braces. */
void brackets_mark(struct buffer *out, struct span file)
{
	size_t at = print_format_start(file);
	bool in_text = false, in_braces = false;

	buffer_add(out, file.data, at);
	for (uint8_t before = 0; at < file.size; at++) {
		uint8_t c = file.data[at];

		if (c == '(' && !in_text && !in_braces && before != ')' && before != '_' && !isalnum(before))
			buffer_text(out, "(" BRACKETS_TYPE ")");
		buffer_char(out, (char)c);
		if (c == '\\' && at + 1 < file.size)
			buffer_char(out, (char)file.data[++at]);
		in_text ^= c == '"';
		in_braces = in_text ? in_braces : c == '{' || (in_braces && c != '}');
		before = c == ' ' ? before : c;
	}
}

/* The greater, the looser it binds. 0 for what is not an operator between operands. */
static int looseness(const struct tep_print_arg *argument)
{
	if (!argument || argument->type != TEP_PRINT_OP || !argument->op.left || !argument->op.right ||
	    argument->op.left->type == TEP_PRINT_NULL || strchr(":[", *argument->op.op))
		return 0;
	if (!text_equal(argument->op.op, "?"))
		return argument->op.prio;
	return argument->op.right->type == TEP_PRINT_OP ? CONDITIONAL : 0;
}

static struct tep_print_arg **last_operand(struct tep_print_arg *operation)
{
	return looseness(operation) == CONDITIONAL ? &operation->op.right->op.right : &operation->op.right;
}

/* Moves an operator below those that bind looser. Its operands are grouped already. */
static struct tep_print_arg *sink(struct tep_print_arg *top)
{
	struct tep_print_arg *left = top->op.left, *right = *last_operand(top);
	int own = looseness(top), of_left = looseness(left), of_right = looseness(right);

	if (of_left == CONDITIONAL || (of_left > own && of_left > of_right)) {
		top->op.left = *last_operand(left);
		*last_operand(left) = sink(top);
		return left;
	}
	if (own != CONDITIONAL && of_right >= own) {
		top->op.right = right->op.left;
		right->op.left = sink(top);
		return right;
	}
	return top;
}

struct tep_print_arg *operators_regroup(struct tep_print_arg *top)
{
	if (!looseness(top))
		return top;
	top->op.left = operators_regroup(top->op.left);
	*last_operand(top) = operators_regroup(*last_operand(top));
	return sink(top);
}

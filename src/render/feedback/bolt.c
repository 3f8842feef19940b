/*
 * BOLT's branch data (.fdata). A line is "FROM TO MISPREDICTED COUNT", and each end "1 SYMBOL OFFSET" with
 * the offset in hex, or "0 [unknown] 0" outside the binary.
 */
#include "render/feedback/formats.h"

static void write_end(struct buffer *out, struct branch_end end)
{
	if (!end.symbol) {
		buffer_text(out, "0 [unknown] 0 ");
		return;
	}
	buffer_text(out, "1 ");
	for (const char *at = end.symbol->raw_name; *at; at++) {
		if (*at == ' ' || *at == '\\')
			buffer_char(out, '\\');
		buffer_char(out, *at);
	}
	if (end.symbol->is_plt)
		buffer_text(out, "@PLT");
	if (end.rank) {
		buffer_char(out, '/');
		buffer_decimal(out, end.rank, 0);
	}
	buffer_char(out, ' ');
	buffer_hex(out, end.offset, 0);
	buffer_char(out, ' ');
}

void feedback_bolt(struct buffer *out, const struct branch_view *view)
{
	vec_for_each (row, &view->rows) {
		write_end(out, row->from);
		write_end(out, row->to);
		buffer_decimal(out, row->mispredicted, 0);
		buffer_char(out, ' ');
		buffer_decimal(out, row->count, 0);
		buffer_char(out, '\n');
	}
}

/* For lld's --symbol-ordering-file: a name on each line. */
#include "render/feedback/formats.h"

void feedback_symbol_order(struct buffer *out, const struct order_view *view)
{
	vec_for_each (name, &view->symbols) {
		buffer_text(out, *name);
		buffer_char(out, '\n');
	}
}

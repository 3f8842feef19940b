#include "view/header/event_list.h"

#include <inttypes.h>

#include "perfdata/header/tracepoints.h"
#include "view/header/attributes.h"

/* A format file lists the fields that all tracepoints share, an empty line, and then the event's own. */
static void add_field_names(struct buffer *out, struct span format)
{
	char *text = xstrndup(format.size ? (const char *)format.data : "", format.size);
	const char *before = "trace_fields: ";

	for (char *at = strstr(text, "\n\n"); at && (at = strstr(at, "\tfield:")); before = ",") {
		char *end = strchrnul(at, ';'), *name;

		if (end[-1] == ']')
			end = memrchr(at, '[', (size_t)(end - at)) ?: end;
		for (name = end; !strchr(" *:", name[-1]);)
			name--;
		buffer_printf(out, "%s%.*s", before, (int)(end - name), name);
		at = end;
	}
	if (*before != ',')
		buffer_text(out, "(no trace field)");
	free(text);
}

void event_list_line(struct buffer *out, const struct header *header, size_t index,
		     const struct event_list_options *options)
{
	const struct event *event = header->events.items[index];

	if (options->shows_groups && event->leader != index)
		return;
	if (options->shows_groups && event->group_size > 1)
		group_describe(out, header, event);
	else
		buffer_text(out, event->recorded_name);
	if (options->shows_attributes) {
		buffer_text(out, ": ");
		attributes_describe(out, header, index, ": ");
	} else if (options->shows_rate) {
		buffer_printf(out, ": sample_%s=%" PRIu64, event->is_frequency ? "freq" : "period",
			      event->period);
	}
	if (!options->shows_fields)
		return;
	buffer_text(out, options->shows_attributes || options->shows_rate ? ", " : ": ");
	if (event->type == EVENT_TRACEPOINT)
		add_field_names(out, tracepoint_format(header, event));
	else
		buffer_text(out, "(not a tracepoint)");
}

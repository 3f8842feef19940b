#include "view/header/event_list.h"

#include <inttypes.h>

#include "perfdata/tracepoints/tracepoint.h"
#include "view/header/attributes.h"

static void add_field_names(struct buffer *out, const struct tracepoint *tracepoint)
{
	const char *lead = "trace_fields: ";

	for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
		if (!(tracepoint->fields[i].traits & FIELD_IS_COMMON)) {
			buffer_printf(out, "%s%s", lead, tracepoint->fields[i].name);
			lead = ",";
		}
	}
	if (*lead != ',')
		buffer_text(out, "(no trace field)");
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
		add_field_names(out, event->tracepoint);
	else
		buffer_text(out, "(not a tracepoint)");
}

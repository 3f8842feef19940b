/* The raw data of a sample: a tracepoint's text, and what a BPF program wrote. */
#include <inttypes.h>

#include "perfdata/tracepoints/tracepoint.h"
#include "render/escape.h"
#include "render/script/printer.h"
#include "view/dimensions/trace.h"

static void print_function(struct printer *printer, uint64_t address, struct code_address ip)
{
	trace_function_text(printer->script->code, ip, address, false, printer->out);
}

static void print_function_and_offset(struct printer *printer, uint64_t address, struct code_address ip)
{
	trace_function_text(printer->script->code, ip, address, true, printer->out);
}

static void add_function(const struct trace_printer *trace, uint64_t address, bool with_offset)
{
	struct printer *printer = trace->context;

	print_remembered(printer, with_offset ? MEMO_FUNCTION_AND_OFFSET : MEMO_FUNCTION,
			 with_offset ? print_function_and_offset : print_function, address,
			 locator_code(printer->locator, address, MODE_KERNEL));
}

/* As escape_since(), but newlines and tabs stay. */
static void escape_within_lines(struct printer *printer, size_t start)
{
	struct buffer *text = &printer->column_text, *out = printer->out;

	text->size = 0;
	buffer_add(text, out->data + start, out->size - start);
	out->size = start;
	escape_except(out, buffer_string(text), "\n\t");
}

void print_trace(struct printer *printer, const struct sample *sample)
{
	struct trace_printer trace = { sample->event->tracepoint, sample->raw, printer->out, add_function,
				       .context = printer };
	size_t start = printer->out->size;

	if (!trace.tracepoint) {
		printer->lacks_format |= sample->event->type == EVENT_TRACEPOINT;
		return;
	}
	trace_print(&trace);
	printer->damaged_traces += trace.is_damaged;
	if (trace.tracepoint->breaks_lines)
		escape_within_lines(printer, start);
	else
		escape_since(printer->out, start);
}

static bool is_shown_as_it_is(uint8_t byte)
{
	return byte >= ' ' && byte <= '~';
}

/* How long the text is, if the data are one that only NULs follow; else 0. */
static size_t text_length(struct span data)
{
	size_t length = data.size;

	while (length && !data.data[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!is_shown_as_it_is(data.data[i]) && (data.data[i] < '\t' || data.data[i] > '\r'))
			return 0;
	return length < data.size ? length : 0;
}

void print_bpf_output(struct buffer *out, struct span data)
{
	enum { ROW = 8, LABEL_WIDTH = 17 };
	size_t length = text_length(data);

	buffer_char(out, '\n');
	for (size_t at = 0; at < data.size; at += ROW) {
		size_t count = MIN(data.size - at, ROW);

		buffer_printf(out, "%*s %04zx: ", LABEL_WIDTH, at ? "" : "BPF output:", at);
		buffer_bytes(out, (struct span){ data.data + at, count }, " ");
		buffer_repeat(out, ' ', (ptrdiff_t)(3 * (ROW - count) + 2));
		for (size_t i = 0; i < ROW; i++)
			buffer_char(out, (char)(i >= count			       ? ' '
						: is_shown_as_it_is(data.data[at + i]) ? data.data[at + i]
										       : '.'));
		buffer_char(out, '\n');
	}
	if (!length)
		return;
	buffer_printf(out, "%*s \"", LABEL_WIDTH, "BPF string:");
	escape_sized(out, (const char *)data.data, length);
	buffer_text(out, "\"\n");
}

void warn_of_fields(const struct script *script)
{
	const struct recording_info *recording = script->input.recording;
	uint64_t damaged = 0;

	field_choice_warn(&script->options->fields, recording, script->code->warnings);
	for (unsigned worker = 0; worker < script->code->threads; worker++) {
		damaged += script->printers[worker]->damaged_traces;
		if (script->printers[worker]->lacks_format)
			warnings_add(script->code->warnings,
				     "%s: the format of a tracepoint is missing or damaged, so its fields "
				     "are left out. "
				     "Record again, and let perf end by itself or with Ctrl-C.",
				     recording->name);
	}
	if (damaged)
		warnings_add(
			script->code->warnings,
			"%s: %" PRIu64
			" samples of tracepoints have a \"?\" for a value that the recording does not hold. "
			"`hotlens report --raw-trace` shows the fields as they are.",
			recording->name, damaged);
}

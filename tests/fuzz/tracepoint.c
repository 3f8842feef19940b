/*
 * A tracepoint: its raw data, a newline, and its format. The format is a file for libtraceevent if it starts
 * as one does. Otherwise it is the description that would come of that, since the fuzzer cannot see into the
 * child.
 */
#include "fuzz.h"
#include "perfdata/tracepoints/parser.h"
#include "perfdata/tracepoints/program.h"

static void add_function(const struct trace_printer *printer, uint64_t address, UNUSED bool with_offset)
{
	buffer_address(printer->out, address);
}

static void print_all(const struct tracepoint *tracepoint, struct span data)
{
	struct buffer text = { 0 };
	struct trace_printer printer = { tracepoint, data, &text, .add_function = add_function };

	trace_print(&printer);
	trace_print_raw(&printer);
	array_for_each (field, tracepoint->fields, MIN(tracepoint->field_count, 16)) {
		trace_print_field(&printer, field, false);
		trace_print_field(&printer, field, true);
	}
	assert(strlen(buffer_string(&text)) == text.size);
	buffer_deinit(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char start[] = "name:";
	struct format_file file = { "fuzz", .text = { data, size } };
	struct span raw = fuzz_cut(&file.text, '\n');
	struct tracing_kernel kernel = { .swap = raw.size & 1,
					 raw.size & 1,
					 .long_size = raw.size & 2 ? 4 : 8 };
	struct arena arena = { 0 };

	if (file.text.size > strlen(start) && memcmp(file.text.data, start, strlen(start)) == 0)
		format_files_parse(&file, 1, kernel.long_size);
	else
		buffer_add(&file.description, file.text.data, file.text.size);
	const struct tracepoint *tracepoint =
		tracepoint_compile(buffer_span(&file.description), file.system, &kernel, &arena);
	buffer_deinit(&file.description);

	/* In a block of their own, so that a read past their end is seen. */
	uint8_t *copy = xmalloc(raw.size);
	if (tracepoint)
		print_all(tracepoint,
			  (struct span){ raw.size ? memcpy(copy, raw.data, raw.size) : NULL, raw.size });
	free(copy);
	arena_deinit(&arena);
	return 0;
}

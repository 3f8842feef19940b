/* The tracing data of a recording: the format files of its tracepoints, and the kernel's constant strings. */
#include <inttypes.h>

#include "base/text.h"
#include "perfdata/tracepoints/parser.h"
#include "perfdata/tracepoints/program.h"

enum { LARGEST_FORMAT = 1 << 17 };

struct wanted_format {
	uint64_t id;
	size_t file; /* its index plus one; 0 until it is found */
	const struct tracepoint *tracepoint;
};

struct tracing_data {
	struct reader in;
	struct tracing_kernel *kernel;
	struct table wanted;
	VEC(struct format_file) files;
};

/* The number that follows the first `label` in a text; 0 if there is none. */
static uint64_t number_after(struct span text, const char *label, struct span *rest)
{
	const uint8_t *found = text.size ? memmem(text.data, text.size, label, strlen(label)) : NULL;
	size_t at = found ? (size_t)(found - text.data) + strlen(label) : text.size;
	uint64_t number = 0;

	for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '9'; at++)
		number = number * 10 + (text.data[at] - '0');
	*rest = span_from(text, at);
	return number;
}

static struct span read_file(struct reader *in)
{
	return reader_span(in, reader_u64(in));
}

/* False if these are no tracing data. The kernel's long may be longer than perf's, and a page's header has
 * one. */
static bool read_start(struct tracing_data *data)
{
	static const char magic[] = "\x17\x08\x44tracing";
	struct reader *in = &data->in;
	struct span start = reader_span(in, strlen(magic)), page;

	if (in->failed || memcmp(start.data, magic, start.size) != 0)
		return false;
	reader_string(in); /* a version */
	data->kernel->is_big_endian = reader_u8(in);
	data->kernel->swap = in->swap = data->kernel->is_big_endian != HOST_IS_BIG_ENDIAN;
	uint64_t long_size = reader_u8(in);
	reader_u32(in); /* the size of a page */
	reader_string(in);
	number_after(read_file(in), " commit;", &page);
	long_size = number_after(page, "size:", &page) ?: long_size;
	data->kernel->long_size = long_size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
	reader_string(in);
	read_file(in); /* the header of an event */
	return !in->failed;
}

static void read_system(struct tracing_data *data, const char *system)
{
	for (uint32_t left = reader_u32(&data->in); left && !data->in.failed; left--) {
		struct span text = read_file(&data->in), rest;
		uint64_t id = number_after(text, "\nID: ", &rest);
		struct wanted_format *wanted = table_find(&data->wanted, &id);

		if (wanted && !wanted->file && rest.size && text.size <= LARGEST_FORMAT) {
			vec_push(&data->files, (struct format_file){ .system = system, .text = text });
			wanted->file = data->files.count;
		}
	}
}

static int compare_numbers(const void *left, const void *right)
{
	const struct number_name *a = left, *b = right;

	return COMPARE(a->number, b->number) ?: COMPARE(a->name.data, b->name.data);
}

/* Each line reads `0xffffffff8277cb54 : "End scheduler-tick"`. */
static void read_strings(struct tracing_kernel *kernel, struct span file, struct arena *arena)
{
	VEC(struct number_name) strings = { 0 };
	char *lines = arena_strndup(arena, (const char *)file.data, file.size), *rest, *text;

	for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		uint64_t address = strtoull(line, &text, 16);

		if (!text_starts_with(text, " : \"") || !text_ends_with(text += strlen(" : \""), "\""))
			continue;
		size_t size = strlen(text) - (text_ends_with(text, "\\n\"") ? strlen("\\n\"") : 1);
		vec_push(&strings, (struct number_name){ address, { (const uint8_t *)text, size } });
	}
	vec_sort(&strings, compare_numbers);
	kernel->strings = vec_move_to_arena(&strings, arena);
	kernel->string_count = strings.count;
}

static void read_files(struct tracing_data *data, struct arena *arena)
{
	struct reader *in = &data->in;

	read_system(data, "ftrace");
	for (uint32_t left = reader_u32(in); left && !in->failed; left--)
		read_system(data, reader_string(in));
	reader_skip(in, reader_u32(in)); /* kallsyms, which perf leaves empty */
	read_strings(data->kernel, reader_span(in, reader_u32(in)), arena);
	format_files_parse(data->files.items, data->files.count, data->kernel->long_size);
	table_for_each (struct wanted_format, wanted, &data->wanted) {
		if (!wanted->file)
			continue;
		struct format_file *file = &data->files.items[wanted->file - 1];

		wanted->tracepoint = tracepoint_compile(buffer_span(&file->description), file->system,
							data->kernel, arena);
		buffer_deinit(&file->description);
	}
}

void tracepoints_read(struct header *header)
{
	struct tracing_data data = { reader_of(header->features[FEATURE_TRACING_DATA], HOST_IS_BIG_ENDIAN),
				     arena_new(&header->arena, struct tracing_kernel),
				     .wanted = TABLE_OF(struct wanted_format, id) };

	vec_for_each (event, &header->events)
		if ((*event)->type == EVENT_TRACEPOINT)
			table_add(&data.wanted, &(*event)->config);
	if (data.wanted.count && read_start(&data))
		read_files(&data, &header->arena);
	vec_for_each (event, &header->events)
		if ((*event)->type == EVENT_TRACEPOINT)
			(*event)->tracepoint =
				((struct wanted_format *)table_insert(&data.wanted, &(*event)->config, NULL))
					->tracepoint;
	table_deinit(&data.wanted);
	vec_deinit(&data.files);
}

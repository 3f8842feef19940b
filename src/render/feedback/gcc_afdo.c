/*
 * GCC's AutoFDO profile, version 2. It is made of 32-bit words in the byte order of the machine that
 * compiles; a count is two words, the low one first. After the header come three sections, each with a tag
 * and a length: the names, the functions, and a list of modules that must be empty.
 */
#include "render/feedback/formats.h"

#define AFDO_MAGIC UINT32_C(0x67636461) /* "gcda" */
#define TAG_NAMES UINT32_C(0xaa000000)
#define TAG_FUNCTIONS UINT32_C(0xac000000)
#define TAG_MODULES UINT32_C(0xae000000)

enum { AFDO_VERSION = 2, HISTOGRAM_OF_INDIRECT_CALLS = 7 };

struct afdo_writer {
	struct buffer functions;
	struct table names; /* their pointers, numbered */
};

static void write_word(struct buffer *out, uint32_t word)
{
	buffer_add(out, &word, sizeof word);
}

static void write_counter(struct buffer *out, uint64_t count)
{
	write_word(out, (uint32_t)count);
	write_word(out, count >> 32);
}

static void write_position(struct buffer *out, struct body_position position)
{
	write_word(out, (uint32_t)position.line << 16 | position.discriminator);
}

static void write_body(struct afdo_writer *writer, const struct source_body *body)
{
	struct buffer *out = &writer->functions;

	write_word(out, table_number(&writer->names, &body->name));
	write_word(out, body->lines.count);
	write_word(out, body->inlined.count);
	vec_for_each (line, &body->lines) {
		write_position(out, line->position);
		write_word(out, line->callees.count);
		write_counter(out, line->count);
		vec_for_each (callee, &line->callees) {
			write_word(out, HISTOGRAM_OF_INDIRECT_CALLS);
			write_counter(out, table_number(&writer->names, &callee->name));
			write_counter(out, callee->count);
		}
	}
	vec_for_each (inlined, &body->inlined) {
		write_position(out, (*inlined)->call);
		write_body(writer, *inlined);
	}
}

static void write_section(struct buffer *out, uint32_t tag, size_t count, const struct buffer *items)
{
	write_word(out, tag);
	write_word(out, sizeof(uint32_t) + items->size);
	write_word(out, count);
	buffer_add(out, items->data, items->size);
}

void feedback_gcc_afdo(struct buffer *out, const struct source_view *view)
{
	struct afdo_writer writer = { .names = TABLE_OF_KEYS(const char *) };
	struct buffer names = { 0 };
	const char *none = "";

	/* GCC fails an assertion if it is to look up name 0. */
	table_add(&writer.names, &none);
	vec_for_each (function, &view->functions) {
		write_counter(&writer.functions, (*function)->entries);
		write_body(&writer, *function);
	}
	/* Since GCC 12 a string's length is in bytes, with its NUL, and nothing pads it. */
	table_for_each (const char *, name, &writer.names) {
		write_word(&names, strlen(*name) + 1);
		buffer_add(&names, *name, strlen(*name) + 1);
	}
	write_word(out, AFDO_MAGIC);
	write_word(out, AFDO_VERSION);
	write_word(out, 0);
	write_section(out, TAG_NAMES, writer.names.count, &names);
	write_section(out, TAG_FUNCTIONS, view->functions.count, &writer.functions);
	write_section(out, TAG_MODULES, 0, &(struct buffer){ 0 });
	buffer_deinit(&names);
	buffer_deinit(&writer.functions);
	table_deinit(&writer.names);
}

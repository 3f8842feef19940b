#include "debuginfo/sources/text.h"

#include "base/sort.h"
#include "base/text.h"

/* From libiberty, which does not install the header for it. */
void *md5_buffer(const char *data, size_t size, void *digest);

enum { MD5_SIZE = 16 };

/* The first at or after `at`, or the size. */
static size_t find_lone_carriage_return(struct span bytes, size_t at)
{
	for (const uint8_t *found;
	     at < bytes.size && (found = memchr(bytes.data + at, '\r', bytes.size - at));) {
		at = (size_t)(found - bytes.data) + 1;
		if (at == bytes.size || bytes.data[at] != '\n')
			return at - 1;
	}
	return bytes.size;
}

bool has_lone_carriage_return(const struct mapped_file *file)
{
	return find_lone_carriage_return(file->bytes, 0) < file->bytes.size;
}

void source_text_init(struct source_text *text, const struct mapped_file *file, enum line_ends ends)
{
	struct span bytes = file->bytes;
	size_t at = text_bom_size((const char *)bytes.data, bytes.size);
	size_t lone = ends == ENDS_AT_ANY ? find_lone_carriage_return(bytes, at) : bytes.size;

	*text = (struct source_text){ .file = file };
	while (at < bytes.size) {
		const uint8_t *end = memchr(bytes.data + at, '\n', lone - at);

		vec_push(&text->starts, at);
		at = end ? (size_t)(end - bytes.data) + 1 : MIN(lone + 1, bytes.size);
		if (!end)
			lone = find_lone_carriage_return(bytes, at);
	}
	vec_push(&text->starts, at);
}

void source_text_deinit(struct source_text *text)
{
	vec_deinit(&text->starts);
	vec_deinit(&text->recorded);
}

static bool has_md5(const void *data, size_t size, const uint8_t *md5)
{
	uint32_t digest[MD5_SIZE / sizeof(uint32_t)];

	md5_buffer(size ? data : "", size, digest);
	return memcmp(digest, md5, MD5_SIZE) == 0;
}

static bool has_md5_with(const struct source_text *text, const char *line_end, const uint8_t *md5)
{
	struct buffer saved = { 0 };

	buffer_text(&saved, BYTE_ORDER_MARK);
	for (uint32_t number = 1; number <= source_text_line_count(text); number++) {
		struct span line = source_text_line(text, number);

		buffer_add(&saved, line.data, line.size);
		if (line.size < text->starts.items[number] - text->starts.items[number - 1])
			buffer_text(&saved, line_end);
	}
	bool matches =
		has_md5(saved.data, saved.size, md5) ||
		has_md5(saved.data + strlen(BYTE_ORDER_MARK), saved.size - strlen(BYTE_ORDER_MARK), md5);
	buffer_deinit(&saved);
	return matches;
}

bool source_text_has_md5(const struct source_text *text, const uint8_t md5[16])
{
	return has_md5(text->file->bytes.data, text->file->bytes.size, md5) ||
	       has_md5_with(text, "\n", md5) || has_md5_with(text, "\r\n", md5);
}

uint32_t source_text_line_count(const struct source_text *text)
{
	return text->recorded.count ? vec_last(&text->recorded)->number : text->starts.count - 1;
}

static struct span recorded_line(const struct source_text *text, uint32_t line)
{
	const struct numbered_line *last = vec_last_up_to(&text->recorded, line);
	const char *found = last && last->number == line ? last->text : "";

	return (struct span){ (const uint8_t *)found, strlen(found) };
}

struct span source_text_line(const struct source_text *text, uint32_t line)
{
	if (!line || line >= text->starts.count)
		return recorded_line(text, line);
	const size_t *start = &text->starts.items[line - 1];
	struct span span = { text->file->bytes.data + start[0], start[1] - start[0] };

	while (span.size && (span.data[span.size - 1] == '\n' || span.data[span.size - 1] == '\r'))
		span.size--;
	return span;
}

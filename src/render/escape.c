#include "render/escape.h"

#include <wchar.h>
#include <wctype.h>

enum { ESCAPE_WIDTH = 4, TAB_WIDTH = 4 };

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~';
}

/* These would reorder the text around them. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

size_t printable_length(const char *text, size_t length, size_t *width)
{
	mbstate_t state = { 0 };
	wchar_t character;
	size_t size = mbrtowc(&character, text, length, &state);

	if (!size || size > length || wcwidth(character) < 0 || changes_direction(character))
		return 0;
	*width = (size_t)wcwidth(character);
	return size;
}

static inline bool is_plain_word(const char *text)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX;
	uint64_t word;

	memcpy(&word, text, sizeof word);
	return !((word | (word - ' ' * ones) | (word + ones)) & 0x80 * ones);
}

/* How many bytes at the start are plain. Eight are tested at a time, since nearly all are. */
static inline size_t plain_length(const char *text, size_t length)
{
	size_t size = 0;

	while (size + sizeof(uint64_t) <= length && is_plain_word(text + size))
		size += sizeof(uint64_t);
	while (size < length && is_plain(text[size]))
		size++;
	return size;
}

/* `out` may be NULL. */
static size_t escape_any(struct buffer *out, const char *text, size_t length, size_t limit, bool expands_tabs)
{
	size_t columns = 0;

	for (size_t at = 0, size; at < length && columns < limit; at += size) {
		size_t width = size = plain_length(text + at, MIN(length - at, limit - columns));
		bool is_printable = size || (size = printable_length(text + at, length - at, &width));
		bool is_tab = expands_tabs && text[at] == '\t';
		if (!is_printable) {
			size = 1;
			width = is_tab ? TAB_WIDTH - columns % TAB_WIDTH : ESCAPE_WIDTH;
		}
		if (width > limit - columns)
			break;
		columns += width;
		if (out && is_printable)
			buffer_add(out, text + at, size);
		else if (out && is_tab)
			buffer_repeat(out, ' ', (ptrdiff_t)width);
		else if (out)
			buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
	}
	return columns;
}

static inline size_t escape(struct buffer *out, const char *text, size_t length, size_t limit,
			    bool expands_tabs)
{
	if (length > limit || plain_length(text, length) < length)
		return escape_any(out, text, length, limit, expands_tabs);
	if (out)
		buffer_add(out, text, length);
	return length;
}

bool is_plain_text(struct span text)
{
	return plain_length((const char *)text.data, text.size) == text.size;
}

size_t escape_text(struct buffer *out, const char *text)
{
	return escape(out, text, strlen(text), SIZE_MAX, false);
}

size_t escape_sized(struct buffer *out, const char *text, size_t length)
{
	return escape(out, text, length, SIZE_MAX, false);
}

size_t escape_since(struct buffer *out, size_t start)
{
	enum { STEP = 4 * sizeof(uint64_t) }; /* most texts are shorter, so that the loop is foreseen */
	size_t length = out->size - start;
	bool is_all_plain = true;

	memset(buffer_room(out, STEP), ' ', STEP);
	for (size_t at = start; at < out->size; at += STEP)
		for (size_t word = 0; word < STEP; word += sizeof(uint64_t))
			is_all_plain &= is_plain_word(out->data + at + word);
	if (is_all_plain)
		return length;
	char *text = memcpy(xmalloc(length), out->data + start, length);
	out->size = start;
	size_t columns = escape_any(out, text, length, SIZE_MAX, false);
	free(text);
	return columns;
}

size_t escape_limited(struct buffer *out, const char *text, size_t limit)
{
	return escape(out, text, strlen(text), limit, false);
}

size_t escape_source(struct buffer *out, struct span line)
{
	return escape(out, (const char *)line.data, line.size, SIZE_MAX, true);
}

void escape_except(struct buffer *out, const char *text, const char *kept)
{
	while (*text) {
		size_t length = strcspn(text, kept), controls = strspn(text + length, kept);

		escape_sized(out, text, length);
		buffer_add(out, text + length, controls);
		text += length + controls;
	}
}

void escape_controls(struct buffer *out, const char *text, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		mbstate_t state = { 0 };
		wchar_t character;

		size = mbrtowc(&character, text + at, length - at, &state);
		bool is_character = size && size <= length - at;
		size = is_character ? size : 1;
		if (is_character &&
		    ((iswcntrl(character) && character != '\f') || changes_direction(character)))
			escape_sized(out, text + at, size);
		else
			buffer_add(out, text + at, size);
	}
}

size_t escaped_width(const char *text)
{
	return escape(NULL, text, strlen(text), SIZE_MAX, false);
}

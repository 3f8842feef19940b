#include "render/json/json.h"

#include <inttypes.h>
#include <math.h>
#include <wchar.h>

#include "render/escape.h"

enum { REPLACEMENT_CHARACTER = 0xfffd, LAST_SHORT_CHARACTER = 0xffff };

/* Returns how many bytes it took. */
static size_t write_character(struct buffer *out, const char *text, size_t length)
{
	size_t width, size = printable_length(text, length, &width);
	mbstate_t state = { 0 };
	wchar_t character;

	if (*text == '"' || *text == '\\')
		buffer_char(out, '\\');
	/* "</script>" must not end a page that holds the document. */
	if (size && *text != '<') {
		buffer_add(out, text, size);
		return size;
	}
	size = mbrtowc(&character, text, length, &state);
	if (size > length || character > LAST_SHORT_CHARACTER)
		character = REPLACEMENT_CHARACTER;
	buffer_printf(out, "\\u%04x", (unsigned)character);
	return size && size <= length ? size : 1;
}

static void write_string(struct buffer *out, const char *text, size_t length)
{
	buffer_char(out, '"');
	for (size_t at = 0; at < length;) {
		char c = text[at];
		bool opens_tag = c == '<' && at + 1 < length && (text[at + 1] == '/' || text[at + 1] == '!');

		if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && !opens_tag)
			buffer_char(out, text[at++]);
		else
			at += write_character(out, text + at, length - at);
	}
	buffer_char(out, '"');
}

static struct buffer *begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		buffer_char(json->out, ',');
	json->needs_comma = true;
	if (key) {
		write_string(json->out, key, strlen(key));
		buffer_char(json->out, ':');
	}
	return json->out;
}

static void begin(struct json *json, const char *key, const char *bracket)
{
	buffer_text(begin_value(json, key), bracket);
	json->needs_comma = false;
}

static void end(struct json *json, const char *bracket)
{
	buffer_text(json->out, bracket);
	json->needs_comma = true;
}

void json_begin_document(struct json *json, const char *kind)
{
	begin(json, NULL, "{");
	buffer_printf(begin_value(json, "schema"), "\"hotlens.%s\"", kind);
	json_count(json, "version", JSON_SCHEMA_VERSION);
}

void json_end_document(struct json *json)
{
	end(json, "}\n");
}

/* An object in an array starts a line, so that line-oriented tools are of some use. */
void json_begin_object(struct json *json, const char *key)
{
	begin(json, key, key ? "{" : "\n{");
}

void json_begin_inline_object(struct json *json)
{
	begin(json, NULL, "{");
}

bool json_begin_object_if(struct json *json, const char *key, bool exists)
{
	(exists ? json_begin_object : json_null)(json, key);
	return exists;
}

void json_end_object(struct json *json)
{
	end(json, "}");
}

void json_begin_array(struct json *json, const char *key)
{
	begin(json, key, "[");
}

void json_end_array(struct json *json)
{
	end(json, "]");
}

bool json_next(struct json *json, const char *key, size_t index, size_t count, bool is_inline)
{
	if (index)
		json_end_object(json);
	else
		json_begin_array(json, key);
	if (index < count)
		begin(json, NULL, is_inline ? "{" : "\n{");
	else
		json_end_array(json);
	return index < count;
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		write_string(begin_value(json, key), text, strlen(text));
	else
		json_null(json, key);
}

void json_span(struct json *json, const char *key, struct span text)
{
	write_string(begin_value(json, key), (const char *)text.data, text.size);
}

void json_count(struct json *json, const char *key, uint64_t value)
{
	buffer_decimal(begin_value(json, key), value, 0);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
	buffer_printf(begin_value(json, key), "%" PRId64, value);
}

void json_number(struct json *json, const char *key, double value)
{
	if (value == 0)
		json_count(json, key, 0);
	else if (isfinite(value))
		buffer_printf(begin_value(json, key), "%.9g", value);
	else
		json_null(json, key);
}

void json_hundredths(struct json *json, const char *key, double value)
{
	if (value > 0 && isfinite(value))
		buffer_hundredths(begin_value(json, key), value, 0);
	else
		json_number(json, key, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	buffer_text(begin_value(json, key), value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
	buffer_text(begin_value(json, key), "null");
}

void json_address(struct json *json, const char *key, uint64_t address)
{
	buffer_text(begin_value(json, key), "\"0x");
	buffer_hex(json->out, address, 0);
	buffer_char(json->out, '"');
}

/*
 * Writes JSON. Each value takes the `key` that it has in its object, or NULL in an array. Text that is not
 * UTF-8 gets U+FFFD for each bad byte, and nothing that a terminal would act on is written raw.
 */
#pragma once

#include "base/buffer.h"

/* Of all of hotlens's documents. Fields are only ever added; docs/json.md describes them. */
enum { JSON_SCHEMA_VERSION = 1 };

struct json {
	struct buffer *out;
	bool needs_comma;
};

/* Opens the outermost object, with "schema" ("hotlens.KIND") and "version". */
void json_begin_document(struct json *json, const char *kind);
void json_end_document(struct json *json);

void json_begin_object(struct json *json, const char *key);
void json_begin_inline_object(struct json *json); /* a small one in an array, which starts no line */
bool json_begin_object_if(struct json *json, const char *key, bool exists); /* else null; returns `exists` */
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/*
 * Loops that write an array: the body writes the members of one object in it. It must not leave by `break` or
 * `return`. The first goes through a vector; the others count, and the last is for inline objects.
 */
#define json_each(json, key, item, vec) \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     json_next(json, key, (size_t)(item - (vec)->items), (vec)->count, false); item++)
#define json_each_index(json, key, index, count) \
	for (size_t index = 0; json_next(json, key, index, count, false); index++)
#define json_each_inline(json, key, index, count) \
	for (size_t index = 0; json_next(json, key, index, count, true); index++)

bool json_next(struct json *json, const char *key, size_t index, size_t count, bool is_inline);

/* null if `text` is NULL. */
void json_string(struct json *json, const char *key, const char *text);
void json_span(struct json *json, const char *key, struct span text);
void json_count(struct json *json, const char *key, uint64_t value);
void json_integer(struct json *json, const char *key, int64_t value);

/* null if it is not finite. */
void json_number(struct json *json, const char *key, double value);
void json_hundredths(struct json *json, const char *key, double value); /* rounded as in text */
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* As a string, "0x401000": many readers cannot hold 64 bits in a number. */
void json_address(struct json *json, const char *key, uint64_t address);

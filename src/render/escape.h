/*
 * Names and source text come from untrusted files, and must stay text on a terminal. Whatever is not a
 * printable character in the current locale is written as \xNN.
 */
#pragma once

#include "base/buffer.h"

/* Each of these returns how many columns it filled. */
size_t escape_text(struct buffer *out, const char *text);
size_t escape_sized(struct buffer *out, const char *text, size_t length);

/* In place, of what was added to `out` after it had `start` bytes. That saves a copy of each line. */
size_t escape_since(struct buffer *out, size_t start);

/* No more than `limit` columns of it. */
size_t escape_limited(struct buffer *out, const char *text, size_t limit);

/* A line of source, with its tabs as spaces. */
size_t escape_source(struct buffer *out, struct span line);

/* The controls in `kept` stay as they are. */
void escape_except(struct buffer *out, const char *text, const char *kept);

/* For source text that goes back into a file: any encoding stays, and only controls are escaped. */
void escape_controls(struct buffer *out, const char *text, size_t length);

/* Whether all of it is printable ASCII, and so needs no escaping. */
bool is_plain_text(struct span text);

/* The columns that escape_text() would fill. */
size_t escaped_width(const char *text);

/*
 * The length of the printable character at the start of `text`, and its width; 0 if there is none. For other
 * ways of escaping.
 */
size_t printable_length(const char *text, size_t length, size_t *width);

/* Questions about strings and paths. */
#pragma once

#include <string.h>

#include "base/util.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

/* Whether `test`, which is one of those three, holds for `text` and any string of an array. */
#define text_any(test, text, array) text_any_of(test, text, array, ARRAY_SIZE(array))
bool text_any_of(bool (*test)(const char *, const char *), const char *text, const char *const *list,
		 size_t count);

/* For qsort() on an array of strings. */
int text_compare_items(const void *left, const void *right);

/* What Windows' writers start UTF-8 text with. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* 0 if the text does not start with that. */
static inline size_t text_bom_size(const char *text, size_t size)
{
	size_t mark = strlen(BYTE_ORDER_MARK);

	return size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
}

/* What follows the last slash. */
static inline const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* By its name, as in "libz.so" or "libz.so.1". */
static inline bool path_is_of_library(const char *path)
{
	return text_ends_with(path, ".so") || strstr(path_base(path), ".so.");
}

/* False unless all of `text` is one number without a sign. Base 0 also takes "0x". */
bool text_to_u64(const char *text, int base, uint64_t *value);

/* False unless all of `text` is one finite number. */
bool text_to_double(const char *text, double *value);

/* How many insertions, deletions and changes, case aside, turn the start of one into that of the other. */
unsigned text_distance(const char *a, const char *b);

/* The place of `word` among `words`, which are separated by spaces or bars; -1 if it is none of them. */
int text_word_number(const char *words, const char *word, size_t length);

static inline bool text_has_word(const char *words, const char *word)
{
	return text_word_number(words, word, strlen(word)) >= 0;
}

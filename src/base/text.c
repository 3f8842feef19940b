#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { COMPARED_LENGTH = 128 };

bool text_any_of(bool (*test)(const char *, const char *), const char *text, const char *const *list,
		 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (test(text, list[i]))
			return true;
	return false;
}

int text_compare_items(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool text_to_u64(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool text_to_double(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

unsigned text_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, COMPARED_LENGTH), b_length = strnlen(b, COMPARED_LENGTH);
	unsigned row[COMPARED_LENGTH + 1] = { 0 };

	for (unsigned j = 0; j <= b_length; j++)
		row[j] = j;
	for (unsigned i = 0; i < a_length; i++) {
		unsigned diagonal = row[0]++;

		for (unsigned j = 0; j < b_length; j++) {
			unsigned changed =
				diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
			unsigned gap = MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = MIN(changed, gap);
		}
	}
	return row[b_length];
}

int text_word_number(const char *words, const char *word, size_t length)
{
	for (int number = 0; *words; number++) {
		size_t own = strcspn(words, " |");

		if (own == length && memcmp(words, word, length) == 0)
			return number;
		words += own + (words[own] != '\0');
	}
	return -1;
}

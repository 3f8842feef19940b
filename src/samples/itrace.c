#include "samples/itrace.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MOST_ENTRIES = 1024 };

#define PLAIN_LETTERS "bcrxwpoIfmMtaqAZT ,"

static const char *past_blanks(const char *text)
{
	return text + strspn(text, " ,");
}

static const char *past_digits(const char *text)
{
	return text + strspn(text, "0123456789");
}

/* Each of these takes what follows a letter, and returns where that ends, or NULL if it is wrong. */

static const char *past_period(const char *text)
{
	if (!isdigit((unsigned char)*(text = past_blanks(text))))
		return text;
	text = past_blanks(past_digits(text));
	if (*text && strchr("mun", *text))
		return text[1] == 's' ? text + 2 : NULL;
	return text + (*text == 'i' || *text == 't');
}

static const char *past_length(const char *text)
{
	if (!isdigit((unsigned char)*(text = past_blanks(text))))
		return text;
	unsigned long length = strtoul(text, NULL, 10);
	return length && length <= MOST_ENTRIES ? past_digits(text) : NULL;
}

static const char *past_flags(const char *text)
{
	for (; *text == '+' || *text == '-' || *text == ' '; text++)
		if (*text != ' ' && !islower((unsigned char)*++text))
			return NULL;
	return text;
}

static const char *past_count(const char *text)
{
	return isdigit((unsigned char)*text) ? past_digits(text) : NULL;
}

static const char *past_option(const char *text)
{
	static const struct {
		const char *letters;
		const char *(*past)(const char *text);
	} valued[] = {
		{ "iy", past_period }, { "gGlL", past_length }, { "ed", past_flags }, { "s", past_count }
	};

	array_for_each (kind, valued, ARRAY_SIZE(valued))
		if (strchr(kind->letters, *text))
			return kind->past(text + 1);
	return strchr(PLAIN_LETTERS, *text) ? text + 1 : NULL;
}

struct error *itrace_check(const char *text)
{
	for (const char *at = text, *next; *at; at = next)
		if (!(next = past_option(at)))
			return error_usage("Bad Instruction Tracing options '%s', from \"%s\" on. "
					   "perf-script(1) lists the letters of --itrace",
					   text, at);
	return NULL;
}

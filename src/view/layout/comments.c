#include "view/layout/comments.h"

#include <ctype.h>
#include <strings.h>

#include "view/layout/tokens.h"

static const char *after_blanks(const char *at, const char *end)
{
	while (at < end && isspace((unsigned char)*at))
		at++;
	return at;
}

bool text_has_blank_line(const char *start, const char *end)
{
	const char *first = memchr(start, '\n', end - start);

	return first && memchr(first + 1, '\n', end - first - 1);
}

const char *comment_above(const char *start, const char *end)
{
	const char *own = after_blanks(start, end);

	for (const char *at = own, *next; (next = after_comment(at, end)) > at;) {
		at = after_blanks(next, end);
		own = text_has_blank_line(next, at) ? at : own;
	}
	return own;
}

static bool has_any(const char *start, const char *end, const char *const *parts, size_t count)
{
	for (const char *at = start; at < end; at++)
		array_for_each (part, parts, count)
			if ((size_t)(end - at) >= strlen(*part) && strncasecmp(at, *part, strlen(*part)) == 0)
				return true;
	return false;
}

const char *comment_after_heading(const char *start, const char *end, bool starts_group)
{
	static const char *const rulers[] = {
		"---", "===", "****", "////", "####", "~~~", "@{", "@}", "@name"
	};
	static const char *const of_groups[] = { " below",   "following", "these ",
						 " members", " fields",	  "section" };
	const char *own = start, *last = end;

	while (last > start && strchr(" \t\r\n*/", last[-1]))
		last--;
	if (starts_group && last > start && last[-1] == ':')
		return end;
	for (const char *at = start, *next; (next = after_comment(at, end)) > at;) {
		bool is_ruler = has_any(at, next, rulers, ARRAY_SIZE(rulers));

		at = after_blanks(next, end);
		own = is_ruler ? at : own;
	}
	return starts_group && has_any(own, end, of_groups, ARRAY_SIZE(of_groups)) ? end : own;
}

/* Counting is given up in a line that no person wrote. */
static size_t column_of(const char *start, const char *at)
{
	enum { MOST_COLUMNS = 200, TAB_WIDTH = 8 };
	const char *line = at;
	size_t column = 0;

	while (line > start && line[-1] != '\n' && at - line < MOST_COLUMNS)
		line--;
	for (; line < at; line++)
		column += *line == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
	return column;
}

const char *comment_beside(const char *start, const char *at, const char *end)
{
	const char *trail = token_trail(at, end);
	size_t column = trail > at ? column_of(start, after_blanks(at, end)) : 0;

	while (column) {
		const char *next = after_blanks(trail, end);

		if (after_comment(next, end) == next || text_has_blank_line(trail, next) ||
		    column_of(start, next) != column)
			break;
		trail = token_trail(next, end);
	}
	return trail;
}

/*
 * The name is copied token by token. Each list of template arguments is cut as it closes, when the arguments
 * themselves are already short. A byte is looked at again for each list around it, which MOST_DEPTH bounds.
 */
#include "base/naming/short_names.h"

#include <ctype.h>
#include <stdio.h>

#include "base/naming/standard_names.h"
#include "base/naming/syntax.h"
#include "base/text.h"

enum { MOST_DEPTH = 64, MOST_ARGUMENTS = 16 };

struct shortener {
	struct buffer *out;
	const char *name;
	size_t at;
};

/* A part of the output. */
struct name_piece {
	const char *start, *end;
};

/* What stands between two brackets, as places in the output. */
struct argument_list {
	size_t starts[MOST_ARGUMENTS + 1]; /* each is one past a bracket or a comma */
	size_t count; /* may be more than MOST_ARGUMENTS */
};

static struct name_piece trimmed(const char *start, const char *end)
{
	while (start < end && *start == ' ')
		start++;
	while (start < end && end[-1] == ' ')
		end--;
	return (struct name_piece){ start, end };
}

static struct name_piece piece_of(const char *text)
{
	return (struct name_piece){ text, text + strlen(text) };
}

static struct name_piece argument(const struct buffer *out, const struct argument_list *list, size_t index)
{
	return trimmed(out->data + list->starts[index],
		       out->data + (index + 1 < list->count ? list->starts[index + 1] - 1 : out->size));
}

/* Takes `wanted` from the start of `text`, if it is there. Spaces do not count. */
static bool take(struct name_piece *text, struct name_piece wanted)
{
	const char *at = text->start;

	for (; wanted.start < wanted.end; wanted.start++) {
		if (*wanted.start == ' ')
			continue;
		at = trimmed(at, text->end).start;
		if (at == text->end || *at++ != *wanted.start)
			return false;
	}
	text->start = at;
	return true;
}

static bool take_both(struct name_piece *text, struct name_piece first, struct name_piece second)
{
	struct name_piece rest = *text;

	if (!take(&rest, first) || !take(&rest, second))
		return false;
	*text = rest;
	return true;
}

/* `const T`, `T const`, or a `T` that is const already. For a pointer the first is another type. */
static bool take_as_const(struct name_piece *text, struct name_piece type)
{
	struct name_piece word = piece_of("const");
	size_t size = (size_t)(type.end - type.start), length = strlen(" const");
	bool is_pointer = size && strchr("*)", type.end[-1]);

	if (size > length &&
	    (!memcmp(type.end - length, " const", length) || !memcmp(type.end - length, "*const", length) ||
	     (!is_pointer && !memcmp(type.start, "const ", length))))
		return take(text, type);
	return take_both(text, type, word) || (!is_pointer && take_both(text, word, type));
}

/* Whether the text is the pattern's first alternative. */
static bool matches_first(const char *pattern, struct name_piece text, const struct buffer *out,
			  const struct argument_list *list)
{
	for (bool is_taken; *pattern && *pattern != '|'; pattern++) {
		if (*pattern == '$' || *pattern == '%') {
			struct name_piece meant = argument(out, list, (size_t)(pattern[1] - '1'));

			is_taken = *pattern++ == '$' ? take(&text, meant) : take_as_const(&text, meant);
		} else if (*pattern == '?') {
			is_taken = take(&text, piece_of("true")) || take(&text, piece_of("false"));
		} else {
			is_taken = take(&text, (struct name_piece){ pattern, pattern + 1 });
			while (isdigit((unsigned char)*pattern) && text.start < text.end &&
			       strchr("uUlL", *text.start))
				text.start++;
		}
		if (!is_taken)
			return false;
	}
	return text.start == text.end;
}

static bool matches(const char *pattern, struct name_piece text, const struct buffer *out,
		    const struct argument_list *list)
{
	while (!matches_first(pattern, text, out, list)) {
		pattern = strchr(pattern, '|');
		if (!pattern++)
			return false;
	}
	return true;
}

static void drop_defaults(struct buffer *out, const struct template_defaults *known,
			  struct argument_list *list)
{
	while (list->count > known->required && list->count - known->required <= MOST_DEFAULT_ARGUMENTS) {
		size_t last = list->count - 1;
		const char *pattern = known->patterns[last - known->required];

		if (!pattern || !matches(pattern, argument(out, list, last), out, list))
			break;
		out->size = list->starts[last] - (last > 0);
		list->count--;
	}
}

/* Puts an alias in the place of the template at `start` and its arguments, if there is one. */
static bool use_alias(struct buffer *out, size_t start, size_t length, const struct argument_list *list)
{
	const char *name = out->data + start;
	struct name_piece arguments = trimmed(out->data + list->starts[0], out->data + out->size);
	const struct template_alias *row = NULL;
	char alias[64];

	while ((row = template_alias_after(row, name, length)) &&
	       !matches(row->pattern, arguments, out, list))
		continue;
	if (!row)
		return false;
	size_t fixed = strcspn(row->alias, "*"), skipped = row->alias[fixed] ? strlen("std::basic_") : length;

	snprintf(alias, sizeof alias, "%.*s%.*s", (int)fixed, row->alias, (int)(length - skipped),
		 name + skipped);
	out->size = start;
	buffer_text(out, alias);
	return true;
}

/* The output ends with the arguments of the template whose name is at `start`. Adds the closing bracket. */
static void close_template(struct buffer *out, size_t start, struct argument_list *list, size_t original_size)
{
	size_t length = list->starts[0] - 1 - start;

	assert(out->data);
	/* Rust's `Vec::<u8>`. */
	if (length > 2 && out->data[start + length - 1] == ':')
		length -= 2;
	const struct template_defaults *known = template_defaults_of(out->data + start, length);

	if (known)
		drop_defaults(out, known, list);
	if (use_alias(out, start, length, list))
		return;
	if (out->size - list->starts[0] != original_size)
		buffer_trim(out);
	buffer_char(out, '>');
}

/* The word that was just copied ends the qualified name at `start`, so far. */
static void shorten_path(struct shortener *shortener, size_t start, size_t word_length)
{
	struct buffer *out = shortener->out;
	char *path = out->data + start;
	size_t length = out->size - start;

	if (length == word_length)
		return;
	if (text_starts_with(shortener->name + shortener->at, "::") && is_inline_namespace(path, length)) {
		out->size -= word_length;
		shortener->at += strlen("::");
	} else if (is_well_known_rust_path(path, length)) {
		memmove(path, path + length - word_length, word_length);
		out->size = start + word_length;
	}
}

/* Copies up to the bracket that closes `opening`, or one further out, or to the end. */
static void copy_group(struct shortener *shortener, char opening, unsigned depth, struct argument_list *list)
{
	struct buffer *out = shortener->out;
	size_t start = out->size; /* of the qualified name that is being copied */

	*list = (struct argument_list){ { out->size }, 1 };
	for (const char *text; *(text = shortener->name + shortener->at);) {
		struct name_token token = name_token_at(shortener->name, shortener->at);

		if (token.kind == NAME_CLOSING && opening && (opening == '<' || *text != '>'))
			return;
		if (text_starts_with(text, "[abi:cxx11]")) {
			shortener->at += strlen("[abi:cxx11]");
			continue;
		}
		buffer_add(out, text, token.length);
		shortener->at += token.length;
		if (token.kind == NAME_WORD) {
			shorten_path(shortener, start, token.length);
		} else if (token.kind == NAME_OPENING && depth == MOST_DEPTH) {
			buffer_text(out, text + 1);
			shortener->at += strlen(text + 1);
		} else if (token.kind == NAME_OPENING) {
			struct argument_list inner;
			size_t first = shortener->at;

			copy_group(shortener, *text, depth + 1, &inner);
			if (!brackets_match(*text, shortener->name[shortener->at]))
				continue;
			if (*text == '<' && inner.count <= MOST_ARGUMENTS)
				close_template(out, start, &inner, shortener->at - first);
			else
				buffer_char(out, shortener->name[shortener->at]);
			shortener->at++;
		} else if (*text != ':') {
			start = out->size;
			if (*text == ',')
				list->starts[MIN(list->count, MOST_ARGUMENTS)] = out->size;
			list->count += *text == ',';
		}
	}
}

void name_shorten(struct buffer *out, const char *name)
{
	struct argument_list list;

	if (strchr(name, ':'))
		copy_group(&(struct shortener){ out, name, 0 }, '\0', 0, &list);
	else
		buffer_text(out, name);
}

const char *name_shorten_in(struct arena *arena, const char *name)
{
	struct buffer text = { 0 };

	name_shorten(&text, name);
	if (text.size < strlen(name))
		return buffer_move_to_arena(&text, arena);
	buffer_deinit(&text);
	return name;
}

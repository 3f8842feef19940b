#include "base/name_list.h"

#include <ctype.h>

#include "base/io/file.h"
#include "base/naming/syntax.h"
#include "base/text.h"

#define FILE_PREFIX "file://"

typedef VEC(size_t) offset_list;

struct hashed {
	uint64_t hash;
	size_t last; /* its place in the list, plus one */
};

/* Letters that differ in case alone differ in one bit. */
static uint64_t hash_without_case(const char *text, size_t length)
{
	uint64_t hash = length;

	for (size_t at = 0; at < length; at += sizeof hash) {
		uint64_t word = 0;

		if (length - at >= sizeof word)
			memcpy(&word, text + at, sizeof word);
		else
			memcpy(&word, text + at, length - at);
		hash = hash_mix(hash, word | UINT64_C(0x2020202020202020));
	}
	return hash;
}

size_t name_list_find(const struct name_list *list, const char *text, size_t length, bool ignores_case,
		      size_t last)
{
	if (length > list->longest || !(list->lengths & BIT(length % 64)))
		return 0;
	uint64_t hash = hash_without_case(text, length);
	const struct hashed *hashed = table_find(&list->by_hash, &hash);
	size_t found = last ? list->alike.items[last - 1] : hashed ? hashed->last : 0;

	for (; found; found = list->alike.items[found - 1]) {
		const char *name = list->names.items[found - 1];

		if ((ignores_case ? strncasecmp : strncmp)(name, text, length) == 0 && !name[length])
			break;
	}
	return found;
}

static void add_sized(struct name_list *list, const char *name, size_t length)
{
	uint64_t hash = hash_without_case(name, length), address;

	if (name_list_find(list, name, length, false, 0))
		return;
	if (!list->names.count) {
		list->by_hash = TABLE_OF(struct hashed, hash);
		list->addresses = TABLE_OF_KEYS(uint64_t);
	}
	name = arena_strndup(&list->text, name, length);
	vec_push(&list->names, name);
	struct hashed *hashed = table_insert(&list->by_hash, &hash, NULL);
	vec_push(&list->alike, hashed->last);
	hashed->last = list->names.count;
	list->lengths |= BIT(length % 64);
	list->longest = MAX(list->longest, length);
	if (text_starts_with(name, "0x") && text_to_u64(name, 0, &address))
		table_insert(&list->addresses, &address, NULL);
}

void name_list_add(struct name_list *list, const char *name)
{
	add_sized(list, name, strlen(name));
}

/* False if there is nothing but space. */
static bool add_trimmed(struct name_list *list, const char *name, size_t length)
{
	for (; length && isspace((unsigned char)*name); length--)
		name++;
	while (length && isspace((unsigned char)name[length - 1]))
		length--;
	if (length)
		add_sized(list, name, length);
	return length;
}

/* Takes `path`. */
static struct error *add_lines_of(struct name_list *list, char *path)
{
	struct buffer contents = { 0 };
	struct error *error = file_read_named(path, &contents);
	bool has_names = false;

	vec_push(&list->files, path);
	for (const char *line = buffer_string(&contents); *line; line += *line != '\0') {
		/* Not on the first line alone: lists are joined with cat. */
		if (text_starts_with(line, BYTE_ORDER_MARK))
			line += strlen(BYTE_ORDER_MARK);
		size_t length = strcspn(line, "\r\n");
		has_names |= add_trimmed(list, line, length);
		line += length;
	}
	if (!error && (!has_names || strlen(contents.data) != contents.size))
		error = error_create("%s: it is empty, or not UTF-8 text", path);
	buffer_deinit(&contents);
	return error_append(error_prepend(error, "cannot read names from "),
			    ". Give a text file with one on each line");
}

/* Where the names end: at the text's end, and at each comma or line end that is not between brackets. */
static void find_ends(const char *text, offset_list *ends)
{
	offset_list opened = { 0 };
	struct name_token token;
	size_t at = 0;

	for (; text[at]; at += token.length) {
		token = name_token_at(text, at);
		if (token.kind == NAME_OPENING) {
			vec_push(&opened, at);
		} else if (token.kind == NAME_CLOSING && opened.count &&
			   brackets_match(text[*vec_last(&opened)], text[at])) {
			size_t opening = opened.items[--opened.count];

			while (ends->count && *vec_last(ends) > opening)
				ends->count--;
		} else if (text[at] == ',' || text[at] == '\n') {
			vec_push(ends, at);
		}
	}
	vec_push(ends, at);
	vec_deinit(&opened);
}

struct error *name_list_parse(struct name_list *list, const char *text)
{
	struct error *error = NULL;
	offset_list ends = { 0 };

	if (text)
		find_ends(text, &ends);
	for (size_t i = 0; i < ends.count && !error; i++) {
		const char *item = text + (i ? ends.items[i - 1] + 1 : 0), *end = text + ends.items[i];

		item += strspn(item, " ");
		if (text_starts_with(item, FILE_PREFIX)) {
			item += strlen(FILE_PREFIX);
			error = add_lines_of(list, xstrndup(item, (size_t)(end - item)));
		} else {
			add_trimmed(list, item, (size_t)(end - item));
		}
	}
	vec_deinit(&ends);
	return error;
}

void name_list_add_all(struct name_list *list, const struct name_list *more)
{
	vec_for_each (name, &more->names)
		name_list_add(list, *name);
}

void name_list_deinit(struct name_list *list)
{
	vec_for_each (path, &list->files)
		free(*path);
	vec_deinit(&list->files);
	vec_deinit(&list->names);
	table_deinit(&list->addresses);
	table_deinit(&list->by_hash);
	vec_deinit(&list->alike);
	arena_deinit(&list->text);
}

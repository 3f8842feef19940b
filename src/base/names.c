#include "base/names.h"

struct name {
	uint64_t hash;
	const char *text;
};

const char *names_intern_sized(struct names *names, const char *text, size_t length)
{
	if (!names->by_hash.entry_size)
		names->by_hash = TABLE_OF(struct name, hash);
	length = strnlen(text, length);

	/* Two strings with one hash are told apart by giving the later one the next free hash. */
	for (uint64_t hash = hash_bytes(text, length);; hash++) {
		struct name *name = table_insert(&names->by_hash, &hash, NULL);

		if (!name->text)
			name->text = arena_strndup(&names->text, text, length);
		else if (strncmp(name->text, text, length) != 0 || name->text[length])
			continue;
		return name->text;
	}
}

const char *names_intern(struct names *names, const char *text)
{
	return names_intern_sized(names, text, strlen(text));
}

const char *names_add_new(struct names *names, const char *text)
{
	return names_contain(names, text) ? NULL : names_intern(names, text);
}

bool names_contain(const struct names *names, const char *text)
{
	uint64_t hash = text_hash(text);

	for (const struct name *name; (name = table_find(&names->by_hash, &hash)); hash++)
		if (strcmp(name->text, text) == 0)
			return true;
	return false;
}

void names_deinit(struct names *names)
{
	table_deinit(&names->by_hash);
	arena_deinit(&names->text);
}

/* The names that --symbols, --dsos or --comms gives: between commas, or on the lines of a file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

/* A zeroed one is empty. */
struct name_list {
	VEC(const char *) names; /* each once */
	VEC(char *) files; /* that names were read from */

	/* Private. */
	struct table by_hash; /* which ignores case */
	VEC(size_t) alike; /* for each name, the one before it with that hash, plus one */
	struct table addresses;
	uint64_t lengths; /* a bit for each length, modulo 64 */
	size_t longest;
	struct arena text;
};

/* Names between commas; "file://PATH" stands for the lines of a file or a pipe. `text` may be NULL. */
MUST_USE struct error *name_list_parse(struct name_list *list, const char *text);
void name_list_add(struct name_list *list, const char *name);
void name_list_add_all(struct name_list *list, const struct name_list *more);
void name_list_deinit(struct name_list *list);

/*
 * The place in `names`, plus one, of a name that equals `text`; 0 if there is none. Where case is ignored
 * there may be several: `last` is the answer before, and 0 at first.
 */
size_t name_list_find(const struct name_list *list, const char *text, size_t length, bool ignores_case,
		      size_t last);

static inline bool name_list_has(const struct name_list *list, const char *name)
{
	return name_list_find(list, name, strlen(name), false, 0);
}

/* Whether one of the names is that number, written with "0x". */
static inline bool name_list_has_address(const struct name_list *list, uint64_t address)
{
	return table_find(&list->addresses, &address);
}

/* An empty list lets everything through. */
static inline bool name_list_admits(const struct name_list *list, const char *name)
{
	return !list->names.count || name_list_has(list, name);
}

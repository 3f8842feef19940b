/*
 * The search for source files, from any thread. A file's text is given out only if it can be the source of
 * the code that it is asked for: by its checksum, or else by check.h.
 */
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/sources/text.h"

struct source_search {
	const char *prefix; /* --prefix; may be NULL */
	unsigned strip; /* --prefix-strip */
	const char *symfs; /* may be NULL */
};

MUST_USE static inline struct error *source_search_check(const struct source_search *search)
{
	return search->strip && !search->prefix ? error_usage("--prefix-strip needs --prefix, the folder to "
							      "put in place of what it strips")
						: NULL;
}

struct sources;

struct sources *sources_create(const struct source_search *search, struct warnings *warnings);
void sources_destroy(struct sources *sources);

/* The text of `file` that fits the code of `function`, or NULL. Both come from `debuginfo` and its binary. */
const struct source_text *sources_open(struct sources *sources, struct debuginfo *debuginfo,
				       const struct source_file *file, const struct symbol *function);

/* For a caller that checks the text itself, as by parsing a type's definition. A checksum still counts. */
const struct source_text *sources_open_unchecked(struct sources *sources, struct debuginfo *debuginfo,
						 const struct source_file *file);

/* Raises the warnings for files that are not shown, few however many there are. Call it after opening all. */
void sources_warn_missing(struct sources *sources);

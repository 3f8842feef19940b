/*
 * The text of source files, read on first use, from any thread. Warns of a file that was edited after the
 * build, and of one that is missing.
 */
#pragma once

#include "base/file.h"
#include "debuginfo/debuginfo.h"

struct source_search {
	const char *prefix; /* --prefix; may be NULL */
	unsigned strip; /* --prefix-strip */
	const char *symfs; /* may be NULL */
};

struct source_text;
struct sources;

struct sources *sources_create(const struct source_search *search, struct warnings *warnings);
void sources_destroy(struct sources *sources);

/* NULL if the file cannot be read. `file` comes from `debuginfo`. */
const struct source_text *sources_open(struct sources *sources, struct debuginfo *debuginfo,
				       const struct source_file *file);

/* Raises the warnings for missing and edited files, few however many there are. Call it after opening all. */
void sources_warn_missing(struct sources *sources);

/* NULL for lines that came with the code. */
const struct mapped_file *source_text_file(const struct source_text *text);

uint32_t source_text_line_count(const struct source_text *text);

/* Lines count from 1, and come without their line ends. Empty if there is no such line. */
struct span source_text_line(const struct source_text *text, uint32_t line);

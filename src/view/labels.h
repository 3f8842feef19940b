/*
 * Short names that still tell things apart. Two source files or binaries of one name get as much of their
 * paths as it takes, and two functions of one name in one binary get their source files. Add everything that
 * a view will show, settle, and then ask.
 */
#pragma once

#include "code/image.h"

struct labels {
	struct table paths; /* by the address of a path's text */
	struct table symbols;
	struct arena arena;
};

void labels_init(struct labels *labels);
void labels_deinit(struct labels *labels);

/* `path` outlives the labels. */
void labels_add_path(struct labels *labels, const char *path);
void labels_add_symbol(struct labels *labels, struct image *image, const struct symbol *symbol);
void labels_settle(struct labels *labels);

/* The end of the path; its last part if it was not added. */
const char *labels_path(const struct labels *labels, const char *path);

/* What tells the symbol from its namesakes, such as "a/util.c"; NULL if it has none. */
const char *labels_symbol_mark(const struct labels *labels, const struct symbol *symbol);

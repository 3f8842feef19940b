/*
 * The files that it takes to read a recording elsewhere, laid out as in perf's cache: a folder for each
 * build, under its recorded path, and a link to that under .build-id. What has no build id lies where
 * --search-path looks for it by name.
 */
#pragma once

#include "base/io/tar.h"
#include "view/listing/lister.h"

struct archive {
	struct tar tar;
	size_t binary_count;

	/* Private. */
	struct lister lister;
	const char **dwarf_folders; /* by module: where its DWARF lies in the archive, or NULL */
	VEC(struct elf_file *) shared_files;
	VEC(struct mapped_file) files;
	struct arena arena;
};

/* Counts the study. With `sources`, adds those of the sampled functions. Deinitialise it in any case. */
MUST_USE struct error *archive_gather(struct archive *archive, struct study *study,
				      const struct source_search *sources);
void archive_deinit(struct archive *archive);

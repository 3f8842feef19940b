/*
 * The files that it takes to read a recording elsewhere, laid out as in perf's cache: a folder for each
 * build, under its recorded path, and a link to that under .build-id. What has no build id lies where
 * --search-path looks for it by name.
 */
#pragma once

#include "base/io/tar.h"
#include "code/store.h"
#include "debuginfo/sources/sources.h"
#include "profile/profile.h"

struct archive {
	struct tar tar;
	size_t binary_count;

	/* Private. */
	struct code_store *code;
	struct sources *sources; /* NULL unless they are packed */
	const char **dwarf_folders; /* by module: where its DWARF lies in the archive, or NULL */
	VEC(struct elf_file *) shared_files;
	VEC(struct mapped_file) files;
	struct arena arena;
};

/* What the profile must be counted with, so that the binaries of callers and of branches are packed too. */
#define ARCHIVE_SPEC ((struct profile_spec){ KEEP_CALLS | KEEP_EDGES, .max_stack = 1024 })

/* With `search`, it adds the source files of the sampled functions. */
void archive_gather(struct archive *archive, struct code_store *code, const struct profile *profile,
		    const struct source_search *search);
void archive_deinit(struct archive *archive);

/* The set of a debuginfo's source files, to which any thread may add. */
#pragma once

#include "base/names.h"
#include "debuginfo/debuginfo.h"

struct spelled_file {
	struct source_file file;
	const char *spelling; /* with its "..", which matter where a folder is a link */
	struct debuginfo *debuginfo;
	_Atomic uint8_t owner; /* see owner.h; 0 until it is asked for */
};

struct source_files {
	struct debuginfo *debuginfo; /* that they are of; set by that */
	pthread_mutex_t lock;
	struct names paths;
	struct table by_path;
	VEC(const char *) opened; /* where text was read from */
	struct arena memory;
};

void source_files_init(struct source_files *files);
void source_files_deinit(struct source_files *files);

/* Adds `path` without "." and ".." where they can go. */
void path_simplify(const char *path, struct buffer *simple);

/* Each of the `count` `parts` is relative to those before it, unless it is absolute. `md5` may be NULL. */
const struct source_file *source_files_intern(struct source_files *files, const char *const *parts,
					      size_t count, const uint8_t *md5);

/* To be called for every file that is opened for its text, so that no output replaces or exposes it. */
void source_files_note_opened(struct source_files *files, const char *path);

/* Adds those, and all that the debug data has named so far. */
void source_files_list(const struct source_files *files, struct input_files *inputs);

static inline const char *source_file_spelling(const struct source_file *file)
{
	return ((const struct spelled_file *)file)->spelling;
}

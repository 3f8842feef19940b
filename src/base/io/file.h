/* Reading input files. Paths come from recordings, so a FIFO or a device is refused unopened. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>
#include <time.h>

#include "base/buffer.h"
#include "base/error.h"

/* A whole file, mapped read-only. */
struct mapped_file {
	struct span bytes;
	struct timespec modified;
	uint64_t inode;
	mode_t mode;
};

/* On failure errno still tells the cause; it is EINVAL for what is not a regular file. */
MUST_USE struct error *mapped_file_open(struct mapped_file *file, const char *path);
void mapped_file_close(struct mapped_file *file);

/* Takes the whole pages of `part`, a piece of a mapped file, out of resident memory. They stay readable. */
void mapped_file_evict(struct span part);

/* The file that is mapped at `address`, to be freed; NULL if none is. */
char *mapped_file_path_at(const void *address);

/* Appends a whole regular file to `contents`. Those in /proc and /sys have no size and cannot be mapped. */
MUST_USE struct error *file_read(const char *path, struct buffer *contents);

/* The same for a file that the user named, which may be a pipe or a terminal. */
MUST_USE struct error *file_read_named(const char *path, struct buffer *contents);

/* Makes `text` the contents of the file at a formatted path, and returns them; "" if it cannot be read. */
PRINTF_LIKE(2, 3) char *file_read_text(struct buffer *text, const char *format, ...);

/* The paths of a folder's entries that are not hidden, in order, in `arena`. -1, with errno, on failure. */
int folder_list(const char *folder, char ***paths, struct arena *arena);

/* The path of `name` in the folder that holds `path`, to be freed. */
NEVER_NULL char *path_beside(const char *path, const char *name);

static inline bool stat_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

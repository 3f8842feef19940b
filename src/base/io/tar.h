/* A compressed tar file, put together from bytes that stay where they are until it is written. */
#pragma once

#include <time.h>

#include "base/io/atomic_file.h"
#include "base/names.h"
#include "base/vec.h"

/* Bytes of the archive, and where they go in it. */
struct tar_extent {
	uint64_t offset;
	struct span bytes;
};

/* A zeroed one is empty. */
struct tar {
	size_t file_count;
	uint64_t size; /* before it is compressed */

	/* Private. */
	VEC(struct tar_extent) extents; /* what lies between them is zeros */
	bool has_private_file;
	struct names paths;
	struct arena headers;
};

/* A path that is there already is not added again. `mode` is that of the original. */
void tar_add_file(struct tar *tar, const char *path, struct span bytes, struct timespec modified,
		  mode_t mode);
void tar_add_link(struct tar *tar, const char *path, const char *target);

/* If one member is for its owner alone, so is `file`. */
MUST_USE struct error *tar_write(const struct tar *tar, struct atomic_file *file, unsigned threads);
void tar_deinit(struct tar *tar);

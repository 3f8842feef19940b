#include "perfdata/writing/compaction.h"

#include <fcntl.h>
#include <unistd.h>

enum { PIECE_SIZE = 1 << 18 };

/* Writes a part of the file where it now stands. */
static struct error *copy_part(struct atomic_file *file, int source, struct range part, uint8_t *piece)
{
	struct error *error = NULL;

	while (!error && part.start < part.end) {
		ssize_t size =
			pread(source, piece, MIN(PIECE_SIZE, part.end - part.start), (off_t)part.start);

		if (size <= 0)
			return error_errno("cannot read %s back", file->path);
		error = atomic_file_write(file, piece, (size_t)size);
		part.start += (size_t)size;
	}
	return error;
}

struct error *compact_file(struct atomic_file *file, const struct file_section *holes, size_t count,
			   uint64_t end)
{
	int source = open(file->temporary ? file->temporary : file->path, O_RDONLY | O_CLOEXEC);

	if (source < 0)
		return error_errno("cannot read %s back", file->path);
	uint8_t *piece = xmalloc(PIECE_SIZE);
	struct error *error = NULL;

	lseek(file->descriptor, (off_t)(count ? holes->offset : end), SEEK_SET);
	for (size_t i = 0; i < count && !error; i++)
		error = copy_part(file, source,
				  (struct range){ holes[i].offset + holes[i].size,
						  i + 1 < count ? holes[i + 1].offset : end },
				  piece);
	if (!error && ftruncate(file->descriptor, lseek(file->descriptor, 0, SEEK_CUR)) != 0)
		error = error_errno("cannot write %s", file->path);
	free(piece);
	close(source);
	return error;
}

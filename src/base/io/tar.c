#include "base/io/tar.h"

#include <stdio.h>

#include "base/io/gzip.h"
#include "base/sort.h"
#include "base/threads/parallel.h"

enum { BLOCK = 512, PIECE = 1 << 20, PIECES_AHEAD = 2 * MAX_THREADS };

enum { PUBLIC_MODE = 0644, PRIVATE_MODE = 0600 };

#define LARGEST_FIELD UINT64_C(077777777777)

struct ustar_header {
	char name[100], mode[8], user[8], group[8], size[12], modified[12], checksum[8];
	char type, target[100], magic[6], version[2];
	char rest[247];
};

struct tar_writing {
	const struct tar *tar;
	struct atomic_file *file;
	struct error *error;
	size_t window;
	struct buffer pieces[PIECES_AHEAD];
};

static void add_bytes(struct tar *tar, struct span bytes)
{
	if (bytes.size)
		vec_push(&tar->extents, (struct tar_extent){ tar->size, bytes });
	tar->size += align_up(bytes.size, BLOCK);
}

static void add_header(struct tar *tar, char type, const char *path, const char *target, uint64_t size,
		       mode_t mode)
{
	struct ustar_header *header = arena_new(&tar->headers, struct ustar_header);
	unsigned sum = 0;

	*header = (struct ustar_header){ .user = "0000000",
					 .group = "0000000",
					 .modified = "00000000000",
					 .type = type,
					 .magic = "ustar",
					 .version = { '0', '0' } };
	memcpy(header->name, path, strnlen(path, sizeof header->name));
	memcpy(header->target, target, strnlen(target, sizeof header->target));
	snprintf(header->mode, sizeof header->mode, "%07o", mode & 0777);
	snprintf(header->size, sizeof header->size, "%011llo", (unsigned long long)(size & LARGEST_FIELD));
	memset(header->checksum, ' ', sizeof header->checksum);
	for (size_t i = 0; i < sizeof *header; i++)
		sum += ((const uint8_t *)header)[i];
	snprintf(header->checksum, sizeof header->checksum, "%06o", sum & 0777777);
	add_bytes(tar, (struct span){ (const uint8_t *)header, sizeof *header });
}

/* A record starts with its own length, digits included. */
static void add_record(struct buffer *records, const char *key, const char *value)
{
	size_t rest = strlen(key) + strlen(value) + strlen(" =\n"), length = rest;

	while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
		length++;
	buffer_printf(records, "%zu %s=%s\n", length, key, value);
}

/* POSIX's extended header comes before every member: it has room for any path, size and time. */
static bool add_member(struct tar *tar, const char *path, const char *target, struct span bytes,
		       struct timespec modified, mode_t mode)
{
	struct buffer records = { 0 };

	if (!names_add_new(&tar->paths, path))
		return false;
	/* tar complains of a time of zero. */
	if (modified.tv_sec <= 0)
		modified = (struct timespec){ .tv_sec = 1 };
	add_record(&records, "path", path);
	if (target)
		add_record(&records, "linkpath", target);
	add_record(&records, "size", arena_printf(&tar->headers, "%zu", bytes.size));
	add_record(&records, "mtime",
		   arena_printf(&tar->headers, "%lld.%09ld", (long long)modified.tv_sec, modified.tv_nsec));
	add_header(tar, 'x', "PaxHeader", "", records.size, mode);
	add_bytes(tar, (struct span){ arena_copy(&tar->headers, records.data, records.size), records.size });
	add_header(tar, target ? '2' : '0', path, target ? target : "", bytes.size, mode);
	add_bytes(tar, bytes);
	buffer_deinit(&records);
	return true;
}

/* A group means nothing on the machine that unpacks it, so a file is for everyone or for its owner. */
void tar_add_file(struct tar *tar, const char *path, struct span bytes, struct timespec modified, mode_t mode)
{
	tar->has_private_file |= !mode_is_public(mode);
	tar->file_count += add_member(tar, path, NULL, bytes, modified,
				      mode_is_public(mode) ? PUBLIC_MODE : PRIVATE_MODE);
}

void tar_add_link(struct tar *tar, const char *path, const char *target)
{
	add_member(tar, path, target, (struct span){ 0 }, (struct timespec){ 0 }, PUBLIC_MODE);
}

/* Two empty blocks end the file. */
static uint64_t whole_size(const struct tar *tar)
{
	return tar->size + 2 * BLOCK;
}

static void compress_piece(void *context, size_t index, UNUSED unsigned worker)
{
	struct tar_writing *writing = context;
	const struct tar *tar = writing->tar;
	uint64_t start = (uint64_t)index * PIECE, end = MIN(start + PIECE, whole_size(tar));
	size_t before = vec_count_up_to(&tar->extents, start);
	struct buffer plain = { xcalloc(PIECE, 1), end - start, PIECE };

	for (size_t i = before ? before - 1 : 0; i < tar->extents.count && tar->extents.items[i].offset < end;
	     i++) {
		const struct tar_extent *extent = &tar->extents.items[i];
		uint64_t from = MAX(start, extent->offset),
			 to = MIN(end, extent->offset + extent->bytes.size);

		if (from < to)
			memcpy(plain.data + (from - start), extent->bytes.data + (from - extent->offset),
			       to - from);
	}
	gzip_add(&writing->pieces[index % writing->window], &plain);
	buffer_deinit(&plain);
}

static bool write_piece(void *context, size_t index)
{
	struct tar_writing *writing = context;
	struct buffer *piece = &writing->pieces[index % writing->window];

	writing->error = atomic_file_write(writing->file, piece->data, piece->size);
	piece->size = 0;
	return !writing->error;
}

struct error *tar_write(const struct tar *tar, struct atomic_file *file, unsigned threads)
{
	struct tar_writing writing = { .tar = tar, .file = file, .window = 2 * threads };

	if (tar->has_private_file)
		file->mode &= S_IRWXU;
	parallel_ordered(threads, (whole_size(tar) + PIECE - 1) / PIECE, writing.window, compress_piece,
			 write_piece, &writing);
	for (size_t i = 0; i < writing.window; i++)
		buffer_deinit(&writing.pieces[i]);
	return writing.error;
}

void tar_deinit(struct tar *tar)
{
	vec_deinit(&tar->extents);
	names_deinit(&tar->paths);
	arena_deinit(&tar->headers);
}

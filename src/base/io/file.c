#include "base/io/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/proc.h"
#include "base/text.h"

enum { READ_SIZE = 1 << 16, LARGEST_READ_GIB = 2 };

static struct error *open_regular(const char *path, int *fd, struct stat *status)
{
	*fd = -1;
	if (stat(path, status))
		return error_errno("%s", path);
	if (!S_ISREG(status->st_mode)) {
		struct error *error = error_create("%s: not a regular file", path);

		errno = EINVAL;
		return error;
	}
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? error_errno("%s", path) : NULL;
}

struct error *mapped_file_open(struct mapped_file *file, const char *path)
{
	struct stat status;
	int fd;

	*file = (struct mapped_file){ 0 };
	struct error *error = open_regular(path, &fd, &status);
	if (error)
		return error;
	size_t size = (size_t)status.st_size;
	void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
	/* Most callers take a file that cannot be opened for one that is not there. */
	if (data == MAP_FAILED && errno == ENOMEM)
		memory_exhausted();
	if (data == MAP_FAILED)
		error = error_errno("%s: cannot map it", path);
	else
		*file = (struct mapped_file){ { data, size }, status.st_mtim, status.st_ino, status.st_mode };
	close(fd);
	return error;
}

void mapped_file_close(struct mapped_file *file)
{
	if (file->bytes.data)
		munmap((void *)file->bytes.data, file->bytes.size);
	*file = (struct mapped_file){ 0 };
}

void mapped_file_evict(struct span part)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t lead = align_up((uintptr_t)part.data, page) - (uintptr_t)part.data;

	if (part.size >= lead + page)
		madvise((void *)(part.data + lead), (part.size - lead) & ~(page - 1), MADV_DONTNEED);
}

char *mapped_file_path_at(const void *address)
{
	struct buffer maps = { 0 };
	struct proc_mapping mapping;
	char *found = NULL;

	for (char *rest = file_read_text(&maps, "/proc/self/maps");
	     !found && proc_next_mapping(&rest, &mapping);)
		if (range_contains(mapping.addresses, (uintptr_t)address) && *mapping.path == '/')
			found = xstrdup(mapping.path);
	buffer_deinit(&maps);
	return found;
}

/* Closes `fd`. */
static struct error *read_to_end(int fd, const char *path, off_t stated_size, struct buffer *contents)
{
	struct error *error = NULL;
	ssize_t got = 0;

	/* Some files in /proc say that they are empty and have no end. */
	uint64_t limit = (uint64_t)LARGEST_READ_GIB << 30, start = contents->size;
	bool is_too_large = (uint64_t)stated_size > limit;
	while (!is_too_large && (got = read(fd, buffer_room(contents, READ_SIZE), READ_SIZE)) > 0) {
		contents->size += (size_t)got;
		is_too_large = contents->size - start > limit;
	}
	if (is_too_large)
		error = error_create("%s: larger than the limit of %d GiB", path, LARGEST_READ_GIB);
	else if (got < 0)
		error = error_errno("%s", path);
	if (error)
		contents->size = start;
	close(fd);
	return error;
}

struct error *file_read(const char *path, struct buffer *contents)
{
	struct stat status;
	int fd;
	struct error *error = open_regular(path, &fd, &status);

	return error ? error : read_to_end(fd, path, status.st_size, contents);
}

struct error *file_read_named(const char *path, struct buffer *contents)
{
	/* Standard input may be a socket, or another user's pipe, which cannot be opened again. */
	int fd = strcmp(path, "/dev/stdin") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? error_errno("%s", path) : read_to_end(fd, path, 0, contents);
}

char *file_read_text(struct buffer *text, const char *format, ...)
{
	FORMAT_ARGUMENTS(path, format);
	text->size = 0;
	error_destroy(file_read(path, text));
	free(path);
	return (char *)buffer_string(text);
}

char *path_beside(const char *path, const char *name)
{
	return xasprintf("%.*s%s", (int)(path_base(path) - path), path, name);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int folder_list(const char *folder, char ***paths, struct arena *arena)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, alphasort);

	if (count < 0)
		return count;
	*paths = arena_array(arena, char *, count);
	for (int i = 0; i < count; i++) {
		(*paths)[i] = arena_printf(arena, "%s/%s", folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return count;
}

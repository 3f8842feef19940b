#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 100 };

static bool is_among(const struct stat *file, const char *const *paths)
{
	struct stat other;

	for (; *paths; paths++)
		if (stat(*paths, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino)
			return true;
	return false;
}

/* Not mkstemp(), whose files ignore the umask. */
static void create_temporary(struct whole_file *file, mode_t mode)
{
	for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		free(file->temporary);
		file->temporary = xasprintf("%s.%d-%u.part", file->path, (int)getpid(), attempt);
		file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (file->descriptor >= 0 || errno != EEXIST)
			return;
	}
}

struct error *whole_file_open(struct whole_file *file, const char *path, const char *const *inputs)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && is_among(&status, inputs))
		return error_usage("%s is an input, and would be lost: name another file to write", path);
	/* A symbolic link stays, and what it points to is replaced. */
	char *target = exists ? realpath(path, NULL) : NULL;
	*file = (struct whole_file){ .path = target ? target : xstrdup(path) };
	if (exists && !S_ISREG(status.st_mode))
		file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
	else
		create_temporary(file, exists ? status.st_mode & 0777 : 0666);
	if (file->descriptor >= 0)
		return NULL;
	struct error *error = error_errno("cannot write %s", path);
	free(file->path);
	free(file->temporary);
	return error;
}

struct error *whole_file_write(struct whole_file *file, const void *data, size_t size)
{
	for (const char *at = data; size;) {
		ssize_t written = write(file->descriptor, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return error_errno("cannot write %s", file->path);
		at += written;
		size -= (size_t)written;
	}
	return NULL;
}

struct error *whole_file_close(struct whole_file *file, struct error *failure)
{
	if (close(file->descriptor) != 0 && !failure)
		failure = error_errno("cannot write %s", file->path);
	if (file->temporary && !failure && rename(file->temporary, file->path) != 0)
		failure = error_errno("cannot write %s", file->path);
	if (file->temporary && failure)
		unlink(file->temporary);
	free(file->path);
	free(file->temporary);
	return failure;
}

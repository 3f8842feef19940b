#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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

/* Calls `create` with new names beside the file's own, until one is free. NULL if it fails otherwise. */
static char *claim_name(struct whole_file *file, bool (*create)(struct whole_file *file, const char *name))
{
	for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		char *name = xasprintf("%s.%d-%u.part", file->path, (int)getpid(), attempt);

		if (create(file, name))
			return name;
		free(name);
		if (errno != EEXIST)
			break;
	}
	return NULL;
}

/* Not mkstemp(), whose files ignore the umask. */
static bool create_named(struct whole_file *file, const char *name)
{
	file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
	return file->descriptor >= 0;
}

static bool link_nameless(struct whole_file *file, const char *name)
{
	return linkat(AT_FDCWD, file->temporary, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* False where the file system has no nameless files, as NFS has not, or where there is no /proc. */
static bool create_nameless(struct whole_file *file)
{
	char *copy = xstrdup(file->path);

	file->descriptor = open(dirname(copy), O_WRONLY | O_TMPFILE | O_CLOEXEC, file->mode);
	free(copy);
	if (file->descriptor < 0)
		return false;
	file->temporary = xasprintf("/proc/%d/fd/%d", (int)getpid(), file->descriptor);
	struct stat status;
	if (fstat(file->descriptor, &status) == 0 &&
	    is_among(&status, (const char *[]){ file->temporary, NULL }))
		return true;
	close(file->descriptor);
	free(file->temporary);
	return false;
}

struct error *whole_file_open(struct whole_file *file, const char *path, const char *const *inputs)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (exists && is_among(&status, inputs))
		return error_usage("%s is an input, and would be lost: name another file to write", path);
	/* A symbolic link stays, and what it points to is replaced. */
	char *target = exists ? realpath(path, NULL) : NULL;
	*file = (struct whole_file){ .path = target ? target : xstrdup(path),
				     .mode = exists ? status.st_mode & 0777 : 0666 };
	if (exists && !S_ISREG(status.st_mode))
		file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
	else if (!(file->is_nameless = create_nameless(file)))
		file->temporary = claim_name(file, create_named);
	if (file->descriptor >= 0)
		return NULL;
	struct error *error = error_errno("cannot write %s", path);
	free(file->path);
	free(file->temporary);
	return error;
}

void whole_file_open_output(struct whole_file *file)
{
	*file = (struct whole_file){ .descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
				     .path = xstrdup("the output") };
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

/* A link cannot replace a file, so it takes a name of its own first. */
static struct error *give_name(struct whole_file *file)
{
	char *name = claim_name(file, link_nameless);

	if (!name)
		return error_errno("cannot write %s", file->path);
	free(file->temporary);
	file->temporary = name;
	file->is_nameless = false;
	return NULL;
}

struct error *whole_file_close(struct whole_file *file, struct error *failure)
{
	if (file->is_nameless && !failure)
		failure = give_name(file);
	if (close(file->descriptor) != 0 && !failure)
		failure = error_errno("cannot write %s", file->path);
	if (file->temporary && !failure && rename(file->temporary, file->path) != 0)
		failure = error_errno("cannot write %s", file->path);
	if (file->temporary && failure && !file->is_nameless)
		unlink(file->temporary);
	free(file->path);
	free(file->temporary);
	return failure;
}

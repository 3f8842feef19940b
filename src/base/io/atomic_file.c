#include "base/io/atomic_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/text.h"

enum { MAX_ATTEMPTS = 100, MAX_LINKS = 40, OWNER_ONLY = S_IRUSR | S_IWUSR };

/* Calls `create` with new names beside the file's own, until one is free. NULL if it fails otherwise. */
static char *claim_name(struct atomic_file *file, bool (*create)(struct atomic_file *file, const char *name))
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

static bool create_named(struct atomic_file *file, const char *name)
{
	file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
	return file->descriptor >= 0;
}

static bool link_nameless(struct atomic_file *file, const char *name)
{
	return linkat(AT_FDCWD, file->temporary, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* False where the file system has no nameless files, as NFS has not, or where there is no /proc. */
static bool create_nameless(struct atomic_file *file)
{
	char *copy = xstrdup(file->path);

	file->descriptor = open(dirname(copy), O_WRONLY | O_TMPFILE | O_CLOEXEC, OWNER_ONLY);
	free(copy);
	if (file->descriptor < 0)
		return false;
	file->temporary = xasprintf("/proc/%d/fd/%d", (int)getpid(), file->descriptor);
	struct stat own, seen;
	if (fstat(file->descriptor, &own) == 0 && stat(file->temporary, &seen) == 0 &&
	    stat_is_same_file(&own, &seen))
		return true;
	close(file->descriptor);
	free(file->temporary);
	file->temporary = NULL;
	return false;
}

/*
 * The entry in /proc/PID/fd that `path` is or leads to, as /dev/stdout and /dev/fd/3 do; to be freed. NULL
 * for any other path.
 */
static char *descriptor_entry(const char *path)
{
	char *link = xstrdup(path), *entry = NULL, target[PATH_MAX];

	for (int links = 0; link && links < MAX_LINKS; links++) {
		char *copy = xstrdup(link), *folder = realpath(dirname(copy), NULL), *next = NULL;
		ssize_t length = folder ? readlink(link, target, sizeof target - 1) : 0;
		uint64_t number;

		target[MAX(length, 0)] = '\0';
		if (folder && text_starts_with(folder, "/proc/") && text_ends_with(folder, "/fd") &&
		    text_to_u64(path_base(link), 10, &number) && number <= INT_MAX)
			entry = xasprintf("%s/%s", folder, path_base(link));
		else if (length > 0)
			next = *target == '/' ? xstrdup(target) : xasprintf("%s/%s", folder, target);
		free(folder);
		free(copy);
		free(link);
		link = next;
	}
	free(link);
	return entry;
}

/* One of our own descriptors is shared, so that whoever writes to it next goes on behind the output. */
static int open_descriptor_entry(const char *entry)
{
	char *own = realpath("/proc/self", NULL);
	bool is_own = own && text_starts_with(entry, own) && entry[strlen(own)] == '/';

	free(own);
	return is_own ? fcntl((int)strtol(path_base(entry), NULL, 10), F_DUPFD_CLOEXEC, 0)
		      : open(entry, O_WRONLY | O_APPEND | O_CLOEXEC);
}

bool path_is_descriptor(const char *path)
{
	char *entry = descriptor_entry(path);
	bool is_descriptor = entry;

	free(entry);
	return is_descriptor;
}

static mode_t current_umask(void)
{
	mode_t mask = umask(S_IRWXG | S_IRWXO);

	umask(mask);
	return mask;
}

struct error *atomic_file_open(struct atomic_file *file, const char *path)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	char *entry = descriptor_entry(path);
	/* A symbolic link stays, and what it points to is replaced. */
	char *target = exists && !entry ? realpath(path, NULL) : NULL;

	*file = (struct atomic_file){ .path = target ? target : xstrdup(path),
				      .mode = (exists ? status.st_mode & 0777 : 0666) & ~current_umask() };
	if (entry)
		file->descriptor = open_descriptor_entry(entry);
	else if (exists && !S_ISREG(status.st_mode))
		file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
	else if (!(file->is_nameless = create_nameless(file)))
		file->temporary = claim_name(file, create_named);
	free(entry);
	if (file->descriptor >= 0)
		return NULL;
	struct error *error = error_errno("cannot write %s", path);
	free(file->path);
	free(file->temporary);
	return error;
}

void atomic_file_open_stdout(struct atomic_file *file)
{
	*file = (struct atomic_file){ .descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
				      .path = xstrdup("the output") };
}

struct error *atomic_file_write(struct atomic_file *file, const void *data, size_t size)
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

void atomic_file_limit_mode(struct atomic_file *file, const struct input_files *inputs)
{
	struct stat status;

	file->mode &= fstat(file->descriptor, &status) == 0
			      ? input_files_allowed_mode(inputs, file->path, status.st_gid)
			      : S_IRWXU;
}

/* A link cannot replace a file, so it takes a name of its own first. */
static struct error *give_name(struct atomic_file *file)
{
	char *name = claim_name(file, link_nameless);

	if (!name)
		return error_errno("cannot write %s", file->path);
	free(file->temporary);
	file->temporary = name;
	file->is_nameless = false;
	return NULL;
}

struct error *atomic_file_close(struct atomic_file *file, struct error *failure)
{
	/* This fails where the file system has no modes, and otherwise leaves the file to its owner. */
	if (file->temporary && !failure)
		fchmod(file->descriptor, file->mode);
	if (file->temporary && file->is_nameless && !failure)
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

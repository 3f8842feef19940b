#include "record/runs_folder.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/text.h"
#include "perfdata/paths.h"

typedef struct error *run_action(const char *path, const char *other_folder);

/* For each entry, until one fails. A folder that is not there has none. */
static struct error *for_each_entry(const char *folder, run_action *act, const char *other_folder)
{
	struct arena arena = { 0 };
	char **paths;
	int count = folder_list(folder, &paths, &arena);
	struct error *error = count < 0 && errno != ENOENT ? error_errno("cannot list %s", folder) : NULL;

	for (int i = 0; i < count && !error; i++)
		error = act(paths[i], other_folder);
	arena_deinit(&arena);
	return error;
}

static struct error *check_run(const char *path, UNUSED const char *other_folder)
{
	struct stat status;

	if (fnmatch("run-+([0-9]).data", path_base(path), FNM_EXTMATCH) != 0 || lstat(path, &status) != 0 ||
	    !S_ISREG(status.st_mode) || !is_recording_file(path))
		return error_create("%s is not the recording of an earlier run", path);
	return status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH) ? NULL
							      : error_create("%s is write-protected", path);
}

static struct error *remove_run(const char *path, UNUSED const char *other_folder)
{
	return unlink(path) == 0 ? NULL : error_errno("cannot remove %s", path);
}

static struct error *move_run(const char *path, const char *other_folder)
{
	char *target = xasprintf("%s/%s", other_folder, path_base(path));
	struct error *error =
		rename(path, target) == 0 ? NULL : error_errno("cannot move %s to %s", path, target);

	free(target);
	return error;
}

static struct error *refuse_any(const char *path, UNUSED const char *other_folder)
{
	return error_create("there is %s", path);
}

static bool is_empty(const char *folder)
{
	struct error *found = for_each_entry(folder, refuse_any, NULL);
	bool has_entry = found;

	error_destroy(found);
	return !has_entry;
}

/* Checks that the earlier runs may be moved, and with `moves` does that. */
static struct error *make_room(const char *path, bool moves)
{
	if (is_empty(path))
		return NULL;
	char *old = xasprintf("%s.old", path);
	struct error *error = for_each_entry(path, check_run, NULL);

	if (!error)
		error = for_each_entry(old, check_run, NULL);
	if (!error && moves && mkdir(old, 0777) != 0 && errno != EEXIST)
		error = error_errno("cannot keep the earlier runs in %s", old);
	if (!error && moves && !(error = for_each_entry(old, remove_run, NULL)))
		error = for_each_entry(path, move_run, old);
	free(old);
	return error;
}

static struct error *find_or_make(struct runs_folder *folder, const char *path)
{
	struct stat status;

	folder->was_made = mkdir(path, 0777) == 0;
	if ((!folder->was_made && errno != EEXIST) || !(folder->path = realpath(path, NULL)))
		return error_errno("cannot make the folder");
	if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
		return error_create("that is a file");
	return make_room(folder->path, false);
}

struct error *runs_folder_open(struct runs_folder *folder, const char *path, const char *option,
			       unsigned most)
{
	const char *scratch = getenv("TMPDIR");

	*folder = (struct runs_folder){ .digits = snprintf(NULL, 0, "%u", most) };

	struct error *error = path ? find_or_make(folder, path) : NULL;
	if (error) {
		error->status = STATUS_USAGE;
		return error_append(error_prepend(error, "%s %s: ", option, path),
				    ". Name a new or empty folder");
	}
	const char *parent = path ? folder->path : scratch && *scratch ? scratch : P_tmpdir;
	char *gathered = xasprintf("%s/.hotlens-XXXXXX", parent);
	if (!(folder->gathered = mkdtemp(gathered))) {
		error = error_append(error_errno("cannot write to %s", parent),
				     ". Name another folder with %s", option);
		free(gathered);
	}
	return error;
}

char *runs_folder_path(const struct runs_folder *folder, unsigned run)
{
	return xasprintf("%s/run-%0*u.data", folder->gathered, folder->digits, run + 1);
}

void runs_folder_drop_next(const struct runs_folder *folder)
{
	char *path = runs_folder_path(folder, folder->count);

	unlink(path);
	free(path);
}

struct error *runs_folder_keep(struct runs_folder *folder)
{
	struct error *error = make_room(folder->path, true);

	if (error || (error = for_each_entry(folder->gathered, move_run, folder->path))) {
		error = error_append(error, ". The new runs are in %s", folder->gathered);
		free(folder->gathered);
		folder->gathered = NULL;
	}
	return error;
}

void runs_folder_close(struct runs_folder *folder)
{
	if (folder->gathered) {
		error_destroy(for_each_entry(folder->gathered, remove_run, NULL));
		rmdir(folder->gathered);
	}
	/* It stays if anything is in it. */
	if (folder->was_made && folder->path)
		rmdir(folder->path);
	free(folder->gathered);
	free(folder->path);
}

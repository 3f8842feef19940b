#include "perfdata/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "perfdata/sections.h"

/* One that may not be read is taken for a recording, so that opening it says what is wrong. */
static bool is_recording_file(const char *path)
{
	struct mapped_file file;
	struct error *error = mapped_file_open(&file, path);
	bool is_denied = error && errno == EACCES, swap, is_pipe;

	if (!error)
		error = sections_identify(file.bytes, &swap, &is_pipe);
	bool is_recording = !error || is_denied;
	error_destroy(error);
	mapped_file_close(&file);
	return is_recording;
}

static bool is_recording_folder(const char *path)
{
	char *data = xasprintf("%s/data", path);
	bool is_recording = is_recording_file(data);

	free(data);
	return is_recording;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static struct error *add_folder(struct inputs *inputs, const char *folder, struct warnings *warnings)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, alphasort), found = 0;

	if (count < 0)
		return error_errno("cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);

		if (is_recording_file(path) || is_recording_folder(path)) {
			vec_push(&inputs->paths, path);
			found++;
		} else {
			free(path);
		}
		free(entries[i]);
	}
	free(entries);
	if (!found)
		return error_create(
			"the folder %s holds no recording. Give -i a file that `perf record` wrote", folder);
	if (found < count)
		warnings_add(warnings, "%s: %d of its %d entries are not recordings, and are left out.",
			     folder, count - found, count);
	return NULL;
}

struct error *inputs_add(struct inputs *inputs, const char *path, struct warnings *warnings)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	    !is_recording_folder(path))
		return add_folder(inputs, path, warnings);
	vec_push(&inputs->paths, xstrdup(path));
	return NULL;
}

void inputs_deinit(struct inputs *inputs)
{
	vec_for_each (path, &inputs->paths)
		free(*path);
	vec_deinit(&inputs->paths);
}

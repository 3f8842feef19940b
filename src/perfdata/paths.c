#include "perfdata/paths.h"

#include <sys/stat.h>

#include "base/io/file.h"
#include "base/text.h"
#include "perfdata/header/sections.h"

bool is_recording_file(const char *path)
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

bool is_thread_file_name(const char *name)
{
	uint64_t number;

	return text_starts_with(name, "data.") && text_to_u64(name + strlen("data."), 10, &number);
}

bool is_part_of_recording(const char *path)
{
	if (!is_thread_file_name(path_base(path)))
		return is_recording_file(path);
	char *folder = path_beside(path, ".");
	bool is_part = is_recording_folder(folder) || is_recording_file(path);
	free(folder);
	return is_part;
}

static struct error *add_folder(struct recording_paths *list, const char *folder, struct warnings *warnings)
{
	struct arena arena = { 0 };
	char **paths;
	int count = folder_list(folder, &paths, &arena), found = 0;

	if (count < 0)
		return error_errno("cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		if (is_recording_file(paths[i]) || is_recording_folder(paths[i])) {
			vec_push(&list->paths, xstrdup(paths[i]));
			found++;
		}
	}
	arena_deinit(&arena);
	if (!found)
		return error_create(
			"the folder %s holds no recording. Give -i a file that `perf record` wrote", folder);
	if (found < count)
		warnings_add(warnings, "%s: %d of its %d entries are not recordings, and are left out.",
			     folder, count - found, count);
	return NULL;
}

struct error *recording_paths_add(struct recording_paths *list, const char *path, struct warnings *warnings)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	    !is_recording_folder(path))
		return add_folder(list, path, warnings);
	vec_push(&list->paths, xstrdup(path));
	return NULL;
}

void recording_paths_deinit(struct recording_paths *list)
{
	vec_for_each (path, &list->paths)
		free(*path);
	vec_deinit(&list->paths);
}

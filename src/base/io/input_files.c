#include "base/io/input_files.h"

#include <libgen.h>
#include <sys/xattr.h>

#include "base/io/file.h"
#include "base/text.h"

enum { EVERYONE = S_IRWXU | S_IRWXG | S_IRWXO };

void input_files_add(struct input_files *inputs, const char *path, enum input_use use)
{
	if (path)
		vec_push(&inputs->list, (struct input_file){ xstrdup(path), use });
}

void input_files_deinit(struct input_files *inputs)
{
	vec_for_each (input, &inputs->list)
		free(input->path);
	vec_deinit(&inputs->list);
}

bool input_files_hold(const struct input_files *inputs, const struct stat *file)
{
	struct stat other;

	vec_for_each (input, &inputs->list)
		if (stat(input->path, &other) == 0 && stat_is_same_file(&other, file))
			return true;
	return false;
}

/*
 * The permission bits of those who may read the file at `path`, or pass through the folder. With an access
 * control list the bits do not tell who that is.
 */
static mode_t readers_of(const char *path, gid_t group)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return EVERYONE;
	mode_t for_others = S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH, for_group = for_others << 3;
	if (!(status.st_mode & for_group) || getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		return S_IRWXU;
	if (status.st_mode & for_others)
		return EVERYONE;
	return status.st_gid == group ? S_IRWXU | S_IRWXG : S_IRWXU;
}

static bool lies_in(const char *path, const char *folder)
{
	return text_starts_with(path, folder) && (path[strlen(folder)] == '/' || !path[strlen(folder)]);
}

/* Who may pass through the folders above `input`. Those that also hold the output guard both alike. */
static mode_t readers_of_folders(const char *input, const char *output_folder, gid_t group)
{
	char *folder = realpath(input, NULL);
	mode_t allowed = EVERYONE;

	for (char *slash; folder && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		if (lies_in(output_folder, folder))
			break;
		allowed &= readers_of(folder, group);
	}
	free(folder);
	return allowed;
}

mode_t input_files_allowed_mode(const struct input_files *inputs, const char *path, gid_t group)
{
	char *copy = xstrdup(path), *folder = realpath(dirname(copy), NULL);
	mode_t allowed = EVERYONE;

	vec_for_each (input, &inputs->list)
		if (input->use == INPUT_READ && allowed != S_IRWXU)
			allowed &= readers_of(input->path, group) &
				   readers_of_folders(input->path, folder ? folder : "/", group);
	free(folder);
	free(copy);
	return allowed;
}

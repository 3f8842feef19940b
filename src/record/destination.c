#include "record/destination.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "perfdata/paths.h"

static bool is_used_by_command(const struct record_request *request, const struct stat *file)
{
	struct input_files used = { 0 };

	input_files_add(&used, "/dev/stdin", INPUT_NAMED);
	for (const char *const *word = request->command; *word; word++) {
		const char *equals = strchr(*word, '=');

		input_files_add(&used, *word, INPUT_NAMED);
		input_files_add(&used, equals ? equals + 1 : NULL, INPUT_NAMED);
	}
	bool is_used = input_files_hold(&used, file);
	input_files_deinit(&used);
	return is_used;
}

/* Whatever has such a name is taken for a recording, if only for a damaged one. */
static bool is_named_as_recording(const char *path)
{
	return text_ends_with(path, ".data") || text_ends_with(path, ".data.old");
}

/* Why the file at `path` must stay where it is, or NULL. */
static const char *reason_to_stay(const struct record_request *request, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return "is not a regular file";
	if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
		return "is write-protected";
	if (access(path, R_OK) == 0 && is_recording_file(path))
		return NULL;
	if (is_used_by_command(request, &status))
		return "is the command or one of its inputs";
	bool is_program = status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
	return !status.st_size || (is_named_as_recording(path) && !is_program) ? NULL : "is not a recording";
}

/* Whether it should become NAME.old. An empty file, as mktemp makes, must not replace one. */
static bool is_worth_keeping(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_size;
}

/* `path` is the output, with its links followed. */
static struct error *check_path(const struct record_request *request, const char *path)
{
	const char *reason = reason_to_stay(request, path);
	struct error *error = NULL;

	if (reason)
		return error_usage("-o %s: that file %s", request->output, reason);
	char *old = xasprintf("%s.old", path);
	if (is_worth_keeping(path) && (reason = reason_to_stay(request, old)))
		error = error_usage("-o %s: the earlier recording would replace %s, which %s",
				    request->output, old, reason);
	free(old);
	return error;
}

struct error *destination_check(const struct record_request *request)
{
	if (path_is_descriptor(request->output))
		return error_usage("-o %s: name a regular file for the recording", request->output);
	char *target = realpath(request->output, NULL);
	struct error *error = check_path(request, target ? target : request->output);
	free(target);
	return error_append(error, ". Name another file for the recording");
}

/* The command may have made a file there meanwhile. It stays, and the recording takes a free name. */
static struct error *save_under_free_name(struct atomic_file *file, struct error *reason)
{
	char *path = NULL;

	for (unsigned number = 1; !path || access(path, F_OK) == 0; number++) {
		free(path);
		path = xasprintf("%s.%u", file->path, number);
	}
	free(file->path);
	file->path = path;
	reason = error_append(reason, ". The new recording is %s", path);
	reason->status = STATUS_FAILED;
	struct error *error = atomic_file_close(file, NULL);
	if (error)
		error_destroy(reason);
	return error ? error : reason;
}

struct error *destination_close(const struct record_request *request, struct atomic_file *file,
				struct error *failure)
{
	if (failure)
		return atomic_file_close(file, failure);
	file->mode = S_IRUSR | S_IWUSR;
	if ((failure = check_path(request, file->path)))
		return save_under_free_name(file, failure);
	char *old = xasprintf("%s.old", file->path);
	if (is_worth_keeping(file->path) && rename(file->path, old) != 0)
		failure = error_errno("cannot keep the earlier recording as %s", old);
	free(old);
	return failure ? save_under_free_name(file, failure) : atomic_file_close(file, NULL);
}

#include "cli/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/elf/file.h"

static bool is_elf(const char *path)
{
	struct mapped_file file;

	error_destroy(mapped_file_open(&file, path));
	bool has_magic = elf_is_magic(file.bytes);
	mapped_file_close(&file);
	return has_magic;
}

/* A command reads only some of the program's sources, or none, and no output is a source file. */
static bool is_named_as_source(const char *path)
{
	static const char *const endings[] = { "adb", "ads", "asm", "c",   "c++", "cc",	 "cpp", "cu", "cxx",
					       "d",   "f",   "f03", "f08", "f90", "f95", "go",	"h",  "hh",
					       "hpp", "hxx", "inl", "ml",  "rs",  "s",	 "zig" };
	const char *dot = strrchr(path_base(path), '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(endings); i++)
		if (strcasecmp(dot + 1, endings[i]) == 0)
			return true;
	return false;
}

/* What the file is, if it is one that no output takes the place of; else NULL. */
static const char *lasting_kind(const char *path, const struct stat *status)
{
	if (is_part_of_recording(path))
		return "a recording";
	if (is_elf(path))
		return "a program or a debug file";
	return status->st_size && is_named_as_source(path) ? "a source file" : NULL;
}

/* A rename asks only for the right to write to the folder, so the file's own is looked at here. */
static bool is_write_protected(const char *path, const struct stat *status)
{
	return !(status->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
	       (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 && errno == EACCES);
}

static struct error *check_replaceable(const char *path, const struct input_files *inputs)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	if (input_files_hold(inputs, &status))
		return error_usage("%s is an input, and would be lost: name another file to write", path);
	if (path_is_descriptor(path))
		return NULL;
	if (is_write_protected(path, &status))
		return error_create("cannot write %s: it is write-protected. Name another file, or remove it",
				    path);
	char *target = realpath(path, NULL);
	const char *what = lasting_kind(target ? target : path, &status);
	free(target);
	return what ? error_usage("%s is %s, and would be lost: name another file to write", path, what)
		    : NULL;
}

struct error *output_file_open(struct atomic_file *file, const char *path, const struct input *input)
{
	struct input_files inputs = { 0 };

	input_list_named_files(input, &inputs);
	struct error *error = check_replaceable(path, &inputs);
	input_files_deinit(&inputs);
	return error ? error : atomic_file_open(file, path);
}

struct error *output_file_close(struct atomic_file *file, const struct input *input, struct error *failure)
{
	struct input_files inputs = { 0 };

	if (!failure && file->temporary) {
		input_list_files(input, &inputs);
		failure = check_replaceable(file->path, &inputs);
		atomic_file_limit_mode(file, &inputs);
	}
	input_files_deinit(&inputs);
	return atomic_file_close(file, failure);
}

struct error *output_file_write(const char *path, const struct input *input, output_maker *make,
				void *context)
{
	struct buffer bytes = { 0 };
	struct atomic_file file;
	struct error *error = output_file_open(&file, path, input);

	if (error)
		return error;
	if (!(error = make(context, &bytes)))
		error = atomic_file_write(&file, bytes.data, bytes.size);
	buffer_deinit(&bytes);
	return output_file_close(&file, input, error);
}

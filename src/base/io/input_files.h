/*
 * The files that an output is made from. The output must not take the place of one, and whoever may not read
 * one of them must not be able to read the output.
 */
#pragma once

#include <sys/stat.h>

#include "base/vec.h"

enum input_use {
	INPUT_READ, /* the output may hold some of its contents */
	INPUT_NAMED, /* it belongs to the job, but nothing of it gets into the output */
};

/* A zeroed one is empty. */
struct input_files {
	VEC(struct input_file {
		char *path;
		enum input_use use;
	}) list;
};

/* `path` is copied. It may be NULL, or name no file. */
void input_files_add(struct input_files *inputs, const char *path, enum input_use use);
void input_files_deinit(struct input_files *inputs);

/* Whether `file` is one of them, under any name. */
bool input_files_hold(const struct input_files *inputs, const struct stat *file);

/* The permission bits that an output at `path`, which belongs to `group`, may have. */
mode_t input_files_allowed_mode(const struct input_files *inputs, const char *path, gid_t group);

static inline bool mode_is_public(mode_t mode)
{
	return (mode & S_IRGRP) && (mode & S_IROTH);
}

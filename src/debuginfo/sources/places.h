/*
 * What a path tells of whose a file is. The system, toolchains and package managers keep their files in
 * folders of well-known names. Such a name says nothing where the program itself lies in that folder.
 */
#pragma once

#include "base/util.h"

/* Where the program lies. Any may be NULL. */
struct program_places {
	const char *main_source; /* the file that defines `main` */
	const char *executable;
};

/* Whether a source file or a binary belongs to the system, a toolchain or a dependency of the program. */
bool path_is_packaged(const char *path, struct program_places program);

/* Whether `path` is, or lies under, one of the paths that the user typed. */
bool path_is_among(const char *path, const char *const *typed, size_t count);

/* Whether one of those is the file itself. */
bool path_is_one_of(const char *path, const char *const *typed, size_t count);

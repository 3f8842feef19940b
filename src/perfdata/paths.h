/* The recordings that the words after -i stand for. A folder is one recording, or else holds several. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

struct recording_paths {
	VEC(char *) paths;
};

/* A folder's recordings come in the order of their names; its other files are left out, with a warning. */
MUST_USE struct error *recording_paths_add(struct recording_paths *list, const char *path,
					   struct warnings *warnings);
void recording_paths_deinit(struct recording_paths *list);

/* Whether a file starts as a recording does. One that may not be read passes, so that opening it says why. */
bool is_recording_file(const char *path);

/* Whether a name is like "data.3", which `perf record --threads` gives to one thread's file. */
bool is_thread_file_name(const char *name);

/* Whether it is a recording, or one thread's file in the folder of a recording. */
bool is_part_of_recording(const char *path);

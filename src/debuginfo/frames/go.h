/* The lines and inlined frames of Go code that has no DWARF, from the table that its runtime keeps. */
#pragma once

#include "debuginfo/sources/files.h"

struct go_frames;

/* Cheap: the table is read when it is first asked. Any thread may ask. */
NEVER_NULL struct go_frames *go_frames_create(struct binary *binary, struct source_files *files);
void go_frames_destroy(struct go_frames *frames);

/* What is known of an address. Both are zero outside Go's functions. */
struct go_location {
	struct source_location line;
	const struct frame *frame;
};

/* `frames` may be NULL. */
struct go_location go_frames_locate(struct go_frames *frames, uint64_t address);

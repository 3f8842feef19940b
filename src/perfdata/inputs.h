/* The recordings that the words after -i stand for. A folder is one recording, or else holds several. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

struct inputs {
	VEC(char *) paths;
};

/* A folder's recordings come in the order of their names; its other files are left out, with a warning. */
MUST_USE struct error *inputs_add(struct inputs *inputs, const char *path, struct warnings *warnings);
void inputs_deinit(struct inputs *inputs);

/*
 * Functions as their authors wrote them. A definition in the source is one function, wherever it was inlined,
 * however it was cloned and whatever it was instantiated with. Code without debug data goes by its symbol.
 * Add all locations, settle, and then ask from any thread.
 */
#pragma once

#include "base/names.h"
#include "code/locations.h"

struct written_function {
	const char *label; /* its name, with what it takes to tell it from the others */
	const char *name; /* in full; of several instances, with "..." for their arguments */
	const char
		*stem; /* the same for all its instances, and in every build. NULL if it is just a symbol */
	struct source_location definition; /* no file if unknown */
	const char *mark; /* what tells it from others on its line; may be NULL */

	/* Private. */
	const char *signature; /* NULL unless it is a plain function of C++ */
	const struct image *image;
	uint64_t address; /* of its symbol */
};

struct written_functions {
	VEC(struct written_function *) all;

	/* Private. */
	struct table by_code, by_definition;
	struct names texts;
	struct arena arena;
};

void written_functions_init(struct written_functions *functions);
void written_functions_deinit(struct written_functions *functions);

/* Adds the function of each of the location's frames, which were resolved with their lines. */
void written_functions_add(struct written_functions *functions, const struct code_location *location);
void written_functions_settle(struct written_functions *functions, bool full_names);

/* The innermost at a location, or that of one of its frames. NULL if it has no name, or was not added. */
const struct written_function *written_function_at(const struct written_functions *functions,
						   const struct code_location *location);

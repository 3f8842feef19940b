/* What debug data says of the text of its source files: which names are declared where, and where code is. */
#pragma once

#include "debuginfo/debuginfo.h"

struct declared_name {
	const struct source_file *file; /* first, as it is what they are sorted by */
	const char *name; /* as in the debug data */
	uint32_t line;
};

typedef VEC(struct declared_name) declared_names;

struct code_position {
	uint64_t address;
	uint32_t line;
	uint32_t column; /* from 1, in bytes; 0 if unknown */
};

typedef VEC(struct code_position) code_positions;

/* A key for the compilation unit that holds an address; NULL if there is none. */
const void *declarations_unit_at(struct debuginfo *debuginfo, uint64_t address);

/* Adds the functions that this unit defines, ordered by their files' addresses. */
void declarations_of_unit(struct debuginfo *debuginfo, uint64_t address, declared_names *names);

/* The function at an address. Its file is NULL if it has no declaration, or if the compiler made it up. */
struct declared_name declaration_of_function(struct debuginfo *debuginfo, uint64_t address);

/* Adds those of its variables, and of the functions inlined in it, that are declared in `file`. */
void declarations_inside_function(struct debuginfo *debuginfo, uint64_t address,
				  const struct source_file *file, declared_names *names);

/* Adds the places in `file` that the code at `addresses` comes from. They may repeat. */
void positions_of_code(struct debuginfo *debuginfo, struct range addresses, const struct source_file *file,
		       code_positions *positions);

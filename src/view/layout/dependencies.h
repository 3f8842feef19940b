/*
 * What the source says of the order of a struct's members. C++ constructs them in that order, so one whose
 * initialiser reads another must stay after it; and so must one whose declaration uses another's name.
 */
#pragma once

#include "analysis/layout/advice.h"
#include "view/layout/definition.h"

struct member_dependencies {
	VEC(struct member_order) orders; /* each once */
	uint32_t unseen_constructors; /* that the class declares, and no text has defined so far */
	bool has_initialiser_lists; /* of several members */
	uint32_t given_this; /* a member of class type that is initialised with `this`; or NO_INDEX */

	/* Private. */
	const struct type_definition *definition;
	struct token class_name;
	struct table names, seen_orders;
};

/* From the definition's own text. `definition` outlives the result. */
void dependencies_init(struct member_dependencies *dependencies, const struct type_definition *definition);
void dependencies_deinit(struct member_dependencies *dependencies);

/* Adds those of the constructors that a file defines outside the class. */
void dependencies_add_file(struct member_dependencies *dependencies, const char *start, const char *end);

/* Whether the symbol may be one of the class's constructors. */
bool dependencies_is_constructor(const struct member_dependencies *dependencies, const char *raw_name);

/* A struct's definition in its new order: from its source where that can be read, else from debug data. */
#pragma once

#include "view/layout/definition.h"
#include "view/layout/layout_view.h"

struct whole_source {
	const char *start, *end;
};

/* Zeroed if `source` is NULL, or no whole file. */
struct whole_source source_text_whole(const struct source_text *source);

/* Reads the definition at the line that debug data gives. Deinitialise it if it is found. */
bool declaration_find(struct type_definition *definition, const struct type *type, uint32_t line_number,
		      const struct source_text *source, struct arena *arena);

/* `definition` is NULL if it was not found. */
struct layout_declaration declaration_of(const struct advice *advice, struct source_location place,
					 const struct type_definition *definition, struct arena *arena);

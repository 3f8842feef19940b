/* How code is named in reports and call graphs. */
#pragma once

#include "view/dimensions/dimension.h"

/* A location's function, or its address if it has none. */
struct key_value location_function_value(struct key_context *context, const struct code_location *location);
void location_function_text(struct key_context *context, const struct code_location *location,
			    struct buffer *out);

/* Unlike the value, it is the same in every run. An unmapped location needs only its `ip`. */
uint64_t location_function_hash(const struct code_location *location);

/* "file:line". */
void location_line_text(struct key_context *context, const struct code_location *location,
			struct buffer *out);

/* "[.] " or "[k] ", as a symbol's cell starts; and an address that has no symbol. */
void key_add_level(enum cpu_mode mode, struct buffer *out);
void key_add_address(uint64_t address, struct buffer *out);

/* Reads a function's DIE: the locations of the variables of all its scopes, its calls, and its prototype. */
#pragma once

#include "debuginfo/types/die_types.h"
#include "debuginfo/types/reader.h"

struct call_site {
	uint64_t return_address;
	struct die callee;
};

/* Fills the pointers, the frame base and the calls, which are sorted. They lie in `arena`. */
void die_read_function(struct die_types *types, struct die *die, struct arena *arena,
		       struct function_debug *function);

/* `entry` is the function's address if `die` has its code, else 0. It lives as long as `types`. */
NEVER_NULL struct prototype *die_read_prototype(struct die_types *types, struct die *die, uint64_t entry);

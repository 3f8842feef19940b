/* The two families of compilers that read a profile by source lines, and how each finds a place in it. */
#pragma once

#include "base/names.h"
#include "code/flow/function.h"

enum compiler { COMPILER_LLVM, COMPILER_GCC };

/* discriminators.c */

enum discriminator_form {
	DISCRIMINATORS_UNUSED, /* they mean nothing to the compiler that reads the profile */
	DISCRIMINATORS_PLAIN, /* GCC's */
	DISCRIMINATORS_PACKED, /* LLVM's, with the number of times that a loop's body was repeated */
	DISCRIMINATORS_AS_IF_PACKED, /* GCC's, given the block that LLVM's tools see in them, but no repeats
				      */
	DISCRIMINATORS_FLOW_SENSITIVE, /* LLVM's, with bits for the passes of its back end */
};

struct discriminator {
	uint32_t block; /* as the compiler numbers it when it reads the profile */
	uint32_t repeats; /* one run of the instruction does the work of so many runs of the source */
};

/* Of the function at an address, for a profile that `reader` will read. */
enum discriminator_form discriminator_form_at(struct image *image, uint64_t address, enum compiler reader);
struct discriminator discriminator_decode(uint32_t raw, enum discriminator_form form);

/* The major version of the GCC that compiled the function at an address; 0 if it was no GCC. */
unsigned gcc_version_at(struct image *image, uint64_t address);

/* source_names.c. A name is interned in `names`; it is NULL if there is none that the reader's format can
 * hold. */

const char *source_name_of_function(struct names *names, struct function_key function, enum compiler reader);
const char *source_name_of_inlined(struct names *names, const struct frame *frame, struct frame_origin origin,
				   enum compiler reader);

/* Whether GCC split it off from a function, so that a call to it is no call in the source. */
bool is_split_off(const struct symbol *symbol);

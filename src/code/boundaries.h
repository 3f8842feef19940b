/*
 * The last check of a file that no build id vouches for. A sample's address is always the start of an
 * instruction of the code that ran, and in other code it is one only by chance.
 */
#pragma once

#include "isa/isa.h"

struct binary;
struct binary_request;

/* NULL, or why the binary is not the recorded code, as a clause that follows its path. `isa` may be NULL. */
const char *boundaries_refusal(struct binary *binary, const struct binary_request *request,
			       const struct isa *isa);

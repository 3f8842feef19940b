/*
 * Who can call a function. That is known only if its address is never taken: not by code, not in data, and
 * not by being exported. The first question about a binary reads all of it. May be used from any thread.
 */
#pragma once

#include "code/flow/function.h"

/* Whether the function can be reached in some other way than by the calls that are listed below. */
bool function_is_address_taken(struct function_key function);

/* The direct calls and tail calls of a function, in address order. */
const struct call_site_entry *function_call_sites(struct function_key function, size_t *count);

/* The line that asked for a wait. */
#pragma once

#include "analysis/causes/owners.h"

/*
 * As owners_of_stack(), but past the routines that wait and the program's own wrappers of locks, whose lines
 * are the same for every lock.
 */
struct own_code asker_of_wait(struct owners *owners, const struct stack *stack, uint32_t *found);

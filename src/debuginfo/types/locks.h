/* Locks, condition variables and semaphores. Their members serve one protocol, and are never parted. */
#pragma once

#include "debuginfo/types/type.h"

/* The name under which the type, or one that it renames, is a lock; else NULL. */
const char *type_as_lock(const struct type *type);

/* Whether all that a function touches through a pointer is a lock. For code without types. */
bool function_works_on_lock(const char *name);

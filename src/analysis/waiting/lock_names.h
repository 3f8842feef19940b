/*
 * Names the lock of each wait: by the futex's address if that is a global's, and else by the type of the
 * pointer that the program passed. One that has no name goes by its kind and by the function that waited.
 */
#pragma once

#include "code/store.h"
#include "profile/waits.h"

/* Sets `lock` and `routine_frames` in a table of struct wait_site. The names lie in `arena`. */
void name_locks(struct table *sites, struct code_store *code, struct arena *arena);

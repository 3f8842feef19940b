/* What the contended bytes of a cache line lie in: a lock, an object of a library's, or a larger struct. */
#pragma once

#include "analysis/layout/sharing.h"

/*
 * Fills in a sharer's `lock` and `foreign`. `resolved` is its instruction, which adds `displacement` to a
 * pointer. `is_global` says that the address lies in that instruction's binary.
 */
void enclosures_find(struct sharer *sharer, struct code_store *code, struct resolved_address resolved,
		     unsigned displacement, bool is_global);

/*
 * Gives each sharer the largest struct that another one shows its address to lie in. A function that was
 * handed a member, such as a lock, knows less than one that has the whole.
 */
void enclosures_widen(struct shared_line *line, struct code_store *code);

/*
 * --show-ref-call-graph: an event that was recorded without call chains borrows those of the first event that
 * has them. Its samples in a function are shared out among that event's stacks in the same function and
 * thread, in proportion and as whole samples. Where that event has none, they stay without callers.
 */
#pragma once

#include "code/store.h"
#include "profile/profile.h"

/*
 * A copy that shares all with `profile` but its hits and events, which lie in `arena`. In a borrowed stack,
 * the first frame is the lender's. Returns `profile` itself, and warns, if there is nothing to lend.
 */
const struct profile *profile_with_lent_callers(const struct profile *profile, struct code_store *code,
						struct arena *arena);

#include "analysis/waiting/asker.h"

#include "analysis/waiting/kinds.h"
#include "base/patterns.h"

static bool wraps_lock(const struct frame *frame)
{
	static const char *const patterns[] = {
		"*Mutex::*",	  "*Lock::*[Ll]ock*",	   "*Guard::*",
		"*Cond[Vv]ar::*", "*ConditionVariable::*", "*[Mm]utex_*lock*",
		"*[Mm]utexLock*", "*rwlock_*lock*",	   "*cond_*wait*",
		"*COND_*WAIT",
	};

	return frame && frame->name && text_matches_any(frame->name, patterns, ARRAY_SIZE(patterns));
}

struct own_code asker_of_wait(struct owners *owners, const struct stack *stack, uint32_t *found)
{
	uint32_t first = 0, at;

	for (; first + 1 < stack->depth; first++) {
		const struct symbol *symbol = code_resolve(owners->code, stack->frames[first]).symbol;

		if (!symbol || !routine_waits(symbol->raw_name))
			break;
	}
	struct own_code own = owners_of_stack(owners, stack, first, found);

	while (wraps_lock(own.frame)) {
		if (own.frame->caller) {
			own.line = own.frame->call;
			own.frame = own.frame->caller;
			continue;
		}
		struct own_code outer = owners_of_stack(owners, stack, *found + 1, &at);

		if (!outer.at.image || outer.rank < own.rank)
			break;
		own = outer;
		*found = at;
	}
	return own;
}

#include "analysis/waiting/lock_names.h"

#include <inttypes.h>

#include "analysis/data/callers.h"
#include "analysis/waiting/asker.h"
#include "analysis/waiting/kinds.h"
#include "code/symbol_names.h"

enum { ROUTINE_FRAMES = 8 }; /* at most */

/* Whether several locks read alike when their names are short. */
struct short_lock_name {
	const char *text; /* interned */
	const char *full; /* of the first */
	bool is_shared;
};

struct named_site {
	struct wait_site *site;
	const char *text, *full; /* interned */
	bool is_nameless;
};

struct named_futex {
	uint64_t futex;
	const char *name; /* NULL if it goes by several */
};

struct lock_naming {
	struct code_store *code;
	struct data_follower follower;
	struct owners owners;
	struct names texts;
	struct table short_names;
	VEC(struct named_site) named;
	struct buffer scratch;
};

/* Without optimisation, this keeps its mutex in the guard, where the type flow cannot follow it. */
static bool constructs_guard(const char *raw_name)
{
	return text_starts_with(raw_name, "_ZNSt") && strstr(raw_name, "11unique_lockI") &&
	       (strstr(raw_name, "EC1") || strstr(raw_name, "EC2"));
}

/* The frames of the library's routine that waits, with the helpers that it calls. */
static uint32_t count_routine_frames(const struct code_store *code, const struct stack *stack)
{
	uint32_t count = MIN(stack->depth, 1);

	for (uint32_t i = 1; i < MIN(stack->depth, ROUTINE_FRAMES); i++) {
		const struct symbol *symbol = code_resolve(code, stack->frames[i]).symbol;

		if (symbol && (futex_routine_kind(symbol->raw_name) || constructs_guard(symbol->raw_name)))
			count = i + 1;
	}
	return count;
}

/* Which argument of a call to `name` has the lock that a wait of this kind was for; -1 if none has. */
static int lock_argument(const char *name, enum wait_kind kind)
{
	enum wait_kind own = futex_routine_kind(name);

	if (text_equal(name, "syscall") || constructs_guard(name))
		return 1;
	if (own == WAIT_CONDITION && kind == WAIT_MUTEX)
		return strstr(name, "pthread_cond_") || text_starts_with(name, "cnd_") ? 1 : -1;
	return own && own != WAIT_THREAD ? 0 : -1;
}

static const char *name_called(const struct call *call, const char *otherwise)
{
	return call->name ? call->name : call->callee ? call->callee->raw_name : otherwise;
}

static struct data_path passed_by(struct lock_naming *naming, struct resolved_address call, int argument)
{
	struct data_path passed = lock_passed_in(call.image->isa, argument);

	return origin_in_caller(&naming->follower.origins, call, &passed);
}

/*
 * A function that ends in a jump to the routine is on no stack, and frame pointers skip one that calls it
 * too. This is what all its ways to a routine for that kind of wait agree on.
 */
static struct data_path passed_by_skipped(struct lock_naming *naming, struct function_key function,
					  const struct wait_site *site)
{
	struct data_path agreed = path_of_kind(ROOT_ANY);
	size_t count;
	const struct call *calls = calls_of_function(&naming->owners.calls, function, &count);

	array_for_each (call, calls, count) {
		struct resolved_address at = { function.image, function.symbol, call->address };
		const char *name = name_called(call, "");
		int argument = call->is_jump || !site->is_unwound ? lock_argument(name, site->kind) : -1;

		if (argument >= 0 && (site->kind != WAIT_MUTEX || futex_routine_kind(name) == WAIT_MUTEX ||
				      futex_routine_kind(name) == WAIT_CONDITION))
			agreed = path_merge(agreed, passed_by(naming, at, argument));
	}
	return agreed.kind == ROOT_ANY ? path_of_kind(ROOT_NONE) : agreed;
}

static struct data_path name_by_type(struct lock_naming *naming, const struct wait_site *site)
{
	uint32_t first = site->routine_frames;

	if (first >= site->stack.depth)
		return path_of_kind(ROOT_NONE);
	struct resolved_address at = code_resolve(naming->code, site->stack.frames[first]);
	const struct symbol *routine = code_resolve(naming->code, site->stack.frames[first - 1]).symbol;

	if (!at.symbol || !at.image->isa || !at.image->isa->integer_registers)
		return path_of_kind(ROOT_NONE);
	struct call call = calls_ending_at(&naming->owners.calls, at);
	struct stack outer = { site->stack.depth - first, site->stack.frames + first, NULL };
	/* Rust calls through a register what it calls often. */
	int argument =
		lock_argument(name_called(&call, call.kind == CALL_INDIRECT && routine && site->is_unwound
							 ? routine->raw_name
							 : ""),
			      site->kind);

	if (argument >= 0)
		return data_follow(&naming->follower, calls_function_at(&naming->owners.calls, at),
				   passed_by(naming, at, argument), &outer);
	/* The C library takes its own locks through a routine of that name, and not at the program's call. */
	if (call.kind != CALL_DIRECT || !call.callee ||
	    (!site->is_unwound &&
	     (site->kind != WAIT_MUTEX || !routine || strstr(routine->raw_name, "_private"))))
		return path_of_kind(ROOT_NONE);
	struct function_key skipped = { at.image, call.callee };

	/* The routine's own frame stands in for the one that is missing. */
	outer = (struct stack){ outer.depth + 1, outer.frames - 1, NULL };
	return data_follow(&naming->follower, skipped, passed_by_skipped(naming, skipped, site), &outer);
}

static const char *take_text(struct lock_naming *naming)
{
	const char *text = names_intern(&naming->texts, buffer_string(&naming->scratch));

	naming->scratch.size = 0;
	return text;
}

/* The program's function, unless a library's own lock is waited for: malloc's says more than its caller's. */
static const char *waiting_function(struct lock_naming *naming, const struct wait_site *site)
{
	uint32_t first = MIN(site->routine_frames, site->stack.depth - 1), found;
	struct resolved_address at = code_resolve(naming->code, site->stack.frames[first]);
	struct own_code own = asker_of_wait(&naming->owners, &site->stack, &found);

	if (own.at.image && own.rank >= RANK_INSTALLED &&
	    (!request_is_runtime(&at.image->request) || !at.symbol || at.symbol->is_nameless))
		at = own.at;
	if (own.frame && at.address == own.at.address)
		return own.frame->name;
	return at.symbol && !at.symbol->is_nameless ? binary_symbol_name(at.image->binary, at.symbol)
						    : at.image->name;
}

static void word_nameless(struct lock_naming *naming, const struct wait_site *site)
{
	buffer_printf(&naming->scratch, "(%s", wait_kind_name(site->kind));
	if (site->global.module != MODULE_UNKNOWN) {
		buffer_printf(&naming->scratch, " at %s+%#" PRIx64,
			      code_image(naming->code, site->global.module)->name,
			      site->global.offset & ~(uint64_t)7);
	} else if (site->stack.depth) {
		buffer_text(&naming->scratch, " in ");
		name_add_in_detail(&naming->scratch, waiting_function(naming, site), DETAIL_BRIEF);
	}
	buffer_char(&naming->scratch, ')');
}

static void name_site(struct lock_naming *naming, struct wait_site *site)
{
	static const enum name_detail details[ROOT_GLOBAL + 1] = {
		[ROOT_TYPE] = DETAIL_BOTH, [ROOT_LIBRARY_TYPE] = DETAIL_ARGUMENTS
	};
	struct data_path path = { 0 };
	struct named_site named = { .site = site };

	if (site->global.module != MODULE_UNKNOWN)
		path = lock_of_global(&naming->follower.origins,
				      code_image(naming->code, site->global.module), site->global.offset);
	/* An object may have been made in a global array of bytes. */
	if ((!path.root || path.is_loose) && wait_is_on_futex(site->kind)) {
		struct data_path typed = name_by_type(naming, site);

		path = typed.kind == ROOT_TYPE || !path.root ? typed : path;
	}
	named.is_nameless = !path.root;
	if (path.root) {
		path_format(&naming->scratch, &path, details[path.kind]);
		named.text = take_text(naming);
		path_format(&naming->scratch, &path, DETAIL_FULL);
		named.full = take_text(naming);
	} else {
		word_nameless(naming, site);
		named.text = named.full = take_text(naming);
	}
	struct short_lock_name *known = table_insert(&naming->short_names, &named.text, NULL);

	known->full = known->full ? known->full : named.full;
	known->is_shared |= known->full != named.full;
	vec_push(&naming->named, named);
}

/* A site whose own code tells nothing may have waited for the very locks that another one names. */
static void share_names(struct lock_naming *naming)
{
	struct table futexes = TABLE_OF(struct named_futex, futex);
	bool is_new;

	vec_for_each (named, &naming->named) {
		array_for_each (futex, named->site->futexes,
				named->is_nameless ? 0 : ARRAY_SIZE(named->site->futexes)) {
			struct named_futex *known = table_insert(&futexes, futex, &is_new);

			known->name = is_new || known->name == named->site->lock ? named->site->lock : NULL;
		}
	}
	vec_for_each (named, &naming->named) {
		const struct named_futex *least = table_find(&futexes, &named->site->futexes[0]),
					 *most = table_find(&futexes, &named->site->futexes[1]);

		if (named->is_nameless && least && most && least->futex && least->name &&
		    least->name == most->name)
			named->site->lock = least->name;
	}
	table_deinit(&futexes);
}

void name_locks(struct table *sites, struct code_store *code, struct arena *arena)
{
	struct lock_naming naming = { code, .short_names = TABLE_OF(struct short_lock_name, text) };

	data_follower_init(&naming.follower, code, 0);
	owners_init(&naming.owners, code);
	table_for_each (struct wait_site, site, sites) {
		site->routine_frames = count_routine_frames(code, &site->stack);
		if (wait_kind_state(site->kind) == STATE_LOCK)
			name_site(&naming, site);
	}
	vec_for_each (named, &naming.named) {
		const struct short_lock_name *known = table_find(&naming.short_names, &named->text);

		named->site->lock = known->is_shared ? named->full : named->text;
	}
	share_names(&naming);
	arena_adopt(arena, &naming.texts.text);
	names_deinit(&naming.texts);
	table_deinit(&naming.short_names);
	vec_deinit(&naming.named);
	buffer_deinit(&naming.scratch);
	owners_deinit(&naming.owners);
	data_follower_deinit(&naming.follower);
}

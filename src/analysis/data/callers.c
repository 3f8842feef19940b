#include "analysis/data/callers.h"

#include "code/flow/call_sites.h"

enum {
	MOST_CALL_SITES = 16, /* more than these hardly ever agree */
	LARGEST_CALLER = 16384, /* in bytes: a larger one is analysed only if a stack leads to it */
	MOST_CALLERS = 8, /* how far a parameter is followed */
};

/* A path in a function. */
struct placed_path {
	struct function_key function;
	struct data_path path;
};

struct frame_step {
	struct frame_step_key {
		struct placed_path inner;
		struct code_address caller;
	} key;
	struct placed_path outer; /* useless if the frame does not tell */
};

struct sites_step {
	struct sites_step_key {
		struct placed_path inner;
		uint64_t depth;
	} key;
	struct data_path agreed;
};

void data_follower_init(struct data_follower *follower, const struct code_store *code, unsigned worker)
{
	*follower = (struct data_follower){ .code = code,
					    .by_frame = TABLE_OF(struct frame_step, key),
					    .by_sites = TABLE_OF(struct sites_step, key) };
	origin_finder_init(&follower->origins, code, worker);
	calls_init(&follower->calls);
}

void data_follower_deinit(struct data_follower *follower)
{
	origin_finder_deinit(&follower->origins);
	calls_deinit(&follower->calls);
	table_deinit(&follower->by_frame);
	table_deinit(&follower->by_sites);
}

/* A caller's name is taken unless it says less: its container's type says less than a parameter's name. */
static struct data_path better_of(struct data_path inner, struct data_path outer)
{
	return outer.kind > ROOT_ANY && outer.kind >= inner.kind ? outer : inner;
}

static bool is_passed_on(const struct placed_path *inner, const struct placed_path *outer)
{
	return outer->function.symbol == inner->function.symbol &&
	       outer->path.parameter == inner->path.parameter && outer->path.members == inner->path.members;
}

static struct data_path follow_sites(struct data_follower *follower, struct placed_path inner,
				     unsigned depth);

/* If the callers further out do not agree, the nearest still may, as two calls in one function do. */
static struct data_path ask_all_sites(struct data_follower *follower, struct placed_path inner,
				      unsigned depth)
{
	struct data_path nearest = { .kind = ROOT_ANY }, furthest = nearest;
	size_t count;
	const struct call_site_entry *sites = function_call_sites(inner.function, &count);

	array_for_each (site, sites, count <= MOST_CALL_SITES ? count : 0) {
		struct resolved_address call = {
			inner.function.image, binary_symbol_at(inner.function.image->binary, site->address),
			site->address
		};
		if (call.symbol->end - call.symbol->start > LARGEST_CALLER)
			return inner.path;
		struct placed_path outer = { calls_function_at(&follower->calls, call),
					     origin_in_caller(&follower->origins, call, &inner.path) };

		if (is_passed_on(&inner, &outer))
			continue;
		nearest = path_merge(nearest, outer.path);
		furthest = path_merge(furthest,
				      path_without_parameter(follow_sites(follower, outer, depth + 1)));
		if (path_is_useless(&nearest) && path_is_useless(&furthest))
			break;
	}
	return better_of(better_of(inner.path, nearest), furthest);
}

static struct data_path follow_sites(struct data_follower *follower, struct placed_path inner, unsigned depth)
{
	struct sites_step_key key = { inner, depth };

	if (!inner.path.parameter || depth == MOST_CALLERS || function_is_address_taken(inner.function))
		return inner.path;
	const struct sites_step *known = table_find(&follower->by_sites, &key);
	if (known)
		return known->agreed;
	struct data_path agreed = ask_all_sites(follower, inner, depth);

	return ((struct sites_step *)table_insert(&follower->by_sites, &key, NULL))->agreed = agreed;
}

/* What the calls of `inner` in one function agree on: a repaired stack may not tell which it was. */
static struct data_path ask_function(struct data_follower *follower, const struct placed_path *inner,
				     struct resolved_address caller)
{
	struct data_path agreed = { .kind = ROOT_ANY };
	struct function_key function = calls_function_at(&follower->calls, caller);
	size_t count;
	const struct call *calls = calls_of_function(&follower->calls, function, &count);

	array_for_each (call, calls, count) {
		if (!call_leads_to(call, caller.image, inner->function) ||
		    (caller.address != caller.symbol->start && caller.address != call->address))
			continue;
		struct resolved_address site = { caller.image, function.symbol, call->address };

		agreed = path_merge(agreed, origin_in_caller(&follower->origins, site, &inner->path));
	}
	return agreed.kind == ROOT_ANY ? (struct data_path){ 0 } : agreed;
}

static struct placed_path ask_frame(struct data_follower *follower, const struct placed_path *inner,
				    struct code_address frame)
{
	struct resolved_address caller = code_resolve(follower->code, frame);
	struct placed_path outer = { calls_function_at(&follower->calls, caller), .path.kind = ROOT_NONE };

	if (!caller.symbol)
		return outer;
	if (caller.symbol->is_plt)
		return *inner;
	if (!frame.is_return) {
		outer.path = ask_function(follower, inner, caller);
		return outer;
	}
	struct call call = calls_ending_at(&follower->calls, caller);

	/* Without the C library's debug package, its variants of memcpy() and the like have no names. */
	if (call_leads_to(&call, caller.image, inner->function) ||
	    (call.kind == CALL_BY_NAME && inner->function.symbol->is_nameless &&
	     routine_works_on_bytes(call.name)) ||
	    (call.kind == CALL_INDIRECT && function_is_address_taken(inner->function)))
		outer.path = origin_in_caller(&follower->origins, caller, &inner->path);
	return outer;
}

struct data_path data_follow(struct data_follower *follower, struct function_key function,
			     struct data_path path, const struct stack *stack)
{
	struct placed_path at = { function, path };
	uint32_t depth = stack && !stack->history ? MIN(stack->depth, MOST_CALLERS + 1) : 0;

	for (uint32_t i = 1; i < depth && at.path.parameter && stack->frames[i].module != MODULE_UNKNOWN;
	     i++) {
		struct frame_step_key key = { at, stack->frames[i] };
		bool is_new;
		struct frame_step *step = table_insert(&follower->by_frame, &key, &is_new);

		if (is_new)
			step->outer = ask_frame(follower, &at, stack->frames[i]);
		if (path_is_useless(&step->outer.path))
			break;
		at = step->outer;
		path = better_of(path, at.path);
	}
	return better_of(path, follow_sites(follower, at, 0));
}

struct data_path data_follow_access(struct data_follower *follower, const struct function *function,
				    struct traced_function *traced, uint32_t insn)
{
	return data_follow(follower, (struct function_key){ function->image, function->parts[0].symbol },
			   origin_of_access(&follower->origins, traced, insn), NULL);
}

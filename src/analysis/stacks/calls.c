#include "analysis/stacks/calls.h"

#include "base/text.h"
#include "code/flow/callees.h"

enum {
	LONGEST_THUNK = 32, /* in bytes */
	LONGEST_GO_BETWEEN = 2048, /* a longer function is not searched for the middle of a route */
	LONGEST_CALL = 8,
	USUAL_CALL = 5, /* where instructions differ in length */
};

/* What one pass over a function's code finds. */
struct body {
	const struct symbol *symbol;
	const struct call *calls; /* without the jumps through a register, which are mostly switches */
	uint32_t call_count;
	bool has_code, has_indirect_jump, sets_frame_pointer;
};

struct main_part {
	const struct symbol *symbol, *main;
};

struct known_route {
	struct route_key {
		const struct symbol *from, *to;
	} key;
	struct route route;
};

struct named_function {
	struct name_key {
		const struct image *image;
		uint64_t hash;
	} key;
	const struct symbol *symbol;
};

void calls_init(struct calls *calls)
{
	*calls = (struct calls){
		.bodies = TABLE_OF(struct body, symbol),
		.main_parts = TABLE_OF(struct main_part, symbol),
		.routes = TABLE_OF(struct known_route, key),
		.by_name = TABLE_OF(struct named_function, key),
		.named_images = TABLE_OF_KEYS(struct image *),
	};
}

void calls_deinit(struct calls *calls)
{
	table_deinit(&calls->bodies);
	table_deinit(&calls->main_parts);
	table_deinit(&calls->routes);
	table_deinit(&calls->by_name);
	table_deinit(&calls->named_images);
	arena_deinit(&calls->arena);
}

static const struct symbol *main_part_of(struct calls *calls, struct image *image,
					 const struct symbol *symbol)
{
	struct main_part *part = table_insert(&calls->main_parts, &symbol, NULL);

	if (!part->main)
		part->main = function_key_of(image, symbol).symbol;
	return part->main;
}

struct function_key calls_function_at(struct calls *calls, struct resolved_address resolved)
{
	return (struct function_key){ resolved.image,
				      resolved.symbol ? main_part_of(calls, resolved.image, resolved.symbol)
						      : NULL };
}

/* A JIT compiler patches its calls after it has logged the code, so those prove nothing. */
static bool has_lasting_code(const struct image *image)
{
	return image->isa && image->request.kind != BINARY_JIT && image->request.kind != BINARY_ANONYMOUS;
}

static struct call call_of(struct calls *calls, struct image *image, const struct insn *insn)
{
	struct call call = { .address = insn->address,
			     .kind = CALL_INDIRECT,
			     .length = insn->length,
			     .is_jump = insn->flow == FLOW_JUMP };
	const struct symbol *symbol = callee_symbol(image, insn);

	if (symbol && !symbol->is_plt) {
		call.kind = CALL_DIRECT;
		call.callee = main_part_of(calls, image, symbol);
	} else if ((call.name = callee_name(image, insn))) {
		call.kind = CALL_BY_NAME;
		call.callee = symbol;
	}
	return call;
}

static bool is_entry(const struct image *image, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(image->binary, address);

	return symbol && (address == symbol->start || address == symbol->start + symbol->entry_offset);
}

static bool decode_call(const struct image *image, uint64_t end, unsigned length, struct insn *insn)
{
	struct insn_walk walk = { image->isa, image->binary, binary_bytes(image->binary, end - length),
				  end - length, 0 };

	if (walk.code.size < length)
		return false;
	walk.code.size = length;
	insn_walk_next(&walk, insn);
	return insn->flow == FLOW_CALL && insn->length == length && !(insn->flags & INSN_INVALID);
}

/* Code cannot be read backwards, so each length is tried. A call that lands on an entry is no accident. */
struct call calls_ending_at(struct calls *calls, struct resolved_address resolved)
{
	struct image *image = resolved.image;
	struct call call = { .kind = CALL_NONE };
	uint64_t end = resolved.address + 1;
	struct insn insn;

	if (!has_lasting_code(image) || !binary_bytes(image->binary, resolved.address).size)
		return (struct call){ .kind = CALL_UNREADABLE };
	unsigned step = MAX(image->isa->alignment, 1);
	if (step == 1 && decode_call(image, end, USUAL_CALL, &insn) && insn_has_target(&insn) &&
	    is_entry(image, insn.target))
		return call_of(calls, image, &insn);
	for (unsigned length = step; length <= LONGEST_CALL; length += step) {
		if (!decode_call(image, end, length, &insn))
			continue;
		if (insn_has_target(&insn) && !is_entry(image, insn.target))
			call.kind = CALL_INDIRECT;
		else if ((call = call_of(calls, image, &insn)).kind != CALL_INDIRECT)
			break;
	}
	return call;
}

static size_t unversioned_length(const char *name)
{
	return strcspn(name, "@");
}

/* A library's own names for its functions contain the public one: __libc_malloc, __strlen_avx2. */
static bool is_known_as(const char *own, const char *called)
{
	static const struct {
		const char *called, *own;
	} aliases[] = { { "memcpy", "__memmove_" }, { "bcmp", "__memcmp_" }, { "free", "cfree" } };
	size_t length = unversioned_length(called), own_length = unversioned_length(own);

	if (own_length == length)
		return memcmp(own, called, length) == 0;
	for (size_t at = 1; own[0] == '_' && at + length <= own_length; at++)
		if (own[at - 1] == '_' && memcmp(own + at, called, length) == 0 &&
		    (at + length == own_length || own[at + length] == '_'))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (strlen(aliases[i].called) == length && text_starts_with(called, aliases[i].called) &&
		    text_starts_with(own, aliases[i].own))
			return true;
	return false;
}

bool call_leads_to(const struct call *call, const struct image *image, struct function_key callee)
{
	if (!callee.symbol)
		return false;
	if (call->callee == callee.symbol && image == callee.image)
		return true;
	return call->kind == CALL_BY_NAME && is_known_as(callee.symbol->raw_name, call->name);
}

static struct name_key name_key_of(const struct image *image, const char *name)
{
	return (struct name_key){ image, hash_bytes(name, unversioned_length(name)) };
}

const struct symbol *calls_resolve_name(struct calls *calls, const struct call *call, struct image *image)
{
	size_t unlisted = table_add(&calls->named_images, &image) ? image->symbol_count : 0;

	array_for_each (symbol, image->symbols, unlisted) {
		if (symbol->is_plt || symbol->is_local || symbol->is_nameless)
			continue;
		struct name_key key = name_key_of(image, symbol->raw_name);
		((struct named_function *)table_insert(&calls->by_name, &key, NULL))->symbol = symbol;
	}
	struct name_key key = name_key_of(image, call->name);
	const struct named_function *found = table_find(&calls->by_name, &key);
	return found && is_known_as(found->symbol->raw_name, call->name) ? found->symbol : NULL;
}

static struct body read_body(struct calls *calls, struct function_key function)
{
	struct image *image = function.image;
	const struct symbol *parts[FUNCTION_MAX_PARTS];
	size_t count = binary_function_parts(image->binary, function.symbol, parts, ARRAY_SIZE(parts));
	struct body body = { .symbol = function.symbol };
	VEC(struct call) found = { 0 };
	struct insn insn;

	for (size_t i = 0; i < count && has_lasting_code(image); i++) {
		struct insn_walk walk = { image->isa, image->binary,
					  binary_bytes(image->binary, parts[i]->start), parts[i]->start, 0 };
		uint8_t frame_pointer = image->isa->frame_pointer;

		walk.code.size =
			MIN(walk.code.size, MIN(parts[i]->end - parts[i]->start, FUNCTION_MAX_PART_SIZE));
		body.has_code |= walk.code.size != 0;
		while (walk.code.size) {
			insn_walk_next(&walk, &insn);
			body.sets_frame_pointer |=
				frame_pointer >= REG_COUNT || insn.writes & BIT(frame_pointer);
			if ((insn.flow != FLOW_CALL && insn.flow != FLOW_JUMP) ||
			    (insn.flow == FLOW_JUMP && insn_targets_parts(&insn, parts, count)))
				continue;
			struct call call = call_of(calls, image, &insn);
			if (call.is_jump && call.kind == CALL_INDIRECT)
				body.has_indirect_jump = true;
			else
				vec_push(&found, call);
		}
	}
	body.calls = vec_move_to_arena(&found, &calls->arena);
	body.call_count = found.count;
	return body;
}

static struct body body_of(struct calls *calls, struct function_key function)
{
	bool is_new;
	struct body *body = table_insert(&calls->bodies, &function.symbol, &is_new);

	if (is_new)
		*body = read_body(calls, function);
	return *body;
}

const struct call *calls_of_function(struct calls *calls, struct function_key function, size_t *count)
{
	struct body body = body_of(calls, function);

	*count = body.call_count;
	return body.calls;
}

static bool is_thunk_name(const char *name)
{
	return strstr(name, "indirect_thunk") || strstr(name, "llvm_retpoline");
}

bool calls_is_thunk(struct calls *calls, struct function_key function)
{
	const struct symbol *symbol = function.symbol;

	if (is_thunk_name(symbol->raw_name))
		return true;
	if (symbol->end - symbol->start > LONGEST_THUNK)
		return false;
	struct body body = body_of(calls, function);
	return body.has_indirect_jump && !body.call_count;
}

bool calls_may_set_frame_pointer(struct calls *calls, struct function_key function)
{
	struct body body = body_of(calls, function);

	return !body.has_code || body.sets_frame_pointer;
}

static bool goes_through_pointer(const struct call *call)
{
	return call->kind == CALL_INDIRECT ||
	       (call->kind == CALL_DIRECT && is_thunk_name(call->callee->raw_name));
}

/* Keeps the better of two routes. Of two equally good ones, it keeps what they share. */
static void offer(struct route *best, struct route route)
{
	if (route.kind > best->kind) {
		*best = route;
	} else if (route.kind == best->kind) {
		best->call = best->call == route.call ? route.call : NULL;
		best->next = best->next == route.next ? route.next : NULL;
		best->through = best->through == route.through ? route.through : NULL;
	}
}

static void offer_routes_through(struct calls *calls, struct route *best, const struct call *call,
				 struct image *image, struct function_key to)
{
	if (call->kind != CALL_DIRECT || call->callee->end - call->callee->start > LONGEST_GO_BETWEEN)
		return;
	struct body body = body_of(calls, (struct function_key){ image, call->callee });
	array_for_each (next, body.calls, body.call_count)
		if (call_leads_to(next, image, to))
			offer(best, (struct route){ next->is_jump ? ROUTE_THROUGH_JUMP : ROUTE_THROUGH_CALL,
						    call, next, call->callee });
}

static struct route find_route(struct calls *calls, struct function_key from, struct function_key to)
{
	struct body body = body_of(calls, from);
	struct route best = { .kind = body.call_count || body.has_indirect_jump || !body.has_code
					      ? ROUTE_UNKNOWN
					      : ROUTE_NONE };

	for (uint32_t i = 0; i < body.call_count; i++) {
		if (call_leads_to(&body.calls[i], from.image, to))
			offer(&best, (struct route){ .kind = ROUTE_DIRECT, .call = &body.calls[i] });
		else if (goes_through_pointer(&body.calls[i]))
			offer(&best, (struct route){ .kind = ROUTE_INDIRECT, .call = &body.calls[i] });
	}
	for (uint32_t i = 0; i < body.call_count && best.kind != ROUTE_DIRECT; i++)
		offer_routes_through(calls, &best, &body.calls[i], from.image, to);
	return best;
}

struct route calls_route(struct calls *calls, struct function_key from, struct function_key to)
{
	struct route_key key = { from.symbol, to.symbol };
	bool is_new;
	struct known_route *known = table_insert(&calls->routes, &key, &is_new);

	if (is_new)
		known->route = find_route(calls, from, to);
	return known->route;
}

const struct call *calls_last_before(struct calls *calls, struct function_key from, uint64_t address,
				     const struct function_key *to)
{
	struct body body = body_of(calls, from);
	const struct call *last = NULL;

	array_for_each (call, body.calls, body.call_count)
		if (!call->is_jump && call->address + call->length <= address &&
		    (!last || call->address > last->address) &&
		    (to ? call_leads_to(call, from.image, *to) : goes_through_pointer(call)))
			last = call;
	return last;
}

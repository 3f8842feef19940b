#include "analysis/stacks/repair.h"

enum {
	LATEST_INTERRUPT = 3, /* how many calls deep it is looked for */
	JUST_RETURNED = 64, /* in bytes after a call */
};

/* What a function has done with its return address and its frame at one instruction. */
struct frame_state {
	bool is_known;
	bool is_walked; /* a walk of frame pointers finds its return address */
	bool has_stack_frame;
};

struct known_frame {
	struct resolved_address resolved;
	struct function_key function;
	struct call call; /* before a return address */
	bool has_read_state;
	struct frame_state state;
};

struct known_frame_entry {
	struct code_address ip;
	struct known_frame *known;
};

struct skipped_entry {
	struct edge_ends {
		struct code_address callee, caller;
	} key;
	struct skipped_frames *frames;
};

void repairer_init(struct repairer *repairer, struct code_store *code)
{
	*repairer = (struct repairer){ .code = code, .known_frames = TABLE_OF(struct known_frame_entry, ip) };
	repairer->skipped = TABLE_OF(struct skipped_entry, key);
	repairer->known_edges = arena_array(&repairer->arena, struct known_edge, BIT(KNOWN_EDGE_BITS));
	calls_init(&repairer->calls);
}

void repairer_deinit(struct repairer *repairer)
{
	vec_deinit(&repairer->frames);
	vec_deinit(&repairer->interrupted);
	calls_deinit(&repairer->calls);
	rule_readers_deinit(&repairer->rules);
	table_deinit(&repairer->known_frames);
	table_deinit(&repairer->skipped);
	arena_deinit(&repairer->arena);
}

/* NULL for a place in no mapping. */
static struct known_frame *learn(struct repairer *repairer, struct code_address ip)
{
	if (ip.module == MODULE_UNKNOWN)
		return NULL;
	ip = frame_without_marks(ip);
	struct known_frame_entry *entry = table_insert(&repairer->known_frames, &ip, NULL);
	if (entry->known)
		return entry->known;

	struct known_frame *known = entry->known = arena_new(&repairer->arena, struct known_frame);
	known->resolved = code_resolve(repairer->code, ip);
	known->function = calls_function_at(&repairer->calls, known->resolved);
	if (ip.is_return)
		known->call = calls_ending_at(&repairer->calls, known->resolved);
	return known;
}

static struct frame_state read_state(struct repairer *repairer, const struct known_frame *frame)
{
	const struct isa *isa = frame->resolved.image->isa;

	if (!isa)
		return (struct frame_state){ 0 };
	if (frame->resolved.symbol && frame->resolved.symbol->is_plt)
		return (struct frame_state){ .is_known = true };

	/* Go keeps frame pointers, and its .debug_frame does not say so. */
	bool has_link = isa->link_register != REG_NONE;
	const struct frame_rules *rules = rule_readers_find(&repairer->rules, frame->resolved, has_link);
	struct frame_shape shape;
	if (rules && rules_shape(rules, &shape)) {
		uint8_t base = isa->register_from_dwarf ? isa->register_from_dwarf(shape.base) : REG_OTHER;

		return (struct frame_state){ true,
					     has_link ? shape.saves_return_address
						      : base != isa->stack_pointer,
					     base != isa->stack_pointer || shape.size > isa->abi.entry_cfa };
	}
	if (rules || !frame->function.symbol)
		return (struct frame_state){ 0 };
	return (struct frame_state){ .is_known = frame->resolved.address == frame->function.symbol->start ||
						 (!has_link && !calls_may_set_frame_pointer(
								       &repairer->calls, frame->function)) };
}

static struct frame_state state_of(struct repairer *repairer, struct known_frame *frame)
{
	if (!frame->has_read_state)
		frame->state = read_state(repairer, frame);
	frame->has_read_state = true;
	return frame->state;
}

static bool is_surely_frameless(struct repairer *repairer, struct known_frame *frame)
{
	struct frame_state state = state_of(repairer, frame);

	return state.is_known && !state.is_walked;
}

bool repairer_is_broken_at(struct repairer *repairer, struct code_address callee,
			   const struct code_address *caller)
{
	const struct known_frame *next = caller ? learn(repairer, *caller) : NULL;

	if (next && (!caller->is_return || next->call.kind != CALL_NONE))
		return false;
	struct known_frame *frame = learn(repairer, callee);
	return frame && is_surely_frameless(repairer, frame);
}

static bool is_same_function(const struct known_frame *a, const struct known_frame *b)
{
	return a && b && a->function.symbol && a->function.symbol == b->function.symbol &&
	       a->function.image == b->function.image;
}

static bool has_called(const struct known_frame *caller, const struct known_frame *callee)
{
	return call_leads_to(&caller->call, caller->resolved.image, callee->function);
}

static void keep(struct repairer *repairer, const struct code_address *frames, uint32_t index)
{
	vec_push(&repairer->frames,
		 (struct repaired_frame){ frame_without_marks(frames[index]), index, false });
}

static void add_gap(struct repairer *repairer)
{
	assert(repairer->frames.count); /* the sampled frame is always kept first */
	struct repaired_frame last = *vec_last(&repairer->frames);

	if (last.ip.module != MODULE_UNKNOWN)
		vec_push(&repairer->frames,
			 (struct repaired_frame){
				 { 0, MODULE_UNKNOWN, last.ip.mode, false }, last.source, true });
}

/* A frame by which others in the same image are placed. */
struct repair_anchor {
	struct repaired_frame frame;
	const struct known_frame *known;
};

/* Adds a frame at `call`; if which call it was is unknown, at the entry of `function`. */
static void add_caller(struct repairer *repairer, struct repair_anchor anchor, const struct symbol *function,
		       const struct call *call)
{
	struct code_address ip = anchor.frame.ip;
	bool is_return = call && !call->is_jump;
	uint64_t address = call ? call->address + (is_return ? call->length : 0) : function->start;

	ip.offset += address - (anchor.known->resolved.address + ip.is_return);
	ip.is_return = is_return;
	vec_push(&repairer->frames, (struct repaired_frame){ ip, anchor.frame.source, true });
}

/* Adds the frames on a route, from the callee's caller out to the function `from`. */
static void add_route(struct repairer *repairer, struct repair_anchor anchor, const struct symbol *from,
		      struct route route)
{
	if (route.kind == ROUTE_UNKNOWN ||
	    ((route.kind == ROUTE_THROUGH_CALL || route.kind == ROUTE_THROUGH_JUMP) && !route.through))
		add_gap(repairer);
	else if (route.through)
		add_caller(repairer, anchor, route.through, route.next);
	add_caller(repairer, anchor, from, route.call);
}

/* The route by which `skipped` can have reached `callee` and left no frame record on the way. */
static struct route route_of_skipped(struct repairer *repairer, struct function_key skipped,
				     const struct known_frame *callee)
{
	struct route route = calls_route(&repairer->calls, skipped, callee->function);
	const struct symbol *symbol = callee->function.symbol;
	bool is_private =
		callee->function.image != skipped.image && (symbol->is_local || symbol->is_nameless);

	/* Code without frame pointers can hide any number of calls. A tail call hands the frame on. */
	if ((route.kind == ROUTE_THROUGH_CALL && !(route.call && route.call->is_jump)) ||
	    (route.kind == ROUTE_INDIRECT && is_private))
		return (struct route){ .kind = ROUTE_UNKNOWN };
	return route;
}

/* Adds what a walk of frame pointers skipped between the last frame, `callee`, and its next, `caller`. */
static void add_skipped(struct repairer *repairer, struct known_frame *callee, struct repair_anchor caller,
			bool is_link)
{
	const struct call *call = &caller.known->call;
	struct repair_anchor anchor = caller;
	struct function_key skipped = { caller.known->resolved.image,
					call->kind == CALL_DIRECT ? call->callee : NULL };

	if (call->kind == CALL_NONE || call->kind == CALL_UNREADABLE || !callee->function.symbol ||
	    has_called(caller.known, callee))
		return;
	if (call->kind == CALL_BY_NAME) {
		anchor = (struct repair_anchor){ *vec_last(&repairer->frames), callee };
		skipped.image = callee->resolved.image;
		skipped.symbol = calls_resolve_name(&repairer->calls, call, skipped.image);
	}
	if (skipped.symbol && !calls_is_thunk(&repairer->calls, skipped)) {
		struct route route = route_of_skipped(repairer, skipped, callee);

		if (route.kind != ROUTE_NONE)
			add_route(repairer, anchor, skipped.symbol, route);
	} else if (!is_link && caller.known->resolved.image->isa->frame_chain == FRAME_CHAIN_RECORDS &&
		   is_surely_frameless(repairer, callee)) {
		add_gap(repairer);
	}
}

/* Once a function has made a call, its link register points into the function itself. */
static bool is_live_link(struct repairer *repairer, struct known_frame *top, const struct known_frame *link,
			 bool is_repeated, bool is_in_chain)
{
	if (!link || !top)
		return link && is_in_chain && !is_repeated;
	bool may_have_called = has_called(link, top) || link->call.kind == CALL_INDIRECT;
	if (is_same_function(top, link))
		return may_have_called && is_surely_frameless(repairer, top) &&
		       !(is_in_chain && is_repeated && state_of(repairer, top).has_stack_frame);
	if (is_repeated)
		return false;
	if (may_have_called && top->function.symbol)
		return true;
	struct frame_state state = state_of(repairer, top);
	if (state.is_known)
		return !state.is_walked;
	if (!top->function.symbol && top->resolved.image == link->resolved.image)
		return is_in_chain;
	return link->call.kind != CALL_NONE;
}

/* A function that never saved its link register has an old value where the kernel looks for it. */
static bool is_stale_slot(struct repairer *repairer, struct known_frame *top, const struct known_frame *link,
			  const struct known_frame *slot)
{
	struct frame_state state = top ? state_of(repairer, top) : (struct frame_state){ 0 };

	if (state.is_known)
		return !state.is_walked && state.has_stack_frame;
	return is_same_function(link, slot) && slot->call.kind == CALL_DIRECT && !has_called(slot, link);
}

static bool is_same_place(struct code_address a, struct code_address b)
{
	return a.offset == b.offset && a.module == b.module;
}

/* What was added from `first` on is what the edge lacks. */
static void remember_edge(struct repairer *repairer, struct edge_ends ends, size_t first)
{
	struct skipped_entry *entry =
		first < repairer->frames.count ? table_insert(&repairer->skipped, &ends, NULL) : NULL;

	if (entry && !entry->frames) {
		entry->frames = arena_new(&repairer->arena, struct skipped_frames);
		assert(repairer->frames.count - first <= MOST_SKIPPED);
		for (size_t i = first; i < repairer->frames.count; i++)
			entry->frames->places[entry->frames->count++] = repairer->frames.items[i].ip;
	}
	*repairer_edge_slot(repairer, &ends.callee, &ends.caller) =
		(struct known_edge){ ends.callee, ends.caller, entry ? entry->frames : NULL };
}

static void keep_caller(struct repairer *repairer, const struct code_address *frames, uint32_t index,
			bool is_link)
{
	struct code_address last = vec_last(&repairer->frames)->ip;
	struct repaired_frame frame = { frame_without_marks(frames[index]), index, false };
	struct known_frame *callee = learn(repairer, last);
	const struct known_frame *caller = learn(repairer, frame.ip);
	size_t before = repairer->frames.count;

	/* A return address that follows no call is garbage, or a signal's. */
	if (callee && caller && frame.ip.mode == MODE_USER &&
	    (!last.is_return || callee->call.kind != CALL_NONE))
		add_skipped(repairer, callee, (struct repair_anchor){ frame, caller }, is_link);
	if (!is_link)
		remember_edge(repairer, (struct edge_ends){ last, frame.ip }, before);
	vec_push(&repairer->frames, frame);
}

/* Settles the link register at `index`. Returns the index of the last frame that this has dealt with. */
static uint32_t follow_link(struct repairer *repairer, const struct code_address *frames, uint32_t index,
			    uint32_t count)
{
	struct known_frame *top = learn(repairer, vec_last(&repairer->frames)->ip);
	const struct known_frame *link = learn(repairer, frames[index]);
	const struct code_address *next = index + 1 < count ? &frames[index + 1] : NULL;
	bool is_in_chain = frames[index].mode & FRAME_LINK_IN_CHAIN;

	if (next &&
	    (next->mode & FRAME_AFTER_OMITTED || (!next->is_return && next->module != MODULE_UNKNOWN)))
		next = NULL;
	bool is_repeated = next && is_same_place(frames[index], *next);
	if (is_live_link(repairer, top, link, is_repeated, is_in_chain)) {
		keep_caller(repairer, frames, index, true);
		return index +
		       (is_in_chain && next && is_stale_slot(repairer, top, link, learn(repairer, *next)));
	}
	if (is_repeated)
		keep_caller(repairer, frames, ++index, true);
	return index;
}

/* Repairs the chain from `first` on, which is where the thread was interrupted. */
static void follow_chain(struct repairer *repairer, const struct code_address *frames, uint32_t first,
			 uint32_t count)
{
	keep(repairer, frames, first);
	for (uint32_t i = first + 1; i < count; i++) {
		const struct repaired_frame callee = *vec_last(&repairer->frames);

		if (frame_is_doubtful(frames[i])) {
			i = follow_link(repairer, frames, i, count);
			continue;
		}
		const struct known_edge *edge = edge_is_walked(&callee.ip, &frames[i])
							? repairer_edge_slot(repairer, &callee.ip, &frames[i])
							: NULL;
		if (edge && !edge_is(edge, &callee.ip, &frames[i])) {
			keep_caller(repairer, frames, i, false);
			continue;
		}
		for (uint32_t j = 0; edge && edge->skipped && j < edge->skipped->count; j++) {
			struct code_address ip = edge->skipped->places[j];

			vec_push(&repairer->frames,
				 (struct repaired_frame){
					 ip, ip.module == frames[i].module ? i : callee.source, true });
		}
		keep(repairer, frames, i);
	}
}

/* The frames of the interrupt that may have to do with the sample: those in its mode, up to a gap. */
struct interrupt {
	struct repair_anchor frames[LATEST_INTERRUPT + 1];
	uint32_t count;
};

static struct interrupt interrupt_of(struct repairer *repairer, const struct code_address *frames)
{
	struct interrupt interrupt = { .count = 0 };

	vec_for_each (frame, &repairer->interrupted) {
		const struct known_frame *known = learn(repairer, frame->ip);

		if (!known || !known->function.symbol || interrupt.count == ARRAY_SIZE(interrupt.frames) ||
		    frame->ip.mode != frames[0].mode || frames[frame->source].mode & FRAME_AFTER_OMITTED)
			break;
		interrupt.frames[interrupt.count++] = (struct repair_anchor){ *frame, known };
	}
	return interrupt;
}

/* The bytes of code between a frame and the last call of `callee` before it; UINT64_MAX if there is none. */
static uint64_t distance_from_call(struct repairer *repairer, const struct known_frame *frame,
				   const struct function_key *callee, const struct call **call)
{
	*call = calls_last_before(&repairer->calls, frame->function, frame->resolved.address, callee);
	return *call ? frame->resolved.address - ((*call)->address + (*call)->length) : UINT64_MAX;
}

/* Of the interrupt's frames, the one whose function called the sampled one last. False if none calls it. */
static bool find_direct_caller(struct repairer *repairer, const struct interrupt *interrupt,
			       const struct known_frame *sampled, uint32_t *depth, const struct call **call)
{
	uint64_t shortest = UINT64_MAX, way_down = 0;
	bool is_found = false;

	for (uint32_t i = 0; i < interrupt->count; i++) {
		const struct known_frame *frame = interrupt->frames[i].known;
		struct route route = calls_route(&repairer->calls, frame->function, sampled->function);
		const struct call *last = NULL;

		if (route.kind == ROUTE_DIRECT && !frame->function.symbol->is_plt) {
			uint64_t distance = distance_from_call(repairer, frame, &sampled->function, &last);

			distance += last ? way_down : 0;
			if (!is_found || distance < shortest) {
				shortest = distance;
				*depth = i;
				*call = last ? last : route.call;
			}
			is_found = true;
		}
		way_down += frame->resolved.address - frame->resolved.symbol->start;
	}
	return is_found;
}

/*
 * Adds the sampled function's callers, up to one of the interrupt's frames. Returns how many of those frames
 * that has taken the place of.
 */
static uint32_t join_interrupt(struct repairer *repairer, const struct code_address *frames)
{
	const struct known_frame *sampled = learn(repairer, frames[0]), *top = learn(repairer, frames[1]);
	struct interrupt interrupt = interrupt_of(repairer, frames);
	const struct call *call = NULL;
	uint32_t depth = 0, own_depth = 0;

	if (frames[0].module == frames[1].module &&
	    (!sampled || (!sampled->function.symbol && !top->function.symbol)))
		return 1;
	/* The processor's stack of calls has the PLT entry for a function in another binary. */
	if (top && top->function.symbol && top->function.symbol->is_plt &&
	    frames[0].module != frames[1].module && repairer->interrupted.count > 1 &&
	    !repairer->interrupted.items[1].is_added && !repairer->interrupted.items[1].ip.is_return)
		return 1;
	if (!sampled || !sampled->function.symbol)
		interrupt.count = 0;
	while (own_depth < interrupt.count && !is_same_function(sampled, interrupt.frames[own_depth].known))
		own_depth++;
	bool is_in_chain = own_depth < interrupt.count;
	/* The interrupt came in the sampled function, or in one that this called. */
	if (is_in_chain && own_depth < 2)
		return own_depth + 1;
	/* It had returned, and its caller may have gone on to call another. */
	interrupt.count = own_depth;
	if (find_direct_caller(repairer, &interrupt, sampled, &depth, &call)) {
		add_caller(repairer, interrupt.frames[depth], interrupt.frames[depth].known->function.symbol,
			   call);
		return depth + 1;
	}
	if (is_in_chain)
		return own_depth + 1;
	for (depth = 0; depth < interrupt.count; depth++) {
		const struct known_frame *frame = interrupt.frames[depth].known;
		struct route route = calls_route(&repairer->calls, frame->function, sampled->function);

		if (route.kind < ROUTE_INDIRECT ||
		    (route.kind == ROUTE_INDIRECT &&
		     distance_from_call(repairer, frame, NULL, &route.call) > JUST_RETURNED))
			continue;
		add_route(repairer, interrupt.frames[depth], frame->function.symbol, route);
		return depth + 1;
	}
	add_gap(repairer);
	return 1;
}

bool repairer_run(struct repairer *repairer, const struct code_address *frames, uint32_t count)
{
	bool is_late = count > 1 && frames[1].mode & FRAME_INTERRUPT;

	repairer->frames.count = 0;
	if (!count)
		return false;
	follow_chain(repairer, frames, is_late, count);
	if (is_late) {
		repairer->interrupted.count = 0;
		vec_for_each (frame, &repairer->frames)
			vec_push(&repairer->interrupted, *frame);
		repairer->frames.count = 0;
		keep(repairer, frames, 0);
		for (size_t i = join_interrupt(repairer, frames); i < repairer->interrupted.count; i++)
			if (repairer->interrupted.items[i].is_added &&
			    repairer->interrupted.items[i].ip.module == MODULE_UNKNOWN)
				add_gap(repairer);
			else
				vec_push(&repairer->frames, repairer->interrupted.items[i]);
	}
	bool differs = repairer->frames.count != count;
	vec_for_each (frame, &repairer->frames)
		differs |= frame->is_added;
	return differs;
}

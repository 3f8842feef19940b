#include "profile/count/stacks.h"

enum { LONGEST_FOLDED_LOOP = 32, LONG_REST = 4, CALLERS_IN_DOUBT = 3 };

struct stack_entry {
	uint64_t hash;
	struct stack *stack;
};

void stacks_init(struct stacks *stacks, unsigned max_depth, unsigned keep)
{
	*stacks = (struct stacks){ .max_depth = max_depth,
				   .with_history = keep & KEEP_HISTORY,
				   .with_unmapped = keep & KEEP_UNMAPPED_CALLERS,
				   .by_hash = TABLE_OF(struct stack_entry, hash) };
}

void stacks_deinit(struct stacks *stacks)
{
	table_deinit(&stacks->by_hash);
	vec_deinit(&stacks->frames);
	vec_deinit(&stacks->unmapped);
	vec_deinit(&stacks->history);
	vec_deinit(&stacks->branches);
}

/* The sample's own address has a row already, and 0 is what the others become. */
static inline void add_unmapped(struct stacks *stacks, struct code_address ip)
{
	const struct code_address *own = stacks->frames.items;

	if (stacks->with_unmapped && ip.offset && (own->module != MODULE_UNKNOWN || own->offset != ip.offset))
		vec_push(&stacks->unmapped, ip);
}

/*
 * Code without frame pointers makes the kernel follow garbage. Each such address would be a frame of its own,
 * and each such stack distinct, so they lose their addresses and a row of them becomes one.
 */
static inline void push(struct stacks *stacks, struct code_address ip, bool is_return)
{
	if (stacks->depth++ >= stacks->max_depth)
		return;
	if (ip.module != MODULE_UNKNOWN) {
		vec_push(&stacks->frames, (struct code_address){ ip.offset, ip.module, ip.mode, is_return });
		return;
	}
	add_unmapped(stacks, ip);
	if (stacks->frames.count == 1 || vec_last(&stacks->frames)->module != MODULE_UNKNOWN ||
	    frame_is_doubtful(*vec_last(&stacks->frames)))
		vec_push(&stacks->frames, (struct code_address){ 0, MODULE_UNKNOWN, ip.mode, false });
}

/* Pushes the frame at `index`, and those after it that are as unmapped. Returns the index of the last. */
static inline uint32_t push_from(struct stacks *stacks, struct words chain, uint32_t index,
				 enum cpu_mode mode, bool is_return, struct locator *locator)
{
	uint64_t address = words_at(chain, index);
	const struct cached_range *cached = locator_range(locator, address, mode);
	struct code_address ip = cached_range_address(cached, address);

	push(stacks, ip, is_return);
	if (ip.module != MODULE_UNKNOWN || chain.count - index <= LONG_REST)
		return index;
	uint32_t last = chain_last_within(chain, index, cached);
	for (uint32_t i = index + 1;
	     stacks->with_unmapped && i <= last && stacks->depth + (i - index) <= stacks->max_depth; i++) {
		/* A list that leads back into itself repeats its addresses, and they count once. */
		ip.offset = words_at(chain, i);
		if (ip.offset != words_at(chain, i - 1))
			add_unmapped(stacks, ip);
	}
	stacks->depth += last - index;
	return last;
}

/* It does not count towards the depth. A history is not repaired, so it goes without. */
static void push_doubtful(struct stacks *stacks, struct code_address ip, enum frame_mark mark)
{
	if (stacks->with_history || stacks->depth >= stacks->max_depth)
		return;
	if (ip.module == MODULE_UNKNOWN)
		ip.offset = 0;
	ip.mode |= mark;
	ip.is_return = mark != FRAME_INTERRUPT;
	vec_push(&stacks->frames, ip);
}

/* Pushes the link register that goes with the interrupted frame at `index`. Returns the last index used. */
static uint32_t push_link(struct stacks *stacks, const struct sample *sample, uint32_t index,
			  enum cpu_mode mode, struct locator *locator)
{
	uint64_t link;

	if (sample->event->has_link_in_chains && index + 1 < sample->chain.count &&
	    (link = words_at(sample->chain, index + 1)) < CHAIN_FIRST_MARKER) {
		push_doubtful(stacks, locator_code(locator, link, mode), FRAME_LINK_IN_CHAIN);
		return index + 1;
	}
	if (mode == MODE_USER && sample_link_register(sample, &link))
		push_doubtful(stacks, locate_signed_caller(link, mode, locator), FRAME_LINK);
	return index;
}

static inline struct code_address unwound_caller(const struct stacks *stacks, uint64_t address,
						 struct locator *locator)
{
	struct code_address ip = locator_code(locator, address, MODE_USER);

	if (ip.module != MODULE_UNKNOWN && !stacks->with_history)
		ip.mode |= FRAME_UNWOUND;
	return ip;
}

/*
 * Pushes the callers in a chain. Its first address is where the interrupt came, which as a rule is the
 * sample's own; its first in another mode is where that was interrupted. Returns the mode of the last frame.
 */
static enum cpu_mode push_chain(struct stacks *stacks, const struct sample *sample, bool kernel_only,
				struct locator *locator)
{
	const struct words chain = sample->chain;
	bool is_first = true, is_signed = sample->event->signs_return_addresses;
	enum cpu_mode mode = sample->mode, last_mode = mode;

	for (uint32_t i = 0; i < chain.count; i++) {
		uint64_t address = words_at(chain, i);

		if (address >= CHAIN_FIRST_MARKER) {
			mode = chain_marker_mode(address);
			continue;
		}
		if (kernel_only && mode == MODE_USER && last_mode == MODE_USER)
			break;
		if (!is_first && mode == last_mode) {
			if (sample->event->has_unwound_chains)
				push(stacks, unwound_caller(stacks, address, locator), true);
			else if (is_signed)
				push(stacks, locate_signed_caller(address, mode, locator), true);
			else
				i = push_from(stacks, chain, i, mode, true, locator);
			continue;
		}
		if (is_first && chain_starts_too_late(sample, mode))
			continue;
		if (mode != last_mode)
			push(stacks, locator_code(locator, address, mode), false);
		else if (address != sample->ip && sample->event->may_interrupt_late)
			push_doubtful(stacks, locator_code(locator, address, mode), FRAME_INTERRUPT);
		if (!kernel_only || mode != MODE_USER)
			i = push_link(stacks, sample, i, mode, locator);
		is_first = false;
		last_mode = mode;
	}
	return last_mode;
}

static void push_unwound(struct stacks *stacks, const struct sample *sample, struct words unwound,
			 enum cpu_mode last_mode, struct locator *locator)
{
	for (uint32_t i = 0; i < unwound.count; i++) {
		struct code_address ip = i ? unwound_caller(stacks, words_at(unwound, i), locator)
					   : locator_code(locator, words_at(unwound, 0), MODE_USER);

		if (i || last_mode != MODE_USER)
			push(stacks, ip, i > 0);
		else if (sample->mode == MODE_USER && words_at(unwound, 0) != sample->ip &&
			 sample->event->may_interrupt_late)
			push_doubtful(stacks, ip, FRAME_INTERRUPT);
	}
}

static void push_callers(struct stacks *stacks, const struct sample *sample, struct words unwound,
			 struct locator *locator)
{
	bool has_call_stack = sample->event->branch_filter & BRANCH_CALL_STACK && sample_branch_count(sample);
	enum cpu_mode mode = push_chain(stacks, sample, has_call_stack || unwound.count, locator);

	if (has_call_stack) {
		if (mode != MODE_USER)
			push(stacks, locator_code(locator, sample_branch(sample, 0).to, MODE_USER), false);
		else if (sample->is_exact && sample->mode == MODE_USER && sample->event->may_interrupt_late)
			push_doubtful(stacks, locator_code(locator, sample_branch(sample, 0).to, MODE_USER),
				      FRAME_INTERRUPT);
		for (uint32_t i = 0; i < sample_branch_count(sample); i++)
			push(stacks, locator_code(locator, sample_branch(sample, i).from, MODE_USER), false);
		return;
	}
	push_unwound(stacks, sample, unwound, mode, locator);
}

/* How many times the `length` branches at the start of `branches` come again right after. */
static size_t repeats_of(const struct branch *branches, size_t count, size_t length)
{
	size_t same = 0;

	while (length + same < count && branches[same].from == branches[length + same].from)
		same++;
	return same / length;
}

static void push_branch(struct stacks *stacks, const struct branch *branch, struct history_sums source,
			struct locator *locator)
{
	struct code_address from = locator_code(locator, branch->from, MODE_UNKNOWN),
			    to = locator_code(locator, branch->to, MODE_UNKNOWN);

	if (from.module == MODULE_UNKNOWN || to.module == MODULE_UNKNOWN ||
	    stacks->frames.count + 2 > stacks->max_depth)
		return;
	source.count = source.as_source = 1;
	source.cycles = branch->cycles;
	vec_push(&stacks->frames, to);
	vec_push(&stacks->history, (struct history_sums){ .count = 1,
							  .predicted = !branch->mispredicted,
							  .aborted = branch->aborted });
	vec_push(&stacks->frames, from);
	vec_push(&stacks->history, source);
}

/* Each branch, newest first, as its target and its source. A loop's trips are folded into the newest. */
static void push_history(struct stacks *stacks, const struct sample *sample, struct locator *locator)
{
	stacks->branches.count = 0;
	for (uint32_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		if (branch_was_executed(&branch))
			vec_push(&stacks->branches, branch);
	}

	const struct branch *branches = stacks->branches.items;
	for (size_t left = stacks->branches.count; left;) {
		size_t length = 1, repeats;

		while (!(repeats = repeats_of(branches, left, length)) && 2 * length < left &&
		       length < LONGEST_FOLDED_LOOP)
			length++;
		if (!repeats)
			length = 1;
		struct history_sums folded = { .iterations = repeats };
		for (size_t i = length; i < length * (repeats + 1); i++)
			folded.iteration_cycles += branches[i].cycles;
		for (size_t i = 0; i < length; i++)
			push_branch(stacks, &branches[i], i ? (struct history_sums){ 0 } : folded, locator);
		branches += length * (repeats + 1);
		left -= length * (repeats + 1);
	}
}

bool stacks_build(struct stacks *stacks, const struct sample *sample, struct code_address ip,
		  struct words unwound, struct locator *locator)
{
	bool has_history = stacks->with_history && event_has_branches(sample->event);

	if (!sample->chain.count && !unwound.count && !has_history &&
	    !(sample->event->branch_filter & BRANCH_CALL_STACK))
		return false;
	stacks->frames.count = stacks->history.count = stacks->unmapped.count = 0;
	if (has_history)
		push_history(stacks, sample, locator);
	if (!stacks->frames.count)
		vec_push(&stacks->frames, ip);
	stacks->depth = stacks->frames.count;
	push_callers(stacks, sample, unwound, locator);
	while (stacks->with_history && stacks->history.count < stacks->frames.count)
		vec_push(&stacks->history, (struct history_sums){ 0 });
	return true;
}

/*
 * The last frame is the omitted one nearest to the sample, by which a repair knows of recursion. Its function
 * is no farther away than a large one is long.
 */
bool stacks_cut_to_start(struct stacks *stacks)
{
	struct code_address *frames = stacks->frames.items, nearest = { .module = MODULE_UNKNOWN };
	uint64_t shortest = UINT16_MAX;
	size_t kept = 1, callers = 0, wanted = 1;
	bool needs_repair = false, has_omitted = false;

	for (size_t i = 1; i < stacks->frames.count; i++) {
		struct code_address frame = frames[i];

		callers = frame.module != MODULE_UNKNOWN && !frame.is_return
				  ? 0
				  : callers + !frame_is_doubtful(frame);
		wanted = frame_is_doubtful(frame) ? CALLERS_IN_DOUBT : wanted;
		if (callers > wanted) {
			uint64_t distance = MIN(frame.offset - frames->offset, frames->offset - frame.offset);

			if (distance < shortest && frame.module == frames->module) {
				shortest = distance;
				nearest = frame;
			}
			has_omitted = true;
			continue;
		}
		needs_repair |= frame.module != MODULE_UNKNOWN &&
				(frame_is_doubtful(frame) || (frame.is_return && frame.mode == MODE_USER));
		frame.mode |= has_omitted ? FRAME_AFTER_OMITTED : 0;
		frames[kept++] = frame;
		has_omitted = false;
	}
	nearest.mode |= FRAME_AFTER_OMITTED;
	if (nearest.module != MODULE_UNKNOWN)
		frames[kept++] = nearest;
	stacks->frames.count = kept;
	return needs_repair;
}

const struct stack *stacks_intern(struct stacks *stacks, const struct stack *stack, const struct hit_key *key,
				  struct arena *arena)
{
	size_t size = stack->depth * sizeof(struct code_address);
	uint64_t hash = hash_bytes(stack->frames, size);
	struct stack_entry *entry;

	/* A history has sums of its own, so two hits must not share one. */
	if (stacks->with_history)
		hash = hash_mix(hash, hash_bytes(key, offsetof(struct hit_key, stack)));
	while ((entry = table_insert(&stacks->by_hash, &hash, NULL))->stack &&
	       (entry->stack->depth != stack->depth ||
		memcmp(entry->stack->frames, stack->frames, size) != 0))
		hash++;
	if (!entry->stack) {
		entry->stack = arena_new(arena, struct stack);
		*entry->stack = (struct stack){ stack->depth, arena_copy(arena, stack->frames, size), NULL };
		if (stacks->with_history)
			entry->stack->history = arena_array(arena, struct history_sums, stack->depth);
	}
	for (size_t i = 0; stacks->with_history && i < stack->depth; i++)
		history_sums_add(&entry->stack->history[i], &stack->history[i]);
	return entry->stack;
}

const struct stack *stacks_keep(struct stacks *stacks, const struct hit_key *key, struct arena *arena)
{
	size_t first = !stacks->with_history;

	return stacks_intern(stacks,
			     &(struct stack){ stacks->frames.count - first, stacks->frames.items + first,
					      stacks->history.items },
			     key, arena);
}

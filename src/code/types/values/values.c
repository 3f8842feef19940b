/*
 * One pass over the blocks in reverse postorder. Where paths meet with different values, or a loop starts, a
 * location holds only a pending join; the join is made if something reads it. values_simplify() then
 * finds the joins that join a value with itself.
 */
#include "code/types/values/numbering.h"

/* In a state: the join that this location would have at the block in the low bits, or at the entry. */
#define PENDING_JOIN UINT32_C(0x80000000)
#define PENDING_ENTRY UINT32_MAX

static uint32_t *states_of(const struct value_numbering *numbering, uint32_t *states, uint32_t block)
{
	return states + (size_t)block * numbering->values->location_count;
}

uint32_t numbering_value_of(struct value_numbering *numbering, uint32_t location, uint32_t state)
{
	struct values *values = numbering->values;

	if (!(state & PENDING_JOIN))
		return state;
	bool is_entry = state == PENDING_ENTRY;
	uint32_t block = is_entry ? 0 : state & ~PENDING_JOIN;
	uint32_t *kept = is_entry ? &values->at_entry[location]
				  : &states_of(numbering, values->at_blocks, block)[location];

	if (*kept == (is_entry ? VALUE_UNKNOWN : state)) {
		*kept = add_value(numbering, (struct ssa_value){ .kind = is_entry ? VALUE_ENTRY : VALUE_JOIN,
								 .a = location });
		numbering->list.items[*kept].insn = numbering->subject->graph->blocks[block].first;
		if (!is_entry)
			vec_push(&numbering->open_joins, (struct definition){ location, *kept });
	}
	return *kept;
}

static void enter_block(struct value_numbering *numbering, uint32_t index)
{
	const struct block_order *order = &numbering->subject->order;
	const struct block *block = &numbering->subject->graph->blocks[index];
	uint32_t count = numbering->values->location_count,
		 *state = states_of(numbering, numbering->at_ends, index);
	bool is_first = true, is_open = order->ranks[index].root == index;

	for (uint32_t i = 0; i < block->predecessor_count && !is_open; i++) {
		uint32_t from = block->predecessors[i];
		const uint32_t *other = states_of(numbering, numbering->at_ends, from);

		if (!edge_counts(order, from, index))
			continue;
		is_open = order->ranks[from].position >= order->ranks[index].position;
		for (uint32_t j = 0; j < count; j++)
			state[j] = is_first || state[j] == other[j] ? other[j] : PENDING_JOIN | index;
		is_first = false;
	}
	for (uint32_t j = 0; is_open && j < count; j++)
		state[j] = index || block->predecessor_count ? PENDING_JOIN | index : PENDING_ENTRY;
	memcpy(states_of(numbering, numbering->values->at_blocks, index), state, count * sizeof *state);
	numbering->state = state;
}

static bool is_null_on_edge(const struct value_numbering *numbering, uint32_t value, uint32_t from,
			    uint32_t to)
{
	const struct block *block = &numbering->subject->graph->blocks[from];
	enum insn_condition if_null = to == from + 1 ? CONDITION_NOT_EQUAL : CONDITION_EQUAL;

	return value && value == numbering->tested[from] && block->successor_count == 2 &&
	       numbering->subject->function->insns[block_last(block)].condition == if_null;
}

static void close_join(struct value_numbering *numbering, struct definition join)
{
	const struct typed_function *subject = numbering->subject;
	uint32_t index = subject->graph->block_of[numbering->list.items[join.value].insn],
		 first = numbering->inputs.count;
	const struct block *block = &subject->graph->blocks[index];

	if (subject->order.ranks[index].root == index)
		vec_push(&numbering->inputs,
			 (struct join_input){
				 index ? VALUE_UNKNOWN
				       : numbering_value_of(numbering, join.location, PENDING_ENTRY),
				 block->first, false });
	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		uint32_t from = block->predecessors[i];

		if (!edge_counts(&subject->order, from, index))
			continue;
		uint32_t value =
			numbering_value_of(numbering, join.location,
					   states_of(numbering, numbering->at_ends, from)[join.location]);
		bool is_null = is_null_on_edge(numbering, value, from, index);
		if (numbering->inputs.count == first || vec_last(&numbering->inputs)->value != value ||
		    vec_last(&numbering->inputs)->is_null != is_null)
			vec_push(&numbering->inputs,
				 (struct join_input){ value, block_last(&subject->graph->blocks[from]),
						      is_null });
	}
	numbering->list.items[join.value].a = first;
	numbering->list.items[join.value].b = numbering->inputs.count - first;
}

/* Replaces each pending join with the join, if that was made. */
static void resolve_pending_joins(struct value_numbering *numbering)
{
	struct values *values = numbering->values;

	for (uint32_t i = 0; i < numbering->subject->graph->block_count; i++) {
		uint32_t block = numbering->subject->order.blocks[i],
			 *state = states_of(numbering, values->at_blocks, block);

		for (uint32_t j = 0; j < values->location_count; j++) {
			if (state[j] == PENDING_ENTRY)
				state[j] = values->at_entry[j];
			else if (state[j] == (PENDING_JOIN | block))
				state[j] = VALUE_UNKNOWN;
			else if (state[j] & PENDING_JOIN)
				state[j] =
					states_of(numbering, values->at_blocks, state[j] & ~PENDING_JOIN)[j];
		}
	}
}

/* A counting sort by block, with what a block starts with before what its instructions make. */
static void order_values(struct values *values, const struct typed_function *subject)
{
	uint32_t *keys = arena_array(subject->arena, uint32_t, values->count);
	uint32_t *starts = arena_array(subject->arena, uint32_t, 2 * (size_t)subject->graph->block_count + 2);

	for (uint32_t i = FIRST_OWN_VALUE; i < values->count; i++) {
		const struct ssa_value *value = &values->list[i];
		bool is_at_start = value->kind == VALUE_JOIN && !value->scale;

		keys[i] = value->kind == VALUE_ENTRY
				  ? 0
				  : 2 * subject->order.ranks[subject->graph->block_of[value->insn]].position +
					    2 - is_at_start;
		starts[keys[i] + 1]++;
	}
	for (uint32_t i = 0; i < 2 * subject->graph->block_count; i++)
		starts[i + 1] += starts[i];
	values->order_count = values->count - FIRST_OWN_VALUE;
	values->order = arena_array(subject->arena, uint32_t, values->order_count);
	for (uint32_t i = FIRST_OWN_VALUE; i < values->count; i++)
		values->order[starts[keys[i]]++] = i;
}

static void number_blocks(struct value_numbering *numbering)
{
	const struct typed_function *subject = numbering->subject;
	uint64_t table = subject->isa->table_address ? subject->isa->table_address(subject->binary) : 0;

	vec_reserve(&numbering->list, FIRST_OWN_VALUE + subject->function->insn_count);
	vec_reserve(&numbering->definitions, subject->function->insn_count);
	while (numbering->list.count < FIRST_OWN_VALUE)
		add_value(numbering, (struct ssa_value){ .kind = VALUE_OPAQUE });
	numbering->table = table ? add_offset(numbering, VALUE_IMAGE, (int64_t)table) : VALUE_UNKNOWN;
	for (uint32_t i = 0; i < subject->graph->block_count; i++) {
		const struct block *block = &subject->graph->blocks[subject->order.blocks[i]];

		enter_block(numbering, subject->order.blocks[i]);
		for (numbering->at = block->first; numbering->at <= block_last(block); numbering->at++)
			numbering_insn(numbering);
	}
	while (numbering->open_joins.count)
		close_join(numbering, numbering->open_joins.items[--numbering->open_joins.count]);
	vec_deinit(&numbering->open_joins);
	resolve_pending_joins(numbering);
}

void values_number(struct values *values, const struct typed_function *subject,
		   const struct frame_pointers *frame, const struct range *shared, size_t shared_count)
{
	struct value_numbering numbering = { .values = values, .subject = subject, .isa = subject->isa };
	struct arena *arena = subject->arena;
	size_t accesses = 0;

	*values = (struct values){ .frame = frame };
	values_choose_locations(values, subject, shared, shared_count);
	for (uint32_t i = 0; i < subject->function->insn_count; i++)
		accesses += subject->function->insns[i].access_count;
	size_t states = (size_t)subject->graph->block_count * values->location_count;
	values->accesses = arena_array(arena, struct access_values, accesses);
	values->insns = arena_array(arena, struct insn_values, subject->function->insn_count);
	values->at_entry = arena_array(arena, uint32_t, values->location_count);
	values->at_blocks = arena_array(arena, uint32_t, states);
	numbering.at_ends = arena_array(arena, uint32_t, states);
	numbering.tested = arena_array(arena, uint32_t, subject->graph->block_count);
	number_blocks(&numbering);

	values->count = numbering.list.count;
	values->call_count = numbering.calls.count;
	values->list = vec_move_to_arena(&numbering.list, arena);
	values->inputs = vec_move_to_arena(&numbering.inputs, arena);
	values->calls = vec_move_to_arena(&numbering.calls, arena);
	values->passed = vec_move_to_arena(&numbering.passed, arena);
	values->comparison_count = numbering.comparisons.count;
	values->comparisons = vec_move_to_arena(&numbering.comparisons, arena);
	values->definitions = vec_move_to_arena(&numbering.definitions, arena);
	order_values(values, subject);
	values_simplify(values, arena);
}

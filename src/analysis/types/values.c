/*
 * One pass over the blocks in reverse postorder. Where paths meet with different values, or a loop starts, a
 * location holds only a promise of a join; the join is made if something reads it. values_simplify() then
 * finds the joins that join a value with itself.
 */
#include "analysis/types/values.h"

#include "analysis/flow/callees.h"
#include "base/sort.h"
#include "base/vec.h"

/* In a state: the join that this location would have at the block in the low bits, or at the entry. */
#define PROMISED UINT32_C(0x80000000)
#define PROMISED_ENTRY UINT32_MAX

enum { STACK_WORDS_PASSED = 8 };

struct numbering {
	struct values *values;
	const struct subject *subject;
	const struct isa *isa;
	uint32_t *state; /* by location */
	uint32_t *at_ends; /* as `at_blocks` */
	uint32_t *tested; /* by block: the value that its last comparison is with 0, if any */
	uint32_t at; /* the instruction */
	uint32_t table; /* the value of the table pointer */
	VEC(struct value) list;
	VEC(struct join_input) inputs;
	VEC(struct call_values) calls;
	VEC(struct passed_value) passed;
	VEC(struct definition) definitions;
	VEC(struct definition) open_joins;
};

static uint32_t add_value(struct numbering *numbering, struct value value)
{
	value.insn = numbering->at;
	vec_push(&numbering->list, value);
	return numbering->list.count - 1;
}

static uint32_t add_sum(struct numbering *numbering, uint32_t a, uint32_t b, int64_t scale, int64_t constant)
{
	if (b == VALUE_ZERO && !constant)
		return a;
	if (scale != (int32_t)scale)
		return VALUE_UNKNOWN;
	return add_value(
		numbering,
		(struct value){
			.kind = VALUE_SUM, .a = a, .b = b, .scale = (int32_t)scale, .constant = constant });
}

static uint32_t add_offset(struct numbering *numbering, uint32_t value, int64_t offset)
{
	return add_sum(numbering, value, VALUE_ZERO, 0, offset);
}

static uint32_t *states_of(const struct numbering *numbering, uint32_t *states, uint32_t block)
{
	return states + (size_t)block * numbering->values->location_count;
}

/* Turns a location's state into a value. */
static uint32_t redeem(struct numbering *numbering, uint32_t location, uint32_t state)
{
	struct values *values = numbering->values;

	if (!(state & PROMISED))
		return state;
	bool is_entry = state == PROMISED_ENTRY;
	uint32_t block = is_entry ? 0 : state & ~PROMISED;
	uint32_t *kept = is_entry ? &values->at_entry[location]
				  : &states_of(numbering, values->at_blocks, block)[location];

	if (*kept == (is_entry ? VALUE_UNKNOWN : state)) {
		*kept = add_value(numbering, (struct value){ .kind = is_entry ? VALUE_ENTRY : VALUE_JOIN,
							     .a = location });
		numbering->list.items[*kept].insn = numbering->subject->graph->blocks[block].first;
		if (!is_entry)
			vec_push(&numbering->open_joins, (struct definition){ location, *kept });
	}
	return *kept;
}

static uint32_t read_location(struct numbering *numbering, uint32_t location)
{
	return location == NO_INDEX ? VALUE_UNKNOWN : redeem(numbering, location, numbering->state[location]);
}

static void write_location(struct numbering *numbering, uint32_t location, uint32_t value)
{
	if (location == NO_INDEX || numbering->state[location] == value)
		return;
	numbering->state[location] = value;
	vec_push(&numbering->definitions, (struct definition){ location, value });
}

static uint32_t read_register(struct numbering *numbering, uint8_t reg)
{
	if (reg == REG_NONE)
		return VALUE_ZERO;
	int64_t offset = frame_offset_in(numbering->isa, &numbering->values->frame[numbering->at], reg);

	if (offset != NOT_IN_FRAME)
		return add_offset(numbering, VALUE_FRAME, offset);
	if (reg == numbering->isa->thread_pointer)
		return VALUE_THREAD;
	if (reg == numbering->isa->table_pointer)
		return numbering->table;
	return read_location(numbering, values_register_location(numbering->values, reg));
}

static struct access_values number_access(struct numbering *numbering, const struct memory_access *access)
{
	int64_t in_frame =
		frame_offset_in(numbering->isa, &numbering->values->frame[numbering->at], access->base);
	struct access_values result = { .insn = numbering->at,
					.base = VALUE_FRAME,
					.offset = access->displacement };

	if (in_frame != NOT_IN_FRAME)
		result.offset = (int64_t)((uint64_t)result.offset + in_frame);
	else
		result.base = access->flags & ACCESS_PC_RELATIVE ? VALUE_IMAGE
								 : read_register(numbering, access->base);
	if (access->index != REG_NONE)
		result.base = add_sum(numbering, result.base, read_register(numbering, access->index),
				      access->scale, 0);
	if (access->flags & (ACCESS_THREAD | ACCESS_PER_CPU) && !(access->flags & ACCESS_PC_RELATIVE))
		result.base = add_sum(numbering, access->flags & ACCESS_THREAD ? VALUE_THREAD : VALUE_PER_CPU,
				      result.base, 1, 0);
	return result;
}

static uint32_t read_memory(struct numbering *numbering, unsigned which)
{
	const struct memory_access *access =
		&numbering->subject->function->insns[numbering->at].accesses[which];
	uint32_t index = numbering->values->insns[numbering->at].first_access + which;
	struct access_values *numbered = &numbering->values->accesses[index];
	uint32_t slot = NO_INDEX;

	if (access->size < numbering->isa->pointer_size || access->flags & ACCESS_FLOAT)
		return add_value(numbering, (struct value){ .kind = VALUE_OPAQUE });
	if (numbered->base == VALUE_THREAD && !numbered->offset && access->flags & ACCESS_THREAD)
		return VALUE_THREAD; /* it points to itself, so that code can read it */
	if (numbered->base == VALUE_FRAME && access->size == numbering->isa->pointer_size)
		slot = values_slot_location(numbering->values, numbered->offset);
	if (!numbered->loaded && slot != NO_INDEX)
		numbered->loaded = read_location(numbering, slot);
	if (!numbered->loaded)
		numbered->loaded = add_value(numbering, (struct value){ .kind = VALUE_LOAD, .a = index });
	return numbered->loaded;
}

static uint32_t read_operand(struct numbering *numbering, uint8_t operand)
{
	if (operand >= REG_MEMORY && operand < REG_MEMORY + INSN_MAX_ACCESSES)
		return read_memory(numbering, operand - REG_MEMORY);
	return read_register(numbering, operand);
}

static uint32_t add_second_word(struct numbering *numbering, uint32_t vector)
{
	struct value whole = numbering->list.items[vector];

	if (whole.kind == VALUE_PAIR)
		return whole.b;
	if (whole.kind != VALUE_LOAD)
		return VALUE_UNKNOWN;
	return add_value(
		numbering,
		(struct value){ .kind = VALUE_LOAD, .a = whole.a, .constant = numbering->isa->pointer_size });
}

static uint32_t add_choice(struct numbering *numbering, uint32_t a, uint32_t b)
{
	vec_push(&numbering->inputs, (struct join_input){ a, numbering->at, false });
	vec_push(&numbering->inputs, (struct join_input){ b, numbering->at, false });
	return add_value(
		numbering,
		(struct value){ .kind = VALUE_JOIN, .a = numbering->inputs.count - 2, .b = 2, .scale = 1 });
}

static uint32_t number_sum(struct numbering *numbering, const struct effect *effect, uint32_t a, uint32_t b)
{
	uint32_t base = effect->pc_relative	   ? VALUE_IMAGE
			: effect->thread_relative  ? VALUE_THREAD
			: effect->per_cpu_relative ? VALUE_PER_CPU
						   : VALUE_ZERO;

	if (base != VALUE_ZERO)
		a = add_sum(numbering, base, a, 1, 0);
	return add_sum(numbering, a, b, effect->kind == EFFECT_SUM ? effect->scale : -effect->scale,
		       effect->constant);
}

static uint32_t number_effect(struct numbering *numbering, const struct effect *effect)
{
	static const uint8_t with_constant[] = {
		[EFFECT_AND] = VALUE_AND, [EFFECT_OR] = VALUE_OR, [EFFECT_SHIFT_RIGHT] = VALUE_SHIFT
	};
	uint32_t a = read_operand(numbering, effect->a), b = read_operand(numbering, effect->b);
	bool is_word = effect->width == numbering->isa->pointer_size;

	switch (effect->kind) {
	case EFFECT_SUM:
	case EFFECT_SUBTRACT:
		return number_sum(numbering, effect, a, b);
	case EFFECT_MULTIPLY:
		if (effect->constant != (int32_t)effect->constant && b == VALUE_ZERO)
			return add_value(numbering, (struct value){ .kind = VALUE_PRODUCT,
								    .a = a,
								    .b = add_offset(numbering, VALUE_ZERO,
										    effect->constant) });
		return add_sum(numbering, b, a, effect->constant, 0);
	case EFFECT_ROTATE_AND:
		return add_value(numbering, (struct value){ .kind = VALUE_AND,
							    .a = VALUE_UNKNOWN,
							    .constant = effect->constant });
	case EFFECT_HIGH_PRODUCT:
		return add_value(
			numbering,
			(struct value){ .kind = VALUE_HIGH_PRODUCT, .a = a, .b = b, .constant = 32 });
	case EFFECT_PRODUCT:
		a = add_value(numbering, (struct value){ .kind = VALUE_PRODUCT,
							 .a = a,
							 .b = read_operand(numbering, effect->factor) });
		return add_sum(numbering, a, b, 1, 0);
	case EFFECT_AND:
	case EFFECT_OR:
	case EFFECT_SHIFT_RIGHT:
		if (effect->b != REG_NONE)
			return VALUE_UNKNOWN;
		return add_value(numbering, (struct value){ .kind = with_constant[effect->kind],
							    .a = a,
							    .constant = effect->constant });
	case EFFECT_SELECT:
		return add_choice(numbering, a, b);
	case EFFECT_PACK:
		return is_word ? add_value(numbering, (struct value){ .kind = VALUE_PAIR, .a = a, .b = b })
			       : VALUE_UNKNOWN;
	case EFFECT_UNPACK:
		return is_word ? add_second_word(numbering, a) : VALUE_UNKNOWN;
	default:
		return VALUE_UNKNOWN;
	}
}

static void store_in_frame(struct numbering *numbering, const struct access_values *access, unsigned size)
{
	const struct values *values = numbering->values;
	size_t count = values->location_count - values->register_count;
	unsigned word = numbering->isa->pointer_size;
	uint64_t start = SLOT_BIAS + access->offset;

	for (size_t i = count_up_to(values->slots, count, sizeof start, start - word);
	     i < count && values->slots[i] < start + size; i++) {
		uint32_t value = values->slots[i] == start ? access->stored
				 : values->slots[i] == start + word
					 ? add_second_word(numbering, access->stored)
					 : VALUE_UNKNOWN;

		write_location(numbering, values->register_count + i, value);
	}
}

static void note_comparison(struct numbering *numbering, const struct insn *insn)
{
	for (const struct effect *effect = insn->effects; effect < insn->effects + insn->effect_count;
	     effect++) {
		if (effect->kind != EFFECT_COMPARE && effect->kind != EFFECT_TEST)
			continue;
		bool is_with_zero = effect->kind == EFFECT_TEST ? effect->a == effect->b
								: effect->b == REG_NONE && !effect->constant;
		uint32_t location =
			is_with_zero ? values_register_location(numbering->values, effect->a) : NO_INDEX;

		numbering->tested[numbering->subject->graph->block_of[numbering->at]] =
			read_location(numbering, location);
	}
}

static void number_effects(struct numbering *numbering, const struct insn *insn)
{
	struct values *values = numbering->values;
	struct access_values *accesses = &values->accesses[values->insns[numbering->at].first_access];
	uint64_t unexplained = insn->writes & ~BIT(numbering->isa->stack_pointer);
	uint32_t results[INSN_MAX_EFFECTS] = { 0 };

	for (unsigned i = 0; i < insn->effect_count; i++) {
		const struct effect *effect = &insn->effects[i];
		bool is_comparison = effect->kind == EFFECT_COMPARE || effect->kind == EFFECT_TEST;

		if (!is_comparison && effect->to != numbering->isa->stack_pointer &&
		    (effect->to < REG_COUNT || effect->width >= numbering->isa->pointer_size))
			results[i] = number_effect(numbering, effect);
	}
	for (unsigned i = 0; i < insn->effect_count; i++) {
		uint8_t to = insn->effects[i].to;

		if (results[i] && to >= REG_MEMORY) {
			accesses[to - REG_MEMORY].stored = results[i];
		} else if (results[i]) {
			write_location(numbering, values_register_location(values, to), results[i]);
			unexplained &= ~BIT(to);
		}
	}
	for (; unexplained; unexplained &= unexplained - 1) {
		uint8_t reg = __builtin_ctzll(unexplained);
		bool may_point = numbering->isa->integer_registers & BIT(reg);

		write_location(numbering, values_register_location(values, reg),
			       may_point ? add_value(numbering, (struct value){ .kind = VALUE_OPAQUE })
					 : VALUE_UNKNOWN);
	}
	for (unsigned i = 0; i < insn->access_count; i++)
		if (insn->accesses[i].flags & ACCESS_WRITE && accesses[i].base == VALUE_FRAME &&
		    insn->flow == FLOW_NEXT)
			store_in_frame(numbering, &accesses[i], insn->accesses[i].size);
}

static void pass(struct numbering *numbering, const struct insn *insn, uint32_t place)
{
	const struct isa *isa = numbering->isa;
	int64_t cfa = numbering->values->frame[numbering->at].stack + isa->abi.entry_cfa;

	if (insn->flow == FLOW_CALL && isa->link_register == REG_NONE)
		cfa -= isa->pointer_size;
	uint32_t value = place < PLACE_STACK
				 ? read_register(numbering, place)
				 : read_location(numbering, values_slot_location(numbering->values,
										 cfa + place - PLACE_STACK));
	if (value != VALUE_UNKNOWN)
		vec_push(&numbering->passed, (struct passed_value){ place, value });
}

static void pass_arguments(struct numbering *numbering, const struct insn *insn, const struct callee *callee)
{
	const struct abi *abi = &numbering->isa->abi;
	struct argument arguments[MAX_ARGUMENTS];

	if (callee->is_return) {
		pass(numbering, insn, abi->integer_result);
	} else if (callee->prototype) {
		for (size_t i = arguments_place(numbering->isa, callee->prototype, arguments); i--;)
			pass(numbering, insn, arguments[i].place);
	} else if (callee->via != REG_NONE) {
		for (const uint8_t *reg = abi->integer_arguments; *reg != REG_NONE; reg++)
			pass(numbering, insn, *reg);
		for (unsigned i = 0; abi->integer_arguments[0] == REG_NONE && i < STACK_WORDS_PASSED; i++)
			pass(numbering, insn,
			     PLACE_STACK + abi->stack_arguments + i * numbering->isa->pointer_size);
	}
	if (callee->name && strstr(callee->name, "__tls_get_addr"))
		pass(numbering, insn,
		     abi->integer_arguments[0] == REG_NONE ? abi->integer_result : abi->integer_arguments[0]);
}

static void number_call(struct numbering *numbering, const struct insn *insn)
{
	const struct abi *abi = &numbering->isa->abi;
	struct call_values call = { .insn = numbering->at, .first_passed = numbering->passed.count };

	call.callee = insn->flow == FLOW_RETURN ? (struct callee){ .via = REG_NONE, .is_return = true }
						: callee_find(numbering->subject, insn);
	call.target = read_operand(numbering, call.callee.via);
	pass_arguments(numbering, insn, &call.callee);
	call.passed_count = numbering->passed.count - call.first_passed;
	vec_push(&numbering->calls, call);
	for (uint32_t i = 0; insn->flow == FLOW_CALL && i < numbering->values->register_count; i++) {
		uint8_t reg = numbering->values->registers[i];
		struct value result = { .kind = VALUE_RESULT,
					.a = numbering->calls.count - 1,
					.b = reg != abi->integer_result };

		if (call.callee.clobbers & BIT(reg))
			write_location(numbering, i,
				       reg == abi->integer_result || reg == abi->second_result
					       ? add_value(numbering, result)
					       : VALUE_UNKNOWN);
	}
}

static bool leaves_function(const struct subject *subject, uint32_t at)
{
	const struct insn *insn = &subject->function->insns[at];

	if (insn->flow != FLOW_JUMP)
		return insn->flow == FLOW_CALL || insn->flow == FLOW_RETURN;
	return subject->graph->blocks[subject->graph->block_of[at]].successor_count ==
	       !!(insn->flags & INSN_CONDITIONAL);
}

static void number_insn(struct numbering *numbering)
{
	struct values *values = numbering->values;
	const struct insn *insn = &numbering->subject->function->insns[numbering->at];
	struct insn_values *numbered = &values->insns[numbering->at];
	uint8_t own_address = insn->flow == FLOW_CALL
				      ? callee_address_register(numbering->subject->function->image, insn)
				      : REG_NONE;

	numbered->first_access = values->access_count;
	numbered->first_definition = numbering->definitions.count;
	for (unsigned i = 0; i < insn->access_count; i++)
		values->accesses[values->access_count++] = number_access(numbering, &insn->accesses[i]);
	if (own_address != REG_NONE)
		write_location(numbering, values_register_location(values, own_address),
			       add_offset(numbering, VALUE_IMAGE, (int64_t)insn_end(insn)));
	else if (leaves_function(numbering->subject, numbering->at))
		number_call(numbering, insn);
	else
		number_effects(numbering, insn);
	note_comparison(numbering, insn);
	numbered->definition_count = numbering->definitions.count - numbered->first_definition;
}

static void enter_block(struct numbering *numbering, uint32_t index)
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
			state[j] = is_first || state[j] == other[j] ? other[j] : PROMISED | index;
		is_first = false;
	}
	for (uint32_t j = 0; is_open && j < count; j++)
		state[j] = index || block->predecessor_count ? PROMISED | index : PROMISED_ENTRY;
	memcpy(states_of(numbering, numbering->values->at_blocks, index), state, count * sizeof *state);
	numbering->state = state;
}

static bool is_null_on_edge(const struct numbering *numbering, uint32_t value, uint32_t from, uint32_t to)
{
	const struct block *block = &numbering->subject->graph->blocks[from];
	enum insn_condition if_null = to == from + 1 ? CONDITION_NOT_EQUAL : CONDITION_EQUAL;

	return value && value == numbering->tested[from] && block->successor_count == 2 &&
	       numbering->subject->function->insns[block_last(block)].condition == if_null;
}

static void close_join(struct numbering *numbering, struct definition join)
{
	const struct subject *subject = numbering->subject;
	uint32_t index = subject->graph->block_of[numbering->list.items[join.value].insn],
		 first = numbering->inputs.count;
	const struct block *block = &subject->graph->blocks[index];

	if (subject->order.ranks[index].root == index)
		vec_push(&numbering->inputs,
			 (struct join_input){ index ? VALUE_UNKNOWN
						    : redeem(numbering, join.location, PROMISED_ENTRY),
					      block->first, false });
	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		uint32_t from = block->predecessors[i];

		if (!edge_counts(&subject->order, from, index))
			continue;
		uint32_t value = redeem(numbering, join.location,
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

/* Replaces each promise with its join, if that was made. */
static void settle_promises(struct numbering *numbering)
{
	struct values *values = numbering->values;

	for (uint32_t i = 0; i < numbering->subject->graph->block_count; i++) {
		uint32_t block = numbering->subject->order.blocks[i],
			 *state = states_of(numbering, values->at_blocks, block);

		for (uint32_t j = 0; j < values->location_count; j++) {
			if (state[j] == PROMISED_ENTRY)
				state[j] = values->at_entry[j];
			else if (state[j] == (PROMISED | block))
				state[j] = VALUE_UNKNOWN;
			else if (state[j] & PROMISED)
				state[j] = states_of(numbering, values->at_blocks, state[j] & ~PROMISED)[j];
		}
	}
}

/* A counting sort by block, with what a block starts with before what its instructions make. */
static void order_values(struct values *values, const struct subject *subject)
{
	uint32_t *keys = arena_array(subject->arena, uint32_t, values->count);
	uint32_t *starts = arena_array(subject->arena, uint32_t, 2 * (size_t)subject->graph->block_count + 2);

	for (uint32_t i = FIRST_OWN_VALUE; i < values->count; i++) {
		const struct value *value = &values->list[i];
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

/* Moves a vector's items into the arena. */
#define KEEP(arena, vec, to) \
	((to) = arena_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items), vec_deinit(vec))

static void number_blocks(struct numbering *numbering)
{
	const struct subject *subject = numbering->subject;
	uint64_t table = subject->isa->table_address ? subject->isa->table_address(subject->binary) : 0;

	vec_reserve(&numbering->list, FIRST_OWN_VALUE + subject->function->insn_count);
	vec_reserve(&numbering->definitions, subject->function->insn_count);
	while (numbering->list.count < FIRST_OWN_VALUE)
		add_value(numbering, (struct value){ .kind = VALUE_OPAQUE });
	numbering->table = table ? add_offset(numbering, VALUE_IMAGE, (int64_t)table) : VALUE_UNKNOWN;
	for (uint32_t i = 0; i < subject->graph->block_count; i++) {
		const struct block *block = &subject->graph->blocks[subject->order.blocks[i]];

		enter_block(numbering, subject->order.blocks[i]);
		for (numbering->at = block->first; numbering->at <= block_last(block); numbering->at++)
			number_insn(numbering);
	}
	while (numbering->open_joins.count)
		close_join(numbering, numbering->open_joins.items[--numbering->open_joins.count]);
	vec_deinit(&numbering->open_joins);
	settle_promises(numbering);
}

void values_number(struct values *values, const struct subject *subject, const struct frame_pointers *frame,
		   const struct range *shared, size_t shared_count)
{
	struct numbering numbering = { .values = values, .subject = subject, .isa = subject->isa };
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
	KEEP(arena, &numbering.list, values->list);
	KEEP(arena, &numbering.inputs, values->inputs);
	KEEP(arena, &numbering.calls, values->calls);
	KEEP(arena, &numbering.passed, values->passed);
	KEEP(arena, &numbering.definitions, values->definitions);
	order_values(values, subject);
	values_simplify(values);
}

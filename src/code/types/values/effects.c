/* What one instruction does to the values in registers and stack slots. */
#include "base/sort.h"
#include "code/flow/callees.h"
#include "code/types/values/numbering.h"

enum { STACK_WORDS_PASSED = 8 };

static uint32_t read_location(struct value_numbering *numbering, uint32_t location)
{
	return location == NO_INDEX ? VALUE_UNKNOWN
				    : numbering_value_of(numbering, location, numbering->state[location]);
}

static void write_location(struct value_numbering *numbering, uint32_t location, uint32_t value)
{
	if (location == NO_INDEX || numbering->state[location] == value)
		return;
	numbering->state[location] = value;
	vec_push(&numbering->definitions, (struct definition){ location, value });
}

static uint32_t read_register(struct value_numbering *numbering, uint8_t reg)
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

static struct access_values number_access(struct value_numbering *numbering,
					  const struct memory_access *access)
{
	int64_t in_frame =
		frame_offset_in(numbering->isa, &numbering->values->frame[numbering->at], access->base);
	struct access_values result = { .insn = numbering->at,
					.base = VALUE_FRAME,
					.offset = access->displacement };

	if (in_frame != NOT_IN_FRAME)
		result.offset = offset_sum(result.offset, in_frame);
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

/* Some code takes a thread-local variable's offset from a pool of literals. 0 if this is no such load. */
static int64_t pooled_thread_offset(const struct value_numbering *numbering,
				    const struct access_values *access)
{
	const struct typed_function *subject = numbering->subject;
	const struct ssa_value *base = &numbering->list.items[access->base];
	bool is_sum = base->kind == VALUE_SUM && base->a == VALUE_IMAGE && base->b == VALUE_ZERO;
	uint64_t address = (uint64_t)access->offset + (is_sum ? base->constant : 0);
	struct thread_block block;
	struct binary_slot slot;

	if ((access->base != VALUE_IMAGE && !is_sum) || !subject->isa->thread_block_below ||
	    !binary_thread_block(subject->binary, &block))
		return 0;
	int64_t offset = (int64_t)pointer_in_binary(subject, address);
	if (offset >= 0 || magnitude(offset) > block.size + block.alignment)
		return 0;
	bool is_variable = binary_object_at(subject->binary, address);
	return is_variable || binary_slot_at(subject->binary, address, &slot) ? 0 : offset;
}

static uint32_t read_memory(struct value_numbering *numbering, unsigned which)
{
	const struct memory_access *access =
		&numbering->subject->function->insns[numbering->at].accesses[which];
	uint32_t index = numbering->values->insns[numbering->at].first_access + which;
	struct access_values *numbered = &numbering->values->accesses[index];
	uint32_t slot = NO_INDEX;

	if (access->size < numbering->isa->pointer_size || access->flags & ACCESS_FLOAT)
		return add_value(numbering, (struct ssa_value){ .kind = VALUE_OPAQUE });
	if (numbered->base == VALUE_THREAD && !numbered->offset && access->flags & ACCESS_THREAD)
		return VALUE_THREAD; /* it points to itself, so that code can read it */
	int64_t pooled = pooled_thread_offset(numbering, numbered);
	if (pooled)
		return add_offset(numbering, VALUE_ZERO, pooled);
	if (numbered->base == VALUE_FRAME && access->size == numbering->isa->pointer_size)
		slot = values_slot_location(numbering->values, numbered->offset);
	if (!numbered->loaded && slot != NO_INDEX)
		numbered->loaded = read_location(numbering, slot);
	if (!numbered->loaded)
		numbered->loaded = add_operation(numbering, VALUE_LOAD, index, 0, 0);
	return numbered->loaded;
}

static uint32_t read_operand(struct value_numbering *numbering, uint8_t operand)
{
	if (operand >= REG_MEMORY && operand < REG_MEMORY + INSN_MAX_ACCESSES)
		return read_memory(numbering, operand - REG_MEMORY);
	return read_register(numbering, operand);
}

static uint32_t add_second_word(struct value_numbering *numbering, uint32_t vector)
{
	struct ssa_value whole = numbering->list.items[vector];

	if (whole.kind == VALUE_PAIR)
		return whole.b;
	if (whole.kind != VALUE_LOAD)
		return VALUE_UNKNOWN;
	return add_operation(numbering, VALUE_LOAD, whole.a, 0, numbering->isa->pointer_size);
}

static uint32_t add_choice(struct value_numbering *numbering, uint32_t a, uint32_t b)
{
	vec_push(&numbering->inputs, (struct join_input){ a, numbering->at, false });
	vec_push(&numbering->inputs, (struct join_input){ b, numbering->at, false });
	return add_value(numbering,
			 (struct ssa_value){
				 .kind = VALUE_JOIN, .a = numbering->inputs.count - 2, .b = 2, .scale = 1 });
}

static uint32_t number_sum(struct value_numbering *numbering, const struct effect *effect, uint32_t a,
			   uint32_t b)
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

static uint32_t number_effect(struct value_numbering *numbering, const struct effect *effect)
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
			return add_operation(numbering, VALUE_PRODUCT, a,
					     add_offset(numbering, VALUE_ZERO, effect->constant), 0);
		return add_sum(numbering, b, a, effect->constant, 0);
	case EFFECT_ROTATE_AND:
		return add_operation(numbering, VALUE_AND, VALUE_UNKNOWN, 0, effect->constant);
	case EFFECT_HIGH_PRODUCT:
		return add_operation(numbering, VALUE_HIGH_PRODUCT, a, b, 32);
	case EFFECT_PRODUCT:
		a = add_operation(numbering, VALUE_PRODUCT, a, read_operand(numbering, effect->factor), 0);
		return add_sum(numbering, a, b, 1, 0);
	case EFFECT_AND:
	case EFFECT_OR:
	case EFFECT_SHIFT_RIGHT:
		if (effect->b != REG_NONE)
			return VALUE_UNKNOWN;
		return add_operation(numbering, with_constant[effect->kind], a, 0, effect->constant);
	case EFFECT_SELECT:
		return add_choice(numbering, a, b);
	case EFFECT_PACK:
		return is_word ? add_operation(numbering, VALUE_PAIR, a, b, 0) : VALUE_UNKNOWN;
	case EFFECT_UNPACK:
		return is_word ? add_second_word(numbering, a) : VALUE_UNKNOWN;
	default:
		return VALUE_UNKNOWN;
	}
}

static void store_in_frame(struct value_numbering *numbering, const struct access_values *access,
			   unsigned size)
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

static void note_equality(struct value_numbering *numbering, const struct effect *effect)
{
	const struct typed_function *subject = numbering->subject;
	uint8_t condition =
		subject->function->insns[block_last(graph_block_at(subject->graph, numbering->at))].condition;

	if (effect->kind != EFFECT_COMPARE || effect->width != numbering->isa->pointer_size ||
	    (condition != CONDITION_EQUAL && condition != CONDITION_NOT_EQUAL) ||
	    (effect->b == REG_NONE && magnitude(effect->constant) <= UINT16_MAX))
		return;
	uint32_t a = read_operand(numbering, effect->a);
	uint32_t b = effect->b == REG_NONE ? add_offset(numbering, VALUE_ZERO, effect->constant)
					   : read_operand(numbering, effect->b);

	vec_push(&numbering->comparisons, (struct compared_values){ numbering->at, { a, b } });
}

static void note_comparison(struct value_numbering *numbering, const struct insn *insn)
{
	array_for_each (effect, insn->effects, insn->effect_count) {
		if (!effect_is_comparison(effect))
			continue;
		bool is_with_zero = effect->kind == EFFECT_TEST ? effect->a == effect->b
								: effect->b == REG_NONE && !effect->constant;
		uint32_t location =
			is_with_zero ? values_register_location(numbering->values, effect->a) : NO_INDEX;

		note_equality(numbering, effect);
		/* The constants that a Rust tag is compared with may be in registers, or spilled. */
		if (numbering->subject->debug.prototype &&
		    numbering->subject->debug.prototype->language == LANGUAGE_RUST) {
			read_operand(numbering, effect->a);
			read_operand(numbering, effect->b);
		}
		numbering->tested[numbering->subject->graph->block_of[numbering->at]] =
			read_location(numbering, location);
	}
}

static void number_effects(struct value_numbering *numbering, const struct insn *insn)
{
	struct values *values = numbering->values;
	struct access_values *accesses = &values->accesses[values->insns[numbering->at].first_access];
	uint64_t unexplained = insn->writes & ~BIT(numbering->isa->stack_pointer);
	uint32_t results[INSN_MAX_EFFECTS] = { 0 };

	for (unsigned i = 0; i < insn->effect_count; i++) {
		const struct effect *effect = &insn->effects[i];

		if (!effect_is_comparison(effect) && effect->to != numbering->isa->stack_pointer &&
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
			       may_point ? add_value(numbering, (struct ssa_value){ .kind = VALUE_OPAQUE })
					 : VALUE_UNKNOWN);
	}
	for (unsigned i = 0; i < insn->access_count; i++)
		if (insn->accesses[i].flags & ACCESS_WRITE && accesses[i].base == VALUE_FRAME &&
		    insn->flow == FLOW_NEXT)
			store_in_frame(numbering, &accesses[i], insn->accesses[i].size);
}

static void pass(struct value_numbering *numbering, const struct insn *insn, uint32_t place)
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

static void pass_arguments(struct value_numbering *numbering, const struct insn *insn,
			   const struct callee *callee)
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

static void number_call(struct value_numbering *numbering, const struct insn *insn)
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
		struct ssa_value result = { .kind = VALUE_RESULT,
					    .a = numbering->calls.count - 1,
					    .b = reg != abi->integer_result };

		if (call.callee.clobbers & BIT(reg))
			write_location(numbering, i,
				       reg == abi->integer_result || reg == abi->second_result
					       ? add_value(numbering, result)
					       : VALUE_UNKNOWN);
	}
}

static bool leaves_function(const struct typed_function *subject, uint32_t at)
{
	const struct insn *insn = &subject->function->insns[at];

	if (insn->flow != FLOW_JUMP)
		return insn->flow == FLOW_CALL || insn->flow == FLOW_RETURN;
	return graph_block_at(subject->graph, at)->successor_count == !!(insn->flags & INSN_CONDITIONAL);
}

void numbering_insn(struct value_numbering *numbering)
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

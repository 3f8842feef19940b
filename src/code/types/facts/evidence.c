/* The facts that variables, parameters and calls give. */
#include "code/types/typing.h"

/* A variable may be in one place over the whole function, and there may be very many. */
enum { STEPS_PER_INSN = 256, SPARE_STEPS = 1 << 20 };

/* In place of a location: the pointer is a fixed offset into the frame. */
#define IN_FRAME (NO_INDEX - 1)

struct variable_binder {
	struct typing *typing;
	const struct known_pointer *pointer;
	uint32_t location;
	int64_t offset; /* from the location's value to the pointer */
	int64_t budget;
	const uint64_t *changed; /* by block: a bit for each location that it changes, modulo 64 */
};

static void bind(const struct variable_binder *binder, uint32_t value, uint32_t first, uint32_t last)
{
	if (value != VALUE_UNKNOWN)
		facts_give(binder->typing, values_plus(&binder->typing->values, value, binder->offset),
			   binder->pointer->target,
			   (struct fact_site){ first, last, binder->pointer->name, SOURCE_VARIABLE,
					       binder->pointer->depth, binder->pointer->is_single,
					       .variable = binder->pointer });
}

/* Binds each value that the location has before any of the instructions from `first` to `last`. */
static void bind_insns(struct variable_binder *binder, uint32_t first, uint32_t last)
{
	if (binder->location == IN_FRAME) {
		bind(binder, VALUE_FRAME, first, last);
		return;
	}
	const struct values *values = &binder->typing->values;
	const struct graph *graph = binder->typing->subject.graph;
	uint32_t value = VALUE_UNKNOWN, since = first, start = graph_block_at(graph, first)->first;

	binder->budget -= last - start + 1;
	for (uint32_t at = start; at <= last && binder->budget > 0; at++) {
		uint32_t block = graph->block_of[at];
		uint32_t now =
			at == start || block != graph->block_of[at - 1]
				? values->at_blocks[(size_t)block * values->location_count + binder->location]
				: values_after(values, at - 1, binder->location, value);

		if (now != value && at > first) {
			bind(binder, value, since, at - 1);
			since = at;
		}
		value = now;
		if (!(binder->changed[block] & BIT(binder->location % 64)))
			at = MAX(at, block_last(&graph->blocks[block]));
	}
	bind(binder, value, since, last);
}

static void bind_range(struct variable_binder *binder, struct range range)
{
	const struct typed_function *subject = &binder->typing->subject;
	const struct insn *insns = subject->function->insns;
	uint32_t first = function_insn_at(subject->function, range.start), last;

	if (first == NO_INDEX || range.end < range.start)
		return;
	if (range.start == range.end) {
		/* It holds between two instructions. At a join, DWARF does not say on which path. */
		const struct block *block = graph_block_at(subject->graph, first);
		bool is_in_doubt = first && first == block->first &&
				   (block->predecessor_count != 1 ||
				    block->predecessors[0] + 1 != subject->graph->block_of[first]);

		if (!is_in_doubt)
			bind_insns(binder, first, first);
		return;
	}
	last = function_insn_at(subject->function, range.end - 1);
	first += insns[first].address != range.start;
	if (last != NO_INDEX && first <= last)
		bind_insns(binder, first, last);
}

static void give_at_entry(struct typing *typing, uint32_t location, int64_t offset, const struct type *target,
			  struct fact_site site)
{
	if (location != NO_INDEX)
		facts_give(typing, values_plus(&typing->values, typing->values.at_entry[location], offset),
			   target, site);
}

static void bind_pointer(struct variable_binder *binder, const struct known_pointer *pointer)
{
	struct typing *typing = binder->typing;
	int64_t in_frame = spaces_frame_offset(typing, typing->values.frame, pointer);

	binder->pointer = pointer;
	binder->offset = pointer->is_loaded ? pointer->addend : pointer->offset - pointer->piece_offset;
	if (pointer->is_loaded)
		binder->location =
			in_frame == NOT_IN_FRAME ? NO_INDEX : values_slot_location(&typing->values, in_frame);
	else if (in_frame == NOT_IN_FRAME && pointer->base != BASE_FRAME)
		binder->location = values_register_location(
			&typing->values, typing->subject.isa->register_from_dwarf(pointer->reg));
	else if (in_frame != NOT_IN_FRAME && !pointer->is_address)
		binder->location = IN_FRAME;
	else
		return;
	if (binder->location == IN_FRAME)
		binder->offset = in_frame;
	/* LLVM ends some lists with an empty entry that has another parameter's register. */
	if (pointer->base == BASE_ENTRY_REGISTER && pointer->range_count &&
	    pointer->ranges->start < pointer->ranges->end)
		give_at_entry(typing, binder->location, binder->offset, pointer->target,
			      (struct fact_site){ 0, 0, pointer->name, SOURCE_VARIABLE, 0, pointer->is_single,
						  .variable = pointer });
	for (uint32_t i = 0;
	     pointer->base != BASE_ENTRY_REGISTER && binder->location != NO_INDEX && i < pointer->range_count;
	     i++)
		bind_range(binder, pointer->ranges[i]);
}

static const uint64_t *changed_by_blocks(const struct typing *typing)
{
	const struct graph *graph = typing->subject.graph;
	uint64_t *changed = arena_array(typing->subject.arena, uint64_t, graph->block_count);

	for (uint32_t at = 0; at < typing->subject.function->insn_count; at++) {
		const struct insn_values *own = &typing->values.insns[at];

		array_for_each (definition, typing->values.definitions + own->first_definition,
				own->definition_count)
			changed[graph->block_of[at]] |= BIT(definition->location % 64);
	}
	return changed;
}

void evidence_from_variables(struct typing *typing)
{
	const struct function_debug *debug = &typing->subject.debug;
	struct variable_binder binder = {
		typing,
		.budget = (int64_t)typing->subject.function->insn_count * STEPS_PER_INSN + SPARE_STEPS,
		.changed = changed_by_blocks(typing)
	};
	struct argument arguments[MAX_ARGUMENTS];
	size_t count =
		debug->prototype ? arguments_place(typing->subject.isa, debug->prototype, arguments) : 0;

	for (size_t i = 0; i < debug->pointer_count; i++)
		bind_pointer(&binder, &debug->pointers[i]);
	for (size_t i = 0; i < count; i++) {
		uint32_t place = arguments[i].place;
		uint32_t location = place < PLACE_STACK
					    ? values_register_location(&typing->values, place)
					    : values_slot_location(&typing->values, place - PLACE_STACK);

		give_at_entry(
			typing, location, 0, arguments[i].target,
			(struct fact_site){ 0, 0, debug->prototype->name, SOURCE_PARAMETER, .next = NULL });
	}
}

static void give_argument(struct typing *typing, struct linear form, const struct argument *argument,
			  struct fact_site site)
{
	/* A pointer that is passed as a reference may still step through an array. */
	if (form.root == VALUE_FRAME) {
		site.is_single = argument->is_single;
		site.source = argument->is_result ? SOURCE_RESULT : site.source;
	}
	facts_give(typing, form, argument->target, site);
}

/* For a return, `prototype` is the function's own. */
void evidence_from_call(struct typing *typing, const struct call_values *call,
			const struct prototype *prototype)
{
	const struct passed_value *passed = typing->values.passed + call->first_passed;
	const struct isa *isa = typing->subject.isa;
	struct argument arguments[MAX_ARGUMENTS];
	struct fact_site site = { call->insn, call->insn, prototype->name,
				  call->callee.is_return ? SOURCE_RETURNED : SOURCE_ARGUMENT, .next = NULL };
	size_t count;

	if (call->callee.is_return) {
		arguments[0] = (struct argument){ isa->abi.integer_result,
						  .target = result_target(isa, prototype, false) };
		count = arguments[0].target && prototype->follows_abi ? 1 : 0;
	} else {
		count = call->passed_count ? arguments_place(isa, prototype, arguments) : 0;
	}
	for (size_t i = 0; i < count; i++)
		for (uint32_t j = 0; j < call->passed_count; j++)
			if (passed[j].place == arguments[i].place)
				give_argument(typing, form_of(typing, passed[j].value), &arguments[i], site);
}

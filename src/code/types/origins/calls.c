/* Follows a pointer across calls: a result into its callee, and a parameter out to an argument. */
#include "code/flow/callees.h"
#include "code/function_model.h"
#include "code/types/origins/tracing.h"

enum {
	MOST_KEPT_INSNS = 1 << 18, /* of the functions that a finder keeps analysed */
	FARTHEST_IN_BLOCK = 128, /* in instructions, of a walk back */
	LARGEST_CALLEE = 8192, /* in bytes, of one whose result is followed */
};

struct analysed_function {
	const struct symbol *symbol;
	struct traced_function *traced; /* NULL if it has no code */
};

void origin_finder_init(struct origin_finder *finder, const struct code_store *code, unsigned worker)
{
	*finder = (struct origin_finder){ .code = code,
					  .worker = worker,
					  .declarers = TABLE_OF(struct declarer, die),
					  .functions = TABLE_OF(struct analysed_function, symbol) };
}

void origin_finder_deinit(struct origin_finder *finder)
{
	path_texts_deinit(&finder->texts);
	table_deinit(&finder->declarers);
	table_deinit(&finder->functions);
	arena_deinit(&finder->arena);
}

void origin_finder_trim(struct origin_finder *finder)
{
	if (finder->insn_count <= MOST_KEPT_INSNS)
		return;
	table_clear(&finder->functions);
	arena_reset(&finder->arena);
	finder->insn_count = 0;
}

static struct traced_function *analyse(struct origin_finder *finder, struct image *image,
				       const struct symbol *symbol)
{
	bool is_new;
	struct analysed_function *known = table_insert(&finder->functions, &symbol, &is_new);
	const struct function_model *model =
		is_new ? code_function(finder->code, image, symbol, &finder->arena) : NULL;

	if (model && image->isa->integer_registers) {
		finder->insn_count += model->function.insn_count;
		known->traced = origins_prepare(typer_analyse(finder->code->typer, &model->function,
							      &model->graph, finder->worker, &finder->arena));
	}
	return known->traced;
}

struct data_path trace_parameter(struct origin_search *search, uint32_t location, struct pointee pointee)
{
	const struct typing *typing = search->function->typing;
	const struct values *values = &typing->values;
	struct data_path path = { .sought = pointee };

	path.sought.is_moved = path.sought.moves_inside = false;
	if (!pointee.view && !pointee.is_lock && (!pointee_is_aggregate(pointee) || pointee.is_element))
		path.sought.offset = 0;
	if (location < values->register_count) {
		/* Any other register has only what the caller left in it. */
		if (!(typing->subject.isa->abi.call_clobbers & BIT(values->registers[location])))
			return path_of_kind(ROOT_NONE);
		path.parameter = 1 + values->registers[location];
	} else {
		uint64_t slot = values->slots[location - values->register_count];

		if (slot < SLOT_BIAS || slot - SLOT_BIAS > INT16_MAX)
			return path_of_kind(ROOT_NONE);
		path.parameter = 1 + PLACE_STACK + (slot - SLOT_BIAS);
	}
	if (!pointee.view && !pointee.is_lock)
		variable_stand_in(search, values->at_entry[location], pointee, &path);
	return path;
}

struct backward_walk {
	struct origin_search *search;
	insn_examiner *examine;
	uint32_t what, number;
	struct pointee pointee;
};

static struct data_path walk_block(const struct backward_walk *walk, uint32_t index, uint32_t end)
{
	struct origin_search *search = walk->search;
	const struct typed_function *subject = &search->function->typing->subject;
	const struct block *block = &subject->graph->blocks[index];
	struct data_path path;

	for (uint32_t insn = end; insn-- > block->first;) {
		if (walk->examine(search, insn, walk->what, walk->pointee, &path))
			return path;
		if (end - insn > FARTHEST_IN_BLOCK)
			return path_of_kind(ROOT_NONE);
	}
	path = path_of_kind(block->predecessor_count ? ROOT_ANY : ROOT_NONE);
	if (!index)
		walk->examine(search, NO_INDEX, walk->what, walk->pointee, &path);
	array_for_each (from, block->predecessors, block->predecessor_count) {
		if (!*search->budget || path_is_useless(&path))
			return path_of_kind(ROOT_NONE);
		--*search->budget;
		if (search->function->block_marks[*from] == walk->number ||
		    !edge_counts(&subject->order, *from, index))
			continue;
		search->function->block_marks[*from] = walk->number;
		path = path_merge(path,
				  walk_block(walk, *from, block_last(&subject->graph->blocks[*from]) + 1));
	}
	return path;
}

struct data_path walk_back(struct origin_search *search, uint32_t insn, insn_examiner *examine, uint32_t what,
			   struct pointee pointee)
{
	struct backward_walk walk = { search, examine, what, ++search->finder->search, pointee };

	return walk_block(&walk, search->function->typing->subject.graph->block_of[insn], insn);
}

/* For walk_back(). A location has a value at the start of a block only if the code reads it. */
static bool find_definition(struct origin_search *search, uint32_t insn, uint32_t location,
			    struct pointee pointee, struct data_path *path)
{
	const struct typing *typing = search->function->typing;
	const struct values *values = &typing->values;
	const struct graph *graph = typing->subject.graph;

	if (insn == NO_INDEX) {
		*path = values->at_entry[location]
				? trace_value(search, values->at_entry[location], 0, pointee)
				: trace_parameter(search, location, pointee);
		return true;
	}
	uint32_t value = values_after(values, insn, location, NO_INDEX);

	if (value == NO_INDEX && graph_block_at(graph, insn)->first == insn)
		value = values->at_blocks[(size_t)graph->block_of[insn] * values->location_count + location]
				?: NO_INDEX;
	if (value != NO_INDEX)
		*path = trace_value(search, value, insn, pointee);
	return value != NO_INDEX;
}

static struct data_path trace_passed(struct origin_search *search, const struct call_values *call,
				     uint32_t place, struct pointee pointee)
{
	const struct values *values = &search->function->typing->values;
	uint32_t location = place < REG_COUNT ? values_register_location(values, place) : NO_INDEX;

	array_for_each (passed, values->passed + call->first_passed, call->passed_count)
		if (passed->place == place)
			return trace_value(search, passed->value, call->insn, pointee);
	return location == NO_INDEX ? path_of_kind(ROOT_NONE)
				    : walk_back(search, call->insn, find_definition, location, pointee);
}

/* A callee's path that has a parameter, with what a call passes in the place of that. */
static struct data_path trace_argument(struct origin_search *search, const struct call_values *call,
				       struct data_path inner)
{
	struct path_texts *texts = &search->finder->texts;
	struct origin_search own = *search;

	if (inner.own_length)
		inner.members = inner.members[inner.own_length] ? inner.members + inner.own_length : NULL;
	if (path_has_steps(&inner) && !search_begin(&own, search, search->function))
		return path_of_kind(ROOT_NONE);
	own.needs_name = search->needs_name;
	struct data_path outer = trace_passed(&own, call, inner.parameter - 1, inner.sought);
	if (path_is_useless(&outer) || !path_has_steps(&inner))
		return outer;
	outer.is_loose = inner.is_loose;
	return path_append(texts, outer, &inner);
}

/* Code keeps the address of a function that it calls often in a register. */
static const struct symbol *symbol_called(struct typing *typing, const struct call_values *call)
{
	const struct function *caller = typing->subject.function;
	const struct symbol *symbol = callee_symbol(caller->image, &caller->insns[call->insn]);
	struct facts facts;

	if (symbol || !call->target ||
	    typing->values.list[form_of(typing, call->target).root].kind == VALUE_JOIN)
		return symbol;
	facts_gather(typing, form_of(typing, call->target), call->insn, &facts);
	if (facts.count != 1 || facts.list[0].space != SPACE_IMAGE || facts.list[0].stride)
		return NULL;
	symbol = binary_symbol_at(typing->subject.binary, facts.list[0].offset);
	return symbol && symbol->start == (uint64_t)facts.list[0].offset ? symbol : NULL;
}

/* What all the returns of a call's callee agree on. */
static struct data_path trace_returned(struct origin_search *outer, const struct call_values *call,
				       uint8_t reg, struct pointee pointee)
{
	const struct function *caller = outer->function->typing->subject.function;
	const struct symbol *symbol = symbol_called(outer->function->typing, call);
	struct data_path path = path_of_kind(ROOT_ANY);
	struct origin_search search;

	if (*outer->budget < COST_OF_A_CALLEE)
		return path_of_kind(ROOT_NONE);
	*outer->budget -= COST_OF_A_CALLEE;
	if (!symbol || symbol->is_plt || symbol->end - symbol->start > LARGEST_CALLEE ||
	    !search_begin(&search, outer, NULL) ||
	    !(search.function = analyse(outer->finder, caller->image, symbol)))
		return path_of_kind(ROOT_NONE);
	const struct typing *callee = search.function->typing;

	pointee.is_moved = false;
	array_for_each (exit, callee->values.calls, callee->values.call_count) {
		const struct insn *insn = &callee->subject.function->insns[exit->insn];

		if (exit->callee.is_return)
			path = path_merge(path, trace_passed(&search, exit, reg, pointee));
		else if (insn->flow == FLOW_JUMP && callee_returns(caller->image, insn))
			path = path_merge(path, trace_call(&search, exit, reg, pointee));
		if (path_is_useless(&path))
			break;
	}
	return path.kind == ROOT_ANY ? path_of_kind(ROOT_NONE) : path;
}

struct data_path trace_call(struct origin_search *search, const struct call_values *call, uint8_t reg,
			    struct pointee pointee)
{
	const struct abi *abi = &search->function->typing->subject.isa->abi;
	struct data_path path = { .sought = pointee }, outer = { 0 };

	if (call->callee.name && reg == abi->integer_result && routine_returns_argument(call->callee.name))
		path.parameter =
			1 + (abi->integer_arguments[0] == REG_NONE ? PLACE_STACK + abi->stack_arguments
								   : abi->integer_arguments[0]);
	else
		path = trace_returned(search, call, reg, pointee);
	if (path.parameter)
		outer = trace_argument(search, call, path);
	if (!path_is_useless(&outer) || path.kind < ROOT_TYPE)
		return outer;
	return path_without_parameter(path);
}

struct data_path trace_result(struct origin_search *search, uint32_t root, struct pointee pointee)
{
	const struct typing *typing = search->function->typing;
	const struct ssa_value *result = &typing->values.list[root];
	const struct abi *abi = &typing->subject.isa->abi;
	uint32_t store = search->function->sources[root].store;
	const char *callee = typing->values.calls[result->a].callee.name;

	if (callee && text_starts_with(callee, "__errno_location"))
		return variable_named(search->finder, "errno", &type_void);
	struct data_path path = trace_call(search, &typing->values.calls[result->a],
					   result->b ? abi->second_result : abi->integer_result, pointee);

	/* A new block is named by where it is put. */
	if (!path_is_useless(&path) || !store)
		return path;
	struct origin_search own;
	return search_begin(&own, search, search->function) ? trace_held_pointer(&own, store - 1, 0, pointee)
							    : path;
}

struct data_path origin_in_caller(struct origin_finder *finder, struct resolved_address call,
				  const struct data_path *path)
{
	unsigned budget = SEARCH_BUDGET;

	assert(path->parameter);
	origin_finder_trim(finder);
	struct origin_search search = { finder, analyse(finder, call.image, call.symbol), &budget,
					.number = ++finder->search, .needs_name = true };
	if (!search.function)
		return path_of_kind(ROOT_NONE);
	uint32_t insn = function_insn_at(search.function->typing->subject.function, call.address);
	const struct call_values *values = insn == NO_INDEX ? NULL : search.function->calls[insn];
	struct data_path outer = values ? trace_argument(&search, values, *path) : path_of_kind(ROOT_NONE);

	return outer.kind == ROOT_ANY ? path_of_kind(ROOT_NONE) : outer;
}

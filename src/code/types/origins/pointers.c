/* Follows a pointer back through one function, to the member, the variable or the call that it came from. */
#include "code/types/origins/tracing.h"

/* How many pointers in a row are followed, and how many calls for their results. */
enum { DEEPEST_SEARCH = 6 };

bool search_begin(struct origin_search *search, const struct origin_search *outer,
		  struct traced_function *function)
{
	*search = (struct origin_search){ outer->finder, function, outer->budget, ++outer->finder->search,
					  .depth = outer->depth + 1 };
	return search->depth <= DEEPEST_SEARCH;
}

static struct data_path trace_root(struct origin_search *search, struct linear form, struct pointee pointee);

/* Whether the steps that a root makes are whole elements. */
static bool steps_by_elements(const struct traced_function *function, uint32_t root, struct pointee pointee)
{
	const struct pointer_source *source = &function->sources[root];

	if (!pointee_is_aggregate(pointee))
		return source->step;
	if (!pointee.type->size || fit_has_open_end(pointee.type))
		return false;
	if (source->step == ANY_STEP)
		return facts_is_arrayed(function->typing, pointee.type);
	/* The first element needs no index. */
	uint32_t step = source->step ? source->step : source->later_step;

	return step && step != ANY_STEP && step % pointee.type->size == 0;
}

static void note_move(const struct traced_function *function, uint32_t root, struct pointee *pointee)
{
	pointee->is_moved |= function->sources[root].step != 0;
	pointee->is_element |= !pointee->moves_inside && steps_by_elements(function, root, *pointee);
}

/* The way from the start of `outer` to the pointee, which a fact places in it. False if it is not there. */
static bool find_inside(struct origin_search *search, struct type_fact *outer, struct pointee pointee,
			struct member_path *inside)
{
	struct typing *typing = search->function->typing;
	bool is_wrapped;

	outer->type = type_reader_definition(typing->subject.reader, outer->type);
	if (!resolve_offset(typing, outer, &is_wrapped) || (is_wrapped && type_is_aggregate(outer->type)))
		return false;
	/* A container's header is one more node to the code that walks it. */
	if (pointee_is_node(pointee)) {
		*inside = path_through(&search->finder->texts, outer->type,
				       (struct probe){ .offset = outer->offset }, -1, NULL);
		return path_is_part(&inside->steps, PART_NODE);
	}
	if (pointee_is_aggregate(pointee) && !fit_holds(outer->type, outer->offset, pointee.type))
		return false;
	struct probe probe = { .offset = outer->offset, .size = pointee.type ? pointee.type->size : 1 };

	if (pointee_is_aggregate(pointee))
		probe = (struct probe){ .offset = outer->offset, .inner = pointee.type };
	*inside = path_through(&search->finder->texts, outer->type, probe, -1, &pointee);
	return true;
}

static bool has_array(const struct data_path *path)
{
	return path->members && strstr(path->members, "[]");
}

/* The global or local that the pointer leads into. */
static struct data_path trace_variable(struct origin_search *search, const struct facts *facts, uint32_t insn,
				       struct pointee pointee)
{
	array_for_each (fact, facts->list, facts->count) {
		struct type_fact placed = *fact;
		struct member_path inside;

		if (fact->space == SPACE_TYPE)
			continue;
		struct data_path variable = variable_around(search, &placed, insn);
		if (placed.space == SPACE_IMAGE)
			return variable_by_symbol(search->finder, search->function->typing->subject.binary,
						  fact->offset, fact->stride || pointee.is_element);
		if (placed.space != SPACE_TYPE || !find_inside(search, &placed, pointee, &inside))
			continue;
		if (!pointee.is_moved || pointee.moves_inside || has_array(&variable) ||
		    has_array(&inside.steps))
			return path_inside_object(&search->finder->texts, variable, &inside);
	}
	return path_of_kind(ROOT_NONE);
}

/* Code often knows only the links at the start of a node, and not the element that follows them. */
static struct data_path trace_node(struct origin_search *search, const struct facts *facts,
				   struct linear form, uint32_t insn, struct pointee pointee)
{
	array_for_each (fact, facts->list, pointee_is_node(pointee) ? 0 : facts->count) {
		if (!fact->type || fact->stride || fact->offset < 0 || !container_is_node(fact->type))
			continue;
		form.offset = offset_sum(form.offset, -fact->offset);
		return trace_object(search, form, insn, (struct pointee){ .type = fact->type });
	}
	return path_of_kind(ROOT_NONE);
}

struct data_path trace_object(const struct origin_search *outer, struct linear start, uint32_t insn,
			      struct pointee pointee)
{
	struct origin_search search;
	struct data_path path = { 0 };
	struct facts facts;

	if (!search_begin(&search, outer, outer->function))
		return path;
	facts_gather(search.function->typing, start, insn, &facts);
	if (!search.function->sources[start.root].has_join)
		path = trace_variable(&search, &facts, insn, pointee);
	if (path_is_useless(&path))
		path = trace_node(&search, &facts, start, insn, pointee);
	if (path_is_useless(&path) && !search.function->sources[start.root].less)
		path = trace_root(&search, start, pointee);
	note_move(search.function, start.root, &pointee);
	if (pointee.type)
		variable_stand_in(&search, start.root, pointee, &path);
	return path.kind == ROOT_ANY ? path_of_kind(ROOT_NONE) : path;
}

/* The largest struct around the pointee that the pointer is known to lead into. */
static struct data_path trace_enclosing(struct origin_search *search, const struct facts *facts,
					struct linear form, uint32_t insn, struct pointee pointee)
{
	struct type_fact best = { 0 };
	struct member_path best_inside = { 0 };
	bool moves_inside = pointee.is_moved;
	/* Where two members meet, the distance between them looks like a stride. */
	bool is_choice = search->function->typing->values.list[form.root].kind == VALUE_JOIN &&
			 !search->function->sources[form.root].step;

	array_for_each (fact, facts->list, facts->count) {
		struct type_fact outer = *fact;
		struct member_path inside;

		if (!fact->type || !type_is_aggregate(fact->type) || fact->trust < TRUST_FIRM ||
		    (is_choice && fact->stride) || (pointee.type && type_same(fact->type, pointee.type)) ||
		    (pointee_is_node(pointee) && container_is_node(fact->type)) ||
		    !find_inside(search, &outer, pointee, &inside) ||
		    (pointee.is_moved && !pointee.moves_inside && !has_array(&inside.steps)) ||
		    (best.type && best.type->size >= outer.type->size))
			continue;
		best = outer;
		best_inside = inside;
		moves_inside = fact->stride % outer.type->size || fit_has_open_end(outer.type);
	}
	if (!best.type)
		return path_of_kind(ROOT_NONE);
	form.offset = offset_sum(form.offset, -best.offset);
	struct pointee object = { best.type, .is_before = pointee.is_before, .moves_inside = moves_inside };

	return path_inside_object(&search->finder->texts, trace_object(search, form, insn, object),
				  &best_inside);
}

struct data_path trace_pointer(struct origin_search *search, struct linear form, uint32_t insn,
			       struct pointee pointee)
{
	struct data_path path = { 0 };
	struct facts facts;

	if (!*search->budget || form.factor != 1)
		return path;
	--*search->budget;
	form.offset = offset_sum(form.offset, pointee.offset);
	pointee.offset = 0;
	if (pointee.is_lock)
		return trace_lock(search, form, insn);
	if (pointee.view)
		return trace_view(search, form, insn, pointee);
	facts_gather(search->function->typing, form, insn, &facts);
	if (form.root == VALUE_ZERO && !facts.count)
		return path_of_kind(ROOT_ANY);
	if (!search->function->sources[form.root].has_join)
		path = trace_variable(search, &facts, insn, pointee);
	if (path_is_useless(&path))
		path = trace_enclosing(search, &facts, form, insn, pointee);
	return path_is_useless(&path) ? trace_root(search, form, pointee) : path;
}

struct data_path trace_value(struct origin_search *search, uint32_t value, uint32_t insn,
			     struct pointee pointee)
{
	struct linear form = form_of(search->function->typing, value);

	if (search->function->sources[form.root].less)
		return path_of_kind(ROOT_NONE);
	struct data_path path = trace_pointer(search, form, insn, pointee);

	if (search->needs_name && path_is_useless(&path) && !pointee.view && !pointee.is_lock)
		variable_stand_in(search, form.root, pointee, &path);
	return path;
}

/* Whether it is the address of a variable that the GOT has by name, as it has those of other binaries. */
static bool is_imported(const struct root_facts *known)
{
	return known->derived_count && known->derived->source == SOURCE_GLOBAL && known->derived->name;
}

static struct data_path trace_imported(struct origin_search *search, struct linear form,
				       struct pointee pointee)
{
	const struct root_facts *known = &search->function->typing->known[form.root];
	struct member_path inside;
	struct type_fact fact = *known->derived;
	struct data_path variable = variable_named(search->finder, fact.name, fact.type);

	fact.offset = form.offset;
	if (pointee.is_element && !type_is_aggregate(fact.type))
		variable.members = names_intern(&search->finder->texts.names, "[]");
	return find_inside(search, &fact, pointee, &inside)
		       ? path_inside_object(&search->finder->texts, variable, &inside)
		       : path_of_kind(ROOT_NONE);
}

struct data_path trace_join(struct origin_search *search, struct linear form, struct pointee pointee)
{
	const struct typing *typing = search->function->typing;
	const struct ssa_value *join = &typing->values.list[form.root];
	struct data_path path = path_of_kind(ROOT_ANY);

	if (search->function->value_marks[form.root] == search->number)
		return path;
	search->function->value_marks[form.root] = search->number;
	pointee.offset = form.offset;
	array_for_each (input, typing->values.inputs + join->a, join->b) {
		struct linear from = form_of(typing, input->value);

		if (input->is_null || from.root == form.root)
			continue;
		path = path_merge(path, trace_pointer(search, from, input->insn, pointee));
		if (path_is_useless(&path))
			break;
	}
	return path;
}

static bool points_to_struct(const struct root_facts *known)
{
	for (const struct given_fact *given = known->given; given; given = given->next)
		if (!type_is_aggregate(library_unwrap_number(given->fact.type)))
			return false;
	return known->given;
}

static struct data_path trace_root(struct origin_search *search, struct linear form, struct pointee pointee)
{
	struct typing *typing = search->function->typing;
	const struct ssa_value *value = &typing->values.list[form.root];
	uint32_t source = search->function->sources[form.root].pointer;

	if (form.root < FIRST_OWN_VALUE || form.factor != 1)
		return path_of_kind(ROOT_NONE);
	pointee.is_before |= form.offset < 0;
	note_move(search->function, form.root, &pointee);
	if (value->kind == VALUE_JOIN)
		return trace_join(search, form, pointee);
	pointee.offset = form.offset;
	switch (value->kind) {
	case VALUE_SUM:
		return trace_pointer(search, sources_pointer_term(search->function, form.root), value->insn,
				     pointee);
	case VALUE_AND:
	case VALUE_OR:
		if (source == VALUE_UNKNOWN || source == form.root)
			return path_of_kind(ROOT_NONE);
		return trace_pointer(search, form_of(typing, value->a), value->insn, pointee);
	case VALUE_LOAD:
	case VALUE_RESULT:
		if (is_imported(&typing->known[form.root]))
			return trace_imported(search, form, pointee);
		return value->kind == VALUE_LOAD
			       ? trace_held_pointer(search, value->a, value->constant, pointee)
			       : trace_result(search, form.root, pointee);
	case VALUE_ENTRY:
		return !pointee_is_aggregate(pointee) && points_to_struct(&typing->known[form.root])
			       ? path_of_kind(ROOT_NONE)
			       : trace_parameter(search, value->a, pointee);
	default:
		return path_of_kind(ROOT_NONE);
	}
}

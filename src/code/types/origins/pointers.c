/* Follows a pointer back through one function, to the member, the variable or the call that it came from. */
#include "base/text.h"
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

static struct linear start_of(struct linear form, struct pointee *pointee)
{
	form.offset = offset_sum(form.offset, pointee->offset);
	pointee->offset = 0;
	return form;
}

/* What the way that a root is made says about the pointee. A struct is an element if the steps are whole
 * ones. */
static void note_move(const struct traced_function *function, uint32_t root, struct pointee *pointee)
{
	const struct pointer_source *source = &function->sources[root];
	bool is_struct = pointee_is_aggregate(*pointee) && pointee->type->size;
	/* The first element needs no index. */
	uint64_t step = source->step				      ? source->step
			: is_struct && source->later_step != ANY_STEP ? source->later_step
								      : 0;

	pointee->is_moved |= source->step != 0;
	if (is_struct && fit_has_open_end(pointee->type))
		step = 0;
	if (is_struct && step == ANY_STEP)
		step = facts_is_arrayed(function->typing, pointee->type) ? pointee->type->size : 0;
	pointee->is_element |=
		step && (!is_struct || step % pointee->type->size == 0) && !pointee->moves_inside;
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

	array_for_each (fact, facts->list, facts->count) {
		struct type_fact outer = *fact;
		struct member_path inside;

		if (!fact->type || !type_is_aggregate(fact->type) || fact->trust < TRUST_FIRM ||
		    (pointee.type && type_same(fact->type, pointee.type)) ||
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
	form = start_of(form, &pointee);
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

	if (search->needs_name && path_is_useless(&path) && !pointee.view)
		variable_stand_in(search, form.root, pointee, &path);
	return path;
}

/* The word that lies `shift` bytes into a typed access, within the access's type. */
static struct member_path word_in_type(struct origin_search *search, uint32_t access, int64_t shift,
				       struct pointers_found *pointers)
{
	struct typing *typing = search->function->typing;
	struct variant_search variants = variant_search_at(typing, access, shift);
	struct probe probe = typing_probe(typing, access, &variants.finder);
	const struct type *type = typing->answers[access].fact.type;

	probe.offset = (probe.offset + shift) % type->size;
	probe.inner_offset += shift;
	probe.size = typing->subject.isa->pointer_size;
	probe.target = shift ? NULL : probe.target;
	fit_pointers(type, probe.offset, &variants.finder, pointers);
	return path_through(&search->finder->texts, type, probe, -1, NULL);
}

/* The start of the object that a typed access touches. */
static struct linear object_of_access(struct typing *typing, uint32_t access, struct pointee *pointee)
{
	const struct access_answer *answer = resolve_access(typing, access);
	struct linear address = values_address(&typing->values, access);

	*pointee = (struct pointee){ answer->fact.type, .offset = -answer->fact.offset,
				     .is_before = address.offset < 0, .moves_inside = answer->is_indexed };
	return start_of(address, pointee);
}

/* A tree is searched without a branch by indexing the two links of a node, which fits no member. */
static struct data_path trace_chosen_link(struct origin_search *search, uint32_t access)
{
	struct typing *typing = search->function->typing;
	struct linear node = {
		sources_step_back(search->function, values_address(&typing->values, access).root), 1, 0
	};
	uint32_t insn = typing->values.accesses[access].insn;
	struct facts facts;

	facts_gather(typing, node, insn, &facts);
	array_for_each (fact, facts.list, facts.count)
		if (fact->type && !fact->offset && container_is_node(fact->type))
			return trace_pointer(search, node, insn, (struct pointee){ .type = fact->type });
	return path_of_kind(ROOT_NONE);
}

struct data_path trace_held_pointer(struct origin_search *search, uint32_t access, int64_t shift,
				    struct pointee pointee)
{
	struct typing *typing = search->function->typing;
	struct path_texts *texts = &search->finder->texts;
	struct pointers_found pointers = { 0 };
	struct pointee holder;

	if (resolve_access(typing, access)->class != CLASS_TYPED)
		return pointee_is_node(pointee) ? trace_chosen_link(search, access) : path_of_kind(ROOT_NONE);
	uint32_t insn = typing->values.accesses[access].insn;
	struct linear start = object_of_access(typing, access, &holder);
	struct member_path inside = word_in_type(search, access, shift, &pointers);

	if (pointers.is_vtable ||
	    (!pointers.count && !inside.steps.link &&
	     !type_pointer_at(holder.type,
			      (typing->answers[access].fact.offset + shift) % holder.type->size)))
		return path_of_kind(ROOT_NONE);
	/* One node leads to another of the same container. */
	if (container_is_node(holder.type) && path_is_part(&inside.steps, PART_NODE) && !inside.steps.members)
		return trace_pointer(search, start, insn, holder);
	if (typing->values.accesses[access].loaded &&
	    type_is_view(holder.type, typing->subject.isa->pointer_size, &inside.steps)) {
		pointee.view = holder.type;
		pointee.view_offset = (typing->answers[access].fact.offset + shift) % holder.type->size;
		return trace_view(search, start, insn, pointee);
	}
	struct data_path object = { 0 };
	bool is_in_variable =
		start.root < FIRST_OWN_VALUE || typing->answers[access].fact.source == SOURCE_GLOBAL;

	/* `Node.edges[]` says as much as `Graph.nodes[].edges[]`, and is the same from wherever it is
	 * reached. */
	if (!inside.own.kind || is_in_variable)
		object = trace_object(search, start, insn, holder);
	struct data_path path = path_inside_object(texts, object, &inside);

	if (!type_is_aggregate(holder.type))
		path.link = object.link;
	return path_is_useless(&path) ? path_of_kind(ROOT_NONE)
				      : path_through_pointer(texts, path, &pointers, pointee);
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

static struct data_path trace_join(struct origin_search *search, struct linear form, struct pointee pointee)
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
		return search->function->sources[form.root].pointer == VALUE_UNKNOWN ||
				       search->function->sources[form.root].pointer == form.root
			       ? path_of_kind(ROOT_NONE)
			       : trace_pointer(search, form_of(typing, value->a), value->insn, pointee);
	case VALUE_LOAD:
		return is_imported(&typing->known[form.root])
			       ? trace_imported(search, form, pointee)
			       : trace_held_pointer(search, value->a, value->constant, pointee);
	case VALUE_RESULT:
		return is_imported(&typing->known[form.root]) ? trace_imported(search, form, pointee)
							      : trace_result(search, form.root, pointee);
	case VALUE_ENTRY:
		return !pointee_is_aggregate(pointee) && points_to_struct(&typing->known[form.root])
			       ? path_of_kind(ROOT_NONE)
			       : trace_parameter(search, value->a, pointee);
	default:
		return path_of_kind(ROOT_NONE);
	}
}

struct data_path origin_of_access(struct origin_finder *finder, struct traced_function *function,
				  uint32_t insn)
{
	struct typing *typing = function->typing;
	uint32_t access = typing->values.insns[insn].first_access;
	unsigned budget = SEARCH_BUDGET;
	struct origin_search search = { finder, function, &budget, .number = ++finder->search };
	struct pointee pointee = { 0 };

	origin_finder_trim(finder);
	if (resolve_access(typing, access)->class != CLASS_TYPED) {
		struct linear address = values_address(&typing->values, access);

		/* Just before a block lies what its allocator keeps. */
		if (address.offset < 0 && typing->values.list[address.root].kind == VALUE_ENTRY)
			return path_of_kind(ROOT_NONE);
		struct data_path path = trace_object(&search, address, insn, pointee);

		return path_is_useless(&path) ? trace_chosen_link(&search, access) : path;
	}
	struct linear start = object_of_access(typing, access, &pointee);
	struct variant_search variants = variant_search_at(typing, access, 0);
	struct member_path inside =
		path_through(&finder->texts, pointee.type, typing_probe(typing, access, &variants.finder),
			     bits_first_used(&typing->subject, insn, 0), NULL);

	budget = inside.own.kind ? OWN_STRUCT_BUDGET : budget;
	/* A vector register's worth of memory is no object of its own, and nor is a number in a wrapper. */
	if (type_is_simd(pointee.type)) {
		pointee.type = NULL;
		return trace_object(&search, start, insn, pointee);
	}
	pointee.type = library_unwrap_number(pointee.type);
	return path_inside_object(&finder->texts, trace_object(&search, start, insn, pointee), &inside);
}

/* Where a search meets memory: the access that it starts from, and the loads that it comes to. */
#include "code/types/origins/tracing.h"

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

	*pointee = (struct pointee){ answer->fact.type, .is_before = address.offset < 0,
				     .moves_inside = answer->is_indexed };
	address.offset = offset_sum(address.offset, -answer->fact.offset);
	return address;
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

	/* `Node.edges[]` says as much as `Graph.nodes[].edges[]`, and is one row. */
	if (!inside.own.kind || is_in_variable)
		object = trace_object(search, start, insn, holder);
	struct data_path path = path_inside_object(texts, object, &inside);

	if (!type_is_aggregate(holder.type))
		path.link = object.link;
	return path_is_useless(&path) ? path_of_kind(ROOT_NONE)
				      : path_through_pointer(texts, path, &pointers, pointee);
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

/*
 * The iterators of libstdc++'s lists, sets and maps point to the links of a node, and cast to the whole node
 * for its element. No variable need name that, but the unit describes each node whose element it uses.
 */
#include "code/types/typing.h"
#include "debuginfo/types/containers.h"

/* The node's links, if the access lies after them and nothing tells of the rest. */
static const struct type *links_before(struct typing *typing, uint32_t insn, struct linear address)
{
	const struct type *links = NULL;
	struct facts facts;

	facts_gather(typing, address, insn, &facts);
	array_for_each (fact, facts.list, facts.count) {
		if (!fact->type || !type_is_aggregate(fact->type) || !container_is_node(fact->type))
			continue;
		if (fact->stride || fact->offset != address.offset ||
		    fact->offset < (int64_t)fact->type->size)
			return NULL;
		links = fact->type;
	}
	return links;
}

static bool has_variable_for(const struct typing *typing, const struct type *node)
{
	const struct function_debug *debug = &typing->subject.debug;

	array_for_each (pointer, debug->pointers, debug->pointer_count)
		if (type_same(pointer->target->bare, node))
			return true;
	return false;
}

/* The one node that suits the access, or of several the one that the function has a variable for; or NULL. */
static const struct type *node_for(struct typing *typing, const struct type *links, struct probe probe)
{
	const struct type *best = NULL;
	type_holders holders = { 0 };
	int best_rank = 0;

	type_reader_holders(typing->subject.reader, &typing->subject.debug, links, false, &holders);
	vec_for_each (holder, &holders) {
		const struct type *node = holder->type->bare;

		if (holder->offset || !container_is_node(node) || probe.offset >= node->size ||
		    fit_of(node, probe) == FIT_NONE || (best && type_same(best, node)))
			continue;
		int rank = 1 + has_variable_for(typing, node);

		best = rank > best_rank ? node : rank == best_rank ? NULL : best;
		best_rank = MAX(best_rank, rank);
	}
	vec_deinit(&holders);
	return best;
}

bool nodes_recognise(struct typing *typing)
{
	enum { MOST_TRIED = 64 };
	const struct prototype *prototype = typing->subject.debug.prototype;
	unsigned tried = 0;
	bool has_found = false;

	if (!prototype || prototype->language != LANGUAGE_CXX)
		return false;
	for (uint32_t i = 0; i < typing->values.access_count && tried < MOST_TRIED; i++) {
		struct linear address = values_address(&typing->values, i);
		uint32_t insn = typing->values.accesses[i].insn;

		if (address.root < FIRST_OWN_VALUE || address.factor != 1 ||
		    shapes_leave_no_choice(&typing->known[address.root], address.offset))
			continue;
		const struct access_answer *answer = resolve_access(typing, i);
		bool is_named = answer->class == CLASS_TYPED && type_is_aggregate(answer->fact.type);
		const struct type *links = is_named ? NULL : links_before(typing, insn, address);

		if (!links)
			continue;
		const struct type *node =
			node_for(typing, links,
				 (struct probe){ address.offset, .size = typing_operand(typing, i)->size });

		tried++;
		if (!node)
			continue;
		facts_give(typing, (struct linear){ address.root, 1, 0 }, node,
			   (struct fact_site){ insn, insn, NULL, SOURCE_SHAPE, .is_single = true });
		has_found = true;
	}
	return has_found;
}

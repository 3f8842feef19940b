/*
 * Which variants a Rust enum can have at an access. The code is searched backwards for the reads of the
 * enum's tag, and run forwards from each, once for each value of the tag, to see which values get there.
 */
#include "code/types/members/emulator.h"
#include "code/types/typing.h"

/* The bounds of one question. Beyond them the answer is "any variant". */
enum { MOST_TERMS = 4, MOST_BLOCKS = 128, MOST_READS = 32, DEEPEST_TESTS = 8, MOST_STEPS = 1 << 15 };

/* A sum of roots, which is the same wherever the code adds them up anew. */
struct address {
	struct address_term {
		uint32_t root;
		int64_t factor;
	} terms[MOST_TERMS];
	unsigned count; /* more than MOST_TERMS if there are too many */
	uint64_t offset;
};

struct variant_query {
	const struct typing *typing;
	const struct type *type;
	const struct member *tag;
	int steps; /* that are left */
};

/* The code between an instruction and the reads of the tag that come last before it. */
struct tag_region {
	struct variant_query *query;
	uint32_t end;
	bool may_cross_calls;
	struct region_block {
		uint32_t index;
		struct address address; /* of the tag, at its end */
		uint8_t visits; /* of the present emulator */
	} blocks[MOST_BLOCKS];
	struct tag_read {
		uint32_t access;
		struct address address;
	} reads[MOST_READS];
	unsigned block_count, read_count;
	struct variant_set stored; /* those that stores of the tag make it */
};

static void add_term(const struct typing *typing, struct address *address, uint32_t root, int64_t factor,
		     unsigned depth)
{
	const struct ssa_value *value = &typing->values.list[root];
	struct linear terms[2];

	if (root == VALUE_ZERO || address->count > MOST_TERMS)
		return;
	if (value->kind == VALUE_SUM && depth < MOST_TERMS && magnitude(factor) < INT32_MAX) {
		terms_of(typing, value, terms);
		for (unsigned i = 0; i < 2; i++)
			add_term(typing, address, terms[i].root, factor * terms[i].factor, depth + 1);
		return;
	}
	for (unsigned i = 0; i < address->count; i++) {
		if (address->terms[i].root == root) {
			address->terms[i].factor = offset_sum(address->terms[i].factor, factor);
			return;
		}
	}
	if (root == VALUE_UNKNOWN || address->count == MOST_TERMS)
		address->count = MOST_TERMS + 1;
	else
		address->terms[address->count++] = (struct address_term){ root, factor };
}

static void add_form(const struct typing *typing, struct address *address, struct linear form, int64_t factor)
{
	address->offset += (uint64_t)form.offset * factor;
	add_term(typing, address, form.root, (int64_t)((uint64_t)factor * form.factor), 0);
}

static struct address address_of(const struct typing *typing, uint32_t access)
{
	struct address address = { .count = 0 };

	add_form(typing, &address, values_address(&typing->values, access), 1);
	return address;
}

static bool have_same_terms(const struct address *a, const struct address *b)
{
	unsigned matches = 0;

	if (a->count != b->count || a->count > MOST_TERMS)
		return false;
	for (unsigned i = 0; i < a->count; i++)
		for (unsigned j = 0; j < b->count; j++)
			matches += a->terms[i].root == b->terms[j].root &&
				   a->terms[i].factor == b->terms[j].factor;
	return matches == a->count;
}

/* The same place, in the values that a way into `block` brings. False if the block makes one of the terms. */
static bool address_on_way(const struct typing *typing, const struct address *address, uint32_t block,
			   uint32_t from, struct address *result)
{
	const struct graph *graph = typing->subject.graph;

	*result = (struct address){ .offset = address->offset };
	array_for_each (term, address->terms, address->count) {
		const struct ssa_value *root = &typing->values.list[term->root];
		struct linear form = { term->root, 1, 0 };

		if (term->root >= FIRST_OWN_VALUE && graph->block_of[root->insn] == block) {
			if (root->kind != VALUE_JOIN || root->scale)
				return false;
			form.root = VALUE_UNKNOWN;
			for (uint32_t i = 0; i < root->b; i++)
				if (graph->block_of[typing->values.inputs[root->a + i].insn] == from)
					form = form_of(typing, typing->values.inputs[root->a + i].value);
		}
		add_form(typing, result, form, term->factor);
	}
	return result->count <= MOST_TERMS;
}

/* The member that is meant where the tag has this value; the number of members if there is none. */
static uint32_t variant_for(const struct variant_query *query, uint64_t value)
{
	const struct type *type = query->type;
	uint32_t found = type->member_count;
	unsigned size = query->tag->type->size;

	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct member *member = &type->members[i];

		if (member->has_tag_value && low_bytes(member->tag_value, size) == low_bytes(value, size))
			return i;
		found = member->is_variant && !member->has_tag_value ? i : found;
	}
	return found;
}

enum meeting { MEETS_NOTHING, MEETS_READ, MEETS_STORE, MEETS_UNKNOWN_STORE };

/* What an instruction does to the tag. Sets `*access` for a read, and adds to `stored` for a store. */
static enum meeting meet_tag(struct variant_query *query, const struct address *tag, uint32_t at,
			     uint32_t *access, struct variant_set *stored)
{
	const struct typing *typing = query->typing;
	const struct insn *insn = &typing->subject.function->insns[at];
	uint64_t size = query->tag->type->size, value;

	query->steps--;
	for (unsigned which = 0; which < insn->access_count; which++) {
		const struct memory_access *operand = &insn->accesses[which];
		struct address address =
			address_of(typing, *access = typing->values.insns[at].first_access + which);
		bool is_at_tag = address.offset == tag->offset;

		if (!have_same_terms(&address, tag) ||
		    (tag->offset - address.offset >= operand->size && address.offset - tag->offset >= size))
			continue;
		if (operand->flags & ACCESS_WRITE) {
			struct emulator emulator = { &typing->subject, &typing->values, .access = NO_INDEX };

			if (!is_at_tag || operand->size != size ||
			    !emulator_stored(&emulator, at, which, &value))
				return MEETS_UNKNOWN_STORE;
			variant_set_add(stored, variant_for(query, value));
			return MEETS_STORE;
		}
		/* A tag that is small enough is often read by its low bytes. */
		if (is_at_tag &&
		    (operand->size == size || (operand->size < size && !typing->subject.isa->big_endian)))
			return MEETS_READ;
	}
	return MEETS_NOTHING;
}

static struct region_block *block_in(struct tag_region *region, uint32_t index)
{
	for (unsigned i = 0; i < region->block_count; i++)
		if (region->blocks[i].index == index)
			return &region->blocks[i];
	return NULL;
}

static bool add_block(struct tag_region *region, uint32_t index, const struct address *address)
{
	const struct region_block *known = block_in(region, index);

	if (known)
		return have_same_terms(&known->address, address) && known->address.offset == address->offset;
	if (region->block_count == MOST_BLOCKS)
		return false;
	region->blocks[region->block_count++] = (struct region_block){ index, *address, 0 };
	return true;
}

/* Goes back from before `end` through its block. False if the tag may be anything on that way. */
static bool search_block(struct tag_region *region, uint32_t index, uint32_t end, const struct address *tag)
{
	const struct typing *typing = region->query->typing;
	const struct block *block = &typing->subject.graph->blocks[index];
	struct address before;
	uint32_t access;

	for (uint32_t at = end; at-- > block->first;) {
		enum meeting meeting = meet_tag(region->query, tag, at, &access, &region->stored);

		if (meeting == MEETS_UNKNOWN_STORE || region->query->steps < 0 ||
		    region->read_count == MOST_READS ||
		    (typing->subject.function->insns[at].flow == FLOW_CALL && !region->may_cross_calls))
			return false;
		if (meeting == MEETS_READ)
			region->reads[region->read_count++] = (struct tag_read){ access, *tag };
		if (meeting != MEETS_NOTHING)
			return true;
	}
	for (uint32_t i = 0; i < block->predecessor_count; i++)
		if (!address_on_way(typing, tag, index, block->predecessors[i], &before) ||
		    !add_block(region, block->predecessors[i], &before))
			return false;
	return index && block->predecessor_count;
}

static bool find_stretch(struct tag_region *region, const struct address *tag)
{
	const struct graph *graph = region->query->typing->subject.graph;

	if (!search_block(region, graph->block_of[region->end], region->end, tag))
		return false;
	array_for_each (block, region->blocks, region->block_count)
		if (!search_block(region, block->index, block_last(&graph->blocks[block->index]) + 1,
				  &block->address))
			return false;
	return true;
}

static bool is_read_of_tag(const struct tag_region *region, uint32_t at)
{
	for (unsigned i = 0; i < region->read_count; i++)
		if (region->query->typing->values.accesses[region->reads[i].access].insn == at)
			return true;
	return false;
}

static bool enters_and_reaches_end(struct tag_region *region, const struct emulator *emulator,
				   uint32_t index);

/* Runs the rest of a block. Another read of the tag has an emulator of its own. */
static bool reaches_end(struct tag_region *region, struct emulator emulator, uint32_t first, bool is_start)
{
	const struct graph *graph = emulator.subject->graph;
	const struct block *block = graph_block_at(graph, first);
	uint32_t next = NO_INDEX;

	for (uint32_t at = first; at <= block_last(block); at++, is_start = false) {
		if ((at == region->end && !is_start) || region->query->steps-- < 0)
			return true;
		if (!is_start && is_read_of_tag(region, at))
			return false;
		next = emulator_step(&emulator, at);
	}
	if (next != NO_INDEX && graph_block_at(graph, next)->first == next)
		return enters_and_reaches_end(region, &emulator, graph->block_of[next]);
	for (uint32_t i = 0; i < block->successor_count; i++)
		if (enters_and_reaches_end(region, &emulator, block->successors[i]))
			return true;
	return false;
}

/* A block that is entered a second time is run with nothing known, which covers all further times. */
static bool enters_and_reaches_end(struct tag_region *region, const struct emulator *emulator, uint32_t index)
{
	const struct graph *graph = emulator->subject->graph;
	struct region_block *block = block_in(region, index);
	struct emulator blank = { emulator->subject, emulator->values, .access = NO_INDEX };

	if (index == graph->block_of[region->end])
		return true;
	if (!block || block->visits == 2)
		return false;
	return reaches_end(region, block->visits++ ? blank : *emulator, graph->blocks[index].first, false);
}

static bool value_gets_through(struct tag_region *region, uint32_t access, uint64_t value)
{
	const struct typing *typing = region->query->typing;
	struct emulator emulator = { &typing->subject, &typing->values, access, .value = value };

	for (unsigned i = 0; i < region->block_count; i++)
		region->blocks[i].visits = 0;
	return reaches_end(region, emulator, typing->values.accesses[access].insn, true);
}

/*
 * The variant that keeps data where the others keep their tag has all values but theirs. These stand for
 * them.
 */
static bool data_gets_through(struct tag_region *region, uint32_t access, uint32_t variant)
{
	static const uint64_t values[] = { 0, 1, 2, 3, 4, 5, 6, 7, 0x61, 0x10000 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (variant_for(region->query, values[i]) == variant &&
		    value_gets_through(region, access, values[i]))
			return true;
	return false;
}

static struct variant_set variants_from_read(struct tag_region *region, uint32_t access)
{
	const struct type *type = region->query->type;
	struct variant_set set = { 0 };

	for (uint32_t i = 0; i < type->member_count; i++)
		if (type->members[i].has_tag_value &&
		    value_gets_through(region, access, type->members[i].tag_value))
			variant_set_add(&set, i);
	for (uint32_t i = 0; i < type->member_count; i++)
		if (type->members[i].is_variant && !type->members[i].has_tag_value &&
		    (!variant_set_count(&set) || data_gets_through(region, access, i)))
			variant_set_add(&set, i);
	return set;
}

/* Tests may come in a row, each with its own read. A call before the last may have changed the enum. */
static bool variants_before(struct variant_query *query, uint32_t end, const struct address *tag,
			    unsigned depth, struct variant_set *set)
{
	struct tag_region region;

	region.query = query;
	region.end = end;
	region.may_cross_calls = !depth;
	region.block_count = region.read_count = 0;
	region.stored = (struct variant_set){ 0 };
	if (depth == DEEPEST_TESTS || !find_stretch(&region, tag))
		return false;
	*set = region.stored;
	array_for_each (read, region.reads, region.read_count) {
		struct variant_set own = variants_from_read(&region, read->access), earlier;
		bool is_narrowed = variant_set_count(&own) > 1 &&
				   variants_before(query, query->typing->values.accesses[read->access].insn,
						   &read->address, depth + 1, &earlier);

		for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
			set->words[i] |= own.words[i] & (is_narrowed ? earlier.words[i] : UINT64_MAX);
	}
	return variant_set_count(set);
}

/* A store may be a part of a new variant, whose tag is stored after it. */
static enum meeting find_later_store(struct variant_query *query, uint32_t insn, const struct address *tag,
				     struct variant_set *set)
{
	const struct graph *graph = query->typing->subject.graph;
	uint32_t blocks[MOST_READS] = { graph->block_of[insn] }, count = 1, access;

	for (uint32_t i = 0; i < count; i++) {
		const struct block *block = &graph->blocks[blocks[i]];
		enum meeting meeting = MEETS_NOTHING;

		for (uint32_t at = i ? block->first : insn; at <= block_last(block) && !meeting; at++)
			meeting = query->steps < 0 ? MEETS_UNKNOWN_STORE
						   : meet_tag(query, tag, at, &access, set);
		if (meeting >= MEETS_STORE)
			return i ? MEETS_UNKNOWN_STORE : meeting;
		for (uint32_t j = 0; !meeting && j < block->successor_count && count < MOST_READS; j++)
			blocks[count++] = block->successors[j];
	}
	return MEETS_NOTHING;
}

static bool find_variants(const struct variant_finder *finder, const struct type *type, uint64_t offset,
			  struct variant_set *set)
{
	const struct variant_search *search = (const struct variant_search *)finder;
	struct variant_query query = { search->typing, type, NULL, MOST_STEPS };
	uint32_t insn = search->typing->values.accesses[search->access].insn;
	struct address tag = address_of(search->typing, search->access);

	for (uint32_t i = 0; i < type->member_count && type->member_count < MOST_VARIANTS; i++)
		if (type->members[i].is_artificial && type->members[i].type->size - 1 < sizeof(uint64_t))
			query.tag = &type->members[i];
	if (!query.tag || tag.count > MOST_TERMS)
		return false;
	tag.offset += search->shift - offset + query.tag->offset;
	*set = (struct variant_set){ 0 };

	bool only_writes = !(typing_operand(search->typing, search->access)->flags & ACCESS_READ);
	enum meeting later = only_writes ? find_later_store(&query, insn, &tag, set) : MEETS_NOTHING;
	return later == MEETS_NOTHING ? variants_before(&query, insn, &tag, 0, set) : later == MEETS_STORE;
}

struct variant_search variant_search_at(const struct typing *typing, uint32_t access, uint64_t shift)
{
	return (struct variant_search){ { find_variants }, typing, access, shift };
}

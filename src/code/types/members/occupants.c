/*
 * Which object has a place in the frame at an instruction. Temporaries have no variable, and share their
 * places with each other and with variables whose scope is wider than their life. But each shows its type
 * where it is passed to a function, inlined or not. A load belongs to the last such sighting, and a store to
 * the next.
 */
#include "base/sort.h"
#include "code/types/typing.h"

enum { MOST_RIVALS = 128, MOST_TRIED = 1024, MOST_BLOCKS = 64, MOST_STEPS = 1024 };

struct occupant_search {
	const struct typing *typing;
	int64_t offset;
	const struct frame_occupant *rivals[MOST_RIVALS];
	unsigned count;
};

struct occupant_walk {
	int direction;
	bool passes_stores;
	int steps; /* that are left */
	const struct frame_occupant *found;
};

void occupants_note(struct typing *typing, int64_t offset, const struct type *type, struct fact_site site)
{
	struct frame_occupants *all = &typing->occupants;

	if (!type_is_aggregate(type->bare) || site.source == SOURCE_STORED ||
	    magnitude(offset) > INT64_MAX / 16)
		return;
	type = type_reader_definition(typing->subject.reader, type->bare);
	/* An empty class shares its address with whatever comes next. */
	if (!type_members(type) || !type->member_count || (type->size == 1 && type->members[0].is_base))
		return;
	if (all->count == all->room) {
		struct frame_occupant *more = arena_array(typing->subject.arena, struct frame_occupant,
							  all->room = 2 * all->room + 16);

		all->list = all->count ? memcpy(more, all->list, all->count * sizeof *more) : more;
	}
	all->list[all->count++] =
		(struct frame_occupant){ SLOT_BIAS + offset, SLOT_BIAS + offset + type->size, 0, type, site };
}

void occupants_sort(struct typing *typing)
{
	struct frame_occupants *all = &typing->occupants;
	uint64_t reach = 0;

	if (all->sorted_count == all->count)
		return;
	sort_by_key(all->list, all->count, sizeof *all->list);
	array_for_each (occupant, all->list, all->count)
		occupant->reach = reach = MAX(reach, occupant->end);
	all->sorted_count = all->count;
	typing->known[VALUE_FRAME].changed_at = ++typing->clock;
}

/* Whether an instruction stores at the place, with no regard to what was there. */
static bool overwrites(const struct occupant_search *search, uint32_t at)
{
	const struct values *values = &search->typing->values;
	const struct insn *insn = &search->typing->subject.function->insns[at];

	if (!insn->access_count || (insn->accesses[0].flags & (ACCESS_READ | ACCESS_WRITE)) != ACCESS_WRITE)
		return false;
	struct linear address = values_address(values, values->insns[at].first_access);

	return address.root == VALUE_FRAME &&
	       (uint64_t)search->offset - address.offset < insn->accesses[0].size;
}

/* Of those seen at an instruction, the one of the innermost scope, or else one that holds it. */
static const struct frame_occupant *seen_at(const struct occupant_search *search, uint32_t at)
{
	const struct frame_occupant *best = NULL;

	array_for_each (rival, search->rivals, search->count) {
		const struct frame_occupant *other = *rival;

		if (at < other->site.first || at > other->site.last ||
		    (best && fit_holds(best->type, (int64_t)(other->start - best->start), other->type)))
			continue;
		if (!best || other->site.first > best->site.first ||
		    fit_holds(other->type, (int64_t)(best->start - other->start), best->type))
			best = other;
	}
	return best;
}

static bool is_destroyed(const struct frame_occupant *occupant)
{
	return occupant->site.source == SOURCE_ARGUMENT && occupant->site.name && *occupant->site.name == '~';
}

/* Goes from `at` to the end of its block. True if the walk may go on beyond it. */
static bool walk_block(const struct occupant_search *search, struct occupant_walk *walk,
		       const struct block *block, uint32_t at)
{
	bool has_any = false;

	array_for_each (rival, search->rivals, search->count)
		has_any |= (*rival)->site.first <= block_last(block) && (*rival)->site.last >= block->first;
	if (!has_any && walk->passes_stores)
		return true;
	for (; at - block->first < block->count; at += walk->direction) {
		const struct frame_occupant *seen = has_any ? seen_at(search, at) : NULL;

		if (seen) {
			bool is_other =
				walk->direction > 0 ? seen->site.source == SOURCE_RESULT : is_destroyed(seen);

			walk->found = is_other ? NULL : seen;
			return false;
		}
		if (walk->steps-- < 0 || (!walk->passes_stores && overwrites(search, at)))
			return false;
	}
	return true;
}

/* The nearest sighting before or after an instruction. */
static const struct frame_occupant *walk_from(const struct occupant_search *search, uint32_t insn,
					      int direction, bool passes_stores)
{
	const struct graph *graph = search->typing->subject.graph;
	struct occupant_walk walk = { direction, passes_stores, MOST_STEPS, NULL };
	uint32_t blocks[MOST_BLOCKS] = { graph->block_of[insn] }, count = 1;

	for (uint32_t i = 0; i < count && !walk.found; i++) {
		const struct block *block = &graph->blocks[blocks[i]];
		const uint32_t *next = direction > 0 ? block->successors : block->predecessors;
		uint32_t next_count = direction > 0 ? block->successor_count : block->predecessor_count;
		uint32_t start = direction > 0 ? block->first : block_last(block);

		if (!walk_block(search, &walk, block, i ? start : insn + direction))
			continue;
		for (uint32_t j = 0; j < next_count && count < MOST_BLOCKS; j++) {
			uint32_t known = 1;

			while (known < count && blocks[known] != next[j])
				known++;
			if (known == count)
				blocks[count++] = next[j];
		}
	}
	return walk.found;
}

static bool displaces(const struct frame_occupant *occupant, const struct frame_variable *variable,
		      enum trust trust)
{
	if (!variable)
		return true;
	/* A plain pointer may be a cast of the variable, or of a part of it. */
	bool is_no_cast = occupant->site.is_single || trust < TRUST_FIRM ||
			  occupant->start < variable->start ||
			  (occupant->start > variable->start && occupant->end > variable->end &&
			   !variable->pointer->piece_size);

	return is_no_cast && !fit_holds_in_elements(variable->pointer->target,
						    (int64_t)(occupant->start - SLOT_BIAS) - variable->origin,
						    occupant->type);
}

const struct frame_occupant *occupant_at(const struct typing *typing, int64_t offset, uint32_t insn,
					 const struct frame_variable *variable, enum trust trust)
{
	const struct frame_occupants *all = &typing->occupants;
	struct occupant_search search;
	uint64_t key = SLOT_BIAS + offset;
	size_t end = count_up_to(all->list, all->sorted_count, sizeof *all->list, key);
	bool is_contested = false;

	search.typing = typing;
	search.offset = offset;
	search.count = 0;
	for (size_t i = end; i-- && all->list[i].reach > key;) {
		if (search.count == MOST_RIVALS || end - i > MOST_TRIED)
			return NULL;
		if (key >= all->list[i].end)
			continue;
		search.rivals[search.count++] = &all->list[i];
		is_contested = is_contested || displaces(&all->list[i], variable, trust);
	}
	if (!is_contested)
		return NULL;
	const struct frame_occupant *found = seen_at(&search, insn);

	if (!found && !overwrites(&search, insn))
		found = walk_from(&search, insn, -1, false);
	if (!found)
		found = walk_from(&search, insn, 1, false);
	if (!found)
		found = walk_from(&search, insn, -1, true);
	return found && displaces(found, variable, trust) ? found : NULL;
}

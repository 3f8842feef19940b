#include "profile/space.h"

#include "base/table.h"
#include "base/vec.h"

/* One of the mappings that have covered a segment. The list runs from the newest, and its tail is shared. */
struct layer {
	const struct mapping *mapping;
	uint64_t since;
	const struct layer *older;
};

/*
 * Segments are disjoint, and form a treap: a search tree by address that is a heap by a hash of the address,
 * and so stays shallow in whatever order a JIT compiler or a loader maps them.
 */
struct segment {
	struct range addresses;
	const struct layer *layers;
	struct segment *below, *above;
};

static uint64_t priority_of(const struct segment *segment)
{
	return hash_mix(hash_mix(0, segment->addresses.start), 0);
}

/*
 * NULL if there is none. `*gap_start`, unless it is NULL, gets the end of the segment before, if there is
 * one.
 */
static struct segment *first_ending_after(const struct space *space, uint64_t address, uint64_t *gap_start)
{
	struct segment *first = NULL;

	for (struct segment *at = space->root; at;) {
		if (at->addresses.end > address) {
			first = at;
			at = at->below;
			continue;
		}
		if (gap_start)
			*gap_start = at->addresses.end;
		at = at->above;
	}
	return first;
}

static struct segment *insert_segment(struct space *space, struct range addresses, const struct layer *layers,
				      struct arena *arena)
{
	struct segment *added =
		arena_copy(arena, &(struct segment){ addresses, layers, NULL, NULL }, sizeof *added);
	struct segment **link = &space->root, **below = &added->below, **above = &added->above;

	while (*link && priority_of(*link) > priority_of(added))
		link = addresses.start < (*link)->addresses.start ? &(*link)->below : &(*link)->above;
	/* It takes the place of a subtree, which is cut in two. */
	for (struct segment *at = *link; at;) {
		if (at->addresses.start < addresses.start) {
			*below = at;
			below = &at->above;
			at = *below;
		} else {
			*above = at;
			above = &at->below;
			at = *above;
		}
	}
	*below = *above = NULL;
	return *link = added;
}

/* Makes `address` the start of a segment, if it is inside one. */
static void split_at(struct space *space, uint64_t address, struct arena *arena)
{
	struct segment *lower = first_ending_after(space, address, NULL);

	if (!lower || lower->addresses.start >= address)
		return;
	struct range upper = { address, lower->addresses.end };
	lower->addresses.end = address;
	insert_segment(space, upper, lower->layers, arena);
}

void space_add(struct space *space, const struct mapping *mapping, uint64_t stamp, struct arena *arena)
{
	uint64_t at = mapping->addresses.start, end = mapping->addresses.end;

	mapping = arena_copy(arena, mapping, sizeof *mapping);
	split_at(space, at, arena);
	split_at(space, end, arena);
	while (at < end) {
		struct segment *segment = first_ending_after(space, at, NULL);

		if (!segment || segment->addresses.start > at)
			segment = insert_segment(
				space,
				(struct range){ at, segment ? MIN(segment->addresses.start, end) : end },
				NULL, arena);
		segment->layers = arena_copy(arena, &(struct layer){ mapping, stamp, segment->layers },
					     sizeof(struct layer));
		at = segment->addresses.end;
	}
}

static void narrow(struct range *range, uint64_t start, uint64_t end)
{
	*range = (struct range){ MAX(range->start, start), MIN(range->end, end) };
}

/* Narrows `addresses` to the segment or the hole that holds `address`. */
static const struct layer *layers_at(const struct space *space, uint64_t address, struct range *addresses)
{
	uint64_t gap_start = 0;
	const struct segment *next = first_ending_after(space, address, &gap_start);

	if (next && next->addresses.start <= address) {
		narrow(addresses, next->addresses.start, next->addresses.end);
		return next->layers;
	}
	narrow(addresses, gap_start, next ? next->addresses.start : UINT64_MAX);
	return NULL;
}

struct space_answer space_find(const struct space *space, uint64_t address, uint64_t stamp)
{
	struct space_answer answer = { NULL, { 0, UINT64_MAX }, { 0, UINT64_MAX } };
	struct range of_ancestors, *stamps = &answer.stamps;

	for (; space && !answer.mapping; space = space->parent) {
		const struct layer *layer = layers_at(space, address, &answer.addresses);

		for (; layer && layer->since > stamp; layer = layer->older)
			narrow(stamps, 0, layer->since);
		if (layer) {
			narrow(stamps, layer->since, UINT64_MAX);
			answer.mapping = layer->mapping;
		}
		stamp = space->forked_at;
		of_ancestors = answer.stamps;
		stamps = &of_ancestors;
	}
	return answer;
}

/* Adds, the oldest first, a segment's layers that are on top at some time in `stamps`, both ends included. */
static void copy_segment(struct space *copy, const struct segment *segment, struct range stamps,
			 bool is_inherited, struct arena *arena)
{
	VEC(const struct layer *) shown = { 0 };

	for (const struct layer *layer = segment->layers; layer; layer = layer->older) {
		if (layer->since <= stamps.end)
			vec_push(&shown, layer);
		if (layer->since <= stamps.start)
			break;
	}
	while (shown.count) {
		const struct layer *layer = shown.items[--shown.count];
		struct mapping part = *layer->mapping;

		part.offset += segment->addresses.start - part.addresses.start;
		part.addresses = segment->addresses;
		space_add(copy, &part, is_inherited ? 0 : layer->since, arena);
	}
	vec_deinit(&shown);
}

struct space space_copy_since(const struct space *space, uint64_t horizon, struct arena *arena)
{
	VEC(const struct space *) line = { 0 };
	struct space copy = { 0 };

	for (; space; space = space->parent)
		vec_push(&line, space);
	for (size_t i = line.count; i--;) {
		uint64_t forked_at = i ? line.items[i - 1]->forked_at : 0;
		struct range stamps =
			i ? (struct range){ forked_at, forked_at } : (struct range){ horizon, UINT64_MAX };

		for (const struct segment *segment = first_ending_after(line.items[i], 0, NULL); segment;
		     segment = first_ending_after(line.items[i], segment->addresses.end, NULL))
			copy_segment(&copy, segment, stamps, i, arena);
	}
	vec_deinit(&line);
	return copy;
}

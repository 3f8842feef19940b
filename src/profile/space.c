#include "profile/space.h"

#include "base/vec.h"

/* One of the mappings that have covered a segment. The list runs from the newest, and its tail is shared. */
struct layer {
	const struct mapping *mapping;
	uint64_t since;
	const struct layer *older;
};

struct segment {
	struct range addresses;
	const struct layer *layers;
};

static struct segment *segment_at(const struct space *space, size_t index)
{
	return &space->segments[index < space->gap ? index : index + space->capacity - space->count];
}

static size_t first_ending_after(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (segment_at(space, middle)->addresses.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert_segment(struct space *space, size_t index, struct segment segment)
{
	if (space->count == space->capacity) {
		space->segments =
			vec_grown(space->segments, &space->capacity, space->count + 1, sizeof segment);
		space->gap = space->count;
	}
	struct segment *all = space->segments;
	size_t room = space->capacity - space->count;
	if (index < space->gap)
		memmove(all + index + room, all + index, (space->gap - index) * sizeof segment);
	else
		memmove(all + space->gap, all + space->gap + room, (index - space->gap) * sizeof segment);
	all[index] = segment;
	space->gap = index + 1;
	space->count++;
}

/* Makes `address` the start of a segment, if it is inside one. */
static void split_at(struct space *space, uint64_t address)
{
	size_t index = first_ending_after(space, address);

	if (index == space->count || segment_at(space, index)->addresses.start >= address)
		return;
	struct segment upper = *segment_at(space, index);
	upper.addresses.start = segment_at(space, index)->addresses.end = address;
	insert_segment(space, index + 1, upper);
}

void space_add(struct space *space, const struct mapping *mapping, uint64_t stamp, struct arena *arena)
{
	uint64_t at = mapping->addresses.start, end = mapping->addresses.end;

	mapping = arena_copy(arena, mapping, sizeof *mapping);
	split_at(space, at);
	split_at(space, end);
	for (size_t index = first_ending_after(space, at); at < end; index++) {
		uint64_t next = index < space->count ? segment_at(space, index)->addresses.start : end;

		if (next > at)
			insert_segment(space, index, (struct segment){ { at, MIN(next, end) }, NULL });
		struct segment *segment = segment_at(space, index);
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
	size_t index = first_ending_after(space, address);
	const struct segment *next = index < space->count ? segment_at(space, index) : NULL;

	if (next && next->addresses.start <= address) {
		narrow(addresses, next->addresses.start, next->addresses.end);
		return next->layers;
	}
	narrow(addresses, index ? segment_at(space, index - 1)->addresses.end : 0,
	       next ? next->addresses.start : UINT64_MAX);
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

		for (size_t j = 0; j < line.items[i]->count; j++)
			copy_segment(&copy, segment_at(line.items[i], j), stamps, i, arena);
	}
	vec_deinit(&line);
	return copy;
}

void space_deinit(struct space *space)
{
	free(space->segments);
}

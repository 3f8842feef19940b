#include "machine/address_space.h"

#include "base/table.h"
#include "base/vec.h"

/* A look-up may ask every ancestor, so a longer line of them is replaced by a copy. */
enum { MOST_ANCESTORS = 32 };

/*
 * A part of a mapping, for as long as nothing covers any of it. The segments of any one moment are disjoint
 * and form a treap: a search tree by address that is a heap by a hash, and so is shallow in whatever order
 * things are mapped. Its links keep their history, and a change to a treap alters only a few of them, so all
 * the trees that there ever were take memory in proportion to the number of mappings.
 */
struct segment {
	struct range addresses, stamps;
	const struct mapping *mapping;
	struct history below, above;
};

/* One change to a space. */
struct edit {
	struct address_space *space;
	uint64_t stamp;
	struct arena *arena;
};

static uint64_t priority_of(const struct segment *segment)
{
	return hash_mix(hash_mix(hash_mix(0, segment->addresses.start), segment->stamps.start), 0);
}

static void set_link(const struct edit *edit, struct history *link, struct segment *segment)
{
	history_set(link, edit->stamp, segment, edit->arena);
}

static struct history *link_towards(struct segment *from, const struct segment *to)
{
	return to->addresses.start < from->addresses.start ? &from->below : &from->above;
}

static void insert_segment(const struct edit *edit, struct range addresses, const struct mapping *mapping)
{
	struct segment *added = arena_new(edit->arena, struct segment), *at;
	struct history *link = &edit->space->root, *below = &added->below, *above = &added->above;

	*added = (struct segment){ addresses, { edit->stamp, UINT64_MAX }, .mapping = mapping };
	while ((at = history_latest(link)) && priority_of(at) > priority_of(added))
		link = link_towards(at, added);
	set_link(edit, link, added);
	/* It takes the place of a subtree, which is cut in two. */
	for (; at; at = history_latest(link)) {
		struct history **side = at->addresses.start < addresses.start ? &below : &above;

		set_link(edit, *side, at);
		*side = link = link_towards(at, added);
	}
	set_link(edit, below, NULL);
	set_link(edit, above, NULL);
}

static void remove_segment(const struct edit *edit, struct segment *removed)
{
	struct segment *below = history_latest(&removed->below), *above = history_latest(&removed->above);
	struct history *link = &edit->space->root;

	assert(removed->stamps.end == UINT64_MAX); /* it is in the latest tree */
	while (history_latest(link) != removed)
		link = link_towards(history_latest(link), removed);
	/* Its two subtrees are zipped together. */
	while (below && above) {
		struct segment **top = priority_of(below) > priority_of(above) ? &below : &above;

		set_link(edit, link, *top);
		link = link_towards(*top, removed);
		*top = history_latest(link);
	}
	set_link(edit, link, below ? below : above);
	removed->stamps.end = edit->stamp;
}

/* NULL if there is none at `stamp`. Otherwise narrows `hole` to what lies between it and the one before. */
static struct segment *first_ending_after(const struct address_space *space, uint64_t address, uint64_t stamp,
					  struct space_answer *hole)
{
	struct segment *first = NULL;

	for (struct segment *at = history_at(&space->root, stamp, &hole->stamps); at;) {
		if (range_contains(at->addresses, address))
			return at;
		if (at->addresses.start > address) {
			first = at;
			hole->addresses.end = MIN(hole->addresses.end, at->addresses.start);
		} else {
			hole->addresses.start = MAX(hole->addresses.start, at->addresses.end);
		}
		at = history_at(at == first ? &at->below : &at->above, stamp, &hole->stamps);
	}
	return first;
}

static struct segment *next_segment(const struct address_space *space, uint64_t address, uint64_t stamp)
{
	return first_ending_after(space, address, stamp, &(struct space_answer){ 0 });
}

void space_add(struct address_space *space, const struct mapping *mapping, uint64_t stamp,
	       struct arena *arena)
{
	struct range added = mapping->addresses;
	struct edit edit = { space, MAX(stamp, space->latest), arena };

	if (added.start >= added.end)
		return;
	space->latest = edit.stamp;
	for (struct segment *old;
	     (old = next_segment(space, added.start, edit.stamp)) && old->addresses.start < added.end;) {
		remove_segment(&edit, old);
		if (old->addresses.start < added.start)
			insert_segment(&edit, (struct range){ old->addresses.start, added.start },
				       old->mapping);
		if (old->addresses.end > added.end)
			insert_segment(&edit, (struct range){ added.end, old->addresses.end }, old->mapping);
	}
	insert_segment(&edit, added, arena_copy(arena, mapping, sizeof *mapping));
}

struct space_answer space_find(const struct address_space *space, uint64_t address, uint64_t stamp)
{
	const struct range all = { 0, UINT64_MAX };
	struct space_answer answer = { NULL, all, all };

	for (bool is_own = true; space && !answer.mapping; is_own = false) {
		struct space_answer found = { NULL, all, all };
		const struct segment *next = first_ending_after(space, address, stamp, &found);

		if (next && next->addresses.start <= address)
			found = (struct space_answer){ next->mapping, next->addresses, next->stamps };
		answer.mapping = found.mapping;
		answer.addresses = range_overlap(answer.addresses, found.addresses);
		if (is_own)
			answer.stamps = found.stamps;
		stamp = space->forked_at;
		space = space->parent;
	}
	return answer;
}

static void copy_segment(struct address_space *copy, const struct segment *segment, uint64_t stamp,
			 struct arena *arena)
{
	struct mapping part = mapping_part(segment->mapping, segment->addresses);

	space_add(copy, &part, stamp, arena);
}

/* What `space` holds at `stamp`, as if it had always been so. */
static struct address_space snapshot(const struct address_space *space, uint64_t stamp, struct arena *arena)
{
	struct address_space copy = space->parent ? snapshot(space->parent, space->forked_at, arena)
						  : (struct address_space){ 0 };

	for (const struct segment *segment = next_segment(space, 0, stamp); segment;
	     segment = next_segment(space, segment->addresses.end, stamp))
		copy_segment(&copy, segment, 0, arena);
	return copy;
}

struct address_space space_fork(const struct address_space *parent, uint64_t stamp, struct arena *arena)
{
	if (!space_has_own_mappings(parent))
		return *parent;
	assert(parent->ancestors <= MOST_ANCESTORS);
	if (parent->ancestors == MOST_ANCESTORS)
		return snapshot(parent, stamp, arena);
	return (struct address_space){ .parent = parent,
				       .forked_at = stamp,
				       .ancestors = parent->ancestors + 1 };
}

/* Adds to `segments`, a table of pointers, those that `link` led to after `horizon`. */
static void add_linked(struct table *segments, const struct history *link, uint64_t horizon)
{
	for (uint32_t i = MAX(history_count_at(link, horizon), 1) - 1; i < link->count; i++)
		if (link->versions[i].value)
			table_insert(segments, &link->versions[i].value, NULL);
}

struct address_space space_copy_since(const struct address_space *space, uint64_t horizon,
				      struct arena *arena)
{
	struct address_space copy = snapshot(space, horizon, arena);
	struct table segments = TABLE_OF_KEYS(void *);
	VEC(struct ordered) later = { 0 };

	add_linked(&segments, &space->root, horizon);
	for (size_t i = 0; i < segments.count; i++) {
		const struct segment *segment = *(void **)table_at(&segments, i);

		add_linked(&segments, &segment->below, horizon);
		add_linked(&segments, &segment->above, horizon);
		if (segment->stamps.start > horizon && segment->stamps.start < segment->stamps.end)
			vec_push(&later, (struct ordered){ segment->stamps.start, i });
	}
	vec_sort_by_key(&later);
	vec_for_each (each, &later)
		copy_segment(&copy, *(void **)table_at(&segments, each->index), each->key, arena);
	vec_deinit(&later);
	table_deinit(&segments);
	return copy;
}

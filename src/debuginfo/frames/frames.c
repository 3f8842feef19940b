/* A function's tree of inlined calls, flattened on first use into its innermost frames by address. */
#include "base/sort.h"
#include "debuginfo/dwarf/lists.h"
#include "debuginfo/internal.h"

/* From `address` up to the next change, `frame` is the innermost. */
struct frame_change {
	uint64_t address;
	const struct frame *frame;
};

struct frame_map {
	const struct frame_change *changes;
	size_t count;
};

struct frame_extent {
	struct range addresses;
	const struct frame *frame;
};

struct frame_builder {
	struct debuginfo_worker *worker;
	struct line_table *lines;
	VEC(struct frame_extent) extents;
	VEC(struct frame_change) changes;
};

static const struct frame *add_frame(struct frame_builder *builder, const struct die *die,
				     const struct frame *caller)
{
	struct declared_frame *added = arena_new(&builder->worker->memory, struct declared_frame);
	struct frame *frame = &added->frame;
	struct attributes attributes;
	struct die origin;

	added->die = *die;
	attributes_read(&attributes, die);
	name_frame(builder->worker, caller && attribute_die(&attributes, AT_ORIGIN, &origin) ? &origin : die,
		   frame);
	if (caller) {
		frame->caller = caller;
		frame->depth = caller->depth + 1;
		frame->call.line = attribute_number(&attributes, AT_CALL_LINE, 0);
		if (builder->lines)
			frame->call.file = line_table_file(
				builder->lines, attribute_number(&attributes, AT_CALL_FILE, UINT64_MAX));
	}
	for (struct list_walk walk = list_of_ranges(&attributes); list_next(&walk);)
		if (walk.range.start < walk.range.end)
			vec_push(&builder->extents, (struct frame_extent){ walk.range, frame });
	return frame;
}

static void add_inlined(struct frame_builder *builder, struct die *scope, const struct frame *frame,
			unsigned depth)
{
	if (depth > DEEPEST_DIE)
		return;
	die_for_each_child (die, scope) {
		unsigned tag = die_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			add_inlined(builder, &die, add_frame(builder, &die, frame), depth + 1);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
			add_inlined(builder, &die, frame, depth + 1);
	}
}

/* Compilers do not always nest a callee's ranges within its caller's, so depth decides, not nesting. */
static void flatten(struct frame_builder *builder)
{
	const struct frame_extent *extents = builder->extents.items;
	VEC(struct frame_extent) open = { 0 }; /* by depth; some may have ended */
	size_t next = 0, count = builder->extents.count;

	sort_by_key(builder->extents.items, count, sizeof *extents);
	while (next < count || open.count) {
		uint64_t address = next < count ? extents[next].addresses.start : UINT64_MAX;

		if (open.count)
			address = MIN(address, vec_last(&open)->addresses.end);
		for (; next < count && extents[next].addresses.start == address; next++) {
			struct frame_extent *place = vec_add(&open);

			for (; place > open.items && place[-1].frame->depth > extents[next].frame->depth;
			     place--)
				*place = place[-1];
			*place = extents[next];
		}
		while (open.count && vec_last(&open)->addresses.end <= address)
			open.count--;
		vec_push(&builder->changes,
			 (struct frame_change){ address, open.count ? vec_last(&open)->frame : NULL });
	}
	vec_deinit(&open);
}

/* Borrows memory that no other thread is using. */
static struct debuginfo_worker *take_worker(struct debuginfo *debuginfo)
{
	size_t index = 0;

	while (atomic_exchange(&debuginfo->workers[index].is_taken, true))
		index = (index + 1) % ARRAY_SIZE(debuginfo->workers);
	return &debuginfo->workers[index];
}

static const struct frame_map *map_frames(struct debuginfo *debuginfo, struct unit *unit, struct die die)
{
	struct frame_builder builder = { .worker = take_worker(debuginfo),
					 .lines = unit_lines(debuginfo, unit) };
	struct frame_map *map = arena_new(&builder.worker->memory, struct frame_map);

	add_inlined(&builder, &die, add_frame(&builder, &die, NULL), 0);
	flatten(&builder);
	map->count = builder.changes.count;
	map->changes = vec_move_to_arena(&builder.changes, &builder.worker->memory);
	vec_deinit(&builder.extents);
	builder.worker->is_taken = false;
	return map;
}

/* If two threads map a function at once, both use the map that was ready first. */
static const struct frame_map *frames_of(struct debuginfo *debuginfo, struct unit *unit,
					 struct indexed_function *function)
{
	const struct frame_map *map = function->frames;

	if (!map)
		atomic_compare_exchange_strong(&function->frames, &map,
					       map_frames(debuginfo, unit, function->die));
	return function->frames;
}

void locate_frames(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		   const struct frame **frames)
{
	for (size_t i = 0; i < count;) {
		uint64_t limit = UINT64_MAX;
		struct unit *unit = unit_at(debuginfo, addresses[i], &limit);
		struct indexed_function *function =
			unit ? function_at(debuginfo, unit, addresses[i], &limit) : NULL;

		if (!function) {
			frames[i] = go_frames_locate(debuginfo->go, addresses[i]).frame;
			i++;
			continue;
		}
		const struct frame_map *map = frames_of(debuginfo, unit, function);
		size_t passed = count_up_to(map->changes, map->count, sizeof *map->changes, addresses[i]);
		do {
			while (passed < map->count && map->changes[passed].address <= addresses[i])
				passed++;
			frames[i] = passed ? map->changes[passed - 1].frame : NULL;
		} while (++i < count && addresses[i] < limit);
	}
}

struct source_location debuginfo_frame_declaration(struct debuginfo *debuginfo, const struct frame *frame)
{
	const struct declared_frame *known = (const struct declared_frame *)frame;

	return known->die.unit ? debuginfo_declaration(debuginfo, &known->die) : known->declared;
}

/* Reads the attributes of the class that a function is a member of; false if there is none. */
static bool read_class(struct debuginfo *debuginfo, struct die function, struct attributes *attributes)
{
	struct die scope, next;

	for (unsigned hops = 0; hops < DEEPEST_DIE && die_follow(&function, AT_ORIGIN, &next); hops++)
		function = next;
	if (!unit_root(function.unit, &scope))
		return false;
	struct debuginfo_worker *worker = take_worker(debuginfo);
	for (unsigned depth = 0;
	     depth < DEEPEST_DIE && scope_step_towards(&worker->scopes, &scope, &function);)
		depth++;
	worker->is_taken = false;
	attributes_read(attributes, &scope);
	return tag_is_aggregate(die_tag(&scope));
}

struct frame_definition debuginfo_frame_definition(struct debuginfo *debuginfo, const struct frame *frame)
{
	const struct declared_frame *known = (const struct declared_frame *)frame;
	struct attributes own, of_class;

	if (!known->die.unit)
		return (struct frame_definition){ .place = known->declared };
	attributes_read_inherited(&own, &known->die);
	/* GCC gives a lambda's line only to its class. */
	const struct attributes *placed =
		!attribute(&own, AT_DECL_LINE) && read_class(debuginfo, known->die, &of_class) ? &of_class
											       : &own;
	return (struct frame_definition){ { declared_location(debuginfo, placed).file,
					    attribute_number(placed, AT_DECL_LINE, 0) },
					  attribute_number(placed, AT_DECL_COLUMN, 0),
					  attribute_text(&own, AT_NAME) };
}

struct frame_origin debuginfo_frame_origin(struct debuginfo *debuginfo, const struct frame *frame)
{
	const struct declared_frame *known = (const struct declared_frame *)frame;
	struct attributes attributes;

	if (!known->die.unit)
		return (struct frame_origin){ 0 };
	struct frame_definition defined = debuginfo_frame_definition(debuginfo, frame);
	attributes_read_inherited(&attributes, &known->die);
	return (struct frame_origin){ defined.plain_name, defined.place.line,
				      attribute_number(&attributes, AT_DISCRIMINATOR, 0),
				      attribute(&attributes, AT_ARTIFICIAL) };
}

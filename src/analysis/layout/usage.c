#include "analysis/layout/usage.h"

#include "analysis/layout/routines.h"

/* A region of the routine in hand, for one struct. */
struct open_region {
	struct open_key {
		uint32_t owner, region;
	} key;
	struct code_region gathered;
};

struct gathering {
	const struct profile *profile;
	unsigned cache_line;
	struct table structs, open;
	const struct routine *routine;
};

/* An access as one of the structs around it sees it. */
struct level {
	const struct type *type;
	struct byte_use use;
};

double hit_heat(const struct profile *profile, uint32_t event, uint64_t period)
{
	unsigned sampled_events = 0;

	for (size_t i = 0; i < profile->event_count; i++)
		sampled_events += profile->events[i].total.samples != 0;
	return percent_of((double)period, (double)profile->events[event].total.period * sampled_events);
}

static const struct member *member_at(const struct type *type, uint64_t offset)
{
	for (uint32_t i = type->member_count; i--;) {
		const struct member *member = &type->members[i];

		if (offset >= member->offset &&
		    (offset - member->offset < member_size(member) || member->type->bare->kind == TYPE_ARRAY))
			return member;
	}
	return NULL;
}

/* The structs that the access counts for, outermost first. Returns their number. */
static size_t levels_of(const struct gathering *gathering, const struct routine_access *from,
			struct level levels[TYPE_MAX_DEPTH])
{
	const struct type *type = typer_layout(from->access.type)->bare;
	bool has_index = from->access.path && strstr(from->access.path, "[]"), counts = true;
	uint64_t offset = from->access.offset;
	size_t count = 0;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type->kind == TYPE_STRUCT; depth++) {
		const struct member *member = member_at(type, offset);

		if (counts && type->name)
			levels[count++] = (struct level){
				type, { offset, MAX(from->access.size, 1), from->is_occasional, false }
			};
		if (!member)
			break;
		counts = member->type->bare->kind == TYPE_ARRAY;
		for (size_t i = 0; counts && has_index && i < count; i++) {
			struct byte_use *use = &levels[i].use;

			if (!use->is_indexed)
				*use = (struct byte_use){ use->offset - (offset - member->offset),
							  member->type->size, use->is_occasional, true };
		}
		type = type_element(member->type);
		offset = type->size ? (offset - member->offset) % type->size : 0;
		counts |= type->size > gathering->cache_line;
	}
	return count;
}

static struct struct_usage *struct_of(struct gathering *gathering, const struct type *type)
{
	uint64_t identity = type_identity(type);
	struct struct_usage *usage = table_insert(&gathering->structs, &identity, NULL);

	usage->type = usage->type ? usage->type : type;
	return usage;
}

static struct code_region *region_of(struct gathering *gathering, const struct struct_usage *owner,
				     uint32_t region)
{
	struct open_key key = { table_index(&gathering->structs, owner), region };

	return &((struct open_region *)table_insert(&gathering->open, &key, NULL))->gathered;
}

static void add_samples(struct struct_usage *usage, const struct routine_access *access, uint64_t offset,
			double heat)
{
	const struct hit *hit = access->hit;

	usage->samples += hit->tally.samples;
	usage->heat += heat;
	vec_push(&usage->threads, (struct thread_use){ offset, hit->tally.samples, hit->key.origin.pid,
						       hit->key.origin.tid, access->access.writes });
}

/* `callers` is 0 for the routine's own access. A callee's cost is divided among the loops that call it. */
static void add_access(struct gathering *gathering, const struct routine_access *access, uint32_t region,
		       uint32_t callers)
{
	const struct hit *hit = access->hit;
	double heat = hit ? hit_heat(gathering->profile, hit->key.origin.event, hit->tally.period) : 0;
	struct level levels[TYPE_MAX_DEPTH];
	size_t count = levels_of(gathering, access, levels);

	for (const struct level *level = levels; level < levels + count; level++) {
		struct struct_usage *usage = struct_of(gathering, level->type);
		struct code_region *own = region_of(gathering, usage, region);

		own->heat += callers ? heat / callers : heat;
		own->scans |= access->steps && !level->use.is_indexed;
		if (hit && !callers)
			add_samples(usage, access, level->use.offset, heat);
		for (uint32_t at = region; at != NO_INDEX;
		     at = gathering->routine->regions.items[at].parent) {
			struct code_region *around = region_of(gathering, usage, at);

			around->has_callees |= callers != 0;
			vec_push(&around->uses, level->use);
		}
	}
}

static int compare_uses(const void *left, const void *right)
{
	const struct byte_use *a = left, *b = right;

	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->is_indexed, b->is_indexed);
}

static void drop_repeats(struct code_region *region)
{
	size_t kept = 0;

	vec_sort(&region->uses, compare_uses);
	vec_for_each (use, &region->uses) {
		if (kept && compare_uses(use, &region->uses.items[kept - 1]) == 0)
			region->uses.items[kept - 1].is_occasional &= use->is_occasional;
		else
			region->uses.items[kept++] = *use;
	}
	region->uses.count = kept;
}

static void close_regions(struct gathering *gathering)
{
	const struct routine *routine = gathering->routine;

	table_for_each (struct open_region, open, &gathering->open) {
		struct struct_usage *usage = table_at(&gathering->structs, open->key.owner);
		struct code_region *region = &open->gathered;
		uint64_t address = routine->regions.items[open->key.region].address;

		if (region->heat <= 0) {
			vec_deinit(&region->uses);
			continue;
		}
		region->spot = (struct spot){ routine->key.image, routine->key.symbol, address };
		region->is_loop = open->key.region != 0;
		drop_repeats(region);
		vec_push(&usage->regions, *region);
	}
	table_clear(&gathering->open);
}

static void add_routine(struct gathering *gathering, const struct table *routines,
			const struct routine *routine)
{
	gathering->routine = routine;
	vec_for_each (access, &routine->accesses)
		add_access(gathering, access, access->region, 0);
	vec_for_each (call, &routine->calls) {
		const struct routine *callee = table_find(routines, &call->callee);

		if (!callee || callee == routine || !callee->callers)
			continue;
		/* A callee's loops are about other objects than the one that it was handed. */
		vec_for_each (access, &callee->accesses)
			if (!access->region)
				add_access(gathering, access, call->region, callee->callers);
	}
	close_regions(gathering);
}

/* Sums of fractions differ in their last bits with the order of the hits, which must not show. */
static double settled(double heat)
{
	return (double)(uint64_t)(heat * 1e6 + 0.5) / 1e6;
}

static int compare_regions(const void *left, const void *right)
{
	const struct code_region *a = left, *b = right;

	if (a->heat != b->heat)
		return COMPARE(b->heat, a->heat);
	if (a->spot.image != b->spot.image)
		return COMPARE(a->spot.image->index, b->spot.image->index);
	return a->spot.address != b->spot.address ? COMPARE(a->spot.address, b->spot.address)
						  : COMPARE(a->is_loop, b->is_loop);
}

static int compare_structs(const void *left, const void *right)
{
	const struct struct_usage *a = left, *b = right;

	return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->identity, b->identity);
}

void usage_build(struct usage *usage, struct study *study, const struct charges *charges, unsigned cache_line)
{
	struct gathering gathering = { &charges->profile, cache_line, TABLE_OF(struct struct_usage, identity),
				       TABLE_OF(struct open_region, key), NULL };
	struct table routines;

	*usage = (struct usage){ 0 };
	routines_build(&routines, study, charges);
	table_for_each (const struct routine, routine, &routines)
		add_routine(&gathering, &routines, routine);
	table_for_each (struct struct_usage, one, &gathering.structs) {
		one->heat = settled(one->heat);
		vec_for_each (region, &one->regions)
			region->heat = settled(region->heat);
		vec_sort(&one->regions, compare_regions);
		if (one->samples)
			vec_push(&usage->structs, *one);
	}
	vec_sort(&usage->structs, compare_structs);
	routines_deinit(&routines);
	table_deinit(&gathering.open);
	table_deinit(&gathering.structs);
}

void usage_deinit(struct usage *usage)
{
	vec_for_each (one, &usage->structs) {
		vec_for_each (region, &one->regions)
			vec_deinit(&region->uses);
		vec_deinit(&one->regions);
		vec_deinit(&one->threads);
	}
	vec_deinit(&usage->structs);
}

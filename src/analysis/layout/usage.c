#include "analysis/layout/usage.h"

#include "analysis/layout/summaries.h"
#include "analysis/ownership.h"
#include "profile/fields.h"

/* Only so many of a struct's regions get their uses listed: each has those of all the loops inside it. */
enum { MOST_REGIONS = 64 };

/* A region of a function, for one struct. */
struct region_sum {
	struct region_key {
		uint32_t owner, region;
	} key;
	double heat, stall;
	bool scans;
};

struct ranked_use {
	uint64_t key; /* the struct in the upper half, and the rank of the region in the lower */
	struct byte_use use;
};

/* What a function's own code does. */
struct summary_usage {
	struct table sums; /* of struct region_sum */
	VEC(struct ranked_use) uses; /* in order */
	VEC(struct region_sum) outside_loops; /* those with heat, which the loops that call it take on */
};

struct usage_builder {
	const struct profile *profile;
	unsigned cache_line;
	struct table structs, summaries;
	struct summary_usage *of_summaries;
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
	return percent_of(period, (double)profile->events[event].total.period * sampled_events);
}

/* The structs that the access counts for, outermost first. Returns their number. */
static size_t levels_of(const struct usage_builder *builder, const struct summary_access *from,
			struct level levels[TYPE_MAX_DEPTH])
{
	const struct type *type = typer_layout(from->access.type)->bare;
	bool has_index = from->access.path && strstr(from->access.path, "[]"), counts = true;
	uint64_t offset = from->access.offset;
	size_t count = 0;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type->kind == TYPE_STRUCT; depth++) {
		const struct member *member = type_member_at(type, offset);

		if (counts && type->name)
			levels[count++] = (struct level){
				type, { offset, MAX(from->access.size, 1), from->is_occasional, false }
			};
		if (!member || member->is_variant)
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
		counts |= type->size > builder->cache_line;
	}
	return count;
}

static struct struct_usage *struct_of(struct usage_builder *builder, const struct type *type)
{
	uint64_t identity = type_identity(type);
	struct struct_usage *usage = table_insert(&builder->structs, &identity, NULL);

	usage->type = usage->type ? usage->type : type;
	return usage;
}

static struct region_sum *sum_of(struct summary_usage *own, uint32_t owner, uint32_t region)
{
	return table_insert(&own->sums, &((struct region_key){ owner, region }), NULL);
}

static uint64_t use_key(uint32_t owner, uint32_t rank)
{
	return (uint64_t)owner << 32 | rank;
}

static void add_samples(const struct profile *profile, struct struct_usage *usage,
			const struct summary_access *access, uint64_t offset, double heat)
{
	const struct hit *hit = access->hit;
	struct task_ids task = profile_task(profile, &hit->key.context);

	usage->samples += hit->tally.samples;
	usage->heat += heat;
	vec_push(&usage->threads, (struct thread_use){ offset, hit->tally.samples, task.pid, task.tid,
						       access->access.writes });
}

static void add_access(struct usage_builder *builder, const struct function_summary *summary,
		       struct summary_usage *own, const struct summary_access *access)
{
	const struct hit *hit = access->hit;
	double heat = hit ? hit_heat(builder->profile, hit->key.context.event, hit->tally.period) : 0;
	struct level levels[TYPE_MAX_DEPTH];
	size_t count = levels_of(builder, access, levels);

	array_for_each (level, levels, count) {
		struct struct_usage *usage = struct_of(builder, level->type);
		uint32_t owner = table_index(&builder->structs, usage);
		struct region_sum *sum = sum_of(own, owner, access->region);

		sum->heat += heat;
		sum->stall += access->stall;
		sum->scans |= access->steps && !level->use.is_indexed;
		if (access->time != NO_INDEX)
			memory_time_add(&usage->time, &summary->times.items[access->time]);
		if (hit)
			add_samples(builder->profile, usage, access, level->use.offset, heat);
		vec_push(&own->uses,
			 (struct ranked_use){ use_key(owner, summary->regions.items[access->region].rank),
					      level->use });
	}
}

static void add_summary(struct usage_builder *builder, uint32_t index)
{
	const struct function_summary *summary = table_at(&builder->summaries, index);
	struct summary_usage *own = &builder->of_summaries[index];
	bool is_own = summary->accesses.count && !image_is_foreign(summary->key.image);

	own->sums = TABLE_OF(struct region_sum, key);
	vec_for_each (access, &summary->accesses)
		add_access(builder, summary, own, access);
	vec_sort_by_key(&own->uses);
	table_for_each (const struct region_sum, sum, &own->sums) {
		struct struct_usage *usage = table_at(&builder->structs, sum->key.owner);

		usage->stall += sum->stall;
		usage->worst_stall = MAX(usage->worst_stall, sum->stall);
		usage->has_own_user |= is_own && sum->heat > 0;
		if (!sum->key.region && sum->heat > 0)
			vec_push(&own->outside_loops, *sum);
	}
}

/* NULL for a function that calls itself. */
static const struct function_summary *callee_of(const struct usage_builder *builder,
						const struct function_summary *summary,
						const struct summary_call *call)
{
	const struct function_summary *callee = table_find(&builder->summaries, &call->callee);

	return callee && callee != summary && callee->callers ? callee : NULL;
}

static const struct summary_usage *usage_of(const struct usage_builder *builder,
					    const struct function_summary *summary)
{
	return &builder->of_summaries[table_index(&builder->summaries, summary)];
}

/*
 * A callee's cost is divided among the loops that call it. Its own loops are about other objects than the one
 * that it was handed.
 */
static void add_regions(struct usage_builder *builder, uint32_t index)
{
	const struct function_summary *summary = table_at(&builder->summaries, index);
	struct summary_usage *own = &builder->of_summaries[index];

	vec_for_each (call, &summary->calls) {
		const struct function_summary *callee = callee_of(builder, summary, call);

		if (!callee)
			continue;
		vec_for_each (sum, &usage_of(builder, callee)->outside_loops)
			sum_of(own, sum->key.owner, call->region)->heat += sum->heat / callee->callers;
	}
	table_for_each (const struct region_sum, sum, &own->sums) {
		struct struct_usage *usage = table_at(&builder->structs, sum->key.owner);
		uint64_t address = summary->regions.items[sum->key.region].address;

		if (sum->heat > 0)
			vec_push(&usage->regions,
				 (struct code_region){
					 .resolved = { summary->key.image, summary->key.symbol, address },
					 .is_loop = sum->key.region != 0,
					 .scans = sum->scans,
					 .heat = sum->heat,
					 .summary = index,
					 .number = sum->key.region });
	}
	table_deinit(&own->sums);
}

static int compare_uses(const void *left, const void *right)
{
	const struct byte_use *a = left, *b = right;
	int by_bytes = COMPARE(a->offset, b->offset) ?: COMPARE(a->size, b->size);

	return by_bytes ?: COMPARE(a->is_indexed, b->is_indexed);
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

/* Returns whether there were any. */
static bool add_uses(struct code_region *region, const struct summary_usage *from, uint32_t owner,
		     uint32_t rank, uint32_t ranks)
{
	size_t first = vec_count_below(&from->uses, use_key(owner, rank)),
	       end = vec_count_below(&from->uses, use_key(owner, rank + ranks));

	for (size_t i = first; i < end; i++)
		vec_push(&region->uses, from->uses.items[i].use);
	return first < end;
}

static void list_uses(const struct usage_builder *builder, struct code_region *region, uint32_t owner)
{
	const struct function_summary *summary = table_at(&builder->summaries, region->summary);
	const struct summary_region *own = &summary->regions.items[region->number];
	struct table callees = TABLE_OF_KEYS(void *);

	add_uses(region, usage_of(builder, summary), owner, own->rank, own->count);
	vec_for_each (call, &summary->calls) {
		bool is_inside = summary->regions.items[call->region].rank - own->rank < own->count;
		const struct function_summary *callee = is_inside ? callee_of(builder, summary, call) : NULL;

		if (callee && table_add(&callees, &callee))
			region->has_callees |= add_uses(region, usage_of(builder, callee), owner, 0, 1);
	}
	table_deinit(&callees);
	drop_repeats(region);
}

/* Sums of fractions differ in their last bits with the order of the hits, which must not show. */
static double settled(double heat)
{
	return (double)(uint64_t)(heat * 1e6 + 0.5) / 1e6;
}

static int compare_regions(const void *left, const void *right)
{
	const struct code_region *a = left, *b = right;
	int order = COMPARE(b->heat, a->heat) ?: resolved_compare(a->resolved, b->resolved);

	return order ?: COMPARE(a->is_loop, b->is_loop);
}

static int compare_structs(const void *left, const void *right)
{
	const struct struct_usage *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: COMPARE(a->identity, b->identity);
}

void usage_build(struct usage *usage, struct code_store *code, const struct attribution *attribution,
		 const struct layout_causes *causes, unsigned cache_line)
{
	struct usage_builder builder = { &attribution->profile, cache_line,
					 TABLE_OF(struct struct_usage, identity), .of_summaries = NULL };

	*usage = (struct usage){ 0 };
	summaries_build(&builder.summaries, code, attribution, causes);
	builder.of_summaries = xcalloc(builder.summaries.count, sizeof *builder.of_summaries);
	for (uint32_t i = 0; i < builder.summaries.count; i++)
		add_summary(&builder, i);
	for (uint32_t i = 0; i < builder.summaries.count; i++)
		add_regions(&builder, i);
	table_for_each (struct struct_usage, one, &builder.structs) {
		one->heat = settled(one->heat);
		vec_for_each (region, &one->regions)
			region->heat = settled(region->heat);
		vec_sort(&one->regions, compare_regions);
		one->regions.count = MIN(one->regions.count, MOST_REGIONS);
		vec_for_each (region, &one->regions)
			list_uses(&builder, region, table_index(&builder.structs, one));
		if (one->samples)
			vec_push(&usage->structs, *one);
	}
	vec_sort(&usage->structs, compare_structs);
	for (size_t i = 0; i < builder.summaries.count; i++) {
		vec_deinit(&builder.of_summaries[i].uses);
		vec_deinit(&builder.of_summaries[i].outside_loops);
	}
	free(builder.of_summaries);
	summaries_deinit(&builder.summaries);
	table_deinit(&builder.structs);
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

#include "code/locations.h"

#include "base/threads/parallel.h"

enum { LOCATIONS_IN_A_JOB = 512 };

struct ordered_location {
	uint64_t key;
	struct code_location *location;
};

struct resolution {
	struct code_store *code;
	unsigned needs;
	struct ordered_location *order;
	VEC(struct range) jobs; /* each is some locations of one module */
	struct arena arenas[MAX_THREADS];
};

void locations_init(struct code_locations *locations)
{
	*locations = (struct code_locations){ .table = TABLE_OF(struct code_location, ip) };
}

void locations_deinit(struct code_locations *locations)
{
	table_deinit(&locations->table);
	arena_deinit(&locations->arena);
}

static void expand_frames(struct code_location *location, const struct frame *innermost, struct arena *arena)
{
	struct code_location *frames = arena_array(arena, struct code_location, innermost->depth + 1);
	struct source_location line = location->line;
	uint32_t count = 0;

	for (const struct frame *frame = innermost; frame; line = frame->call, frame = frame->caller, count++)
		frames[count] = (struct code_location){ location->ip,	location->resolved,
							line,		frame->caller ? frame : NULL,
							&frames[count], 1 };
	location->frames = frames;
	location->frame_count = count;
}

static void locate(struct resolution *resolution, const struct ordered_location *order, size_t count,
		   unsigned worker)
{
	struct debuginfo *debuginfo = image_debuginfo(order[0].location->resolved.image);
	struct source_location lines[LOCATIONS_IN_A_JOB] = { 0 };
	const struct frame *frames[LOCATIONS_IN_A_JOB] = { 0 };
	uint64_t addresses[LOCATIONS_IN_A_JOB];

	if (!debuginfo)
		return;
	for (size_t i = 0; i < count; i++)
		addresses[i] = order[i].key;
	debuginfo_locate(debuginfo, addresses, count, resolution->needs & DEBUG_LINES ? lines : NULL,
			 resolution->needs & DEBUG_FRAMES ? frames : NULL);
	for (size_t i = 0; i < count; i++) {
		order[i].location->line = lines[i];
		if (frames[i] && frames[i]->caller)
			expand_frames(order[i].location, frames[i], &resolution->arenas[worker]);
	}
}

static void resolve_some(void *context, size_t index, unsigned worker)
{
	struct resolution *resolution = context;
	struct range job = resolution->jobs.items[index];
	struct ordered_location *order = resolution->order + job.start;
	size_t count = job.end - job.start;

	for (size_t i = 0; i < count; i++) {
		struct code_location *location = order[i].location;

		location->resolved = code_resolve(resolution->code, location->ip);
		location->frames = location;
		location->frame_count = 1;
		order[i].key = location->resolved.address;
	}
	if (resolution->needs & (DEBUG_LINES | DEBUG_FRAMES)) {
		sort_by_key(order, count, sizeof *order);
		locate(resolution, order, count, worker);
	}
	resolution->code->progress->done++;
}

static void plan_jobs(struct resolution *resolution, const struct table *table, bool *modules)
{
	struct ordered_location *order = resolution->order = xreallocarray(NULL, table->count, sizeof *order);
	struct ordered *by_place =
		order_by_address(table->entries, table->count, sizeof(struct code_location));

	for (size_t i = 0; i < table->count; i++) {
		struct code_location *location = table_at(table, by_place[i].index);

		order[i] = (struct ordered_location){ location->ip.module, location };
		if (!i || !modules[order[i].key] ||
		    i - vec_last(&resolution->jobs)->start == LOCATIONS_IN_A_JOB)
			vec_push(&resolution->jobs, (struct range){ i, i });
		modules[order[i].key] = true;
		vec_last(&resolution->jobs)->end++;
	}
	free(by_place);
}

void locations_resolve(struct code_locations *locations, struct code_store *code, unsigned needs)
{
	struct resolution resolution = { .code = code, .needs = needs };
	bool *modules = code_module_set(code);

	plan_jobs(&resolution, &locations->table, modules);
	code_prepare(code, modules, needs);
	progress_begin(code->progress, "resolving addresses", resolution.jobs.count);
	parallel_for(code->threads, resolution.jobs.count, resolve_some, &resolution);
	for (unsigned i = 0; i < code->threads; i++)
		arena_adopt(&locations->arena, &resolution.arenas[i]);
	vec_deinit(&resolution.jobs);
	free(resolution.order);
	free(modules);
}

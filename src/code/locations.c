#include "code/locations.h"

#include "base/threads/parallel.h"

enum { LOCATIONS_IN_A_JOB = 512 };

struct resolution {
	struct code_store *code;
	unsigned needs;
	const struct table *table;
	struct ordered *order; /* by module and offset; within a job, by address once that is known */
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
							&frames[count], 1,
							frame };
	location->frames = frames;
	location->frame_count = count;
}

static void locate(struct resolution *resolution, const struct ordered *order, size_t count, unsigned worker)
{
	struct code_location *locations = resolution->table->entries;
	struct debuginfo *debuginfo = image_debuginfo(locations[order[0].index].resolved.image);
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
		locations[order[i].index].line = lines[i];
		locations[order[i].index].frame = frames[i];
		if (frames[i] && frames[i]->caller)
			expand_frames(&locations[order[i].index], frames[i], &resolution->arenas[worker]);
	}
}

static void resolve_some(void *context, size_t index, unsigned worker)
{
	struct resolution *resolution = context;
	struct range job = resolution->jobs.items[index];
	struct ordered *order = resolution->order + job.start;
	size_t count = job.end - job.start;

	for (size_t i = 0; i < count; i++) {
		struct code_location *location = table_at(resolution->table, order[i].index);

		location->resolved = code_resolve(resolution->code, location->ip);
		location->frames = location;
		location->frame_count = 1;
		order[i].key = location->resolved.address;
	}
	if (resolution->needs & (DEBUG_LINES | DEBUG_FRAMES)) {
		sort_ordered(order, count);
		locate(resolution, order, count, worker);
	}
	resolution->code->progress->done++;
}

static void plan_jobs(struct resolution *resolution, bool *modules)
{
	const struct code_location *locations = resolution->table->entries;

	resolution->order = order_by_address(locations, resolution->table->count, sizeof *locations);
	for (size_t i = 0; i < resolution->table->count; i++) {
		uint32_t module = locations[resolution->order[i].index].ip.module;

		if (!i || !modules[module] || i - vec_last(&resolution->jobs)->start == LOCATIONS_IN_A_JOB)
			vec_push(&resolution->jobs, (struct range){ i, i });
		modules[module] = true;
		vec_last(&resolution->jobs)->end++;
	}
}

void locations_resolve(struct code_locations *locations, struct code_store *code, unsigned needs)
{
	struct resolution resolution = { .code = code, .needs = needs, .table = &locations->table };
	bool *modules = code_module_set(code);

	plan_jobs(&resolution, modules);
	code_prepare(code, modules, needs);
	progress_begin(code->progress, "resolving addresses", resolution.jobs.count);
	parallel_for(code->threads, resolution.jobs.count, resolve_some, &resolution);
	for (unsigned i = 0; i < code->threads; i++)
		arena_adopt(&locations->arena, &resolution.arenas[i]);
	vec_deinit(&resolution.jobs);
	free(resolution.order);
	free(modules);
}

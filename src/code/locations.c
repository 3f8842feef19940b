#include "code/locations.h"

#include "base/threads/parallel.h"
#include "profile/profile.h"

enum { SITES_IN_A_JOB = 512 };

struct ordered_site {
	uint64_t key;
	struct site *site;
};

struct resolution {
	struct program *program;
	unsigned needs;
	struct ordered_site *order;
	VEC(struct range) jobs; /* each is some sites of one module */
	struct arena arenas[MAX_THREADS];
};

void sites_init(struct sites *sites)
{
	*sites = (struct sites){ .table = TABLE_OF(struct site, place) };
}

void sites_deinit(struct sites *sites)
{
	table_deinit(&sites->table);
	arena_deinit(&sites->arena);
}

static void expand_frames(struct site *site, const struct frame *innermost, struct arena *arena)
{
	struct site *frames = arena_array(arena, struct site, innermost->depth + 1);
	struct source_location line = site->line;
	uint32_t count = 0;

	for (const struct frame *frame = innermost; frame; line = frame->call, frame = frame->caller, count++)
		frames[count] = (struct site){ site->place,    site->spot, line, frame->caller ? frame : NULL,
					       &frames[count], 1 };
	site->frames = frames;
	site->frame_count = count;
}

static void locate(struct resolution *resolution, const struct ordered_site *order, size_t count,
		   unsigned worker)
{
	struct debuginfo *debuginfo = image_debuginfo(order[0].site->spot.image);
	struct source_location lines[SITES_IN_A_JOB] = { 0 };
	const struct frame *frames[SITES_IN_A_JOB] = { 0 };
	uint64_t addresses[SITES_IN_A_JOB];

	if (!debuginfo)
		return;
	for (size_t i = 0; i < count; i++)
		addresses[i] = order[i].key;
	debuginfo_locate(debuginfo, worker, addresses, count, resolution->needs & DEBUG_LINES ? lines : NULL,
			 resolution->needs & DEBUG_FRAMES ? frames : NULL);
	for (size_t i = 0; i < count; i++) {
		order[i].site->line = lines[i];
		if (frames[i] && frames[i]->caller)
			expand_frames(order[i].site, frames[i], &resolution->arenas[worker]);
	}
}

static void resolve_some(void *context, size_t index, unsigned worker)
{
	struct resolution *resolution = context;
	struct range job = resolution->jobs.items[index];
	struct ordered_site *order = resolution->order + job.start;
	size_t count = job.end - job.start;

	for (size_t i = 0; i < count; i++) {
		struct site *site = order[i].site;

		site->spot = program_resolve(resolution->program, site->place);
		site->frames = site;
		site->frame_count = 1;
		order[i].key = site->spot.address;
	}
	if (resolution->needs & (DEBUG_LINES | DEBUG_FRAMES)) {
		sort_by_key(order, count, sizeof *order);
		locate(resolution, order, count, worker);
	}
	resolution->program->progress->done++;
}

static void plan_jobs(struct resolution *resolution, const struct table *table, bool *modules)
{
	struct ordered_site *order = resolution->order = xreallocarray(NULL, table->count, sizeof *order);
	struct ordered *by_place = order_by_place(table->entries, table->count, sizeof(struct site));

	for (size_t i = 0; i < table->count; i++) {
		struct site *site = table_at(table, by_place[i].index);

		order[i] = (struct ordered_site){ site->place.module, site };
		if (!i || !modules[order[i].key] || i - vec_last(&resolution->jobs)->start == SITES_IN_A_JOB)
			vec_push(&resolution->jobs, (struct range){ i, i });
		modules[order[i].key] = true;
		vec_last(&resolution->jobs)->end++;
	}
	free(by_place);
}

void sites_resolve(struct sites *sites, struct program *program, unsigned needs)
{
	struct resolution resolution = { .program = program, .needs = needs };
	bool *modules = program_module_set(program);

	plan_jobs(&resolution, &sites->table, modules);
	program_prepare(program, modules, needs);
	progress_begin(program->progress, "resolving addresses", resolution.jobs.count);
	parallel_for(program->threads, resolution.jobs.count, resolve_some, &resolution);
	for (unsigned i = 0; i < program->threads; i++)
		arena_adopt(&sites->arena, &resolution.arenas[i]);
	vec_deinit(&resolution.jobs);
	free(resolution.order);
	free(modules);
}

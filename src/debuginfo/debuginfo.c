#include "base/sort.h"
#include "binary/debug_files.h"
#include "debuginfo/internal.h"
#include "debuginfo/types/die_index.h"

struct debuginfo *debuginfo_open(struct binary *binary, struct warnings *warnings)
{
	const struct elf_file *file = binary_dwarf_file(binary);
	size_t line_count;

	binary_code_lines(binary, &line_count);
	if (!file && !line_count && !binary_has_go(binary))
		return NULL;
	struct debuginfo *debuginfo = xcalloc(1, sizeof *debuginfo);
	debuginfo->binary = binary;
	debuginfo->warnings = warnings;
	debuginfo->shared_file = binary_open_shared_dwarf(binary, file);
	source_files_init(&debuginfo->files);
	debuginfo->files.debuginfo = debuginfo;
	debuginfo->go = binary_has_go(binary) ? go_frames_create(binary, &debuginfo->files) : NULL;
	debuginfo->line_tables = TABLE_OF(struct line_table_entry, key);
	dwarf_file_init(&debuginfo->own, file, false, warnings);
	dwarf_file_init(&debuginfo->shared, debuginfo->shared_file, false, warnings);
	debuginfo->own.shared = &debuginfo->shared;
	return debuginfo;
}

void debuginfo_close(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	units_deinit(debuginfo);
	lines_deinit(debuginfo);
	go_frames_destroy(debuginfo->go);
	array_for_each (worker, debuginfo->workers, MAX_THREADS) {
		table_deinit(&worker->function_names);
		scope_finder_deinit(&worker->scopes);
		arena_deinit(&worker->memory);
	}
	die_indexes_deinit(debuginfo);
	split_files_deinit(debuginfo);
	dwarf_file_deinit(&debuginfo->own);
	dwarf_file_deinit(&debuginfo->shared);
	elf_file_close(debuginfo->shared_file);
	source_files_deinit(&debuginfo->files);
	free(debuginfo);
}

void debuginfo_list_inputs(const struct debuginfo *debuginfo, struct input_files *inputs)
{
	if (debuginfo->shared_file)
		input_files_add(inputs, debuginfo->shared_file->path, INPUT_READ);
	split_files_list(debuginfo, inputs);
	source_files_list(&debuginfo->files, inputs);
}

/* One piece of the work of debuginfo_prepare(). */
struct prepare_step {
	uint64_t order; /* the lowest starts first */
	enum { FILL_SECTION, INDEX_LINES, INDEX_UNITS, READ_OBJECTS } kind;
	struct debuginfo *debuginfo;
	struct dwarf_sections *sections; /* of FILL_SECTION */
	enum section_id id;
};

typedef VEC(struct prepare_step) step_list;

static void do_step(void *context, size_t index, UNUSED unsigned worker)
{
	const struct prepare_step *step = &((const step_list *)context)->items[index];

	if (step->kind == FILL_SECTION)
		dwarf_sections_get(step->sections, step->id);
	else if (step->kind == READ_OBJECTS)
		binary_object_at(step->debuginfo->binary, 0);
	else if (step->kind == INDEX_UNITS || !index_all_lines(step->debuginfo))
		index_units(step->debuginfo);
}

static bool is_needed(enum section_id id, unsigned needs)
{
	if (id == SECTION_LOCLISTS || id == SECTION_LOC || id == SECTION_FRAME)
		return needs & DEBUG_TYPES;
	return needs & (DEBUG_LINES | DEBUG_FRAMES) || (id != SECTION_LINE && id != SECTION_LINE_STR);
}

/* The largest go first, so that all threads end together. */
static void add_fill_steps(step_list *steps, struct dwarf_sections *sections, unsigned needs)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		if (is_needed(id, needs) && dwarf_sections_must_fill(sections, id))
			vec_push(steps, (struct prepare_step){ .order = UINT64_MAX / 2 -
									sections->all[id].bytes.size,
							       .kind = FILL_SECTION,
							       .sections = sections,
							       .id = id });
}

static void add_steps(step_list *steps, struct debuginfo *debuginfo, unsigned needs, unsigned threads)
{
	uint64_t size = debuginfo->own.sections.all[SECTION_INFO].bytes.size;

	/* To run every line program takes less time than to inflate the DIEs that say which are needed. */
	if (needs == DEBUG_LINES && dwarf_sections_must_fill(&debuginfo->own.sections, SECTION_INFO)) {
		vec_push(steps,
			 (struct prepare_step){ UINT64_MAX / 2 - size, INDEX_LINES, .debuginfo = debuginfo });
		for (unsigned helper = 1; helper < threads; helper++)
			vec_push(steps, (struct prepare_step){ UINT64_MAX - size, INDEX_LINES,
							       .debuginfo = debuginfo });
		return;
	}
	add_fill_steps(steps, &debuginfo->own.sections, needs);
	add_fill_steps(steps, &debuginfo->shared.sections, needs);
	/* Indexes come after all fillings, and the smallest are the first to have all their sections. */
	vec_push(steps, (struct prepare_step){ UINT64_MAX / 2 + size, INDEX_UNITS, .debuginfo = debuginfo });
	if (needs & DEBUG_OBJECTS)
		vec_push(steps,
			 (struct prepare_step){ UINT64_MAX / 2, READ_OBJECTS, .debuginfo = debuginfo });
}

void debuginfo_prepare(struct debuginfo *const *list, size_t count, unsigned needs, unsigned threads)
{
	step_list steps = { 0 };

	for (size_t i = 0; i < count; i++)
		if (list[i])
			add_steps(&steps, list[i], needs, threads);
	vec_sort_by_key(&steps);
	parallel_for(threads, steps.count, do_step, &steps);
	vec_deinit(&steps);
}

void debuginfo_locate(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		      struct source_location *lines, const struct frame **frames)
{
	if (lines)
		locate_lines(debuginfo, addresses, count, lines, NULL);
	if (frames)
		locate_frames(debuginfo, addresses, count, frames);
}

void debuginfo_discriminated_lines(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
				   struct source_location *lines, uint32_t *discriminators)
{
	memset(discriminators, 0, count * sizeof *discriminators);
	locate_lines(debuginfo, addresses, count, lines, discriminators);
}

struct source_location debuginfo_line_at(struct debuginfo *debuginfo, uint64_t address)
{
	struct source_location place;

	locate_lines(debuginfo, &address, 1, &place, NULL);
	return place;
}

const struct frame *debuginfo_frame_at(struct debuginfo *debuginfo, uint64_t address)
{
	const struct frame *frame;

	debuginfo_locate(debuginfo, &address, 1, NULL, &frame);
	return frame;
}

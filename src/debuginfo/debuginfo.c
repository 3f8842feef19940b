#include "base/sort.h"
#include "binary/debug_files.h"
#include "debuginfo/internal.h"

struct debuginfo *debuginfo_open(struct binary *binary, struct warnings *warnings)
{
	const struct elf_file *file = binary_dwarf_file(binary);
	size_t line_count;

	binary_code_lines(binary, &line_count);
	if (!file && !line_count)
		return NULL;
	struct debuginfo *debuginfo = xcalloc(1, sizeof *debuginfo);
	debuginfo->binary = binary;
	debuginfo->warnings = warnings;
	debuginfo->shared_file = binary_open_shared_dwarf(binary, file);
	source_files_init(&debuginfo->files);
	dwarf_sections_init(&debuginfo->own, file, warnings);
	dwarf_sections_init(&debuginfo->shared, debuginfo->shared_file, warnings);
	return debuginfo;
}

void debuginfo_close(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	units_deinit(debuginfo);
	for (struct worker *worker = debuginfo->workers; worker < debuginfo->workers + MAX_THREADS;
	     worker++) {
		dwarf_handle_close(&worker->own);
		dwarf_handle_close(&worker->shared);
		dwarf_cfi_end(worker->unwinding);
		elf_end(worker->code);
		table_deinit(&worker->function_names);
		arena_deinit(&worker->memory);
	}
	dwarf_sections_deinit(&debuginfo->own);
	dwarf_sections_deinit(&debuginfo->shared);
	elf_file_close(debuginfo->shared_file);
	source_files_deinit(&debuginfo->files);
	free(debuginfo);
}

/* To fill one section or, once they are all under way, to index a debuginfo's units. */
struct chore {
	uint64_t order;
	struct debuginfo *debuginfo;
	struct dwarf_sections *sections; /* NULL for the index */
	enum section_id id;
};

struct chores {
	struct chore *items;
	size_t count, capacity;
};

static void do_chore(void *context, size_t index, unsigned worker)
{
	const struct chore *chore = &((const struct chores *)context)->items[index];

	if (chore->sections)
		dwarf_sections_get(chore->sections, chore->id);
	else
		index_units(chore->debuginfo, worker);
}

/* The largest go first, so that all threads end together. */
static void add_fillings(struct chores *chores, struct dwarf_sections *sections, unsigned needs)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		if (dwarf_sections_must_fill(sections, id, needs))
			vec_push(chores,
				 (struct chore){ .order = UINT64_MAX / 2 - sections->all[id].bytes.size,
						 .sections = sections,
						 .id = id });
}

void debuginfo_prepare(struct debuginfo *const *list, size_t count, unsigned needs, unsigned threads)
{
	struct chores chores = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!list[i])
			continue;
		add_fillings(&chores, &list[i]->own, needs);
		add_fillings(&chores, &list[i]->shared, needs);
		/* The smallest are the first to have all their sections. */
		vec_push(&chores,
			 (struct chore){ .order = UINT64_MAX / 2 + list[i]->own.all[SECTION_INFO].bytes.size,
					 .debuginfo = list[i] });
	}
	sort_by_key(chores.items, chores.count, sizeof *chores.items);
	parallel_for(threads, chores.count, do_chore, &chores);
	vec_deinit(&chores);
}

uint64_t debuginfo_unit_at(struct debuginfo *debuginfo, unsigned worker, uint64_t address)
{
	const struct unit *unit = unit_at(debuginfo, worker, address, NULL);

	return unit ? unit->offset : 0;
}

/* Code that was made at run time comes with a plain list of lines. */
static void locate_in_list(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
			   struct source_place *places)
{
	size_t line_count;
	const struct code_line *lines = binary_code_lines(debuginfo->binary, &line_count);

	for (size_t i = 0; i < count; i++) {
		size_t below = count_up_to(lines, line_count, sizeof *lines, addresses[i]);
		const struct code_line *line = below ? &lines[below - 1] : NULL;

		places[i] = (struct source_place){ 0 };
		if (line && line->file)
			places[i] = (struct source_place){
				source_files_intern(&debuginfo->files, &line->file, 1, NULL), line->line
			};
	}
}

void debuginfo_locate(struct debuginfo *debuginfo, unsigned worker, const uint64_t *addresses, size_t count,
		      struct source_place *lines, const struct frame **frames)
{
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t limit = UINT64_MAX;
		struct unit *unit = unit_at(debuginfo, worker, addresses[first], &limit);
		struct line_table *table = unit && lines ? unit_lines(debuginfo, unit) : NULL;

		for (end = first + 1; end < count && addresses[end] < limit;)
			end++;
		if (table)
			line_table_locate(table, debuginfo->binary, addresses + first, end - first,
					  lines + first);
		else if (lines)
			locate_in_list(debuginfo, addresses + first, end - first, lines + first);
		if (frames && unit)
			locate_frames(debuginfo, worker, unit, addresses + first, end - first,
				      frames + first);
		else if (frames)
			memset(frames + first, 0, (end - first) * sizeof *frames);
	}
}

struct source_place debuginfo_line_at(struct debuginfo *debuginfo, unsigned worker, uint64_t address)
{
	struct source_place place;

	debuginfo_locate(debuginfo, worker, &address, 1, &place, NULL);
	return place;
}

const struct frame *debuginfo_frame_at(struct debuginfo *debuginfo, unsigned worker, uint64_t address)
{
	const struct frame *frame;

	debuginfo_locate(debuginfo, worker, &address, 1, NULL, &frame);
	return frame;
}

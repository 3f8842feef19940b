/* From an address to the line table that covers it: through its unit, or through an index of all tables. */
#include "base/sort.h"
#include "binary/debug_files.h"
#include "debuginfo/internal.h"

void lines_deinit(struct debuginfo *debuginfo)
{
	table_for_each (struct line_table_entry, entry, &debuginfo->line_tables) {
		line_table_deinit(entry->table);
		free(entry->table);
	}
	table_deinit(&debuginfo->line_tables);
	vec_deinit(&debuginfo->all_lines);
	range_map_deinit(&debuginfo->line_ranges);
}

struct line_table *line_table_at(struct debuginfo *debuginfo, struct line_table_key key)
{
	if (key.offset == UINT64_MAX)
		return NULL;
	pthread_mutex_lock(&debuginfo->lock);
	struct line_table_entry *entry = table_insert(&debuginfo->line_tables, &key, NULL);
	struct line_table *table = entry->table;
	if (!table) {
		table = entry->table = xcalloc(1, sizeof *table);
		table->sections = key.sections;
		table->known_files = &debuginfo->files;
		table->offset = key.offset;
		table->unit_folder = key.folder;
	}
	pthread_mutex_unlock(&debuginfo->lock);
	return table;
}

static bool list_all_tables(struct debuginfo *debuginfo)
{
	struct reader section = dwarf_file_reader(&debuginfo->own, SECTION_LINE, 0);
	unsigned offset_size;

	while (reader_left(&section)) {
		struct line_table_key key = { &debuginfo->own.sections, "", reader_offset(&section) };
		struct reader table = dwarf_next_table(&section, &offset_size);

		if (reader_u16(&table) != 5)
			return false;
		vec_push(&debuginfo->all_lines, line_table_at(debuginfo, key));
	}
	return true;
}

static void add_table_ranges(struct debuginfo *debuginfo, size_t index)
{
	struct line_table *table = debuginfo->all_lines.items[index];
	struct range joined = { 0 };

	line_table_index(table, debuginfo->binary);
	vec_for_each (range, &table->ranges.ranges) {
		if (range->addresses.start > joined.end) {
			range_map_add(&debuginfo->line_ranges, joined, index);
			joined.start = range->addresses.start;
		}
		joined.end = range->reach;
	}
	range_map_add(&debuginfo->line_ranges, joined, index);
}

bool index_all_lines(struct debuginfo *debuginfo)
{
	if (once_begin(&debuginfo->lines_listed)) {
		if (!list_all_tables(debuginfo))
			debuginfo->all_lines.count = 0;
		once_end(&debuginfo->lines_listed);
	}
	for (size_t index; (index = debuginfo->next_lines++) < debuginfo->all_lines.count;)
		line_table_index(debuginfo->all_lines.items[index], debuginfo->binary);
	if (once_begin(&debuginfo->lines_indexed)) {
		for (size_t index = 0; index < debuginfo->all_lines.count; index++)
			add_table_ranges(debuginfo, index);
		range_map_finish(&debuginfo->line_ranges);
		debuginfo->has_all_lines = debuginfo->all_lines.count;
		once_end(&debuginfo->lines_indexed);
	}
	return debuginfo->has_all_lines;
}

/* NULL if none covers `address`. `limit` is as for range_map_find(). */
static struct line_table *table_covering(struct debuginfo *debuginfo, uint64_t address, uint64_t *limit)
{
	if (debuginfo->has_all_lines) {
		const struct mapped_range *range = range_map_find(&debuginfo->line_ranges, address, limit);

		return range ? debuginfo->all_lines.items[range->value] : NULL;
	}
	struct unit *unit = unit_at(debuginfo, address, limit);
	return unit ? unit_lines(debuginfo, unit) : NULL;
}

/* Code that was made at run time comes with a plain list of lines. */
static struct source_location listed_location(struct debuginfo *debuginfo, uint64_t address)
{
	size_t count;
	const struct code_line *lines = binary_code_lines(debuginfo->binary, &count);
	const struct code_line *line = last_up_to(lines, count, sizeof *lines, address);

	if (!line || !line->file)
		return (struct source_location){ 0 };
	return (struct source_location){ source_files_intern(&debuginfo->files, &line->file, 1, NULL),
					 line->line };
}

void locate_lines(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		  struct source_location *locations, uint32_t *discriminators)
{
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t limit = UINT64_MAX;
		struct line_table *table = table_covering(debuginfo, addresses[first], &limit);

		end = first + 1;
		if (!table) {
			locations[first] = debuginfo->go
						   ? go_frames_locate(debuginfo->go, addresses[first]).line
						   : listed_location(debuginfo, addresses[first]);
			continue;
		}
		while (end < count && addresses[end] < limit)
			end++;
		line_table_index(table, debuginfo->binary);
		line_table_locate(table, addresses + first, end - first, locations + first,
				  discriminators ? discriminators + first : NULL);
	}
}

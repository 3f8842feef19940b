#include "debuginfo/dwarf/file.h"

#include "base/sort.h"

/*
 * How many times over the abbreviation section may be read. Tables may overlap: those of real files hardly
 * do, and the limit keeps others from costing more.
 */
enum { MOST_TIMES_READ = 16 };

struct signed_unit {
	uint64_t signature;
	struct dwarf_unit *unit;
};

struct known_abbreviations {
	struct abbreviations_key {
		uint64_t offset;
		uint32_t address_size;
		uint16_t offset_size, is_version_2;
	} key;
	struct shared_abbreviations {
		struct once read;
		struct abbreviations table;
	} * shared;
};

void dwarf_file_init(struct dwarf_file *file, const struct elf_file *elf, bool is_split,
		     struct warnings *warnings)
{
	dwarf_sections_init(&file->sections, elf, is_split, warnings);
	file->by_signature = TABLE_OF(struct signed_unit, signature);
	file->abbreviation_tables = TABLE_OF(struct known_abbreviations, key);
}

void dwarf_file_deinit(struct dwarf_file *file)
{
	vec_for_each (unit, &file->units)
		for (enum outline_kind kind = 0; kind < OUTLINE_KINDS; kind++)
			vec_deinit(&unit->outlines[kind].dies);
	table_for_each (struct known_abbreviations, known, &file->abbreviation_tables) {
		vec_deinit(&known->shared->table.list);
		free(known->shared);
	}
	vec_deinit(&file->units);
	table_deinit(&file->by_signature);
	table_deinit(&file->abbreviation_tables);
	dwarf_sections_deinit(&file->sections);
}

void dwarf_file_warn_damaged(const struct dwarf_file *file)
{
	warnings_add(file->sections.warnings,
		     "%s: its debug data is damaged, or of an unknown version, so some code has no lines or "
		     "no types; get a good copy of the file",
		     file->sections.file->path);
}

/* `in` holds the unit, and is past its length. */
static bool read_header(struct dwarf_unit *unit, struct reader *in, enum section_id section)
{
	struct unit_format *format = &unit->format;
	unsigned version = reader_u16(in);

	format->version = version;
	if (version == 5) {
		unit->type = reader_u8(in);
		format->address_size = reader_u8(in);
		unit->abbreviations_at = reader_uint(in, format->offset_size);
	} else {
		unit->type = section == SECTION_TYPES ? DW_UT_type : DW_UT_compile;
		unit->abbreviations_at = reader_uint(in, format->offset_size);
		format->address_size = reader_u8(in);
	}
	if (unit->type != DW_UT_compile && unit->type != DW_UT_partial)
		unit->signature = reader_u64(in);
	if (unit_is_of_type(unit))
		unit->type_at = reader_uint(in, format->offset_size);
	unit->root_at = reader_offset(in);
	return !in->failed && version >= 2 && version <= 5 && unit->bytes.size <= UINT32_MAX &&
	       (format->address_size == 4 || format->address_size == 8);
}

/* A split unit names no bases: each section has just its table, whose entries follow the header. */
static void set_split_bases(struct dwarf_unit *unit)
{
	unsigned length_size = unit->format.offset_size == 8 ? 12 : 4;

	unit->strings_base = length_size + 4;
	unit->ranges_base = unit->locations_base = length_size + 8;
}

static void list_section(struct dwarf_file *file, enum section_id section, uint64_t first_offset)
{
	for (struct reader in = dwarf_file_reader(file, section, 0); reader_left(&in);) {
		struct dwarf_unit unit = { .offset = first_offset + reader_offset(&in), .file = file };
		const uint8_t *start = in.at;
		unsigned offset_size;
		struct reader header = dwarf_next_table(&in, &offset_size);

		if (!reader_left(&header) && !in.failed) /* padding */
			continue;
		header.start = start;
		unit.bytes = (struct span){ start, (size_t)(header.end - start) };
		unit.format = (struct unit_format){ .offset_size = offset_size, .swap = in.swap };
		if (!read_header(&unit, &header, section)) {
			dwarf_file_warn_damaged(file);
			continue;
		}
		if (file->sections.is_split && unit.format.version == 5)
			set_split_bases(&unit);
		vec_push(&file->units, unit);
	}
}

static struct dwarf_unit *unit_holding(const struct dwarf_file *file, uint64_t offset)
{
	struct dwarf_unit *unit = vec_last_up_to(&file->units, offset);

	return unit && offset - unit->offset < unit->bytes.size ? unit : NULL;
}

/* The columns of a package's index. GNU's version 2 has .debug_macro where DWARF 5 has the ranges. */
enum package_column {
	COLUMN_INFO = 1,
	COLUMN_TYPES,
	COLUMN_ABBREVIATIONS,
	COLUMN_LOCATIONS = 5,
	COLUMN_STRINGS,
	COLUMN_RANGES = 8,
	COLUMN_LIMIT,
};

static void place_unit(struct dwarf_file *file, uint64_t signature, struct reader columns, struct reader row)
{
	uint64_t offsets[COLUMN_LIMIT] = { 0 };

	while (reader_left(&columns)) {
		uint32_t column = reader_u32(&columns), offset = reader_u32(&row);

		if (column == COLUMN_TYPES)
			offsets[COLUMN_INFO] = file->sections.all[SECTION_INFO].bytes.size + offset;
		else if (column < COLUMN_LIMIT)
			offsets[column] = offset;
	}
	struct dwarf_unit *unit = row.failed ? NULL : unit_holding(file, offsets[COLUMN_INFO]);
	if (!unit) {
		dwarf_file_warn_damaged(file);
		return;
	}
	unit->signature = signature;
	unit->abbreviations_at += offsets[COLUMN_ABBREVIATIONS];
	unit->strings_base += offsets[COLUMN_STRINGS];
	unit->locations_base += offsets[COLUMN_LOCATIONS];
	unit->ranges_base += unit->format.version == 5 ? offsets[COLUMN_RANGES] : 0;
}

/* A package (.dwp) is many .dwo files, section by section, with an index of where each one's parts went. */
static void apply_index(struct dwarf_file *file, enum section_id section)
{
	struct reader in = dwarf_file_reader(file, section, sizeof(uint32_t));
	uint64_t row_size = sizeof(uint32_t) * reader_u32(&in);

	reader_u32(&in); /* the number of rows */
	uint64_t slots = reader_u32(&in);
	struct reader signatures = reader_part(&in, slots * sizeof(uint64_t));
	struct reader numbers = reader_part(&in, slots * sizeof(uint32_t));
	struct reader columns = reader_part(&in, row_size);

	while (!in.failed && row_size <= COLUMN_LIMIT * sizeof(uint32_t) && reader_left(&numbers)) {
		uint64_t signature = reader_u64(&signatures), number = reader_u32(&numbers);
		struct reader row = in;

		if (number) {
			reader_skip(&row, (number - 1) * row_size);
			place_unit(file, signature, columns, row);
		}
	}
}

static void list_units(struct dwarf_file *file)
{
	if (!file->sections.file || !once_begin(&file->listed))
		return;
	list_section(file, SECTION_INFO, 0);
	list_section(file, SECTION_TYPES, file->sections.all[SECTION_INFO].bytes.size);
	apply_index(file, SECTION_UNIT_INDEX);
	apply_index(file, SECTION_TYPE_INDEX);
	vec_for_each (unit, &file->units) {
		struct signed_unit *entry =
			unit->signature ? table_insert(&file->by_signature, &unit->signature, NULL) : NULL;

		if (entry && !entry->unit)
			entry->unit = unit;
	}
	once_end(&file->listed);
}

struct dwarf_unit *dwarf_file_units(struct dwarf_file *file, size_t *count)
{
	list_units(file);
	*count = file->units.count;
	return file->units.items;
}

struct dwarf_unit *dwarf_file_unit_holding(struct dwarf_file *file, uint64_t offset)
{
	list_units(file);
	return unit_holding(file, offset);
}

struct dwarf_unit *dwarf_file_unit_signed(struct dwarf_file *file, uint64_t signature)
{
	list_units(file);
	const struct signed_unit *entry = table_find(&file->by_signature, &signature);
	return entry ? entry->unit : NULL;
}

const struct abbreviations *dwarf_file_abbreviations(struct dwarf_file *file, const struct dwarf_unit *unit)
{
	struct abbreviations_key key = { unit->abbreviations_at, unit->format.address_size,
					 unit->format.offset_size, unit->format.version == 2 };
	struct reader in = dwarf_file_reader(file, SECTION_ABBREV, key.offset);

	pthread_mutex_lock(&file->lock);
	struct known_abbreviations *known = table_insert(&file->abbreviation_tables, &key, NULL);
	if (!known->shared)
		known->shared = xcalloc(1, sizeof *known->shared);
	struct shared_abbreviations *shared = known->shared;
	pthread_mutex_unlock(&file->lock);

	if (once_begin(&shared->read)) {
		if (file->abbreviation_bytes / MOST_TIMES_READ <= (size_t)(in.end - in.start))
			abbreviations_read(&shared->table, &in, unit->format);
		file->abbreviation_bytes += reader_offset(&in) - MIN(key.offset, reader_offset(&in));
		once_end(&shared->read);
	}
	return &shared->table;
}

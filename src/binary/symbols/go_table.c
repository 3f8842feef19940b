#include "binary/symbols/go_table.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/internal.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

enum { INDEX_ENTRY_SIZE = 8 };

/* Which of a function's lists has its inlined calls. */
enum { INLINED_CALLS_SERIES = 2, INLINED_CALLS_DATA = 3 };

/* Words of the runtime's description of a module. What follows the bounds of the text varies by version. */
enum { MODULE_NAMES = 1, MODULE_LAST_PC = 21, MODULE_TEXT = 22, MODULE_VARYING = 36, MODULE_END = 48 };

bool elf_file_has_go(const struct elf_file *file)
{
	enum { NOTE_NAME_AT = 12 };

	if (!file)
		return false;
	vec_for_each (section, &file->sections)
		if (text_ends_with(section->name, ".gopclntab") ||
		    text_equal(section->name, ".go.buildinfo") ||
		    text_equal(section->name, ".note.go.buildid"))
			return true;
	/* Without section headers: the note is before the code, and the build's info starts the data. */
	vec_for_each (segment, &file->segments) {
		struct span start;

		if (!span_slice(file->bytes, segment->p_offset, 16, &start))
			continue;
		if ((segment->p_type == PT_NOTE && memcmp(start.data + NOTE_NAME_AT, "Go\0", 4) == 0) ||
		    (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
		     !elf_file_section(file, ".text") && memcmp(start.data, "\xff Go buildinf:", 14) == 0))
			return true;
	}
	return false;
}

static struct reader reader_at(const struct go_table *table, struct span bytes, uint64_t offset)
{
	return reader_from(reader_of(bytes, table->big_endian), offset);
}

/* NULL unless a string starts there. */
static const char *string_at(struct span strings, uint64_t offset)
{
	if (offset >= strings.size || (offset && strings.data[offset - 1]) ||
	    !memchr(strings.data + offset, '\0', strings.size - offset))
		return NULL;
	return (const char *)strings.data + offset;
}

/* Where function `index` starts, counted from the text. There is one more entry, for the end of the last. */
static uint32_t entry_offset(const struct go_table *table, size_t index)
{
	struct reader in = reader_at(table, table->functions, index * INDEX_ENTRY_SIZE);

	return reader_u32(&in);
}

static bool read_header(struct go_table *table, struct span bytes, unsigned word_size)
{
	struct reader in = reader_of(bytes, table->big_endian);
	struct span *parts[] = { &table->names, &table->unit_files, &table->file_names, &table->values,
				 &table->functions };
	uint32_t magic = reader_u32(&in);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || reader_u16(&in))
		return false;
	table->has_start_lines = magic == MAGIC_1_20;
	table->instruction_size = reader_u8(&in);
	if (!table->instruction_size || table->instruction_size > 4 || reader_u8(&in) != word_size)
		return false;
	uint64_t count = reader_uint(&in, word_size);
	/* The number of files, and the text's address, which newer versions leave out. */
	reader_skip(&in, 2 * (uint64_t)word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t offset = reader_uint(&in, word_size);

		if (!span_slice(bytes, offset, bytes.size - offset, parts[i]) ||
		    (i && parts[i]->size > parts[i - 1]->size))
			return false;
		if (i)
			parts[i - 1]->size -= parts[i]->size;
	}
	table->function_count = count;
	return !in.failed && count && count < table->functions.size / INDEX_ENTRY_SIZE;
}

/* Some linkers leave a pointer to its relocation alone. */
static uint64_t pointer_at(struct binary *binary, uint64_t address)
{
	uint64_t value = word_in_file(binary, address);
	struct binary_slot slot;

	return !value && binary_slot_at(binary, address, &slot) ? slot.address : value;
}

/* Whether the first few trees of inlined calls make sense with the table's `function_data`. */
static bool inlined_calls_fit(const struct go_table *table)
{
	enum { ENOUGH = 16 };
	struct go_function function;
	struct go_inlined_call call;
	unsigned found = 0;

	for (size_t i = 0; i < table->function_count && found < ENOUGH; i++) {
		if (!go_table_function(table, i, &function) || function.inlined_calls == UINT32_MAX)
			continue;
		if (!go_function_inlined_call(table, &function, 0, &call) ||
		    (const uint8_t *)call.name == table->names.data)
			return false;
		found++;
	}
	return found;
}

/* Whether the description of the module whose table starts at `header` is at `module`. */
static bool read_module(struct go_table *table, struct binary *binary, uint64_t module, uint64_t header)
{
	uint64_t size = elf_file_word_size(binary->code);

	if (binary_bytes(binary, pointer_at(binary, module + MODULE_NAMES * size)).data !=
		    table->names.data ||
	    pointer_at(binary, module) != header)
		return false;
	table->text = pointer_at(binary, module + MODULE_TEXT * size);
	/* It fails where the text is in several pieces, each with an address of its own. */
	if (table->text + entry_offset(table, table->function_count) !=
	    pointer_at(binary, module + MODULE_LAST_PC * size))
		return false;
	for (unsigned word = MODULE_VARYING; word < MODULE_END; word++)
		if ((table->function_data = pointer_at(binary, module + word * size)) &&
		    inlined_calls_fit(table))
			return true;
	table->function_data = 0;
	return true;
}

/* It starts with a pointer to the table, and has the length of the table's names in its third word. */
static bool find_module(struct go_table *table, struct binary *binary, uint64_t header)
{
	enum { LONGEST_PADDING = 64 };
	unsigned size = elf_file_word_size(binary->code);

	/* Writable data comes last. */
	for (size_t i = binary->regions.count; i--;) {
		const struct region *region = &binary->regions.items[i];
		struct reader in =
			reader_at(table, region->bytes, -region->start % size + 2 * (uint64_t)size);

		while (reader_left(&in) >= size) {
			uint64_t module = region->start + reader_offset(&in) - 2 * (uint64_t)size;

			if (table->names.size - reader_uint(&in, size) < LONGEST_PADDING &&
			    read_module(table, binary, module, header))
				return true;
		}
	}
	return false;
}

/* Searches a section that an external linker merged the table into. Each false header costs a try. */
static bool search_section(struct go_table *table, struct binary *binary,
			   const struct binary_section *section, unsigned *tries)
{
	struct span bytes = binary_bytes(binary, section->addresses.start);
	bool swap = table->big_endian != HOST_IS_BIG_ENDIAN;
	size_t size = MIN(bytes.size, section->addresses.end - section->addresses.start);
	unsigned step = elf_file_word_size(binary->code);

	for (size_t at = -section->addresses.start % step; at + step <= size && *tries; at += step) {
		uint64_t address = section->addresses.start + at;
		uint32_t magic = load_u32(bytes.data + at, swap);

		if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
		    !read_header(table, binary_bytes(binary, address), step))
			continue;
		if (find_module(table, binary, address))
			return true;
		--*tries;
	}
	return false;
}

bool go_table_open(struct go_table *table, struct binary *binary)
{
	unsigned tries = 8;

	*table = (struct go_table){ .binary = binary, .big_endian = binary->format.big_endian };
	if (!elf_file_has_go(binary->code))
		return false;
	vec_for_each (section, &binary->sections)
		if (text_ends_with(section->name, ".gopclntab"))
			return search_section(table, binary, section, &tries);
	vec_for_each (section, &binary->sections)
		if ((text_equal(section->name, ".data.rel.ro") || !*section->name) &&
		    search_section(table, binary, section, &tries))
			return true;
	return false;
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function)
{
	struct reader entry = reader_at(table, table->functions, index * INDEX_ENTRY_SIZE);
	uint32_t offset = reader_u32(&entry);
	struct reader in = reader_at(table, table->functions, reader_u32(&entry));

	*function = (struct go_function){ table->text + offset, table->text + reader_u32(&entry),
					  .inlined_calls = UINT32_MAX };
	if (reader_u32(&in) != offset)
		return false;
	function->name = string_at(table->names, reader_u32(&in));
	reader_skip(&in, 8); /* the size of the arguments, and where deferred calls return */
	for (enum go_series series = GO_FRAME_SIZES; series <= GO_LINES; series++)
		function->series[series] = reader_u32(&in);
	uint32_t series_count = reader_u32(&in);
	function->unit = reader_u32(&in);
	function->start_line = table->has_start_lines ? reader_u32(&in) : 0;
	reader_skip(&in, 3); /* its kind and flags */
	uint8_t data_count = reader_u8(&in);
	struct reader series = reader_part(&in, 4 * (uint64_t)series_count);
	if (series_count > INLINED_CALLS_SERIES && data_count > INLINED_CALLS_DATA) {
		reader_skip(&series, 4 * (uint64_t)INLINED_CALLS_SERIES);
		function->series[GO_INLINED_CALLS] = reader_u32(&series);
		reader_skip(&in, 4 * (uint64_t)INLINED_CALLS_DATA);
		function->inlined_calls = reader_u32(&in);
	}
	return !in.failed && !entry.failed && function->name && *function->name &&
	       function->start < function->limit;
}

bool go_table_find(const struct go_table *table, uint64_t address, size_t *index)
{
	uint64_t offset = address - table->text;

	if (offset < entry_offset(table, 0) || offset >= entry_offset(table, table->function_count))
		return false;
	*index = count_while(i, table->function_count - 1, entry_offset(table, i + 1) <= offset);
	return true;
}

uint64_t go_function_end(const struct go_table *table, const struct go_function *function)
{
	struct go_walk walk = go_walk_of(table, function, GO_FRAME_SIZES);

	while (go_walk_next(&walk))
		continue;
	return walk.end > function->start ? walk.end : function->limit;
}

struct go_walk go_walk_of(const struct go_table *table, const struct go_function *function,
			  enum go_series series)
{
	uint32_t offset = function->series[series];

	return (struct go_walk){ .end = function->start,
				 .value = -1,
				 .in = reader_at(table, table->values, offset ? offset : table->values.size),
				 .limit = function->limit,
				 .instruction_size = table->instruction_size };
}

/* Each step is a change of the value, with its sign in the lowest bit, and a number of instructions. */
bool go_walk_next(struct go_walk *walk)
{
	uint32_t change = (uint32_t)reader_uleb(&walk->in);
	uint64_t length = (uint64_t)(uint32_t)reader_uleb(&walk->in) * walk->instruction_size;

	if (walk->in.failed || (!change && walk->has_started) || walk->end >= walk->limit) {
		reader_fail(&walk->in);
		return false;
	}
	walk->has_started = true;
	walk->value = (int32_t)((uint32_t)walk->value + (change & 1 ? ~(change >> 1) : change >> 1));
	walk->end += MIN(length, walk->limit - walk->end);
	return true;
}

const char *go_function_file(const struct go_table *table, const struct go_function *function, int32_t number)
{
	struct reader in =
		reader_at(table, table->unit_files, 4 * ((uint64_t)function->unit + (uint32_t)number));
	uint32_t offset = reader_u32(&in);

	return in.failed ? NULL : string_at(table->file_names, offset);
}

bool go_function_inlined_call(const struct go_table *table, const struct go_function *function,
			      int32_t number, struct go_inlined_call *call)
{
	enum { SIZE_1_18 = 20, NAME_AT_1_18 = 12, SIZE_1_20 = 16, NAME_AT_1_20 = 4 };

	if (number < 0 || !table->function_data || function->inlined_calls == UINT32_MAX)
		return false;
	struct reader in =
		reader_at(table, binary_bytes(table->binary, table->function_data + function->inlined_calls),
			  table->has_start_lines ? (uint64_t)number * SIZE_1_20 + NAME_AT_1_20
						 : (uint64_t)number * SIZE_1_18 + NAME_AT_1_18);
	call->name = string_at(table->names, reader_u32(&in));
	call->site = function->start + reader_u32(&in);
	call->start_line = table->has_start_lines ? reader_u32(&in) : 0;
	return !in.failed && call->name && call->site < function->limit;
}

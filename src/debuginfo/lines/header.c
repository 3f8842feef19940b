#include "debuginfo/dwarf/forms.h"
#include "debuginfo/lines/table.h"

#include <dwarf.h>

struct line_header {
	struct line_table *table;
	struct reader in;
	unsigned offset_size;
};

struct line_field {
	const char *text;
	uint64_t number;
	const uint8_t *digest;
};

static const char *string_in(struct line_header *header, enum section_id id)
{
	struct reader strings = reader_of(dwarf_sections_get(header->table->sections, id), false);

	reader_seek(&strings, reader_uint(&header->in, header->offset_size));
	return reader_string(&strings);
}

static struct line_field read_field(struct line_header *header, uint64_t code)
{
	struct attribute_form form = form_of(code, (struct unit_format){ 0 });
	struct reader *in = &header->in;
	struct line_field field = { .text = "" };

	if (form.class == VALUE_TEXT)
		field.text = reader_string(in);
	else if (form.class == VALUE_STRING || form.class == VALUE_LINE_STRING)
		field.text = string_in(header, form.class == VALUE_STRING ? SECTION_STR : SECTION_LINE_STR);
	else if (code == DW_FORM_data16)
		field.digest = reader_span(in, 16).data;
	else if (code == DW_FORM_block)
		reader_skip(in, reader_uleb(in));
	else if (form.class == VALUE_CONSTANT)
		field.number =
			form.encoding == ENCODED_AS_ULEB ? reader_uleb(in) : reader_uint(in, form.encoding);
	else
		reader_fail(in);
	return field;
}

static bool is_blank(const uint8_t *digest)
{
	static const uint8_t zeros[16];

	return memcmp(digest, zeros, sizeof zeros) == 0;
}

/* A list of DWARF 5: a description of the fields of an entry, and then the entries. */
static void read_described_list(struct line_header *header, bool of_folders)
{
	struct reader *in = &header->in;
	unsigned field_count = reader_u8(in);
	const struct reader description = *in;

	for (unsigned i = 0; i < 2 * field_count; i++)
		reader_uleb(in);
	for (uint64_t count = reader_uleb(in); count && field_count; count--) {
		struct reader fields = description;
		struct line_file file = { .name = "" };

		for (unsigned i = 0; i < field_count; i++) {
			uint64_t meaning = reader_uleb(&fields);
			struct line_field field = read_field(header, reader_uleb(&fields));

			if (meaning == DW_LNCT_path)
				file.name = field.text;
			else if (meaning == DW_LNCT_directory_index)
				file.folder = field.number;
			else if (meaning == DW_LNCT_MD5 && field.digest && !in->failed &&
				 !is_blank(field.digest))
				file.md5 = field.digest;
		}
		if (in->failed)
			return;
		if (of_folders)
			vec_push(&header->table->folders, file.name);
		else
			vec_push(&header->table->files, file);
	}
}

/* Before DWARF 5 both lists count from 1, and folder 0 is the unit's. */
static void read_plain_lists(struct line_table *table, struct reader *in)
{
	vec_push(&table->folders, table->unit_folder);
	for (const char *name; *(name = reader_string(in));)
		vec_push(&table->folders, name);
	vec_push(&table->files, (struct line_file){ .name = "" });
	for (const char *name; *(name = reader_string(in));) {
		vec_push(&table->files, (struct line_file){ .name = name, .folder = reader_uleb(in) });
		reader_uleb(in); /* its time and size */
		reader_uleb(in);
	}
}

static void read_opcodes(struct line_table *table, struct reader *in)
{
	int8_t line_base = (int8_t)reader_u8(in);
	unsigned line_range = reader_u8(in);

	table->opcode_base = reader_u8(in);
	if (!line_range || !table->opcode_base) {
		reader_fail(in);
		return;
	}
	table->operand_counts = reader_span(in, table->opcode_base - 1);
	for (unsigned opcode = table->opcode_base; opcode < ARRAY_SIZE(table->steps); opcode++) {
		unsigned special = opcode - table->opcode_base;

		table->steps[opcode] = (struct line_step){ (int16_t)(line_base + (int)(special % line_range)),
							   special / line_range * table->instruction_size };
	}
}

static bool parse(struct line_table *table)
{
	struct reader in =
		elf_file_reader(table->sections->file, dwarf_sections_get(table->sections, SECTION_LINE));
	struct line_header header = { .table = table };

	reader_seek(&in, table->offset);
	in = dwarf_next_table(&in, &header.offset_size);
	unsigned version = reader_u16(&in);
	if (version < 2 || version > 5)
		return false;
	if (version == 5)
		reader_u16(&in); /* the sizes of an address and of a segment selector */
	header.in = reader_part(&in, reader_uint(&in, header.offset_size));
	table->instruction_size = reader_u8(&header.in);
	reader_skip(&header.in, version >= 4 ? 2 : 1); /* operations in an instruction; the first is_stmt */
	read_opcodes(table, &header.in);
	if (version == 5) {
		read_described_list(&header, true);
		read_described_list(&header, false);
	} else {
		read_plain_lists(table, &header.in);
	}
	if (!header.in.failed)
		table->program = in;
	return !header.in.failed;
}

void line_table_read_header(struct line_table *table)
{
	if (!once_begin(&table->header_read))
		return;
	table->program = reader_of((struct span){ 0 }, false);
	if (!parse(table))
		warnings_add(
			table->sections->warnings,
			"%s: a line table is damaged or of an unknown version, so some code has no lines",
			table->sections->file->path);
	once_end(&table->header_read);
}

void line_table_deinit(struct line_table *table)
{
	vec_deinit(&table->folders);
	vec_deinit(&table->files);
	vec_deinit(&table->bookmarks);
	range_map_deinit(&table->ranges);
}

const struct source_file *line_table_file(struct line_table *table, uint64_t number)
{
	line_table_read_header(table);
	if (number >= table->files.count)
		return NULL;
	struct line_file *file = &table->files.items[number];
	const struct source_file *known = file->known;

	if (known || !*file->name || file->folder >= table->folders.count)
		return known;
	const char *const parts[] = { table->folders.items[0],
				      file->folder ? table->folders.items[file->folder] : "", file->name };
	known = source_files_intern(table->known_files, parts, ARRAY_SIZE(parts), file->md5);
	file->known = known;
	return known;
}

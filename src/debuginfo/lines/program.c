#include "debuginfo/lines/table.h"

#include <dwarf.h>

enum { ROWS_PER_BOOKMARK = 32 };

enum line_event { ROW, END_OF_SEQUENCE, END_OF_PROGRAM };

struct line_machine {
	struct reader in;
	struct line_row row;
	uint32_t column; /* bookmarks do not keep it, so it is 0 until the program next sets it */
};

static const struct line_row first_row = { .file = 1, .line = 1 };

/* Returns whether it ends the sequence. */
static bool run_extended(struct line_machine *machine)
{
	struct reader operands = reader_part(&machine->in, reader_uleb(&machine->in));
	uint8_t opcode = reader_u8(&operands);

	if (opcode == DW_LNE_set_address)
		machine->row.address = reader_uint(&operands, reader_left(&operands));
	else if (opcode == DW_LNE_set_discriminator)
		machine->row.discriminator = reader_uleb(&operands);
	return opcode == DW_LNE_end_sequence;
}

/* Runs to the next row. */
static ALWAYS_INLINE enum line_event run(const struct line_table *table, struct line_machine *machine)
{
	struct reader *in = &machine->in;
	struct line_row *row = &machine->row;

	row->discriminator = 0;
	while (reader_left(in)) {
		uint8_t opcode = reader_u8(in);

		if (opcode >= table->opcode_base) {
			row->address += table->steps[opcode].address;
			row->line += table->steps[opcode].line;
			return ROW;
		}
		switch (opcode) {
		case 0:
			if (run_extended(machine))
				return END_OF_SEQUENCE;
			break;
		case DW_LNS_copy:
			return ROW;
		case DW_LNS_advance_pc:
			row->address += reader_uleb(in) * table->instruction_size;
			break;
		case DW_LNS_advance_line:
			row->line += reader_sleb(in);
			break;
		case DW_LNS_set_file:
			row->file = reader_uleb(in);
			break;
		case DW_LNS_set_column:
			machine->column = reader_uleb(in);
			break;
		case DW_LNS_negate_stmt:
			break;
		case DW_LNS_const_add_pc:
			row->address += table->steps[UINT8_MAX].address;
			break;
		case DW_LNS_fixed_advance_pc:
			row->address += reader_u16(in);
			break;
		default:
			for (unsigned count = table->operand_counts.data[opcode - 1]; count; count--)
				reader_uleb(in);
		}
	}
	return END_OF_PROGRAM;
}

static void add_bookmark(struct line_table *table, const struct bookmark *from, uint64_t end)
{
	if (from->row.address >= end)
		return;
	range_map_add(&table->ranges, (struct range){ from->row.address, end }, table->bookmarks.count);
	vec_push(&table->bookmarks, *from);
}

static void index_sequence(struct line_table *table, const struct binary *binary,
			   struct line_machine *machine)
{
	machine->row = first_row;
	if (run(table, machine) != ROW)
		return;
	const struct binary_section *section = binary_section_at(binary, machine->row.address);
	bool is_kept = section && section->is_code;
	enum line_event event = ROW;

	while (event == ROW) {
		struct bookmark bookmark = { machine->row, reader_offset(&machine->in) };

		for (unsigned rows = 0; rows < ROWS_PER_BOOKMARK && event == ROW; rows++)
			event = run(table, machine);
		if (is_kept)
			add_bookmark(table, &bookmark, machine->row.address);
	}
}

void line_table_index(struct line_table *table, const struct binary *binary)
{
	if (!once_begin(&table->indexed))
		return;
	line_table_read_header(table);
	for (struct line_machine machine = { .in = table->program }; reader_left(&machine.in);)
		index_sequence(table, binary, &machine);
	range_map_finish(&table->ranges);
	once_end(&table->indexed);
}

/* Answers for the first of `addresses`, and for those after it that are below `limit`. Returns how many. */
static size_t replay(struct line_table *table, const struct bookmark *from, uint64_t limit,
		     const uint64_t *addresses, size_t count, struct source_location *locations,
		     uint32_t *discriminators)
{
	struct line_machine machine = { reader_from(table->program, from->next_opcode), from->row, 0 };
	struct line_row row = from->row;
	size_t done = 0;

	enum line_event event = run(table, &machine);
	do {
		while (event == ROW && machine.row.address <= addresses[done]) {
			row = machine.row;
			event = run(table, &machine);
		}
		locations[done] = (struct source_location){ line_table_file(table, row.file), row.line };
		if (discriminators)
			discriminators[done] = row.discriminator;
	} while (++done < count && addresses[done] < limit);
	return done;
}

void line_table_locate(struct line_table *table, const uint64_t *addresses, size_t count,
		       struct source_location *locations, uint32_t *discriminators)
{
	assert(table->indexed.done);
	for (size_t i = 0; i < count;) {
		uint64_t limit = UINT64_MAX;
		const struct mapped_range *range = range_map_find(&table->ranges, addresses[i], &limit);

		if (range)
			i += replay(table, &table->bookmarks.items[range->value], limit, addresses + i,
				    count - i, locations + i, discriminators ? discriminators + i : NULL);
		else
			locations[i++] = (struct source_location){ 0 };
	}
}

void line_table_positions(struct line_table *table, struct range addresses, const struct source_file *file,
			  code_positions *positions)
{
	uint64_t limit = UINT64_MAX;
	const struct mapped_range *range = range_map_find(&table->ranges, addresses.start, &limit);

	if (!range)
		return;
	const struct bookmark *from = &table->bookmarks.items[range->value];
	struct line_machine machine = { reader_from(table->program, from->next_opcode), from->row, 0 };
	do {
		struct line_machine at = machine;
		enum line_event event = run(table, &machine);

		/* Rows without code may belong to the function before, or to statements that left none. */
		if (at.row.address >= addresses.start && machine.row.address > at.row.address &&
		    line_table_file(table, at.row.file) == file && at.row.line)
			vec_push(positions, (struct code_position){ at.row.address, at.row.line, at.column });
		if (event != ROW)
			return;
	} while (machine.row.address < addresses.end);
}

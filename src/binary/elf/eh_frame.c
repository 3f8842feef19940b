/* What exception handling leaves even in a stripped binary: functions' bounds, and their landing pads. */
#include <dwarf.h>

#include "base/sort.h"
#include "binary/internal.h"

enum { POINTER_FORMAT = 0x0f, POINTER_BASE = 0x70 };

/* Loaded bytes, whose pointers may count from their own address. */
struct eh_reader {
	struct reader in;
	uint64_t address; /* of the reader's start */
	unsigned word_size;
};

/* What a CIE says of the functions' entries (FDEs) that refer to it. */
struct common_entry {
	uint64_t offset;
	uint8_t code_encoding, table_encoding;
	bool is_valid, has_augmentation;
};

static struct eh_reader loaded_at(const struct binary *binary, uint64_t address, uint64_t size)
{
	struct span bytes = binary_bytes(binary, address);

	bytes.size = MIN(bytes.size, size);
	return (struct eh_reader){ elf_file_reader(binary->code, bytes), address,
				   elf_file_word_size(binary->code) };
}

static uint64_t read_number(struct eh_reader *from, uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT) {
	case DW_EH_PE_absptr:
		return reader_uint(&from->in, from->word_size);
	case DW_EH_PE_uleb128:
		return reader_uleb(&from->in);
	case DW_EH_PE_sleb128:
		return reader_sleb(&from->in);
	case DW_EH_PE_udata2:
		return reader_u16(&from->in);
	case DW_EH_PE_sdata2:
		return (int16_t)reader_u16(&from->in);
	case DW_EH_PE_udata4:
		return reader_u32(&from->in);
	case DW_EH_PE_sdata4:
		return (int32_t)reader_u32(&from->in);
	default:
		return reader_u64(&from->in);
	}
}

static uint64_t read_pointer(struct eh_reader *from, uint8_t encoding)
{
	uint64_t place = from->address + reader_offset(&from->in);
	uint64_t value = encoding == DW_EH_PE_omit ? 0 : read_number(from, encoding);

	if (value && (encoding & POINTER_BASE) == DW_EH_PE_pcrel)
		value += place;
	return from->word_size == 4 ? (uint32_t)value : value;
}

/* The next entry of `section`, without its length. */
static struct eh_reader next_entry(struct eh_reader *section)
{
	uint64_t length = reader_u32(&section->in);

	if (length == UINT32_MAX)
		length = reader_u64(&section->in);
	uint64_t address = section->address + reader_offset(&section->in);
	return (struct eh_reader){ reader_part(&section->in, length), address, section->word_size };
}

static struct common_entry read_common_entry(struct eh_reader section, uint64_t offset)
{
	struct common_entry common = { .offset = offset, .table_encoding = DW_EH_PE_omit };

	reader_seek(&section.in, offset);
	struct eh_reader entry = next_entry(&section);
	struct reader *in = &entry.in;
	uint32_t id = reader_u32(in);
	uint8_t version = reader_u8(in);
	const char *letters = reader_string(in);

	reader_uleb(in); /* the code and data alignments, and the return address's column */
	reader_sleb(in);
	(void)(version == 1 ? reader_u8(in) : reader_uleb(in));
	common.has_augmentation = *letters == 'z';
	if (common.has_augmentation)
		reader_uleb(in);
	for (; common.has_augmentation && *letters; letters++) {
		if (*letters == 'R')
			common.code_encoding = reader_u8(in);
		else if (*letters == 'L')
			common.table_encoding = reader_u8(in);
		else if (*letters == 'P')
			read_pointer(&entry, reader_u8(in));
	}
	common.is_valid = id == 0 && !in->failed;
	return common;
}

static void read_function(struct binary *binary, struct eh_reader *entry, const struct common_entry *common)
{
	uint64_t start = read_pointer(entry, common->code_encoding);
	uint64_t end = start + read_number(entry, common->code_encoding);
	const struct binary_section *section = binary_section_at(binary, start);

	if (entry->in.failed || end <= start || !section || !section->is_code)
		return;
	vec_push(&binary->own_symbols.symbols,
		 (struct symbol){ .start = start, .end = end, .is_function = true, .is_nameless = true });
	if (!common->has_augmentation || !reader_uleb(&entry->in))
		return;
	uint64_t table = read_pointer(entry, common->table_encoding);
	if (table)
		vec_push(&binary->exception_tables, (struct exception_table){ { start, end }, table });
}

static struct eh_reader find_entries(const struct binary *binary)
{
	const struct elf_section *section = elf_file_section(binary->code, ".eh_frame");
	const GElf_Phdr *index = elf_file_segment(binary->code, PT_GNU_EH_FRAME);

	if (section)
		return loaded_at(binary, section->header.sh_addr, section->header.sh_size);
	if (!index)
		return loaded_at(binary, 0, 0);
	struct eh_reader header = loaded_at(binary, index->p_vaddr, index->p_memsz);
	reader_u8(&header.in); /* the version */
	uint8_t encoding = reader_u8(&header.in);
	reader_u16(&header.in); /* the encodings of the search table */
	return loaded_at(binary, read_pointer(&header, encoding), UINT64_MAX);
}

void read_unwind_entries(struct binary *binary)
{
	struct eh_reader section = find_entries(binary);
	struct common_entry common = { .offset = UINT64_MAX };

	for (struct eh_reader entry; entry = next_entry(&section), reader_left(&entry.in);) {
		uint32_t back = reader_u32(&entry.in);
		uint64_t offset = entry.address - section.address - back;

		if (!back)
			continue;
		if (offset != common.offset)
			common = read_common_entry(section, offset);
		if (common.is_valid)
			read_function(binary, &entry, &common);
	}
	vec_sort_by_key(&binary->exception_tables);
}

size_t binary_landing_pads(struct binary *binary, const struct symbol *part, struct arena *arena,
			   struct landing_pad **pads)
{
	const struct exception_table *handler = vec_last_up_to(&binary->exception_tables, part->start);
	VEC(struct landing_pad) found = { 0 };

	*pads = NULL;
	if (!handler || !range_contains(handler->code, part->start))
		return 0;
	struct eh_reader table = loaded_at(binary, handler->table, UINT64_MAX);
	uint64_t start = handler->code.start, base = read_pointer(&table, reader_u8(&table.in));

	if (reader_u8(&table.in) != DW_EH_PE_omit)
		reader_uleb(&table.in); /* where the types are */
	uint8_t encoding = reader_u8(&table.in);
	table.in = reader_part(&table.in, reader_uleb(&table.in));
	while (reader_left(&table.in)) {
		uint64_t first = start + read_number(&table, encoding), size = read_number(&table, encoding);
		uint64_t pad = read_number(&table, encoding);

		reader_uleb(&table.in); /* the action */
		if (pad && !table.in.failed)
			vec_push(&found, (struct landing_pad){ { first, first + size },
							       (base ? base : start) + pad });
	}
	*pads = vec_move_to_arena(&found, arena);
	return found.count;
}

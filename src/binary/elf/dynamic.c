#include "binary/elf/dynamic.h"

#include "base/elf_numbers.h"

/* Not in the headers of older C libraries. */
enum { TAG_RELR_SIZE = 35, TAG_RELR = 36 };

bool elf_file_lacks_section_headers(const struct elf_file *file)
{
	size_t count;

	return !file->header.e_shoff || elf_getshdrnum(file->elf, &count) || count <= 1;
}

/* From `address` to the end of its segment. */
static struct span bytes_at(const struct elf_file *file, uint64_t address)
{
	struct span whole, rest = { 0 };

	vec_for_each (segment, &file->segments) {
		uint64_t offset = address - segment->p_vaddr;

		if (address && segment->p_type == PT_LOAD && offset < segment->p_filesz &&
		    span_slice(file->bytes, segment->p_offset, segment->p_filesz, &whole))
			span_slice(whole, offset, whole.size - offset, &rest);
	}
	return rest;
}

static void add_segment(struct elf_file *file, const GElf_Phdr *segment)
{
	struct elf_section section = {
		.name = "",
		.header = { .sh_type = SHT_PROGBITS,
			    .sh_flags = SHF_ALLOC | (segment->p_flags & PF_X ? SHF_EXECINSTR : 0) |
					(segment->p_flags & PF_W ? SHF_WRITE : 0),
			    .sh_addr = segment->p_vaddr,
			    .sh_size = segment->p_memsz },
		.bytes = elf_file_segment_bytes(file, segment),
	};
	vec_push(&file->sections, section);
}

/*
 * Adds a section for a table, and returns its number, or 0 if the table is not in the file. It gets no size
 * in memory, since its segment covers it there.
 */
static uint32_t add_table(struct elf_file *file, uint32_t type, Elf_Type entry_type, uint64_t address,
			  uint64_t size, uint32_t link)
{
	struct elf_section section = {
		.name = "", .header = { .sh_type = type, .sh_flags = SHF_ALLOC, .sh_link = link }
	};

	if (!size || size > file->bytes.size || !span_slice(bytes_at(file, address), 0, size, &section.bytes))
		return 0;
	if (entry_type != ELF_T_BYTE)
		section.entries = UNLESS_EXHAUSTED(elf_getdata_rawchunk(
			file->elf, section.bytes.data - file->bytes.data, size, entry_type));
	vec_push(&file->sections, section);
	return file->sections.count - 1;
}

/* Each bucket has the first symbol of a chain, and the last hash of a chain is odd. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, struct reader in)
{
	uint32_t bucket_count = reader_u32(&in), first_hashed = reader_u32(&in),
		 filter_size = reader_u32(&in);
	uint64_t last = 0;

	reader_skip(&in, 4 + (uint64_t)filter_size * elf_file_word_size(file));
	for (struct reader buckets = reader_part(&in, 4 * (uint64_t)bucket_count); reader_left(&buckets);) {
		uint32_t first = reader_u32(&buckets);

		last = MAX(last, first);
	}
	if (last < first_hashed)
		return first_hashed;
	reader_skip(&in, 4 * (last - first_hashed));
	while (reader_left(&in) && !(reader_u32(&in) & 1))
		last++;
	return last + 1;
}

/* The number of exported symbols, which only the hash tables tell. */
static uint64_t count_symbols(const struct elf_file *file)
{
	struct reader gnu = elf_file_reader(file, bytes_at(file, elf_file_dynamic(file, DT_GNU_HASH))),
		      plain = elf_file_reader(file, bytes_at(file, elf_file_dynamic(file, DT_HASH)));

	if (reader_left(&gnu))
		return count_by_gnu_hash(file, gnu);
	reader_u32(&plain);
	return reader_u32(&plain);
}

static void add_relocations(struct elf_file *file, bool has_addends, int64_t tag, int64_t size_tag)
{
	add_table(file, has_addends ? SHT_RELA : SHT_REL, has_addends ? ELF_T_RELA : ELF_T_REL,
		  elf_file_dynamic(file, tag), elf_file_dynamic(file, size_tag), 0);
}

/* The number of symbols that relocations name. A file that exports nothing has no other count. */
static uint64_t count_imports(const struct elf_file *file)
{
	uint64_t count = 0;
	GElf_Rela entry;

	vec_for_each (table, &file->sections)
		for (size_t i = 0; elf_section_relocation(table, i, &entry); i++)
			count = MAX(count, GELF_R_SYM(entry.r_info) + 1);
	return count;
}

static void add_dynamic_tables(struct elf_file *file)
{
	uint32_t strings = add_table(file, SHT_STRTAB, ELF_T_BYTE, elf_file_dynamic(file, DT_STRTAB),
				     elf_file_dynamic(file, DT_STRSZ), 0);

	add_relocations(file, true, DT_RELA, DT_RELASZ);
	add_relocations(file, false, DT_REL, DT_RELSZ);
	add_relocations(file, elf_file_dynamic(file, DT_PLTREL) == DT_RELA, DT_JMPREL, DT_PLTRELSZ);
	add_table(file, SHT_RELR, ELF_T_BYTE, elf_file_dynamic(file, TAG_RELR),
		  elf_file_dynamic(file, TAG_RELR_SIZE), 0);

	uint64_t exports = count_symbols(file), imports = count_imports(file);
	uint32_t symbols =
		add_table(file, SHT_DYNSYM, ELF_T_SYM, elf_file_dynamic(file, DT_SYMTAB),
			  MAX(exports, imports) * gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT), strings);
	vec_for_each (table, &file->sections)
		if (table->header.sh_type == SHT_RELA || table->header.sh_type == SHT_REL)
			table->header.sh_link = symbols;
}

void elf_file_infer_sections(struct elf_file *file)
{
	enum { MOST_SEGMENTS = 256 }; /* each symbol's is looked for among them */
	const GElf_Phdr *dynamic = elf_file_segment(file, PT_DYNAMIC);

	file->sections.count = 0;
	if (file->segments.count > MOST_SEGMENTS)
		return;
	vec_push(&file->sections, (struct elf_section){ .name = "" });
	vec_for_each (segment, &file->segments)
		if (segment->p_type == PT_LOAD)
			add_segment(file, segment);
	if (dynamic && add_table(file, SHT_DYNAMIC, ELF_T_DYN, dynamic->p_vaddr, dynamic->p_filesz, 0))
		add_dynamic_tables(file);
}

const struct elf_section *elf_file_inferred_section_at(const struct elf_file *file, uint64_t address)
{
	vec_for_each (section, &file->sections)
		if (range_contains(elf_section_addresses(section), address))
			return section;
	return NULL;
}

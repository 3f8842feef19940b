#include "binary/elf/file.h"

#include <stdio.h>

#include "base/text.h"
#include "binary/elf/dynamic.h"
#include "binary/elf/inflate.h"

enum { MODULE_GAP = 12 << 20 };

static const struct elf_abi unknown_abi;

struct span elf_notes_build_id(struct reader notes)
{
	while (reader_left(&notes)) {
		uint32_t name_size = reader_u32(&notes), size = reader_u32(&notes), type = reader_u32(&notes);
		struct span name = reader_span(&notes, align_up(name_size, 4));
		struct span contents = reader_span(&notes, size);

		if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
		    memcmp(name.data, ELF_NOTE_GNU, name_size) == 0)
			return contents;
		reader_skip(&notes, align_up(size, 4) - size);
	}
	return (struct span){ 0 };
}

bool elf_file_supplement(const struct elf_file *file, struct elf_supplement *supplement)
{
	const struct elf_section *section = elf_file_section(file, ".debug_sup");

	if (!section)
		return false;
	struct reader in = elf_file_reader(file, section->bytes);
	unsigned version = reader_u16(&in);

	supplement->is_this_file = reader_u8(&in);
	supplement->path = reader_string(&in);
	supplement->checksum = reader_span(&in, reader_uleb(&in));
	return !in.failed && version == 5;
}

static void find_build_id(struct elf_file *file)
{
	struct elf_supplement supplement;
	struct span id = { 0 }, notes;

	if (elf_file_supplement(file, &supplement) && supplement.is_this_file)
		id = supplement.checksum;
	vec_for_each (section, &file->sections)
		if (!id.size && section->header.sh_type == SHT_NOTE)
			id = elf_notes_build_id(elf_file_reader(file, section->bytes));
	vec_for_each (segment, &file->segments)
		if (!id.size && segment->p_type == PT_NOTE &&
		    span_slice(file->bytes, segment->p_offset, segment->p_filesz, &notes))
			id = elf_notes_build_id(elf_file_reader(file, notes));
	file->whole_build_id = id;
	file->build_id = build_id_of(id);
}

/* Once a string table is known to end with a NUL, any offset into it is a string. */
static const char *string_at(const struct elf_section *table, size_t offset)
{
	if (!table || offset >= table->bytes.size || table->bytes.data[table->bytes.size - 1])
		return "";
	return (const char *)table->bytes.data + offset;
}

static bool has_entries(const GElf_Shdr *header)
{
	return !(header->sh_flags & SHF_COMPRESSED) &&
	       (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM ||
		header->sh_type == SHT_REL || header->sh_type == SHT_RELA || header->sh_type == SHT_DYNAMIC);
}

static void read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return;
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *handle = elf_getscn(file->elf, i);
		struct elf_section section = { 0 };

		if (!UNLESS_EXHAUSTED(gelf_getshdr(handle, &section.header)))
			break;
		if (section.header.sh_type != SHT_NOBITS && section.header.sh_type != SHT_NULL)
			span_slice(file->bytes, section.header.sh_offset, section.header.sh_size,
				   &section.bytes);
		if (section.bytes.size && has_entries(&section.header))
			section.entries = UNLESS_EXHAUSTED(elf_getdata(handle, NULL));
		vec_push(&file->sections, section);
	}
	vec_for_each (section, &file->sections)
		section->name = string_at(elf_file_section_at(file, names), section->header.sh_name);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; UNLESS_EXHAUSTED(gelf_getphdr(file->elf, i, &segment)); i++)
		vec_push(&file->segments, segment);
}

/*
 * Gives a module's sections addresses. The kernel puts all code but .init first. Where it puts the rest
 * varies, so that goes well out of the way: code that is read from kcore must not seem to refer to it.
 */
static void lay_out_module(struct elf_file *file)
{
	uint64_t next = 0;

	for (int pass = 0; pass < 2; pass++) {
		vec_for_each (section, &file->sections) {
			GElf_Shdr *header = &section->header;
			bool is_first = (header->sh_flags & SHF_EXECINSTR) &&
					!text_starts_with(section->name, ".init");

			if (!(header->sh_flags & SHF_ALLOC) || is_first != (pass == 0))
				continue;
			header->sh_addr = align_up(next, MAX(header->sh_addralign, 1));
			next = header->sh_addr + header->sh_size;
		}
		next = align_up(next + MODULE_GAP, IMPORT_SIZE);
	}
	file->imports_start = next;
}

bool elf_is_magic(struct span bytes)
{
	return bytes.size > EI_NIDENT && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

/* Closes the file if it fails. */
static struct elf_file *parse(struct elf_file *file, struct span bytes, bool may_be_compressed,
			      elf_abi_lookup *abi_of)
{
	if (may_be_compressed && inflate_file(bytes, &file->inflated))
		bytes = buffer_span(&file->inflated);
	file->bytes = bytes;
	elf_version(EV_CURRENT);
	if (elf_is_magic(bytes))
		file->elf = UNLESS_EXHAUSTED(elf_memory((char *)bytes.data, bytes.size));
	if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
		elf_file_close(file);
		return NULL;
	}
	file->abi = abi_of ? abi_of(file->header.e_machine) : NULL;
	if (!file->abi)
		file->abi = &unknown_abi;
	read_sections(file);
	read_segments(file);
	if (elf_file_lacks_section_headers(file))
		elf_file_infer_sections(file);
	find_build_id(file);
	if (file->header.e_type == ET_REL)
		lay_out_module(file);
	return file;
}

struct elf_file *elf_file_open(const char *path, elf_abi_lookup *abi_of)
{
	struct elf_file *file = xcalloc(1, sizeof *file);

	file->path = xstrdup(path);
	/* A place that has no file is the usual case in a search; the searcher says where it looked. */
	error_destroy(mapped_file_open(&file->mapping, path));
	return parse(file, file->mapping.bytes, strstr(path, ".ko") || strstr(path, "vmlinux"), abi_of);
}

struct elf_file *elf_file_open_build(const char *path, const struct build_id *id, elf_abi_lookup *abi_of)
{
	struct elf_file *file = elf_file_open(path, abi_of);

	if (file && build_id_matches(id, &file->build_id))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *elf_file_of_bytes(const char *name, struct span bytes, elf_abi_lookup *abi_of)
{
	struct elf_file *file = xcalloc(1, sizeof *file);

	file->path = xstrdup(name);
	return parse(file, bytes, true, abi_of);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	vec_deinit(&file->sections);
	vec_deinit(&file->segments);
	buffer_deinit(&file->inflated);
	mapped_file_close(&file->mapping);
	free(file->path);
	free(file);
}

void elf_file_evict(const struct elf_file *file, struct span part)
{
	if (file->mapping.bytes.data == file->bytes.data)
		mapped_file_evict(part);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	if (!file)
		return NULL;
	vec_for_each (section, &file->sections)
		if (section->bytes.size && text_equal(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	if (!file)
		return NULL;
	vec_for_each (section, &file->sections)
		if (section->bytes.size && section->header.sh_type == type)
			return section;
	return NULL;
}

const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name)
{
	char plain[32], packed[32];

	snprintf(plain, sizeof plain, ".debug_%s", name);
	snprintf(packed, sizeof packed, ".zdebug_%s", name);
	const struct elf_section *section = elf_file_section(file, plain);
	return section ? section : elf_file_section(file, packed);
}

const struct elf_section *elf_file_section_at(const struct elf_file *file, size_t index)
{
	return index && index < file->sections.count ? &file->sections.items[index] : NULL;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vec_for_each (segment, &file->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
	bool lacks_some = false;

	vec_for_each (section, &file->sections) {
		if (!(section->header.sh_flags & SHF_EXECINSTR))
			continue;
		if (section->bytes.size)
			return true;
		lacks_some |= section->header.sh_size != 0;
	}
	return !lacks_some && elf_file_segment(file, PT_LOAD);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_debug_section(file, "info");
}

uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag)
{
	const struct elf_section *table = elf_file_section_of_type(file, SHT_DYNAMIC);
	GElf_Dyn entry;

	for (int i = 0; table && gelf_getdyn(table->entries, i, &entry); i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

bool elf_file_symbol(const struct elf_file *file, const struct elf_section *table, size_t index,
		     struct elf_symbol *symbol)
{
	GElf_Sym *entry = &symbol->entry;

	if (!table || !gelf_getsym(table->entries, (int)index, entry))
		return false;
	symbol->name = string_at(elf_file_section_at(file, table->header.sh_link), entry->st_name);
	symbol->section = entry->st_shndx < SHN_LORESERVE ? elf_file_section_at(file, entry->st_shndx) : NULL;
	symbol->address = entry->st_value;
	/* An inferred table has no name, which is the quicker thing to ask. */
	if (!*table->name && entry->st_shndx != SHN_UNDEF && entry->st_shndx < SHN_LORESERVE &&
	    elf_file_lacks_section_headers(file))
		symbol->section = elf_file_inferred_section_at(file, entry->st_value);
	if (file->header.e_type != ET_REL)
		return true;
	if (symbol->section)
		symbol->address += symbol->section->header.sh_addr;
	else if (entry->st_shndx == SHN_UNDEF && index >= table->header.sh_info)
		symbol->address = file->imports_start + (index - table->header.sh_info) * IMPORT_SIZE;
	return true;
}

bool elf_section_relocation(const struct elf_section *table, size_t index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (table->header.sh_type == SHT_RELA)
		return gelf_getrela(table->entries, (int)index, relocation);
	if (table->header.sh_type != SHT_REL || !gelf_getrel(table->entries, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

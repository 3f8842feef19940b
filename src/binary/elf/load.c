#include "base/sort.h"
#include "binary/elf/contents.h"
#include "binary/internal.h"
#include "binary/search/placement.h"

const struct elf_file *main_file(const struct binary *binary)
{
	return binary->code ? binary->code : binary->symbol_file;
}

uint64_t word_in_file(const struct binary *binary, uint64_t address)
{
	struct reader in = elf_file_reader(binary->code, binary_bytes(binary, address));

	return reader_uint(&in, elf_file_word_size(binary->code));
}

static int compare_sections(const void *left, const void *right)
{
	const struct binary_section *a = left, *b = right;

	return COMPARE(a->addresses.start, b->addresses.start) ?: COMPARE(a->addresses.end, b->addresses.end);
}

void sort_sections(struct binary *binary)
{
	vec_sort(&binary->sections, compare_sections);
}

static void list_sections(struct binary *binary, const struct elf_file *file)
{
	vec_for_each (section, &file->sections) {
		uint64_t flags = section->header.sh_flags;
		/* Zeroed thread-local data has addresses but takes none up. */
		bool is_tbss = (flags & SHF_TLS) && section->header.sh_type == SHT_NOBITS;

		if ((flags & SHF_ALLOC) && section->header.sh_size && !is_tbss)
			vec_push(&binary->sections,
				 (struct binary_section){ section->name, elf_section_addresses(section),
							  flags & SHF_EXECINSTR, flags & SHF_WRITE });
	}
	/* A program runs without section headers, so some tools take them out. */
	if (!binary->sections.count)
		vec_for_each (segment, &file->segments)
			if (segment->p_type == PT_LOAD)
				vec_push(&binary->sections,
					 (struct binary_section){
						 "",
						 { segment->p_vaddr, segment->p_vaddr + segment->p_memsz },
						 segment->p_flags & PF_X,
						 segment->p_flags & PF_W });
	sort_sections(binary);
}

/*
 * Moves the offsets to those of the mapped file (see search/placement.h). Segments before the code may then
 * fall off the front, but only data addresses would lie in those.
 */
static void shift_placements(struct binary *binary, const struct elf_file *file)
{
	uint64_t shift = placement_shift(file, &binary->request);

	vec_for_each (placement, &binary->placements) {
		placement->offset += shift;
		if ((int64_t)placement->offset < 0)
			*placement = (struct placement){ 0, placement->address - placement->offset };
	}
}

static void map_segments(struct binary *binary, const struct elf_file *file)
{
	vec_for_each (segment, &file->segments) {
		struct region region = { segment->p_vaddr, elf_file_segment_bytes(file, segment) };

		if (segment->p_type != PT_LOAD || !segment->p_filesz)
			continue;
		vec_push(&binary->placements, (struct placement){ segment->p_offset, segment->p_vaddr });
		if (region.bytes.size)
			vec_push(&binary->regions, region);
	}
	shift_placements(binary, file);
}

/*
 * A debug file keeps the segments' addresses but not their offsets. Linkers put each segment at the first
 * free offset that agrees with its address in the low bits.
 */
static void infer_placements(struct binary *binary, const struct elf_file *file)
{
	struct elf_file whole = { .header = file->header };
	uint64_t next = 0;

	vec_for_each (segment, &file->segments) {
		if (segment->p_type != PT_LOAD)
			continue;
		next += (segment->p_vaddr - next) & (MAX(segment->p_align, 1) - 1);
		vec_push(&binary->placements, (struct placement){ next, segment->p_vaddr });
		vec_push(&whole.segments, *segment);
		vec_last(&whole.segments)->p_offset = next;
		next += segment->p_memsz;
	}
	shift_placements(binary, &whole);
	vec_deinit(&whole.segments);
}

static void link_sections(struct binary *binary, const struct elf_file *file)
{
	size_t room = file->bytes.size; /* sections that overlap must not multiply the file */

	vec_for_each (section, &file->sections) {
		size_t size = elf_contents_size(file, section);

		if (!(section->header.sh_flags & SHF_ALLOC) || !size || size > room)
			continue;
		room -= size;
		uint8_t *contents = arena_alloc(&binary->memory, size, 1);
		if (elf_contents_read(file, section, contents))
			vec_push(&binary->regions,
				 (struct region){ section->header.sh_addr, { contents, size } });
	}
}

void load_elf(struct binary *binary)
{
	const struct elf_file *file = main_file(binary);

	if (!file)
		return;
	binary->format = elf_file_format(file);
	binary->is_verified = binary->request.build_id.size && !binary->request.is_presumed_copy;
	binary->path = binary->code ? file->path : NULL;
	list_sections(binary, file);
	if (file->header.e_type == ET_REL)
		link_sections(binary, file);
	else if (binary->code)
		map_segments(binary, file);
	else
		infer_placements(binary, file);
	vec_sort_by_key(&binary->placements);
	vec_sort_by_key(&binary->regions);
	read_code_symbols(binary);
}

#include "binary/search/placement.h"

#include "base/text.h"

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536 };

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

/* Where the file starts in the one that holds it. */
static uint64_t embedded_at(const struct elf_file *file)
{
	return file->mapping.bytes.data && !file->inflated.size ? file->bytes.data - file->mapping.bytes.data
								: 0;
}

/* The size of page with which a loader maps a segment in `size` bytes; 0 if there is none. */
static uint64_t page_for(const GElf_Phdr *segment, uint64_t size)
{
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4)
		if (align_up(segment->p_vaddr % page + segment->p_memsz, page) ==
		    align_up(size, SMALLEST_PAGE))
			return page;
	return 0;
}

static bool is_mapped_as_is(const struct elf_file *file, const struct binary_request *request)
{
	vec_for_each (segment, &file->segments) {
		uint64_t lead = embedded_at(file) + segment->p_offset - request->offset;

		if (is_code(segment) && lead < page_for(segment, request->size))
			return true;
	}
	return false;
}

/*
 * Only a mapping that a loader made of one segment tells anything. One from the start of a file may cover all
 * of it, and one that was there before the recording may have been cut up since.
 */
static bool is_of_one_segment(const struct elf_file *file, const struct binary_request *request)
{
	return request->kind == BINARY_FILE && request->size && request->process.mapped_at &&
	       request->offset != embedded_at(file);
}

bool placement_fits(const struct elf_file *file, const struct binary_request *request)
{
	return !is_of_one_segment(file, request) || is_mapped_as_is(file, request) ||
	       placement_shift(file, request) != embedded_at(file);
}

uint64_t placement_shift(const struct elf_file *file, const struct binary_request *request)
{
	const GElf_Phdr *like = NULL;
	size_t count = 0;

	if (request->kind != BINARY_FILE || !request->size || is_mapped_as_is(file, request))
		return embedded_at(file);
	vec_for_each (segment, &file->segments) {
		uint64_t page = is_code(segment) ? page_for(segment, request->size) : 0;

		/* A program that cannot be moved has its own addresses at run time. */
		if (is_code(segment) && file->header.e_type == ET_EXEC && request->build_id.size &&
		    request->start < segment->p_vaddr + segment->p_memsz &&
		    request->start + request->size > segment->p_vaddr)
			return request->offset - request->start + segment->p_vaddr - segment->p_offset;
		if (page && !count++)
			like = segment;
	}
	if (count == 1 && is_of_one_segment(file, request) &&
	    (request->build_id.size || placement_is_bundle(request->path)))
		return request->offset - (like->p_offset & -page_for(like, request->size));
	return embedded_at(file);
}

static bool holds_offset(const struct elf_file *file, uint64_t offset)
{
	vec_for_each (segment, &file->segments)
		if (segment->p_type == PT_LOAD && offset < segment->p_offset + segment->p_filesz)
			return true;
	return false;
}

/* A library must start a page to be mapped, so the nearest page before that starts like one is it. */
struct elf_file *placement_open_embedded(const char *path, const struct binary_request *request,
					 elf_abi_lookup *abi_of)
{
	struct elf_file *file = NULL;
	struct mapped_file whole;
	struct span rest = { 0 };
	uint64_t start = request->offset & -(uint64_t)SMALLEST_PAGE;

	error_destroy(mapped_file_open(&whole, path));
	while (start && span_slice(whole.bytes, start, whole.bytes.size - start, &rest) &&
	       !elf_is_magic(rest))
		start -= SMALLEST_PAGE;
	if (start && elf_is_magic(rest))
		file = elf_file_of_bytes(path, rest, abi_of);
	if (file && holds_offset(file, request->offset - start)) {
		file->mapping = whole;
		return file;
	}
	elf_file_close(file);
	mapped_file_close(&whole);
	return NULL;
}

bool placement_is_bundle(const char *path)
{
	static const char *const endings[] = { ".apk", ".apex", ".zip", ".jar", ".whl", ".pyz", ".par" };

	return text_any(text_ends_with, path, endings);
}

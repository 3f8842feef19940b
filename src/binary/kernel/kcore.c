/* /proc/kcore, or perf's copy of it: the kernel's memory as an ELF core file. It cannot be mapped. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/kernel/kernel.h"

/* The largest kernels have about 50 MB of code. */
enum { LARGEST_CODE = 256 << 20 };

static void read_headers(struct kernel_view *view, Elf *elf)
{
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (!gelf_getehdr(elf, &header))
		return;
	view->core_format = (struct binary_format){ .machine = header.e_machine,
						    .is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64,
						    .big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB,
						    .is_kernel = true };
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&view->core_segments, segment);
}

void kcore_open(struct kernel_view *view, const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    (view->core = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return;
	view->core_path = xstrdup(path);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(view->core, ELF_C_READ, NULL);
	read_headers(view, elf);
	elf_end(elf);
}

static const GElf_Phdr *segment_at(const struct kernel_view *view, uint64_t address)
{
	vec_for_each (segment, &view->core_segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

void kcore_attach(struct binary *binary, struct range code)
{
	uint64_t start = code.start + binary->kernel_bias;
	const GElf_Phdr *segment = segment_at(binary->kernel, start);

	if (!segment || code.end <= code.start)
		return;
	uint64_t size = MIN(code.end - code.start, segment->p_filesz - (start - segment->p_vaddr));
	binary->patched = (struct range){ code.start, code.start + MIN(size, LARGEST_CODE) };
	binary->path = binary->kernel->core_path;
}

static void read_patched(struct binary *binary)
{
	const struct kernel_view *view = binary->kernel;
	uint64_t start = binary->patched.start + binary->kernel_bias;
	const GElf_Phdr *segment = segment_at(view, start);
	size_t size = binary->patched.end - binary->patched.start;
	struct buffer *bytes = &binary->patched_bytes;

	assert(segment); /* kcore_attach() has found it */
	while (bytes->size < size) {
		size_t left = size - bytes->size;
		ssize_t got = pread(view->core, buffer_room(bytes, left), left,
				    (off_t)(segment->p_offset + (start - segment->p_vaddr) + bytes->size));

		if (got <= 0) {
			warnings_add(binary->finder->warnings,
				     "%s is cut short or cannot be read, so some kernel code is missing, or "
				     "is shown as it was before it was patched",
				     view->core_path);
			return;
		}
		bytes->size += (size_t)got;
	}
}

struct span patched_bytes(struct binary *binary, uint64_t address)
{
	if (!range_contains(binary->patched, address))
		return (struct span){ 0 };
	if (once_begin(&binary->patched_read)) {
		read_patched(binary);
		once_end(&binary->patched_read);
	}
	return span_from(buffer_span(&binary->patched_bytes), address - binary->patched.start);
}

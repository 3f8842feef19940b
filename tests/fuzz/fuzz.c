#include "fuzz.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io/file.h"
#include "isa/elf/abi.h"

/*
 * ASan does not watch the ends of a mapped file, so the linker sends these calls here, where a file is a
 * block of the heap.
 */
__typeof__(mapped_file_open) __wrap_mapped_file_open, __real_mapped_file_open;
__typeof__(mapped_file_close) __wrap_mapped_file_close, __real_mapped_file_close;
__typeof__(mapped_file_evict) __wrap_mapped_file_evict;

struct error *__wrap_mapped_file_open(struct mapped_file *file, const char *path)
{
	struct error *error = __real_mapped_file_open(file, path);
	struct mapped_file mapped = *file;

	if (mapped.bytes.size)
		file->bytes.data = memcpy(xmalloc(mapped.bytes.size), mapped.bytes.data, mapped.bytes.size);
	__real_mapped_file_close(&mapped);
	return error;
}

void __wrap_mapped_file_close(struct mapped_file *file)
{
	free((void *)file->bytes.data);
	*file = (struct mapped_file){ 0 };
}

void __wrap_mapped_file_evict(UNUSED struct span part)
{
}

void fuzz_write(const char *path, struct span contents)
{
	/* Not O_TRUNC, after which some file systems write to the disk. */
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	bool is_written = write(fd, contents.data, contents.size) == (ssize_t)contents.size &&
			  ftruncate(fd, (off_t)contents.size) == 0;

	assert(is_written);
	close(fd);
}

void fuzz_use_text(const char *text)
{
	if (text)
		fuzz_use_bytes((struct span){ (const uint8_t *)text, strlen(text) + 1 });
}

void fuzz_use_bytes(struct span bytes)
{
	const volatile uint8_t *data = bytes.data;

	if (bytes.size)
		(void)(data[0] + data[bytes.size - 1]);
}

struct span fuzz_cut(struct span *input, char mark)
{
	const uint8_t *found = memchr(input->data, mark, input->size);
	struct span front = { input->data, found ? (size_t)(found - input->data) : input->size };
	size_t taken = front.size + (found != NULL);

	*input = (struct span){ input->data + taken, input->size - taken };
	return front;
}

void specimen_init(struct specimen *specimen)
{
	specimen->search.abi_of = isa_elf_abi;
	warnings_init(&specimen->warnings);
	specimen->finder = binary_finder_create(&specimen->search, &specimen->warnings);
}

void specimen_open(struct specimen *specimen, struct binary_request request)
{
	if (specimen->image.binary)
		image_deinit(&specimen->image);
	image_init(&specimen->image, specimen->finder, &request, "x86_64", &specimen->warnings);
}

void specimen_deinit(struct specimen *specimen)
{
	if (specimen->image.binary)
		image_deinit(&specimen->image);
	binary_finder_destroy(specimen->finder);
	warnings_deinit(&specimen->warnings);
}

void specimen_of_elf(struct specimen *specimen, struct span bytes)
{
	/* A file of such a name may be compressed as a whole. */
	static const char path[] = "input.ko";

	fuzz_write(path, bytes);
	*specimen = (struct specimen){ 0 };
	specimen_init(specimen);
	specimen_open(specimen, (struct binary_request){ .kind = BINARY_FILE, .path = path });
}

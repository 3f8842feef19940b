/* What another machine needs of a binary, under the names that perf's build-id cache has for them. */
#include "binary/kernel/kernel.h"

static struct binary_cache_file cache_file_of(const char *name, const struct elf_file *file)
{
	return (struct binary_cache_file){ name, file->bytes, file->mapping.modified, file->mapping.mode };
}

/* The text of kallsyms, read again: the view's own copy was cut into words. */
static struct span whole_kallsyms(struct kernel_view *view)
{
	if (once_begin(&view->copied)) {
		if (!view->copy.size)
			error_destroy(file_read(view->path, &view->copy));
		once_end(&view->copied);
	}
	return buffer_span(&view->copy);
}

size_t binary_cache_files(struct binary *binary, struct binary_cache_file files[BINARY_CACHE_FILES_MAX])
{
	size_t count = 0;

	if (!binary->request.build_id.size)
		return 0;
	const struct elf_file *debug = binary_dwarf_file(binary) ? binary->dwarf_file : binary->symbol_file;
	if (binary->code)
		files[count++] =
			cache_file_of(binary->request.kind == BINARY_VDSO ? "vdso" : "elf", binary->code);
	if (debug && debug != binary->code)
		files[count++] = cache_file_of("debug", debug);
	if (binary->request.kind == BINARY_KERNEL && binary->kernel)
		files[count++] =
			(struct binary_cache_file){ "kallsyms", .bytes = whole_kallsyms(binary->kernel) };
	return count;
}

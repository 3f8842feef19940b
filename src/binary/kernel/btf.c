/* Where the BTF of the kernel and of its modules comes from. */
#include "binary/kernel/btf_file.h"
#include "binary/kernel/kernel.h"

static void read_live(const struct binary *binary, struct buffer *bytes)
{
	char *name = binary->request.kind == BINARY_KERNEL ? xstrdup("vmlinux")
							   : module_name(binary->request.path);

	file_read_text(bytes, "/sys/kernel/btf/%s", name);
	free(name);
}

static const struct btf_file *kernel_btf(struct binary_finder *finder)
{
	if (!finder->search->kernel)
		return NULL;
	if (once_begin(&finder->btf_kernel_opened)) {
		finder->btf_kernel = binary_open(finder, finder->search->kernel);
		once_end(&finder->btf_kernel_opened);
	}
	return binary_btf(finder->btf_kernel);
}

static void read_btf(struct binary *binary)
{
	/* With .BTF.base, a module's BTF builds on a stub of the kernel's, which has no members. */
	const struct elf_section *section =
		elf_file_section(binary->code, ".BTF.base") ? NULL : elf_file_section(binary->code, ".BTF");
	struct buffer live = { 0 };

	if (!section && binary->kernel && kernel_is_live(binary->finder))
		read_live(binary, &live);
	struct span bytes = section ? section->bytes : buffer_span(&live);
	binary->btf = btf_file_create(bytes, NULL);
	if (!binary->btf && bytes.size && binary->request.kind == BINARY_KERNEL_MODULE)
		binary->btf = btf_file_create(bytes, kernel_btf(binary->finder));
	buffer_deinit(&live);
}

const struct btf_file *binary_btf(struct binary *binary)
{
	if (once_begin(&binary->btf_read)) {
		read_btf(binary);
		once_end(&binary->btf_read);
	}
	return binary->btf;
}

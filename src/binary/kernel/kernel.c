/* The kernel's loader: lines and types from vmlinux, bytes from kcore or else vmlinux, names from either. */
#include "binary/kernel/kernel.h"

#include "base/text.h"
#include "binary/search/search.h"

/* Where distributions put it: the kernel's release goes between the two halves. */
static const struct {
	const char *before, *after;
} usual_places[] = {
	{ "/boot/vmlinux-", "" },
	{ "/usr/lib/debug/boot/vmlinux-", "" },
	{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ "/lib/modules/", "/vmlinux" },
	{ "/lib/modules/", "/vmlinux.xz" },
	{ "/boot/vmlinux-", ".gz" },
};

/* Whether a vmlinux's "Linux version" banner is of another release. It serves in place of a build id. */
static bool is_other_release(const struct elf_file *file, const char *release)
{
	static const char opening[] = "Linux version ";
	const struct elf_section *constants = elf_file_section(file, ".rodata");

	if (!release || !constants)
		return false;
	struct span bytes = constants->bytes;
	char *banner = xasprintf("%s%s ", opening, release);
	bool is_other = !memmem(bytes.data, bytes.size, banner, strlen(banner)) &&
			memmem(bytes.data, bytes.size, opening, strlen(opening));
	free(banner);
	return is_other;
}

static void offer_given_file(struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	struct elf_file *file = elf_file_open(search->vmlinux, search->abi_of);

	if (!file) {
		buffer_printf(&binary->rejections, "; %s is missing or is not an ELF file", search->vmlinux);
	} else if (!binary->wanted_id.size && is_other_release(file, search->os_release)) {
		buffer_printf(&binary->rejections, "; %s is not release %s", search->vmlinux,
			      search->os_release);
		elf_file_close(file);
	} else {
		search_offer(binary, file, true);
	}
	if (!binary->files.count)
		warnings_add(binary->finder->warnings,
			     "-k is not used, for it must be the recorded kernel%s%s%s",
			     binary->wanted_id.size ? ", of build id " : "",
			     build_id_text(&binary->wanted_id).hex, buffer_string(&binary->rejections));
}

static void find_vmlinux(struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	const char *root = search_root(binary->finder);

	if (!binary->wanted_id.size && search_is_on_recorded_machine(binary->finder))
		binary->wanted_id = live_build_id("/sys/kernel/notes");
	if (search->vmlinux)
		offer_given_file(binary);
	if (binary->request.image_path)
		search_named(binary, "%s%s", root, binary->request.image_path);
	if (search->is_symfs_flat) {
		search_guess(binary, "%s/%s", root, path_base(binary->request.image_path ?: "vmlinux"));
		search_guess(binary, "%s/vmlinux-%s", root, search->os_release ?: "");
	}
	for (size_t i = 0; search->os_release && i < ARRAY_SIZE(usual_places); i++)
		search_named(binary, "%s%s%s%s", root, usual_places[i].before, search->os_release,
			     usual_places[i].after);
	search_guess(binary, "vmlinux");
	search_guess(binary, "%s/boot/vmlinux", root);
	search_everywhere(binary);
}

void add_listed_symbols(const struct binary *binary, const struct symbol_table *listed,
			struct symbol_table *table)
{
	vec_for_each (symbol, &listed->symbols) {
		struct symbol *moved = vec_add(&table->symbols);

		*moved = *symbol;
		moved->start -= binary->kernel_bias;
		moved->end -= binary->kernel_bias;
	}
}

void load_from_view(struct binary *binary, const struct kernel_part *part)
{
	binary->symbols = &binary->kernel->code;
	binary->kernel_bias = 0;
	vec_push(&binary->sections, (struct binary_section){ ".text", part->code, .is_code = true });
	if (part->data.start < part->data.end && part->data.end <= part->code.start)
		vec_push(&binary->sections,
			 (struct binary_section){ ".data", part->data, .is_writable = true });
	else if (part->data.end > part->code.end)
		vec_push(&binary->sections,
			 (struct binary_section){ ".data",
						  { MAX(part->data.start, part->code.end), part->data.end },
						  .is_writable = true });
	sort_sections(binary);
	if (binary->kernel->core_segments.count)
		binary->format = binary->kernel->core_format;
}

/* The code up to _etext. What lies between that and the code that is freed after booting is no code. */
static struct range permanent_code(const struct binary *binary, const struct kernel_part *part)
{
	uint64_t end = kernel_view_address(binary->kernel, "_etext");

	return (struct range){ part->code.start - binary->kernel_bias,
			       (end ? end : part->code.end) - binary->kernel_bias };
}

static struct range text_section(const struct binary *binary)
{
	vec_for_each (section, &main_file(binary)->sections)
		if (text_equal(section->name, ".text"))
			return elf_section_addresses(section);
	return (struct range){ 0 };
}

/* How far the recorded kernel lay from its link-time addresses. False if nothing tells. */
static bool find_slide(struct binary *binary, uint64_t view_bias, uint64_t *slide)
{
	const struct binary_request *request = &binary->request;
	uint64_t linked =
		request->anchor && binary->symbol_file ? binary_symbol_value(binary, request->anchor) : 0;

	if (linked && request->anchor_address)
		*slide = request->anchor_address - linked;
	else if (binary->kernel)
		*slide = binary->kernel_bias - view_bias;
	else if (request->anchor_address)
		*slide = request->anchor_address - text_section(binary).start;
	else
		return false;
	return true;
}

static void load_from_vmlinux(struct binary *binary, const struct kernel_part *part, uint64_t view_bias)
{
	uint64_t slide = 0;

	if (part) {
		uint64_t linked = binary->symbol_file ? binary_symbol_value(binary, "_stext") : 0;
		uint64_t listed = kernel_view_address(binary->kernel, "_stext");

		binary->kernel_bias =
			(listed ? listed : part->code.start) - (linked ? linked : text_section(binary).start);
		/* An image that was unpacked from vmlinuz has the code but no names. */
		if (!binary->symbol_file)
			add_listed_symbols(binary, &binary->kernel->code, &binary->own_symbols);
	}
	load_elf(binary);
	/* Its samples then have to show that it was not moved. With kallsyms they were placed by that. */
	if (!find_slide(binary, view_bias, &slide))
		binary->is_verified = false;
	else if (part)
		binary->is_verified = true;
	binary->placements.count = 0;
	vec_push(&binary->placements, (struct placement){ slide, 0 });
}

static bool is_guest(const struct binary *binary)
{
	const struct binary_request *host = binary->finder->search->kernel;

	return text_starts_with(binary->request.path, "[guest") ||
	       (host && host->build_id.size && binary->wanted_id.size &&
		!build_id_matches(&host->build_id, &binary->wanted_id));
}

void load_kernel(struct binary *binary)
{
	uint64_t view_bias = 0;

	if (is_guest(binary)) {
		search_everywhere(binary);
	} else {
		if (!binary->finder->search->ignore_vmlinux)
			find_vmlinux(binary);
		binary->kernel = kernel_view_get(binary->finder);
	}
	const struct kernel_part *part = binary->kernel ? kernel_view_part(binary->kernel, "") : NULL;
	if (!part || !kernel_view_bias(binary->kernel, &binary->request, &view_bias)) {
		binary->kernel = NULL;
		part = NULL;
	}

	if (main_file(binary)) {
		load_from_vmlinux(binary, part, view_bias);
	} else if (part) {
		load_from_view(binary, part);
		vec_push(&binary->placements, (struct placement){ 0, view_bias });
	}
	if (part)
		kcore_attach(binary, permanent_code(binary, part));
	binary->format.is_kernel = true;
	binary->format.is_position_independent = false;
	if (!binary->path)
		search_give_up(binary, "/boot, /lib/modules, /proc",
			       part ? "names come from kallsyms; for the code, give -k vmlinux or record "
				      "with --kcore"
				    : "give -k vmlinux, or --kallsyms for names alone");
}

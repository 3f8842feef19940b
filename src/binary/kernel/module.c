/* The loader of kernel modules. With a file, addresses count from where the module was loaded. */
#include "base/sort.h"
#include "base/text.h"
#include "binary/kernel/kernel.h"
#include "binary/search/search.h"

enum { PAGE = 4096 };

/* An address that no module's file has. */
#define NOWHERE BIT(40)

char *module_name(const char *path)
{
	const char *base = path_base(path) + (*path == '[');
	char *name = xstrndup(base, strcspn(base, ".]"));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static bool is_file_of(const char *path, const char *name)
{
	char *found = module_name(path);
	bool is_same = text_equal(found, name) && strstr(path_base(path), ".ko");

	free(found);
	return is_same;
}

/* The file may have been packed or unpacked since, and its debug file is never packed. */
static void search_installed(struct binary *binary, const char *path)
{
	static const char *const endings[] = { "", ".xz", ".zst", ".gz" };
	const char *root = search_root(binary->finder), *suffix = strstr(path_base(path), ".ko");
	int length = suffix ? (int)(suffix - path + strlen(".ko")) : (int)strlen(path);

	for (size_t i = 0; i < ARRAY_SIZE(endings) && !binary->code; i++)
		search_named(binary, "%s%.*s%s", root, length, path, endings[i]);
	search_named(binary, "%s/usr/lib/debug%.*s", root, length, path);
	search_guess(binary, "%s/usr/lib/debug%.*s.debug", root, length, path);
}

/* Each line of modules.dep starts with a module's path and a colon. */
static void search_by_name(struct binary *binary, const char *name)
{
	const char *release = binary->finder->search->os_release;
	struct buffer list = { 0 };

	if (!release)
		return;
	char *rest =
		file_read_text(&list, "%s/lib/modules/%s/modules.dep", search_root(binary->finder), release);

	for (char *line; (line = strsep(&rest, "\n"));) {
		*strchrnul(line, ':') = '\0';
		if (is_file_of(line, name))
			search_installed(binary,
					 arena_printf(&binary->memory, "/lib/modules/%s/%s", release, line));
	}
	buffer_deinit(&list);
}

static void find_module(struct binary *binary, const char *name)
{
	if (binary->request.path[0] == '/')
		search_installed(binary, binary->request.path);
	if (!binary->code)
		search_by_name(binary, name);
	if (!binary->code)
		vec_for_each (file, folders_files(binary->finder))
			if (is_file_of(file->path, name))
				search_named(binary, "%s", file->path);
	search_everywhere(binary);
	/* The code's relocations go by the numbers of its own symbols. */
	if (elf_file_section_of_type(binary->code, SHT_SYMTAB))
		binary->symbol_file = binary->code;
}

/* The same kernel may have loaded another build of the module since. */
static bool was_replaced(const struct binary *binary, const struct kernel_view *view, const char *name)
{
	if (!binary->request.build_id.size || !text_equal(view->path, "/proc/kallsyms"))
		return false;
	char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct build_id live = live_build_id(path);
	free(path);
	return live.size && !build_id_matches(&live, &binary->request.build_id);
}

static uint64_t permanent_code_size(const struct binary *binary)
{
	uint64_t end = 0;

	vec_for_each (section, &binary->sections) {
		if (!section->is_code || text_starts_with(section->name, ".init"))
			break;
		end = section->addresses.end;
	}
	return end;
}

/* The loader fills these with stubs for far calls, so they are larger in memory than in the file. */
static bool grows_at_load(const struct binary_section *section)
{
	return text_equal(section->name, ".plt") || text_equal(section->name, ".stubs") ||
	       text_starts_with(section->name, ".text.ftrace_trampoline");
}

/* Where the module lies in the view. One of another boot tells only that it starts a page. */
static uint64_t base_in_view(const struct binary *binary, const struct kernel_part *part)
{
	const struct binary_request *request = &binary->request;

	return part->code.start - request->start < request->size ? request->start
								 : part->code.start & ~(uint64_t)(PAGE - 1);
}

struct named_address {
	const char *name; /* interned */
	uint64_t address;
	uint32_t count;
};

/* How far behind its address in the file the view has a section, by a name that each has once; or false. */
static bool find_bias(const struct binary *binary, const struct binary_section *section,
		      const struct table *listed, struct names *names, uint64_t *bias)
{
	const struct symbol *symbols = binary->own_symbols.symbols.items;
	size_t count = binary->own_symbols.symbols.count;

	for (size_t i = count_below(symbols, count, sizeof *symbols, section->addresses.start);
	     i < count && symbols[i].start < section->addresses.end; i++) {
		const char *name = names_intern(names, symbols[i].raw_name);
		const struct named_address *found = table_find(listed, &name);

		if (found && found->count == 1) {
			*bias = found->address - symbols[i].start;
			return true;
		}
	}
	return false;
}

static void list_part(const struct kernel_view *view, const struct kernel_part *part, struct table *listed,
		      struct names *names)
{
	const struct symbol *symbols = view->code.symbols.items;
	size_t count = view->code.symbols.count;

	for (size_t i = count_below(symbols, count, sizeof *symbols, part->code.start);
	     i < count && symbols[i].start < part->code.end; i++) {
		const char *name = names_intern(names, symbols[i].raw_name);
		struct named_address *entry = table_insert(listed, &name, NULL);

		entry->address = symbols[i].start;
		entry->count++;
	}
}

/* Offsets from here on stand for no address of the file's. */
static void place_nowhere(struct binary *binary, uint64_t offset)
{
	vec_push(&binary->placements, (struct placement){ offset, NOWHERE + offset });
}

/*
 * Says which offsets from the module's start each section of code had. kallsyms knows; without it, nothing
 * after a section that grew is known. `part` may be NULL. False if some code has no place.
 */
static bool place_sections(struct binary *binary, const struct kernel_part *part)
{
	struct table listed = TABLE_OF(struct named_address, name);
	uint64_t base = part ? base_in_view(binary, part) : 0, growth = 0, end = 0, bias;
	bool is_known = true, is_complete = true, has_bias = false;
	struct names names = { 0 };

	if (part)
		list_part(binary->kernel, part, &listed, &names);
	binary->kernel_bias = base;
	place_nowhere(binary, 0);
	vec_for_each (section, &binary->sections) {
		if (!section->is_code || text_starts_with(section->name, ".init"))
			break;
		if (find_bias(binary, section, &listed, &names, &bias) &&
		    section->addresses.start + bias - base >= end) {
			growth = bias - base;
			is_known = true;
			binary->kernel_bias = has_bias ? binary->kernel_bias : bias;
			has_bias = true;
		}
		is_known &= !grows_at_load(section);
		is_complete &= is_known || grows_at_load(section);
		if (is_known)
			vec_push(&binary->placements, (struct placement){ section->addresses.start + growth,
									  section->addresses.start });
		end = is_known ? section->addresses.end + growth : end;
		place_nowhere(binary, end);
	}
	table_deinit(&listed);
	names_deinit(&names);
	return is_complete;
}

void load_module(struct binary *binary)
{
	char *name = module_name(binary->request.path);
	struct kernel_view *view = kernel_view_get(binary->finder);
	const struct kernel_part *part = view && *name ? kernel_view_part(view, name) : NULL;

	find_module(binary, name);
	load_elf(binary);
	if (part && part->code.end && !was_replaced(binary, view, name))
		binary->kernel = view;
	else
		part = NULL;
	if (main_file(binary) && !place_sections(binary, part))
		warnings_add(binary->finder->warnings,
			     "%s: its code lay behind stubs that the kernel made, so its samples have no "
			     "names; give a copy of the recorded machine's /proc/kallsyms with --kallsyms",
			     main_file(binary)->path);
	if (part && main_file(binary)) {
		kcore_attach(binary, (struct range){ 0, permanent_code_size(binary) });
	} else if (part) {
		load_from_view(binary, part);
		vec_push(&binary->placements, (struct placement){ 0, base_in_view(binary, part) });
		kcore_attach(binary, part->code);
	}
	binary->format.is_kernel = true;
	if (!binary->path)
		search_give_up(binary, "/lib/modules",
			       "name the folder of the module's file with --search-path");
	free(name);
}

/* The loader of kernel modules. With a file, addresses count from where the module was loaded. */
#include "base/text.h"
#include "binary/kernel.h"
#include "binary/search.h"

enum { PAGE = 4096 };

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
	char *path = xasprintf("%s/lib/modules/%s/modules.dep", search_root(binary->finder), release);
	error_destroy(file_read(path, &list));
	buffer_string(&list);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));) {
		*strchrnul(line, ':') = '\0';
		if (is_file_of(line, name))
			search_installed(binary,
					 arena_printf(&binary->memory, "/lib/modules/%s/%s", release, line));
	}
	free(path);
	buffer_deinit(&list);
}

static void find_module(struct binary *binary, const char *name)
{
	size_t count = 0;

	if (binary->request.path[0] == '/')
		search_installed(binary, binary->request.path);
	if (!binary->code)
		search_by_name(binary, name);
	const struct folder_file *files = binary->code ? NULL : folders_files(binary->finder, &count);
	for (size_t i = 0; i < count; i++)
		if (is_file_of(files[i].path, name))
			search_named(binary, "%s", files[i].path);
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

static uint64_t lasting_code_size(const struct binary *binary)
{
	uint64_t end = 0;

	vec_for_each (section, &binary->sections) {
		if (!section->is_code || text_starts_with(section->name, ".init"))
			break;
		end = section->addresses.end;
	}
	return end;
}

void load_module(struct binary *binary)
{
	char *name = module_name(binary->request.path);
	struct kernel_view *view = kernel_view_get(binary->finder);
	const struct kernel_part *part = view && *name ? kernel_view_part(view, name) : NULL;

	find_module(binary, name);
	load_elf(binary);
	if (part && part->code.end && !was_replaced(binary, view, name)) {
		/* Its code starts a page, with padding at most before the first function. */
		uint64_t base = part->code.start & ~(uint64_t)(PAGE - 1);

		binary->kernel = view;
		if (main_file(binary)) {
			binary->kernel_bias = base;
			kcore_attach(binary, (struct range){ 0, lasting_code_size(binary) });
		} else {
			load_from_view(binary, part);
			vec_push(&binary->placements, (struct placement){ 0, base });
			kcore_attach(binary, part->code);
		}
	}
	binary->format.is_kernel = true;
	if (!binary->path)
		search_give_up(binary, "/lib/modules",
			       "name the folder of the module's file with --search-path");
	free(name);
}

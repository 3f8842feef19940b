#include <glob.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/kernel/kernel.h"
#include "binary/search/search.h"

/* Address randomisation moves a kernel by whole pages at the least. */
enum { SMALLEST_SLIDE = 4096 };

/* A list without data cannot be checked against an end that lies this far behind its code. */
enum { LARGEST_TEXT_CHANGE = 1 << 20, LARGEST_KERNEL = 1 << 30 };

struct build_id live_build_id(const char *path)
{
	struct buffer notes = { 0 };

	file_read_text(&notes, "%s", path);
	struct build_id id =
		build_id_of(elf_notes_build_id(reader_of(buffer_span(&notes), HOST_IS_BIG_ENDIAN)));
	buffer_deinit(&notes);
	return id;
}

bool kernel_is_live(const struct binary_finder *finder)
{
	const struct binary_request *kernel = finder->search->kernel;
	struct build_id live = live_build_id("/sys/kernel/notes");

	if (kernel && kernel->build_id.size && live.size)
		return build_id_matches(&kernel->build_id, &live);
	return search_is_on_recorded_machine(finder);
}

bool kernel_view_bias(const struct kernel_view *view, const struct binary_request *kernel, uint64_t *bias)
{
	*bias = 0;
	if (!kernel || !kernel->anchor || !kernel->anchor_address)
		return true;
	uint64_t anchor = kernel_view_address(view, kernel->anchor);
	*bias = anchor - kernel->anchor_address;
	return anchor && *bias % SMALLEST_SLIDE == 0;
}

void kernel_view_destroy(struct kernel_view *view)
{
	if (!view)
		return;
	if (view->core_path)
		close(view->core);
	free(view->core_path);
	free(view->path);
	vec_deinit(&view->core_segments);
	vec_deinit(&view->bounds);
	vec_deinit(&view->parts);
	symbol_table_deinit(&view->code);
	symbol_table_deinit(&view->data);
	buffer_deinit(&view->text);
	buffer_deinit(&view->copy);
	free(view);
}

/*
 * The recorder ends the kernel's mapping at a symbol, which one depends on its version. That is all there is
 * to check a list by. An end that is round, or far away, may be made up.
 */
static bool ends_alike(const struct kernel_view *view, const struct binary_request *kernel, uint64_t bias)
{
	uint64_t offset;

	if (!kernel || !kernel->anchor_address || kernel->size > LARGEST_KERNEL ||
	    (kernel->start + kernel->size) % SMALLEST_SLIDE == 0)
		return true;
	uint64_t end = kernel->start + kernel->size + bias;
	vec_for_each (bound, &view->bounds)
		if (bound->start == end)
			return true;
	const struct kernel_part *part = kernel_view_part(view, "");
	return !kernel_view_address(view, "_etext") || (kernel_view_name(view, end, &offset) && !offset) ||
	       (part && !part->data.end && end > kernel_view_address(view, "_etext") + LARGEST_TEXT_CHANGE);
}

/* A file named kcore beside one named kallsyms belongs with it. Takes `path`. */
static void try_kallsyms(struct binary_finder *finder, char *path)
{
	struct kernel_view *view = xcalloc(1, sizeof *view);
	const struct binary_request *kernel = finder->search->kernel;
	bool is_named = finder->search->kallsyms && text_equal(path, finder->search->kallsyms);
	uint64_t bias;

	if (!finder->kernel && kallsyms_read(view, path, is_named) && kernel_view_bias(view, kernel, &bias) &&
	    (!is_named || ends_alike(view, kernel, bias))) {
		char *core = path_beside(path, "kcore");

		if (text_equal(path_base(path), "kallsyms"))
			kcore_open(view, core);
		free(core);
		finder->kernel = view;
	} else {
		kernel_view_destroy(view);
	}
	free(path);
}

/* `perf buildid-cache --kcore` makes a folder for each time that it is run. The newest is taken. */
static void try_cached_cores(struct binary_finder *finder, const char *id)
{
	char *pattern = xasprintf("%s/\\[kernel.kcore\\]/%s/*/kallsyms", finder->cache_folder, id);
	glob_t found;

	if (glob(pattern, 0, NULL, &found) == 0) {
		try_kallsyms(finder, xstrdup(found.gl_pathv[found.gl_pathc - 1]));
		globfree(&found);
	}
	free(pattern);
}

static void try_copies(struct binary_finder *finder, const char *id)
{
	const struct binary_search *search = finder->search;
	const char *cache = finder->cache_folder;

	for (size_t i = 0; i < search->folder_count; i++)
		try_kallsyms(finder,
			     xasprintf("%s/.build-id/%.2s/%s/kallsyms", search->folders[i], id, id + 2));
	if (!cache)
		return;
	try_cached_cores(finder, id);
	try_kallsyms(finder, xasprintf("%s/.build-id/%.2s/%s/kallsyms", cache, id, id + 2));
	try_kallsyms(finder, xasprintf("%s/[kernel.kallsyms]/%s/kallsyms", cache, id));
	try_kallsyms(finder, xasprintf("%s/[kernel.kallsyms]/%s", cache, id));
}

static void find_view(struct binary_finder *finder)
{
	const struct binary_search *search = finder->search;
	const char *recording = search->recording_path;

	if (search->kallsyms) {
		try_kallsyms(finder, xstrdup(search->kallsyms));
		if (!finder->kernel)
			warnings_add(
				finder->warnings,
				"%s is not used: it cannot be read, hides its addresses or is of another "
				"kernel; copy /proc/kallsyms as root on the machine that recorded",
				search->kallsyms);
	}
	if (recording)
		try_kallsyms(finder, xasprintf("%s/kcore_dir/kallsyms", recording));
	if (recording && text_equal(path_base(recording), "data"))
		try_kallsyms(finder, path_beside(recording, "kcore_dir/kallsyms"));
	if (kernel_is_live(finder))
		try_kallsyms(finder, xstrdup("/proc/kallsyms"));
	if (search->kernel && search->kernel->build_id.size)
		try_copies(finder, build_id_text(&search->kernel->build_id).hex);
}

struct kernel_view *kernel_view_get(struct binary_finder *finder)
{
	if (once_begin(&finder->kernel_sought)) {
		find_view(finder);
		once_end(&finder->kernel_sought);
	}
	return finder->kernel;
}

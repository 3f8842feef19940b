#include "binary/jit/file.h"

#include "base/text.h"
#include "binary/search/live_process.h"
#include "binary/search/search.h"

struct jit_file_search {
	const struct binary_finder *finder;
	const struct binary_request *request;
	struct live_process process;
	struct jit_file found;
};

/* Takes `path`. */
static void try_path(struct jit_file_search *search, char *path, enum file_place place)
{
	struct jit_file *found = &search->found;
	struct error *error = NULL;

	if (!found->path && search_map_if_there(&found->file, path, &error)) {
		const char *rejection =
			identity_objection_to_jit_file(search->request, path, place, search->process.started);

		if (!rejection)
			found->path = xstrdup(path);
		else
			mapped_file_close(&found->file);
		if (rejection && !found->rejection)
			found->rejection = xasprintf("%s %s", path, rejection);
	}
	if (error)
		warnings_add(search->finder->warnings,
			     "%s, so it is not used; name the folder of a copy with --search-path",
			     error->message);
	error_destroy(error);
	free(path);
}

/* A process in a container has a root of its own, and names its map by the id that it has there. */
static char *live_path(const struct binary_request *request, uint32_t own_pid)
{
	return request->kind == BINARY_JIT
		       ? xasprintf("/proc/%u/root%s", request->process.pid, request->path)
		       : xasprintf("/proc/%u/root/tmp/perf-%u.map", request->process.pid, own_pid);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat of_a, of_b;

	return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && stat_is_same_file(&of_a, &of_b);
}

static void try_recorded_path(struct jit_file_search *search)
{
	const struct binary_request *request = search->request;
	const char *root = search_root(search->finder);
	char *live = search->process.is_running ? live_path(request, search->process.own_pid) : NULL;

	if (*root || !live || is_same_file(live, request->path))
		try_path(search, search_rooted_path(search->finder, request->path),
			 *root ? PLACE_GIVEN : PLACE_RECORDED);
	if (live)
		try_path(search, live, PLACE_RECORDED);
}

struct jit_file jit_file_open(const struct binary_finder *finder, const struct binary_request *request)
{
	struct jit_file_search search = { finder, request, .process = live_process_of(request) };
	const char *recording = request->origin ? request->origin->path : finder->search->recording_path;
	const char *name = path_base(request->path);

	/* Process ids repeat, so a folder that the user names goes before this machine's /tmp. */
	for (size_t i = 0; i < finder->search->folder_count; i++)
		try_path(&search, xasprintf("%s/%s", finder->search->folders[i], name), PLACE_GIVEN);
	/* For the same reason, what came with another machine's recording goes first too. */
	bool is_foreign = request->origin && !request->origin->has_this_hostname && !*search_root(finder);
	if (recording && is_foreign)
		try_path(&search, path_beside(recording, name), PLACE_BESIDE);
	try_recorded_path(&search);
	if (recording && !is_foreign)
		try_path(&search, path_beside(recording, name), PLACE_BESIDE);
	return search.found;
}

void jit_file_close(struct jit_file *file)
{
	mapped_file_close(&file->file);
	free(file->path);
	free(file->rejection);
}

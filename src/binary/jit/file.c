#include "binary/jit/file.h"

#include "base/text.h"
#include "binary/search/live_process.h"
#include "binary/search/search.h"

struct side_search {
	const struct binary_finder *finder;
	const struct binary_request *request;
	struct live_process process;
	struct jit_file side;
};

/* Takes `path`. */
static void try_path(struct side_search *search, char *path, enum file_place place)
{
	struct jit_file *side = &search->side;
	struct error *error = NULL;

	if (!side->path && search_map_if_there(&side->file, path, &error)) {
		const char *refusal =
			identity_of_jit_file(search->request, path, place, search->process.started).refusal;

		if (!refusal)
			side->path = xstrdup(path);
		else
			mapped_file_close(&side->file);
		if (refusal && !side->refusal)
			side->refusal = xasprintf("%s %s", path, refusal);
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

	return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_ino == of_b.st_ino &&
	       of_a.st_dev == of_b.st_dev;
}

static void try_recorded_path(struct side_search *search)
{
	const struct binary_request *request = search->request;
	const char *root = search_root(search->finder);
	char *live = search->process.is_running ? live_path(request, search->process.own_pid) : NULL;

	if (*root || !live || is_same_file(live, request->path))
		try_path(search, xasprintf("%s%s", root, request->path),
			 *root ? PLACE_GIVEN : PLACE_RECORDED);
	if (live)
		try_path(search, live, PLACE_RECORDED);
}

struct jit_file jit_file_open(const struct binary_finder *finder, const struct binary_request *request)
{
	struct side_search search = { finder, request, .process = live_process_of(request) };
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
	return search.side;
}

void jit_file_close(struct jit_file *side)
{
	mapped_file_close(&side->file);
	free(side->path);
	free(side->refusal);
}

/* The loaders of programs, libraries and the vdso. */
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/search/live_process.h"
#include "binary/search/search.h"

#define DELETED " (deleted)"

static bool is_recorded_file(const struct binary *binary, const char *path)
{
	return binary->request.build_id.size
		       ? access(path, R_OK) == 0
		       : file_facts_of(path, &binary->request.file).match == FILE_IS_MAPPED;
}

/* Only a privileged user may follow the links to mapped files; the other two are open to the owner. */
static void search_in_process(struct binary *binary, uint32_t pid)
{
	struct binary_request *request = &binary->request;
	char *link = binary->code || !pid ? NULL : live_mapped_file(pid, request);

	if (!link)
		return;
	const char *root = arena_printf(&binary->memory, "/proc/%u/root", pid);
	const char *paths[] = { arena_printf(&binary->memory, "%s%s", root, request->path), link,
				arena_printf(&binary->memory, "/proc/%u/exe", pid) };
	for (size_t i = 0; i < ARRAY_SIZE(paths) && !binary->code; i++) {
		if (!is_recorded_file(binary, paths[i]))
			continue;
		if (request->build_id.size)
			search_guess(binary, "%s", paths[i]);
		else
			search_at(binary, paths[i], i ? PLACE_RUNNING : PLACE_RECORDED);
	}
	if (binary->code)
		binary->live_root = root;
	free(link);
}

static void search_in_processes(struct binary *binary)
{
	search_in_process(binary, binary->request.process.pid);
	if (binary->request.last_pid != binary->request.process.pid)
		search_in_process(binary, binary->request.last_pid);
}

void load_program(struct binary *binary)
{
	struct binary_request *request = &binary->request;
	const char *root = search_root(binary->finder);
	bool was_deleted = text_ends_with(request->path, DELETED);

	if (was_deleted)
		request->path = arena_strndup(&binary->memory, request->path,
					      strlen(request->path) - strlen(DELETED));
	char *rooted = search_rooted_path(binary->finder, request->path);
	const char *path = arena_move(&binary->memory, rooted, strlen(rooted) + 1);
	/* Without a build id, a file that only has the right path comes last. */
	if (!request->build_id.size && !*root && !is_recorded_file(binary, path)) {
		search_in_processes(binary);
		search_by_inode(binary);
		search_given_folders(binary);
	}
	/* What now lies where a deleted file did is another file, unless its build id says otherwise. */
	if (!was_deleted || binary->wanted_id.size)
		search_at(binary, path, *root ? PLACE_GIVEN : PLACE_RECORDED);
	if (*root)
		search_guess(binary, "%s", request->path);
	search_in_processes(binary);
	search_everywhere(binary);
	load_elf(binary);

	if (binary->code)
		return;
	if (was_deleted)
		buffer_text(&binary->rejections, "; the file was deleted or replaced while it ran");
	search_give_up(binary, path,
		       request->build_id.size ? "name a folder that holds it with --search-path"
					      : NO_BUILD_ID_REMEDY);
}

/* The section headers are the last thing in the image. */
static struct elf_file *own_vdso(const struct binary *binary)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	struct span image = { (const uint8_t *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
	return elf_file_of_bytes("this machine's vdso", image, binary->finder->search->abi_of);
}

void load_vdso(struct binary *binary)
{
	static const char *const names[] = { "vdso64.so", "vdso32.so", "vdso.so" };
	const char *release = binary->finder->search->os_release;
	bool is_like_ours = binary->request.is_32_bit == (sizeof(void *) == 4);

	if (binary->request.vdso.size)
		search_offer(binary,
			     elf_file_of_bytes("the process's vdso", binary->request.vdso,
					       binary->finder->search->abi_of),
			     true);
	search_offer(binary, own_vdso(binary),
		     binary->wanted_id.size ||
			     (is_like_ours && search_is_on_recorded_machine(binary->finder)));
	for (size_t i = 0; release && i < ARRAY_SIZE(names); i++) {
		search_guess(binary, "%s/lib/modules/%s/vdso/%s", search_root(binary->finder), release,
			     names[i]);
		search_guess(binary, "%s/usr/lib/debug/lib/modules/%s/vdso/%s", search_root(binary->finder),
			     release, names[i]);
	}
	search_everywhere(binary);
	load_elf(binary);
	if (!binary->code)
		search_give_up(binary, "the running kernel",
			       "run `perf archive` where it was recorded, and name the unpacked folder with "
			       "--buildid-dir");
}

/* The loaders of programs, libraries and the vdso. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "binary/search.h"

#define DELETED " (deleted)"

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool is_from_another_host(const struct binary_search *search)
{
	struct utsname here;

	return search->hostname && uname(&here) == 0 && !text_equal(search->hostname, here.nodename);
}

/*
 * Why a file that no build id vouches for may be the wrong one, or NULL. A package manager gives a new file
 * the time of its build, so the inode counts too. It does not count alone: on stacked file systems a
 * mapping's inode is not the one that stat() gives.
 */
static const char *reason_for_doubt(const struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	struct stat status;

	if (stat(binary->code->path, &status))
		return NULL;
	bool is_other_inode = binary->request.inode && binary->request.inode != status.st_ino &&
			      text_equal(binary->code->path, binary->request.path);
	if (is_other_inode && is_from_another_host(search))
		return "is this machine's file, but another machine made the recording";
	if (search->recorded_at.tv_sec &&
	    is_later(is_other_inode ? status.st_ctim : status.st_mtim, search->recorded_at))
		return "changed after the recording";
	return NULL;
}

static void warn_if_doubtful(const struct binary *binary)
{
	const char *reason = reason_for_doubt(binary);

	if (reason)
		warnings_add(binary->finder->warnings,
			     "%s %s, which has no build id for it: if it differs, its samples are on the "
			     "wrong code; record with --buildid-mmap and without -B, or give the right files "
			     "with --symfs",
			     binary->code->path, reason);
}

void load_program(struct binary *binary)
{
	const char *root = search_root(binary->finder), *path = binary->request.path;
	bool was_deleted = text_ends_with(path, DELETED);

	if (was_deleted)
		path = binary->request.path =
			arena_strndup(&binary->memory, path, strlen(path) - strlen(DELETED));
	/* What now lies where a deleted file did is another file, unless its build id says otherwise. */
	if (!was_deleted || binary->wanted_id.size)
		search_named(binary, "%s%s", root, path);
	if (*root)
		search_guess(binary, "%s", path);
	search_everywhere(binary);
	load_elf(binary);

	if (!binary->code) {
		if (was_deleted)
			buffer_text(&binary->refusals, "; the file was deleted or replaced while it ran");
		search_give_up(binary, arena_printf(&binary->memory, "%s%s", root, path),
			       "name a folder that holds it with --search-path");
	} else if (!binary->is_verified) {
		warn_if_doubtful(binary);
	}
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

	search_offer(binary, own_vdso(binary),
		     binary->wanted_id.size || (is_like_ours && search_is_at_home(binary->finder)));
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

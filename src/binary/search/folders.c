/* The --search-path folders are walked once, and only if a file is not found by its name. */
#include <fts.h>
#include <sys/stat.h>

#include "binary/search/search.h"

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A compressed module is not inflated here: it is listed without an id, and found by its name. */
static void add_file(struct binary_finder *finder, const char *path)
{
	struct mapped_file mapping;

	error_destroy(mapped_file_open(&mapping, path));
	struct elf_file *file =
		elf_is_magic(mapping.bytes) ? elf_file_of_bytes(path, mapping.bytes, NULL) : NULL;
	if (file)
		vec_push(&finder->folder_files,
			 (struct folder_file){ arena_strdup(&finder->folder_paths, path), file->build_id,
					       mapping.inode });
	else if (strstr(path, ".ko."))
		vec_add(&finder->folder_files)->path = arena_strdup(&finder->folder_paths, path);
	elf_file_close(file);
	mapped_file_close(&mapping);
}

/* Links to files are followed. Links to folders are not: a sysroot's may lead to the root of this machine. */
static void add_folder(struct binary_finder *finder, const char *folder)
{
	char *roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_file(finder, entry->fts_path);
		else if (entry->fts_level == FTS_ROOTLEVEL &&
			 (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR))
			warnings_add(finder->warnings, "--search-path %s cannot be read: %s", folder,
				     strerror(entry->fts_errno));
	}
	fts_close(walk);
}

const folder_file_list *folders_files(struct binary_finder *finder)
{
	if (once_begin(&finder->folders_read)) {
		for (size_t i = 0; i < finder->search->folder_count; i++)
			add_folder(finder, finder->search->folders[i]);
		once_end(&finder->folders_read);
	}
	return &finder->folder_files;
}

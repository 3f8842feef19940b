#include "binary/search/search.h"

#include <libdeflate.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "binary/search/placement.h"

#define SYSTEM_DEBUG "/usr/lib/debug"

/* How much of a message may go to listing the files that were rejected. */
enum { REJECTIONS_SIZE = 400 };

const char *search_root(const struct binary_finder *finder)
{
	return finder->search->symfs ? finder->search->symfs : "";
}

/* The root of the running container that the binary was found in, or else the same as search_root(). */
static const char *search_own_root(const struct binary *binary)
{
	return binary->live_root ? binary->live_root : search_root(binary->finder);
}

const char *binary_live_root(const struct binary *binary)
{
	return binary->live_root;
}

bool search_is_on_recorded_machine(const struct binary_finder *finder)
{
	const struct binary_search *search = finder->search;
	struct utsname here;

	return uname(&here) == 0 && search->hostname && text_equal(search->hostname, here.nodename) &&
	       search->os_release && text_equal(search->os_release, here.release);
}

bool search_map_if_there(struct mapped_file *file, const char *path, struct error **error)
{
	if (!(*error = mapped_file_open(file, path)))
		return true;
	if (errno == ENOENT || errno == ENOTDIR) {
		error_destroy(*error);
		*error = NULL;
	}
	return false;
}

static struct elf_file *open_file(const struct binary *binary, const char *path)
{
	return path ? elf_file_open(path, binary->finder->search->abi_of) : NULL;
}

/* Gives a file that is known to be the right one each role that is still empty, or else closes it. */
static void take(struct binary *binary, struct elf_file *file)
{
	bool has_symbols = elf_file_section_of_type(file, SHT_SYMTAB);
	bool for_code = !binary->code && elf_file_has_code(file);
	bool for_dwarf = !binary->dwarf_file && elf_file_has_dwarf(file);
	/* Once the symbols are read, other threads may be asking which file they came from. */
	bool for_symbols = has_symbols && !binary->symbols && (!binary->symbol_file || for_dwarf);

	if (for_code && !binary->symbols)
		binary->code = file;
	if (for_symbols)
		binary->symbol_file = file;
	if (for_dwarf)
		binary->dwarf_file = file;
	if (for_code || for_symbols || for_dwarf)
		vec_push(&binary->files, file);
	else
		elf_file_close(file);
}

static bool may_note(struct binary *binary, const char *path)
{
	return binary->rejections.size <= REJECTIONS_SIZE &&
	       !strstr(buffer_string(&binary->rejections), path);
}

static void note_other_build(struct binary *binary, const struct elf_file *file)
{
	if (file->build_id.size)
		buffer_printf(&binary->rejections, "; %s has build id %s", file->path,
			      build_id_text(&file->build_id).hex);
	else
		buffer_printf(&binary->rejections, "; %s has no build id", file->path);
}

static void note_unusable(struct binary *binary, const char *path)
{
	struct mapped_file file;
	struct error *error;

	if (search_map_if_there(&file, path, &error))
		buffer_printf(&binary->rejections,
			      "; %s is not an ELF file, is damaged or unpacks to too much", path);
	else if (error)
		buffer_printf(&binary->rejections, "; %s", error->message);
	error_destroy(error);
	mapped_file_close(&file);
}

void search_offer(struct binary *binary, struct elf_file *file, bool is_named)
{
	if (!file)
		return;
	if (build_id_matches(&binary->wanted_id, &file->build_id)) {
		take(binary, file);
	} else if (is_named && !binary->wanted_id.size && !binary->files.count) {
		binary->wanted_id = file->build_id;
		take(binary, file);
	} else {
		if (is_named && binary->wanted_id.size && may_note(binary, file->path))
			note_other_build(binary, file);
		elf_file_close(file);
	}
}

/* Takes `path`. */
static void offer_path(struct binary *binary, char *path, bool is_named)
{
	if (!binary->code || !binary->dwarf_file) {
		struct elf_file *file = open_file(binary, path);

		if (!file && is_named && !binary->code && may_note(binary, path))
			note_unusable(binary, path);
		search_offer(binary, file, is_named);
	}
	free(path);
}

static bool is_rejected(struct binary *binary, const struct elf_file *file, enum file_place place)
{
	if (binary->wanted_id.size || binary->files.count || binary->request.kind != BINARY_FILE)
		return false;
	const char *objection = identity_objection(&binary->request, file, place, &binary->needs_proof);
	if (objection && may_note(binary, file->path))
		buffer_printf(&binary->rejections, "; %s %s", file->path, objection);
	return objection;
}

void search_at(struct binary *binary, const char *path, enum file_place place)
{
	if (binary->code && binary->dwarf_file)
		return;
	struct elf_file *file = open_file(binary, path);
	if (!file)
		file = placement_open_embedded(path, &binary->request, binary->finder->search->abi_of);
	if (!file && !binary->code && may_note(binary, path))
		note_unusable(binary, path);
	if (file && is_rejected(binary, file, place))
		elf_file_close(file);
	else
		search_offer(binary, file, true);
}

char *search_rooted_path(const struct binary_finder *finder, const char *path)
{
	return finder->search->is_symfs_flat ? xasprintf("%s/%s", search_root(finder), path_base(path))
					     : xasprintf("%s%s", search_root(finder), path);
}

void search_named(struct binary *binary, const char *format, ...)
{
	FORMAT_ARGUMENTS(path, format);
	offer_path(binary, path, true);
}

void search_guess(struct binary *binary, const char *format, ...)
{
	FORMAT_ARGUMENTS(path, format);
	offer_path(binary, path, false);
}

/* A recording holds only the start of a long id, while paths and servers want all of it. */
static struct span whole_id(const struct binary *binary)
{
	const struct elf_file *file = main_file(binary);

	return file ? file->whole_build_id : (struct span){ binary->wanted_id.bytes, binary->wanted_id.size };
}

/* "FOLDER/.build-id/12/3456", to be freed. */
static char *path_for_id(const char *root, const char *folder, struct span id)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s%s/.build-id/", root, folder);
	for (size_t i = 0; i < id.size; i++)
		buffer_printf(&path, i ? "%02x" : "%02x/", id.data[i]);
	return buffer_release(&path);
}

/* Debuggers keep files beside each other; perf has a folder for each id, and once had a file. */
static void search_by_id(struct binary *binary, const char *root, const char *folder)
{
	static const char *const endings[] = { ".debug", "/elf", "/debug", "/vdso", "" };

	if (!folder || !binary->wanted_id.size)
		return;
	char *stem = path_for_id(root, folder, whole_id(binary));
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		search_guess(binary, "%s%s", stem, endings[i]);
	free(stem);
}

void search_given_folders(struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	const char *names[] = { binary->request.path, path_base(binary->request.path) };

	for (size_t i = 0; i < search->folder_count; i++) {
		search_by_id(binary, "", search->folders[i]);
		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			char *path = xasprintf("%s/%s", search->folders[i], names[j]);

			search_at(binary, path, PLACE_GIVEN);
			free(path);
		}
	}
}

static char *folder_of(const char *path)
{
	char *real = realpath(path, NULL);
	const char *best = real ? real : path;
	char *folder =
		strchr(best, '/') ? xstrndup(best, (size_t)(path_base(best) - 1 - best)) : xstrdup(".");

	free(real);
	return folder;
}

/* Without build ids, a link's checksum is all that ties the two files. Takes `path`. */
static void offer_linked(struct binary *binary, char *path, uint32_t checksum)
{
	struct elf_file *file = binary->dwarf_file ? NULL : open_file(binary, path);

	free(path);
	if (!file)
		return;
	if (binary->wanted_id.size && file->build_id.size
		    ? build_id_matches(&binary->wanted_id, &file->build_id)
		    : libdeflate_crc32(0, file->bytes.data, file->bytes.size) == checksum) {
		take(binary, file);
		return;
	}
	if (elf_file_has_dwarf(file))
		warnings_add(binary->finder->warnings,
			     "%s belongs to another build than %s, and is not used; name the folder of the "
			     "right debug file with --search-path",
			     file->path, binary->code->path);
	elf_file_close(file);
}

static void search_debuglink(struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	const struct elf_section *link = elf_file_section(binary->code, ".gnu_debuglink");

	if (!link || binary->dwarf_file)
		return;
	struct reader in = elf_file_reader(binary->code, link->bytes);
	const char *name = reader_string(&in), *root = search_own_root(binary);
	reader_seek(&in, align_up(reader_offset(&in), 4));
	uint32_t checksum = reader_u32(&in);
	char *found_in = folder_of(binary->code->path), *recorded_in = folder_of(binary->request.path);

	for (size_t i = 0; i < search->folder_count; i++)
		offer_linked(binary, xasprintf("%s/%s", search->folders[i], name), checksum);
	if (search->is_symfs_flat)
		offer_linked(binary, xasprintf("%s/%s", root, name), checksum);
	offer_linked(binary, xasprintf("%s/%s", found_in, name), checksum);
	offer_linked(binary, xasprintf("%s/.debug/%s", found_in, name), checksum);
	offer_linked(binary, xasprintf("%s%s/%s", root, recorded_in, name), checksum);
	offer_linked(binary, xasprintf("%s" SYSTEM_DEBUG "%s/%s", root, recorded_in, name), checksum);
	free(found_in);
	free(recorded_in);
}

/* The places that cost one open() each. */
static void search_cheap_places(struct binary *binary)
{
	const char *root = search_own_root(binary), *path = binary->request.path;

	if (binary->finder->search->is_symfs_flat) {
		search_guess(binary, "%s/%s", root, path_base(path));
		search_guess(binary, "%s/%s.debug", root, path_base(path));
	}
	search_by_id(binary, "", binary->finder->cache_folder);
	search_given_folders(binary);
	search_by_id(binary, root, SYSTEM_DEBUG);
	if (*root)
		search_by_id(binary, "", SYSTEM_DEBUG);
	search_guess(binary, "%s" SYSTEM_DEBUG "%s.debug", root, path);
	search_guess(binary, "%s" SYSTEM_DEBUG "%s", root, path);
}

static bool is_satisfied(const struct binary *binary, bool needs_dwarf)
{
	return needs_dwarf ? binary->dwarf_file != NULL : binary->code && binary->symbol_file;
}

void search_by_inode(struct binary *binary)
{
	const struct file_id *recorded = &binary->request.file;

	if (!recorded->inode)
		return;
	vec_for_each (file, folders_files(binary->finder))
		if (file->inode == recorded->inode && !binary->code &&
		    file_facts_of(file->path, recorded).match == FILE_IS_MAPPED)
			search_at(binary, file->path, PLACE_GIVEN);
}

/* The places that cost a walk through folders, or a download. */
static void search_costly_places(struct binary *binary, bool needs_dwarf)
{
	if (!binary->wanted_id.size || is_satisfied(binary, needs_dwarf))
		return;
	vec_for_each (file, folders_files(binary->finder))
		if (build_id_matches(&binary->wanted_id, &file->build_id))
			search_guess(binary, "%s", file->path);
	if (!is_satisfied(binary, needs_dwarf) && !binary->dwarf_file)
		offer_path(binary, debuginfod_fetch(binary->finder, FETCH_DWARF, whole_id(binary), NULL),
			   false);
	if (!needs_dwarf && !binary->code)
		offer_path(binary, debuginfod_fetch(binary->finder, FETCH_CODE, whole_id(binary), NULL),
			   false);
}

void search_everywhere(struct binary *binary)
{
	search_cheap_places(binary);
	search_debuglink(binary);
	search_costly_places(binary, false);
	search_debuglink(binary);
}

const struct elf_file *binary_dwarf_file(struct binary *binary)
{
	if (once_begin(&binary->dwarf_sought)) {
		/* With no symbols, the search went all the way when the binary was opened. */
		if (binary->code && binary->symbol_file)
			search_costly_places(binary, true);
		once_end(&binary->dwarf_sought);
	}
	return binary->dwarf_file;
}

void search_give_up(struct binary *binary, const char *places, const char *remedy)
{
	const struct binary_finder *finder = binary->finder;
	struct buffer text = { 0 };

	buffer_printf(&text, "%s: the recorded code", binary->request.path);
	if (binary->request.build_id.size)
		buffer_printf(&text, " (build id %s)", build_id_text(&binary->request.build_id).hex);
	buffer_printf(&text, " was not found%s", buffer_string(&binary->rejections));
	if (main_file(binary))
		buffer_printf(&text, "; %s has only its debug data", main_file(binary)->path);
	buffer_printf(&text, ". Looked in %s", places);
	for (size_t i = 0; i < finder->search->folder_count; i++)
		buffer_printf(&text, ", %s", finder->search->folders[i]);
	if (binary->wanted_id.size && finder->cache_folder)
		buffer_printf(&text, ", %s", finder->cache_folder);
	if (binary->wanted_id.size)
		buffer_printf(&text, ", %s" SYSTEM_DEBUG "%s", search_root(finder),
			      debuginfod_is_configured() ? ", debuginfod" : "");
	buffer_printf(&text, "; %s", remedy);
	binary->problem = buffer_release(&text);
}

struct shared_search {
	elf_abi_lookup *abi_of;
	struct build_id id;
	struct elf_file *found;
};

/* Takes `path`, which may be NULL. */
static void offer_shared(struct shared_search *search, char *path)
{
	if (path && !search->found)
		search->found = elf_file_open_build(path, &search->id, search->abi_of);
	free(path);
}

/* In GNU's form or in DWARF 5's. */
static bool find_shared_link(const struct elf_file *dwarf, struct elf_supplement *link)
{
	const struct elf_section *section = elf_file_section(dwarf, ".gnu_debugaltlink");

	if (!section)
		return elf_file_supplement(dwarf, link) && !link->is_this_file;
	struct reader in = elf_file_reader(dwarf, section->bytes);
	link->path = reader_string(&in);
	link->checksum = reader_span(&in, reader_left(&in));
	return true;
}

struct elf_file *binary_open_shared_dwarf(struct binary *binary, const struct elf_file *dwarf)
{
	struct binary_finder *finder = binary->finder;
	struct elf_supplement link;

	if (!find_shared_link(dwarf, &link))
		return NULL;
	const char *name = link.path, *root = search_own_root(binary);
	struct span id = link.checksum;
	struct shared_search search = { finder->search->abi_of, build_id_of(id), NULL };
	char *found_in = folder_of(dwarf->path), *recorded_in = folder_of(binary->request.path);
	char *by_id = path_for_id(root, SYSTEM_DEBUG, id);

	offer_shared(&search, xasprintf("%s%s", root, name));
	offer_shared(&search, xasprintf("%s/%s", found_in, name));
	offer_shared(&search, xasprintf("%s%s/%s", root, recorded_in, name));
	offer_shared(&search, xasprintf("%s.debug", by_id));
	offer_shared(&search, xstrdup(name));
	if (!search.found)
		vec_for_each (file, folders_files(finder))
			if (build_id_matches(&search.id, &file->build_id))
				offer_shared(&search, xstrdup(file->path));
	if (!search.found)
		offer_shared(&search, debuginfod_fetch(finder, FETCH_DWARF, id, NULL));
	if (!search.found)
		warnings_add(finder->warnings,
			     "%s: part of its debug data is in %s (build id %s), which was not found, so "
			     "names and types are missing; name its folder with --search-path",
			     dwarf->path, name, build_id_text(&search.id).hex);
	free(found_in);
	free(recorded_in);
	free(by_id);
	return search.found;
}

char *binary_fetch_source(struct binary *binary, const char *path)
{
	return debuginfod_fetch(binary->finder, FETCH_SOURCE, whole_id(binary), path);
}

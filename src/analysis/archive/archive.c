#include "analysis/archive/archive.h"

#include "base/text.h"
#include "binary/debug_files.h"
#include "view/listing/listing.h"

enum { DEEPEST_STACK = 1024 };

struct split_packing {
	struct archive *archive;
	const char *folder;
};

/* Paths come from recordings and debug data: this is one that stays inside the archive. */
static const char *confined(struct archive *archive, const char *path)
{
	char *copy = arena_strdup(&archive->arena, path), *rest;
	struct buffer kept = { 0 };

	for (char *part = strtok_r(copy, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
		if (!text_equal(part, ".") && !text_equal(part, ".."))
			buffer_printf(&kept, "%s%s", kept.size ? "/" : "", part);
	const char *result = arena_strdup(&archive->arena, kept.size ? buffer_string(&kept) : "unnamed");
	buffer_deinit(&kept);
	return result;
}

static void add_in(struct archive *archive, const char *folder, const char *name, struct span bytes,
		   struct timespec modified, mode_t mode)
{
	tar_add_file(&archive->tar, confined(archive, arena_printf(&archive->arena, "%s/%s", folder, name)),
		     bytes, modified, mode);
}

static void add_elf(struct archive *archive, const char *folder, const char *name,
		    const struct elf_file *file)
{
	add_in(archive, folder, name, file->bytes, file->mapping.modified, file->mapping.mode);
}

static void add_from_path(struct archive *archive, const char *folder, const char *name, const char *path)
{
	struct mapped_file file;
	struct error *error = mapped_file_open(&file, path);

	if (error) {
		warnings_add(archive->lister.study->code.warnings, "%s; it is not in the archive",
			     error->message);
		error_destroy(error);
		return;
	}
	vec_push(&archive->files, file);
	add_in(archive, folder, name, file.bytes, file.modified, file.mode);
}

/* Returns the folder for one build's files. */
static const char *add_build(struct archive *archive, const char *path, const struct build_id *id)
{
	struct build_id_text text = build_id_text(id);
	const char *folder = arena_printf(&archive->arena, "%s/%s", confined(archive, path), text.hex);

	/* An id of one byte would make the link a level too high, from where it leads out of the archive. */
	if (id->size > 1)
		tar_add_link(&archive->tar,
			     arena_printf(&archive->arena, ".build-id/%.2s/%s", text.hex, text.hex + 2),
			     arena_printf(&archive->arena, "../../%s", folder));
	return folder;
}

static void add_split_file(void *context, const char *name, const char *path)
{
	struct split_packing *packing = context;

	add_from_path(packing->archive, packing->folder, name, path);
}

/* The files that a binary's DWARF points to. */
static void add_companions(struct archive *archive, struct image *image, const char *folder)
{
	const struct elf_file *dwarf = binary_dwarf_file(image->binary);
	struct elf_file *shared = dwarf ? binary_open_shared_dwarf(image->binary, dwarf) : NULL;

	if (shared) {
		vec_push(&archive->shared_files, shared);
		add_elf(archive, add_build(archive, "[dwz]", &shared->build_id), "debug", shared);
	}
	if (dwarf && image_debuginfo(image))
		debuginfo_split_files(image_debuginfo(image), add_split_file,
				      &(struct split_packing){ archive, folder });
	archive->dwarf_folders[image->index] = folder;
}

static void add_by_name(struct archive *archive, struct image *image, const struct elf_file *code)
{
	const struct elf_file *dwarf = binary_dwarf_file(image->binary);
	const char *path = image->request.path;
	const char *folder = arena_strndup(&archive->arena, path, (size_t)(path_base(path) - path));

	/* A library that lay inside a zip file is found only in that. */
	add_in(archive, folder, path_base(path), code->mapping.bytes, code->mapping.modified,
	       code->mapping.mode);
	if (dwarf && dwarf != code && code->build_id.size) {
		folder = add_build(archive, "[debug]", &code->build_id);
		add_elf(archive, folder, "debug", dwarf);
	} else if (dwarf && dwarf != code) {
		add_elf(archive, folder, path_base(dwarf->path), dwarf);
	}
	add_companions(archive, image, folder);
}

static void add_image(struct archive *archive, struct image *image)
{
	const struct binary_request *request = &image->request;
	const char *jit_file =
		request->kind == BINARY_JIT ? binary_path(image->binary) : binary_map_path(image->binary);
	struct binary_cache_file pieces[BINARY_CACHE_FILES_MAX];
	size_t count = binary_cache_files(image->binary, pieces, ARRAY_SIZE(pieces)),
	       before = archive->tar.file_count;

	if (count) {
		const char *folder = add_build(archive, request->path, &request->build_id);

		for (size_t i = 0; i < count; i++)
			add_in(archive, folder, pieces[i].name, pieces[i].bytes, pieces[i].modified,
			       pieces[i].mode);
		add_companions(archive, image, folder);
	} else if (request->kind == BINARY_FILE && binary_code_file(image->binary)) {
		add_by_name(archive, image, binary_code_file(image->binary));
	} else if (jit_file) {
		add_from_path(archive, "", path_base(request->path), jit_file);
	} else if (request->kind != BINARY_BPF && image->index != MODULE_UNKNOWN &&
		   !binary_problem(image->binary)) {
		warnings_add(archive->lister.study->code.warnings,
			     "%s was recorded without a build id, and is not in the archive. Record with "
			     "--buildid-all.",
			     image->name);
	}
	archive->binary_count += archive->tar.file_count > before;
}

static void add_source(struct archive *archive, const struct listing *listing, struct source_location place)
{
	const char *folder = archive->dwarf_folders[listing->function.image->index];
	const struct source_text *text = place.file && folder ? listing_source_text(listing, place) : NULL;
	const struct mapped_file *file = text ? source_text_file(text) : NULL;

	if (file && text_starts_with(place.file->path, "../"))
		warnings_add(archive->lister.study->code.warnings,
			     "%s: source files whose paths start with ../ are not in the archive. Build with "
			     "absolute paths.",
			     listing->function.image->name);
	else if (file)
		add_in(archive, folder, arena_printf(&archive->arena, "source/%s", place.file->path),
		       file->bytes, file->modified, file->mode);
}

static void add_sources(struct archive *archive)
{
	struct arena scratch = { 0 };
	struct listing listing;

	table_for_each (const struct sampled_function, sampled, &archive->lister.functions.table) {
		const struct source_file *last = NULL;

		if (!sampled->key.symbol || !function_has_code(sampled->key.image, sampled->key.symbol))
			continue;
		arena_reset(&scratch);
		listing_decode(&listing, &archive->lister, sampled->key.image, sampled->key.symbol, 0,
			       &scratch);
		add_source(archive, &listing, listing.declared);
		for (uint32_t i = 0; i < listing.source_count; last = listing.sources[i++]->place.file)
			if (listing.sources[i]->place.file != last)
				add_source(archive, &listing, listing.sources[i]->place);
	}
	arena_deinit(&scratch);
}

struct error *archive_gather(struct archive *archive, struct study *study,
			     const struct source_search *sources)
{
	struct listing_options options = { .sources = sources ? *sources : (struct source_search){ 0 } };
	struct error *error;

	*archive = (struct archive){ 0 };
	if ((error = lister_init(&archive->lister, study, &options)) ||
	    (error = study_count(study, (struct count_options){ .keep = KEEP_CALLS | KEEP_EDGES,
								.max_stack = DEEPEST_STACK })))
		return error;
	study_warn_if_empty(study);
	lister_take_profile(&archive->lister);

	size_t module_count = study->machine.modules.list.count;
	bool *is_needed = code_module_set(&study->code);
	archive->dwarf_folders = arena_array(&archive->arena, const char *, module_count);
	table_for_each (const struct sampled_function, sampled, &archive->lister.functions.table)
		is_needed[sampled->key.image->index] = true;
	for (uint32_t module = 0; module < module_count; module++)
		if (is_needed[module])
			add_image(archive, code_image(&study->code, module));
	free(is_needed);
	if (sources)
		add_sources(archive);
	return NULL;
}

void archive_deinit(struct archive *archive)
{
	tar_deinit(&archive->tar);
	lister_deinit(&archive->lister);
	vec_for_each (file, &archive->shared_files)
		elf_file_close(*file);
	vec_for_each (file, &archive->files)
		mapped_file_close(file);
	vec_deinit(&archive->shared_files);
	vec_deinit(&archive->files);
	arena_deinit(&archive->arena);
}

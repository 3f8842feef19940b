#include "analysis/archive/archive.h"

#include "analysis/sampled_functions.h"
#include "base/text.h"
#include "binary/debug_files.h"
#include "code/function_model.h"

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
	return kept.size ? buffer_move_to_arena(&kept, &archive->arena) : "unnamed";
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
		warnings_add(archive->code->warnings, "%s; it is not in the archive", error->message);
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
	size_t count = binary_cache_files(image->binary, pieces), before = archive->tar.file_count;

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
		warnings_add(archive->code->warnings,
			     "%s was recorded without a build id, and is not in the archive. Record with "
			     "--buildid-all.",
			     image->name);
	}
	archive->binary_count += archive->tar.file_count > before;
}

static void add_source(struct archive *archive, struct function_key function,
		       const struct source_file *source)
{
	const char *folder = archive->dwarf_folders[function.image->index];
	const struct source_text *text =
		source && folder ? sources_open(archive->sources, image_debuginfo(function.image), source,
						function.symbol)
				 : NULL;
	const struct mapped_file *file = text ? text->file : NULL;

	if (file && text_starts_with(source->path, "../"))
		warnings_add(archive->code->warnings,
			     "%s: source files whose paths start with ../ are not in the archive. Build with "
			     "absolute paths.",
			     function.image->name);
	else if (file)
		add_in(archive, folder, arena_printf(&archive->arena, "source/%s", source->path), file->bytes,
		       file->modified, file->mode);
}

/* The files of its lines, of the calls that those are inlined at, and of its declaration. */
static void add_sources(struct archive *archive, struct function_key key, struct arena *scratch)
{
	const struct function_model *model =
		image_debuginfo(key.image) ? code_function(archive->code, key.image, key.symbol, scratch)
					   : NULL;

	if (!model)
		return;
	uint32_t count = model->function.insn_count;
	struct source_location *lines = arena_array(scratch, struct source_location, count);
	const struct frame **frames = arena_array(scratch, const struct frame *, count);

	add_source(archive, key, symbol_source(key.image, key.symbol).file);
	function_locate(&model->function, lines, frames, scratch);
	for (uint32_t i = 0; i < count; i++) {
		if (!i || frames[i] != frames[i - 1])
			for (const struct frame *frame = frames[i]; frame && frame->caller;
			     frame = frame->caller)
				add_source(archive, key, frame->call.file);
		if (!i || lines[i].file != lines[i - 1].file)
			add_source(archive, key, lines[i].file);
	}
}

void archive_gather(struct archive *archive, struct code_store *code, const struct profile *profile,
		    const struct source_search *search)
{
	bool *is_needed = code_module_set(code);
	struct sampled_functions functions;
	struct arena scratch = { 0 };

	*archive = (struct archive){ .code = code,
				     .sources = search ? sources_create(search, code->warnings) : NULL };
	archive->dwarf_folders = arena_array(&archive->arena, const char *, code_module_count(code));
	sampled_functions_init(&functions, code, profile);
	table_for_each (const struct sampled_function, sampled, &functions.table)
		is_needed[sampled->key.image->index] = true;
	for (uint32_t module = 0; module < code_module_count(code); module++)
		if (is_needed[module])
			add_image(archive, code_image(code, module));
	if (search) {
		table_for_each (const struct sampled_function, sampled, &functions.table) {
			add_sources(archive, sampled->key, &scratch);
			arena_reset(&scratch);
		}
		sources_warn_missing(archive->sources);
	}
	arena_deinit(&scratch);
	sampled_functions_deinit(&functions);
	free(is_needed);
}

void archive_deinit(struct archive *archive)
{
	tar_deinit(&archive->tar);
	if (archive->sources)
		sources_destroy(archive->sources);
	vec_for_each (file, &archive->shared_files)
		elf_file_close(*file);
	vec_for_each (file, &archive->files)
		mapped_file_close(file);
	vec_deinit(&archive->shared_files);
	vec_deinit(&archive->files);
	arena_deinit(&archive->arena);
}

#include "code/store.h"

#include <unistd.h>

#include "base/text.h"
#include "base/threads/parallel.h"
#include "code/symbol_names.h"
#include "machine/listed_ids.h"

struct image_slot {
	uint32_t module; /* the first that has it */
	const char *path; /* that module's, or another's that exists here */
	const char *program; /* as in the request */
	struct once opened;
	struct image image;
};

struct known_binary {
	struct known_key {
		const char *path; /* interned; NULL for the binary under any path */
		struct build_id build_id;
	} key;
	struct image_slot *slot;
};

struct process_program {
	uint32_t pid;
	const char *path;
};

struct preparation {
	struct code_store *code;
	VEC(uint32_t) modules;
	struct debuginfo **debuginfos; /* NULL if none is needed */
};

void code_store_init(struct code_store *code, struct machine *machine)
{
	code->machine = machine;
	code->finder = machine->finder;
	code->typer = typer_create();
	code->by_build_id = TABLE_OF(struct known_binary, key);
	code->programs = TABLE_OF(struct process_program, pid);
	code_store_follow(code);
}

void code_store_share(struct code_store *second, const struct code_store *code, struct progress *progress)
{
	if (!second->typer)
		*second = (struct code_store){ code->search,
					       code->dsos,
					       code->symbols,
					       code->warnings,
					       NULL,
					       code->threads,
					       code->is_verbose,
					       code->keeps_functions,
					       code->lists_inlined,
					       typer_create(),
					       .finder = code->finder };
	second->progress = progress;
	for (uint32_t module = code_module_count(second); module < code_module_count(code); module++) {
		vec_push(&second->slots, code->slots.items[module]);
		vec_push(&second->modules, *code_module(code, module));
	}
}

static void close_images(struct code_store *code)
{
	for (size_t module = code->slots.count; module--;) {
		struct image_slot *slot = code->slots.items[module];

		if (slot->module != module)
			continue;
		if (slot->opened.done)
			image_deinit(&slot->image);
		free(slot);
	}
}

void code_store_deinit(struct code_store *code)
{
	if (code->typer)
		typer_destroy(code->typer);
	if (code->machine) {
		close_images(code);
		name_list_deinit(&code->dsos);
		name_list_deinit(&code->symbols);
	}
	vec_deinit(&code->slots);
	vec_deinit(&code->modules);
	table_deinit(&code->by_build_id);
	table_deinit(&code->programs);
}

static struct image_slot *new_slot(uint32_t module, const char *path)
{
	struct image_slot *slot = xcalloc(1, sizeof *slot);

	slot->module = module;
	slot->path = path;
	return slot;
}

static struct image_slot **known_slot(struct code_store *code, const char *path, struct build_id id)
{
	struct known_key key = { path, id };

	return &((struct known_binary *)table_insert(&code->by_build_id, &key, NULL))->slot;
}

/* In one recording, copies under two paths are two binaries, as in perf. Across them the id decides. */
static struct image_slot *slot_for(struct code_store *code, uint32_t module)
{
	const struct binary_request *request = &code->machine->modules.list.items[module].request;

	if (!request->build_id.size || request->is_presumed_copy)
		return new_slot(module, request->path);
	struct image_slot *first = *known_slot(code, NULL, request->build_id);
	struct image_slot **same =
		known_slot(code, request->anchor ? request->anchor : request->path, request->build_id);
	if (!*same && first && code_module(code, first->module)->request.origin != request->origin &&
	    request->kind == BINARY_FILE) {
		*same = first;
		if (access(first->path, F_OK))
			first->path = request->path;
	}
	struct image_slot *slot = *same = *same ? *same : new_slot(module, request->path);
	if (!first)
		*known_slot(code, NULL, request->build_id) = slot;
	return slot;
}

/* A process maps its program before its libraries. */
static void note_program(struct code_store *code, struct image_slot *slot,
			 const struct binary_request *request)
{
	struct process_program *program = table_insert(&code->programs, &request->process.pid, NULL);

	if (!path_is_of_library(request->path))
		program->path = request->path;
	slot->program = program->path;
}

void code_store_follow(struct code_store *code)
{
	struct modules *modules = &code->machine->modules;

	if (code->slots.count == modules->list.count)
		return;
	listed_ids_apply(modules, code->machine->header);
	for (uint32_t module = code->slots.count; module < modules->list.count; module++) {
		vec_push(&code->slots, slot_for(code, module));
		if (code->slots.items[module]->module == module &&
		    modules->list.items[module].request.kind == BINARY_FILE)
			note_program(code, code->slots.items[module], &modules->list.items[module].request);
		if (modules->list.items[module].request.kind == BINARY_KERNEL && !code->search->kernel) {
			code->kernel = modules->list.items[module].request;
			code->search->kernel = &code->kernel;
		}
	}
}

struct image *code_image(const struct code_store *code, uint32_t module)
{
	struct image_slot *slot = code->slots.items[module];

	if (once_begin(&slot->opened)) {
		struct module first = *code_module(code, slot->module);

		first.request.path = slot->path;
		first.request.program = slot->program;
		image_init(&slot->image, code->finder, &first.request, code->search->machine, code->warnings);
		slot->image.index = slot->module;
		slot->image.name = first.name;
		once_end(&slot->opened);
	}
	return &slot->image;
}

uint32_t code_image_index(const struct code_store *code, uint32_t module)
{
	return code->slots.items[module]->module;
}

struct image *code_opened_image(const struct code_store *code, uint32_t module)
{
	struct image_slot *slot = code->slots.items[module];

	return slot->opened.done && slot->module == module ? &slot->image : NULL;
}

struct resolved_address code_resolve(const struct code_store *code, struct code_address ip)
{
	struct image *image = code_image(code, ip.module);

	/* One kernel lies at another address each time it is booted. */
	if (image->index != ip.module)
		ip.offset +=
			image->request.anchor_address - code_module(code, ip.module)->request.anchor_address;
	uint64_t address = binary_address(image->binary, ip.offset) - ip.is_return;
	return (struct resolved_address){ image, binary_symbol_at(image->binary, address), address };
}

struct resolved_address code_counterpart(const struct code_store *code, struct resolved_address other)
{
	struct image *image =
		other.image->index < code_module_count(code) ? code_image(code, other.image->index) : NULL;

	if (!image || !images_are_alike(image, other.image))
		return (struct resolved_address){ 0 };
	return (struct resolved_address){ image, binary_symbol_at(image->binary, other.address),
					  other.address };
}

bool code_admits_module(const struct code_store *code, uint32_t module)
{
	const struct module *asked = code_module(code, module);

	return name_list_admits(&code->dsos, asked->name) ||
	       name_list_admits(&code->dsos, asked->request.path) ||
	       (asked->request.kind == BINARY_KERNEL && name_list_admits(&code->dsos, VMLINUX_NAME));
}

bool code_admits_frame(const struct code_store *code, struct resolved_address resolved,
		       const struct frame *frame)
{
	return code_admits_module(code, resolved.image->index) &&
	       (!code->symbols.names.count ||
		(resolved.symbol && symbol_is_listed(resolved.image, resolved.symbol, &code->symbols)) ||
		(frame && frame_is_listed(resolved.image, frame, &code->symbols)));
}

bool code_admits(const struct code_store *code, struct resolved_address resolved)
{
	struct debuginfo *debuginfo = code_filters_by_frame(code) ? image_debuginfo(resolved.image) : NULL;

	return code_admits_frame(code, resolved,
				 debuginfo ? debuginfo_frame_at(debuginfo, resolved.address) : NULL);
}

bool *code_module_set(const struct code_store *code)
{
	return xcalloc(code->slots.count, sizeof(bool));
}

static void open_one(void *context, size_t index, UNUSED unsigned worker)
{
	struct preparation *preparation = context;
	struct image *image = code_image(preparation->code, preparation->modules.items[index]);

	if (preparation->debuginfos)
		preparation->debuginfos[index] = image_debuginfo(image);
	preparation->code->progress->done++;
}

void code_prepare(struct code_store *code, const bool *wanted, unsigned needs)
{
	struct preparation preparation = { .code = code };
	bool *is_listed = code_module_set(code);

	for (uint32_t module = 0; module < code->slots.count; module++) {
		uint32_t first = code->slots.items[module]->module;

		if (wanted[module] && !is_listed[first]) {
			is_listed[first] = true;
			vec_push(&preparation.modules, first);
		}
	}
	size_t count = preparation.modules.count;
	if (needs)
		preparation.debuginfos = xcalloc(count, sizeof *preparation.debuginfos);
	progress_begin(code->progress, "opening binaries", count);
	parallel_for(code->threads, count, open_one, &preparation);
	if (needs) {
		progress_begin(code->progress, "reading debug data", 0);
		debuginfo_prepare(preparation.debuginfos, count, needs, code->threads);
	}
	free(preparation.debuginfos);
	vec_deinit(&preparation.modules);
	free(is_listed);
}

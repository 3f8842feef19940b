#include "code/store.h"

#include <unistd.h>

#include "base/threads/parallel.h"
#include "machine/listed_ids.h"

struct image_slot {
	uint32_t module; /* the first that has it */
	const char *path; /* that module's, or another's that exists here */
	pthread_mutex_t lock;
	_Atomic bool is_open;
	struct image image;
};

struct known_binary {
	struct known_key {
		const char *path; /* interned; NULL for the binary under any path */
		struct build_id build_id;
	} key;
	struct image_slot *slot;
};

struct preparation {
	struct program *program;
	VEC(uint32_t) modules;
	struct debuginfo **debuginfos; /* NULL if none is needed */
};

void program_init(struct program *program, struct machine *machine, struct binary_finder *finder,
		  struct binary_search *search, unsigned threads, struct warnings *warnings,
		  struct progress *progress)
{
	*program = (struct program){
		.machine = machine,
		.warnings = warnings,
		.progress = progress,
		.threads = threads,
		.finder = finder,
		.search = search,
		.by_build_id = TABLE_OF(struct known_binary, key),
	};
	program_follow(program);
}

void program_deinit(struct program *program)
{
	for (size_t module = program->slots.count; module--;) {
		struct image_slot *slot = program->slots.items[module];

		if (slot->module != module)
			continue;
		if (slot->is_open)
			image_deinit(&slot->image);
		pthread_mutex_destroy(&slot->lock);
		free(slot);
	}
	vec_deinit(&program->slots);
	table_deinit(&program->by_build_id);
}

static struct image_slot *new_slot(uint32_t module, const char *path)
{
	struct image_slot *slot = xcalloc(1, sizeof *slot);

	slot->module = module;
	slot->path = path;
	pthread_mutex_init(&slot->lock, NULL);
	return slot;
}

static struct image_slot **known_slot(struct program *program, const char *path, struct build_id id)
{
	struct known_key key = { path, id };

	return &((struct known_binary *)table_insert(&program->by_build_id, &key, NULL))->slot;
}

/*
 * Within a recording, copies under two paths are two binaries, as in perf. Across recordings the id decides.
 */
static struct image_slot *slot_for(struct program *program, uint32_t module)
{
	const struct binary_request *request = &program_module(program, module)->request;

	if (!request->build_id.size || request->is_presumed_copy)
		return new_slot(module, request->path);
	struct image_slot *first = *known_slot(program, NULL, request->build_id);
	struct image_slot **same =
		known_slot(program, request->anchor ? request->anchor : request->path, request->build_id);
	if (!*same && first && first->module < program->machine->modules.first_of_recording &&
	    request->kind == BINARY_FILE) {
		*same = first;
		if (access(first->path, F_OK))
			first->path = request->path;
	}
	struct image_slot *slot = *same = *same ? *same : new_slot(module, request->path);
	if (!first)
		*known_slot(program, NULL, request->build_id) = slot;
	return slot;
}

void program_follow(struct program *program)
{
	struct modules *modules = &program->machine->modules;

	if (program->slots.count == modules->list.count)
		return;
	listed_ids_apply(modules, program->machine->header);
	for (uint32_t module = program->slots.count; module < modules->list.count; module++) {
		vec_push(&program->slots, slot_for(program, module));
		if (modules->list.items[module].request.kind == BINARY_KERNEL && !program->search->kernel) {
			program->kernel = modules->list.items[module].request;
			program->search->kernel = &program->kernel;
		}
	}
}

struct image *program_image(const struct program *program, uint32_t module)
{
	struct image_slot *slot = program->slots.items[module];

	if (!slot->is_open) {
		pthread_mutex_lock(&slot->lock);
		if (!slot->is_open) {
			struct module first = *program_module(program, slot->module);

			first.request.path = slot->path;
			image_init(&slot->image, program->finder, &first.request, program->search->machine,
				   program->warnings);
			slot->image.index = slot->module;
			slot->image.name = first.name;
			slot->is_open = true;
		}
		pthread_mutex_unlock(&slot->lock);
	}
	return &slot->image;
}

struct image *program_opened_image(const struct program *program, uint32_t module)
{
	struct image_slot *slot = program->slots.items[module];

	return slot->is_open ? &slot->image : NULL;
}

struct spot program_resolve(const struct program *program, struct place place)
{
	struct image *image = program_image(program, place.module);

	/* One kernel lies at another address each time it is booted. */
	if (image->index != place.module)
		place.offset += image->request.anchor_address -
				program_module(program, place.module)->request.anchor_address;
	uint64_t address = binary_address(image->binary, place.offset) - place.is_return;
	return (struct spot){ image, binary_symbol_at(image->binary, address), address };
}

bool *program_module_set(const struct program *program)
{
	return xcalloc(program->slots.count, sizeof(bool));
}

static void open_one(void *context, size_t index, UNUSED unsigned worker)
{
	struct preparation *preparation = context;
	struct image *image = program_image(preparation->program, preparation->modules.items[index]);

	if (preparation->debuginfos)
		preparation->debuginfos[index] = image_debuginfo(image);
	preparation->program->progress->done++;
}

void program_prepare(struct program *program, const bool *wanted, unsigned needs)
{
	struct preparation preparation = { .program = program };
	bool *is_listed = program_module_set(program);

	for (uint32_t module = 0; module < program->slots.count; module++) {
		uint32_t first = program->slots.items[module]->module;

		if (wanted[module] && !is_listed[first]) {
			is_listed[first] = true;
			vec_push(&preparation.modules, first);
		}
	}
	size_t count = preparation.modules.count;
	if (needs)
		preparation.debuginfos = xcalloc(count, sizeof *preparation.debuginfos);
	progress_begin(program->progress, "opening binaries", count);
	parallel_for(program->threads, count, open_one, &preparation);
	if (needs) {
		progress_begin(program->progress, "reading debug data", 0);
		debuginfo_prepare(preparation.debuginfos, count, needs, program->threads);
	}
	free(preparation.debuginfos);
	vec_deinit(&preparation.modules);
	free(is_listed);
}

#include "machine/modules.h"

#include "base/text.h"
#include "binary/jit/jitdump.h"
#include "binary/search/identity.h"
#include "binary/search/placement.h"
#include "machine/listed_ids.h"
#include "perfdata/header/features.h"
#include "perfdata/unsampled.h"

/* Some kernel text lies before the symbol that old recordings anchor it by. */
enum { KERNEL_ALIGNMENT = 1 << 20 };

enum { SAMPLES_KEPT = 64 };

struct known_module {
	struct module_key {
		uint64_t path; /* the address of its interned copy */
		uint64_t variant; /* whatever else tells two of one path apart */
		uint64_t recording;
		struct build_id build_id;
	} key;
	uint32_t module;
};

/* The file that was last mapped under one path and inode. */
struct known_file {
	struct file_key {
		uint64_t path, inode;
		uint32_t major, minor;
	} key;
	uint32_t generation;
	uint32_t module;
	uint64_t variant;
	struct file_facts facts; /* of what lies at the path here */
	bool is_rewritten; /* the module is of what it held before it was written to */
};

struct process_modules {
	uint32_t pid;
	uint32_t first;
};

void modules_init(struct modules *modules)
{
	*modules = (struct modules){ .by_identity = TABLE_OF(struct known_module, key),
				     .files = TABLE_OF(struct known_file, key),
				     .by_process = TABLE_OF(struct process_modules, pid) };
	vec_push(&modules->list,
		 (struct module){ { .kind = BINARY_ANONYMOUS, .path = "[unknown]" }, .name = "[unknown]" });
}

void modules_deinit(struct modules *modules)
{
	vec_deinit(&modules->list);
	table_deinit(&modules->by_identity);
	table_deinit(&modules->files);
	table_deinit(&modules->by_process);
	table_deinit(&modules->listed);
	names_deinit(&modules->names);
	arena_deinit(&modules->arena);
}

void modules_start(struct modules *modules, const struct header *header, const char *path)
{
	uint64_t first, last;

	modules->first_of_recording = modules->origin ? modules->list.count : 0;
	modules->origin = arena_new(&modules->arena, struct recording_origin);
	origin_init(modules->origin, arena_strdup(&modules->arena, path),
		    feature_string(header, FEATURE_HOSTNAME));
	if (feature_sample_times(header, &first, &last)) {
		origin_note_stamp(modules->origin, first);
		origin_note_stamp(modules->origin, last);
	}
	table_clear(&modules->files);
	table_clear(&modules->by_process);
	modules->listed_count = 0;
	listed_ids_read(modules, header);
}

static const char *intern_span(struct modules *modules, struct span text)
{
	return names_intern_sized(&modules->names, (const char *)text.data, text.size);
}

static const char *intern_made(struct modules *modules, char *text)
{
	const char *kept = names_intern(&modules->names, text);

	free(text);
	return kept;
}

static bool wants_samples(struct modules *modules, const struct module *module)
{
	const struct binary_request *request = &module->request;

	if (request->is_presumed_copy || (request->kind == BINARY_KERNEL && !request->anchor_address))
		return true;
	return (request->kind == BINARY_FILE || request->kind == BINARY_KERNEL) && !request->build_id.size &&
	       !listed_ids_cover(modules, module);
}

static uint32_t add(struct modules *modules, const struct module *module, uint64_t variant)
{
	const struct binary_request *request = &module->request;
	struct module_key key = { (uintptr_t)request->path, variant, modules->first_of_recording,
				  request->build_id };

	/* Many recordings of one program then make no more keys to count by than one does. */
	if (request->kind == BINARY_FILE && request->build_id.size && !request->is_presumed_copy &&
	    !placement_is_bundle(request->path))
		key.variant = key.recording = 0;
	struct known_module *known = table_insert(&modules->by_identity, &key, NULL);
	if (known->module)
		return known->module;
	known->module = modules->list.count;

	struct module added = *module;
	added.request.origin = modules->origin;
	added.wants_samples = wants_samples(modules, module);
	modules->unchecked_count += added.wants_samples;
	if (request->process.pid) {
		struct process_modules *own = table_insert(&modules->by_process, &request->process.pid, NULL);

		added.next_of_process = own->first;
		own->first = known->module;
	}
	vec_push(&modules->list, added);
	return known->module;
}

void modules_note_exit(struct modules *modules, uint32_t pid)
{
	struct process_modules *own = table_find(&modules->by_process, &pid);

	for (; own && own->first; own->first = modules->list.items[own->first].next_of_process)
		modules->list.items[own->first].request.process.has_ended = true;
}

void modules_note_sample(struct modules *modules, uint32_t module, uint64_t offset)
{
	struct module *sampled = &modules->list.items[module];
	struct binary_request *request = &sampled->request;

	if (!sampled->wants_samples)
		return;
	for (uint32_t i = 0; i < request->sampled_count; i++)
		if (request->sampled[i] == offset)
			return;
	if (!request->sampled)
		request->sampled = arena_array(&modules->arena, uint64_t, SAMPLES_KEPT);
	((uint64_t *)request->sampled)[request->sampled_count++] = offset;
	if (request->sampled_count == SAMPLES_KEPT) {
		sampled->wants_samples = false;
		modules->unchecked_count--;
	}
}

static struct range range_of(uint64_t start, uint64_t size)
{
	return (struct range){ start, size > UINT64_MAX - start ? UINT64_MAX : start + size };
}

static bool has_no_file(const char *path)
{
	static const char *const starts[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "[heap]", "[stack", "[anon", "/SYSV", "/memfd:",
	};

	return !*path || text_any(text_starts_with, path, starts);
}

static const char *jit_name(struct modules *modules, uint32_t pid)
{
	return intern_made(modules, xasprintf("[JIT] tid %u", pid));
}

static struct known_file *known_file_of(struct modules *modules, const struct binary_request *request)
{
	const struct file_id *file = &request->file;
	struct file_key key = { (uintptr_t)request->path, file->inode, file->major, file->minor };

	return table_insert(&modules->files, &key, NULL);
}

/* A perf map or a jitdump is named by a process id. A later process with that id writes over it. */
static uint32_t add_jit_file(struct modules *modules, const struct module *module)
{
	uint32_t added = add(modules, module,
			     hash_mix(module->request.process.started_at, module->request.process.pid));
	struct known_file *known = known_file_of(modules, &module->request);

	if (known->module && known->module < added)
		modules->list.items[known->module].request.process.is_superseded = true;
	known->module = MAX(known->module, added);
	return added;
}

/* One path may hold several files in turn, and one file several contents. Each is a module. */
static uint32_t add_file(struct modules *modules, struct module *module, bool is_code)
{
	struct binary_request *request = &module->request;
	struct known_file *known = known_file_of(modules, request);
	uint32_t generation = request->file.generation;

	if (!known->variant || (generation && known->generation && generation != known->generation)) {
		*known = (struct known_file){ known->key, .variant = ++modules->last_variant };
		if (request->file.inode && modules->origin->has_this_hostname)
			known->facts = file_facts_of(request->path, &request->file);
		if (known->facts.match == FILE_IS_MAPPED)
			origin_note_file(modules->origin, known->facts.created);
	}
	if (generation)
		known->generation = generation;
	bool is_rewritten =
		known->facts.match == FILE_IS_MAPPED &&
		known->facts.modified > origin_latest_date(modules->origin, request->process.mapped_at);
	if (known->is_rewritten && !is_rewritten)
		*known = (struct known_file){ known->key, generation, 0, ++modules->last_variant,
					      .facts = known->facts };
	known->is_rewritten = is_rewritten;

	if (placement_is_bundle(request->path))
		return add(modules, module, hash_mix(known->variant, is_code ? request->offset : 0));
	if (known->module && !request->build_id.size)
		return known->module;
	request->origin = modules->origin;
	if (modules->first_of_recording && !request->build_id.size)
		request->build_id = listed_id_for(modules, module);
	return known->module = add(modules, module, known->variant);
}

struct mapping modules_map_user(struct modules *modules, const struct mmap_record *mmap,
				struct mapping_process process)
{
	struct mapping mapping = { range_of(mmap->start, mmap->size), mmap->offset,
				   .is_code = mmap->is_code };
	const char *path = intern_span(modules, mmap->path);
	struct module module = { { BINARY_FILE, path, mmap->build_id, file_id_of(mmap), .start = mmap->start,
				   .size = mmap->is_code ? mmap->size : 0, .offset = mmap->offset,
				   .process = process },
				 .name = path_base(path) };
	struct binary_request *request = &module.request;

	if (has_no_file(path) && !mmap->build_id.size) {
		mapping.is_anonymous = true;
		mapping.offset = mmap->start;
		request->kind = BINARY_ANONYMOUS;
		request->file = (struct file_id){ 0 };
		if (mmap->is_code) {
			request->path = intern_made(modules, xasprintf("/tmp/perf-%u.map", mmap->pid));
			module.name = jit_name(modules, mmap->pid);
		}
		mapping.module = mmap->is_code ? add_jit_file(modules, &module) : add(modules, &module, 0);
	} else if (is_pseudo_path(path)) {
		request->kind = BINARY_ANONYMOUS;
		mapping.module = add(modules, &module, 0);
	} else if (text_equal(path, "[vdso]")) {
		mapping.offset = 0;
		request->kind = BINARY_VDSO;
		request->is_32_bit = mmap->start <= UINT32_MAX;
		mapping.module = add(modules, &module, request->is_32_bit);
	} else if (jitdump_is_named(path)) {
		request->kind = BINARY_JIT;
		mapping.module = add_jit_file(modules, &module);
	} else {
		mapping.module = add_file(modules, &module, mmap->is_code);
	}

	struct binary_request *known = &modules->list.items[mapping.module].request;
	known->last_pid = mmap->pid;
	if (!known->size && mmap->is_code) {
		known->start = mmap->start;
		known->size = mmap->size;
		known->offset = mmap->offset;
	}
	return mapping;
}

const char *kernel_module_name(struct modules *modules, const char *path)
{
	const char *base = path_base(path), *suffix = strstr(base, ".ko");

	if (!suffix)
		return base;
	char *name = xasprintf("[%.*s]", (int)(suffix - base), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return intern_made(modules, name);
}

static struct mapping map_kernel_image(struct modules *modules, const struct mmap_record *mmap,
				       const char *anchor)
{
	struct range addresses = range_of(mmap->start, mmap->size);

	/* Where kernel addresses are hidden, perf records zeros, and old versions a false start. */
	if (!mmap->size)
		addresses.end = UINT64_MAX;
	else if (range_contains(addresses, mmap->offset))
		addresses.start = MAX(addresses.start, mmap->offset & ~(uint64_t)(KERNEL_ALIGNMENT - 1));
	struct module module = {
		{ BINARY_KERNEL, names_intern(&modules->names, KERNEL_NAME), mmap->build_id,
		  .start = addresses.start, .size = addresses.end - addresses.start,
		  .anchor = *anchor && mmap->offset ? anchor : NULL, .anchor_address = mmap->offset },
		.name = KERNEL_NAME,
	};
	return (struct mapping){ addresses, addresses.start, add(modules, &module, 0), .is_code = true };
}

struct mapping modules_map_kernel(struct modules *modules, const struct mmap_record *mmap)
{
	const char *path = intern_span(modules, mmap->path);
	struct mapping mapping = { range_of(mmap->start, mmap->size), .is_code = true };

	if (text_starts_with(path, KERNEL_NAME))
		return map_kernel_image(modules, mmap, path + strlen(KERNEL_NAME));
	if (*path != '/' && *path != '[') {
		/* A piece of the kernel that is mapped a second time, such as an entry trampoline. */
		struct module kernel = { { .kind = BINARY_KERNEL,
					   .path = names_intern(&modules->names, KERNEL_NAME) },
					 .name = KERNEL_NAME };

		for (size_t i = modules->first_of_recording; i < modules->list.count; i++)
			if (modules->list.items[i].request.kind == BINARY_KERNEL)
				kernel = modules->list.items[i];
		mapping.offset = mmap->offset;
		mapping.module = add(modules, &kernel, 0);
		return mapping;
	}
	struct module module = {
		{ BINARY_KERNEL_MODULE, path, mmap->build_id, .start = mmap->start, .size = mmap->size },
		.name = kernel_module_name(modules, path),
	};
	mapping.module = add(modules, &module, mmap->start);
	return mapping;
}

struct mapping modules_map_ksymbol(struct modules *modules, const struct ksymbol_record *symbol)
{
	const char *name = intern_span(modules, symbol->name);
	struct module module = {
		{ .kind = BINARY_BPF, .path = name, .start = symbol->start, .size = symbol->size },
		.name = name
	};

	return (struct mapping){ range_of(symbol->start, symbol->size), symbol->start,
				 add(modules, &module, symbol->start), .is_code = true };
}

uint32_t modules_add_jit(struct modules *modules, uint32_t dump, uint32_t generation)
{
	struct module module = { .request = modules->list.items[dump].request };

	module.request.generation = generation;
	module.name = jit_name(modules, module.request.process.pid);
	return add(modules, &module, (uint64_t)dump << 32 | generation);
}

uint32_t modules_add_presumed_copy(struct modules *modules, uint32_t original)
{
	struct module module = { modules->list.items[original].request,
				 .name = modules->list.items[original].name };

	if (module.request.is_presumed_copy)
		return original;
	module.request.is_presumed_copy = true;
	module.request.sampled = NULL;
	module.request.sampled_count = 0;
	return add(modules, &module, BIT(63) | original);
}

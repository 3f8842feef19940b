#include "profile/modules.h"

#include "base/text.h"
#include "perfdata/unsampled.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* Some kernel text lies before the symbol that old recordings anchor it by. */
enum { KERNEL_ALIGNMENT = 1 << 20 };

struct identity {
	struct identity_key {
		uint64_t path; /* the address of its interned copy */
		uint64_t variant; /* whatever else tells two of one path apart */
		uint64_t recording;
		struct build_id build_id;
	} key;
	uint32_t module;
};

struct path_owner {
	uint64_t path;
	struct build_id build_id;
	uint32_t newest; /* module */
};

void modules_init(struct modules *modules)
{
	*modules = (struct modules){ .by_identity = TABLE_OF(struct identity, key),
				     .listed = TABLE_OF(struct path_owner, path) };
	vec_push(&modules->list,
		 (struct module){ { .kind = BINARY_ANONYMOUS, .path = "[unknown]" }, "[unknown]" });
}

void modules_deinit(struct modules *modules)
{
	vec_deinit(&modules->list);
	table_deinit(&modules->by_identity);
	table_deinit(&modules->listed);
	names_deinit(&modules->names);
}

void modules_follow(struct modules *copy, const struct modules *modules)
{
	while (copy->list.count < modules->list.count)
		vec_push(&copy->list, modules->list.items[copy->list.count]);
	copy->first_of_recording = modules->first_of_recording;
	copy->listed = TABLE_OF(struct path_owner, path);
	copy->listed_count = SIZE_MAX; /* the build ids that it has are final */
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

static uint32_t add(struct modules *modules, const struct module *module, uint64_t variant)
{
	struct identity_key key = { (uintptr_t)module->request.path, variant, modules->first_of_recording,
				    module->request.build_id };

	/* Many recordings of one program then make no more keys to count by than one does. */
	if (module->request.kind == BINARY_FILE && module->request.build_id.size)
		key.variant = key.recording = 0;
	struct identity *identity = table_insert(&modules->by_identity, &key, NULL);
	if (!identity->module) {
		identity->module = modules->list.count;
		vec_push(&modules->list, *module);
	}
	return identity->module;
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

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	return !*path;
}

static const char *jit_name(struct modules *modules, uint32_t pid)
{
	return intern_made(modules, xasprintf("[JIT] tid %u", pid));
}

struct mapping modules_map_user(struct modules *modules, const struct mmap_record *mmap)
{
	struct mapping mapping = { range_of(mmap->start, mmap->size), mmap->offset,
				   .is_code = mmap->is_code };
	const char *path = intern_span(modules, mmap->path);
	struct module module = { { .kind = BINARY_FILE, .path = path }, path_base(path) };
	uint64_t variant = 0;

	if (has_no_file(path)) {
		mapping.is_anonymous = true;
		mapping.offset = mmap->start;
		module.request.kind = BINARY_ANONYMOUS;
		if (mmap->is_code) {
			module.request.path = intern_made(modules, xasprintf("/tmp/perf-%u.map", mmap->pid));
			module.name = jit_name(modules, mmap->pid);
		}
	} else if (text_equal(path, UNSAMPLED_PATH)) {
		module.request.kind = BINARY_ANONYMOUS;
	} else if (text_equal(path, "[vdso]")) {
		mapping.offset = 0;
		module.request = (struct binary_request){ BINARY_VDSO, path, mmap->build_id,
							  .start = mmap->start, .size = mmap->size };
		variant = module.request.is_32_bit = mmap->start <= UINT32_MAX;
	} else {
		const struct path_owner *listed =
			modules->first_of_recording
				? table_find(&modules->listed, &(uint64_t){ (uintptr_t)path })
				: NULL;

		module.request.build_id = listed && !mmap->build_id.size ? listed->build_id : mmap->build_id;
		variant = module.request.inode = mmap->inode;
	}
	mapping.module = add(modules, &module, variant);
	return mapping;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *kernel_module_name(struct modules *modules, const char *path)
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

	/*
	 * Without the right to see kernel addresses, perf records zeros; old versions record a false start.
	 */
	if (!mmap->size)
		addresses.end = UINT64_MAX;
	else if (range_contains(addresses, mmap->offset))
		addresses.start = MAX(addresses.start, mmap->offset & ~(uint64_t)(KERNEL_ALIGNMENT - 1));
	struct module module = {
		{ BINARY_KERNEL, names_intern(&modules->names, KERNEL_NAME), mmap->build_id,
		  .start = addresses.start, .size = addresses.end - addresses.start,
		  .anchor = *anchor && mmap->offset ? anchor : NULL, .anchor_address = mmap->offset },
		KERNEL_NAME,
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
					 KERNEL_NAME };

		for (size_t i = modules->first_of_recording; i < modules->list.count; i++)
			if (modules->list.items[i].request.kind == BINARY_KERNEL)
				kernel = modules->list.items[i];
		mapping.offset = mmap->offset;
		mapping.module = add(modules, &kernel, 0);
		return mapping;
	}
	struct module module = {
		{ BINARY_KERNEL_MODULE, path, mmap->build_id, .start = mmap->start, .size = mmap->size },
		kernel_module_name(modules, path),
	};
	mapping.module = add(modules, &module, mmap->start);
	return mapping;
}

struct mapping modules_map_ksymbol(struct modules *modules, const struct ksymbol_record *symbol)
{
	const char *name = intern_span(modules, symbol->name);
	struct module module = {
		{ .kind = BINARY_BPF, .path = name, .start = symbol->start, .size = symbol->size }, name
	};

	return (struct mapping){ range_of(symbol->start, symbol->size), symbol->start,
				 add(modules, &module, symbol->start), .is_code = true };
}

uint32_t modules_add_jit(struct modules *modules, uint32_t pid, const char *path, uint32_t generation)
{
	struct module module = {
		{ .kind = BINARY_JIT, .path = names_intern(&modules->names, path), .generation = generation },
		jit_name(modules, pid),
	};

	return add(modules, &module, (uint64_t)generation + 1);
}

/* The name under which both a mapping and the header's list know a binary. */
static uint64_t listed_name(struct modules *modules, const char *path, bool is_kernel)
{
	if (is_kernel &&
	    (strstr(path_base(path), ".ko") || (*path == '[' && !text_starts_with(path, KERNEL_NAME))))
		path = kernel_module_name(modules, path);
	else if (is_kernel && !text_starts_with(path, "bpf_"))
		path = KERNEL_NAME;
	return (uintptr_t)names_intern(&modules->names, path);
}

static struct path_owner *owner_of(struct modules *modules, struct table *owners, const struct module *module)
{
	const struct binary_request *request = &module->request;
	bool is_kernel = request->kind == BINARY_KERNEL || request->kind == BINARY_KERNEL_MODULE;
	uint64_t name = listed_name(modules, request->path, is_kernel);

	/* On a 64-bit machine the other vdso is listed under a name of its own. */
	if (request->is_32_bit) {
		uint64_t other = listed_name(modules, "[vdso32]", false);

		if (table_find(owners, &other))
			name = other;
	}
	return table_find(owners, &name);
}

static void read_listed_ids(struct modules *modules, const struct header *header)
{
	for (; modules->listed_count < header->build_ids.count; modules->listed_count++) {
		const struct recorded_build_id *listed = &header->build_ids.items[modules->listed_count];
		uint64_t name = listed_name(modules, listed->path, listed->mode == MODE_KERNEL);

		if (listed->mode != MODE_GUEST_KERNEL && listed->mode != MODE_GUEST_USER)
			((struct path_owner *)table_insert(&modules->listed, &name, NULL))->build_id =
				listed->id;
	}
}

void modules_restart(struct modules *modules, const struct header *header)
{
	modules->first_of_recording = modules->list.count;
	modules->listed_count = 0;
	table_clear(&modules->listed);
	read_listed_ids(modules, header);
}

void modules_apply_build_ids(struct modules *modules, const struct header *header)
{
	read_listed_ids(modules, header);
	/*
	 * perf reads the ids when it ends, so of files that replaced each other only the last has the listed
	 * one.
	 */
	for (size_t i = modules->list.count; i-- > MAX(modules->first_of_recording, MODULE_UNKNOWN + 1);) {
		struct binary_request *request = &modules->list.items[i].request;
		struct path_owner *owner =
			request->build_id.size ? NULL
					       : owner_of(modules, &modules->listed, &modules->list.items[i]);

		if (!owner)
			continue;
		owner->newest = MAX(owner->newest, i);
		uint64_t listed_inode = modules->list.items[owner->newest].request.inode;
		if (!request->inode || !listed_inode || request->inode == listed_inode)
			request->build_id = owner->build_id;
	}
}

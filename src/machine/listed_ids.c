#include "machine/listed_ids.h"

#include "base/text.h"
#include "binary/search/identity.h"

struct listed_id {
	uint64_t name; /* the address of its interned copy */
	const char *path;
	struct build_id id;
	bool is_one_of_several; /* as for two containers that have different files at one path */
	struct file_id last; /* the last file that was mapped under this name */
};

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

static struct listed_id *entry_for(struct modules *modules, const struct module *module)
{
	const struct binary_request *request = &module->request;
	bool is_kernel = request->kind == BINARY_KERNEL || request->kind == BINARY_KERNEL_MODULE;
	uint64_t name = listed_name(modules, request->path, is_kernel);

	/* On a 64-bit machine the other vdso is listed under a name of its own. */
	if (request->is_32_bit) {
		uint64_t other = listed_name(modules, "[vdso32]", false);

		if (table_find(&modules->listed, &other))
			name = other;
	}
	return table_find(&modules->listed, &name);
}

void listed_ids_read(struct modules *modules, const struct header *header)
{
	if (!modules->listed_count) {
		table_deinit(&modules->listed);
		modules->listed = TABLE_OF(struct listed_id, name);
	}
	for (; modules->listed_count < header->build_ids.count; modules->listed_count++) {
		const struct recorded_build_id *listed = &header->build_ids.items[modules->listed_count];
		uint64_t name = listed_name(modules, listed->path, listed->mode == MODE_KERNEL);

		if (listed->mode == MODE_GUEST_KERNEL || listed->mode == MODE_GUEST_USER)
			continue;
		struct listed_id *entry = table_insert(&modules->listed, &name, NULL);
		entry->is_one_of_several |= entry->id.size && !build_id_matches(&entry->id, &listed->id);
		entry->id = listed->id;
		modules->identified_count = modules->first_of_recording;
		entry->path = names_intern(&modules->names, listed->path);
	}
}

void listed_ids_foresee(struct modules *modules, const struct mmap_record *mmap)
{
	uint64_t name = (uintptr_t)names_intern_sized(&modules->names, (const char *)mmap->path.data,
						      mmap->path.size);
	struct listed_id *entry = table_find(&modules->listed, &name);

	if (entry && mmap->inode)
		entry->last = file_id_of(mmap);
}

bool listed_ids_cover(struct modules *modules, const struct module *module)
{
	return entry_for(modules, module);
}

/* The recorder reads the ids as it ends, so of files that replaced each other the last has that id. */
static bool is_presumed_owner(const struct listed_id *entry, const struct file_id *file)
{
	const struct file_id *last = &entry->last;

	return !file->inode || !last->inode ||
	       (!entry->is_one_of_several && file->inode == last->inode &&
		(!file->generation || !last->generation || file->generation == last->generation));
}

struct build_id listed_id_for(struct modules *modules, const struct module *module)
{
	const struct binary_request *request = &module->request;
	const struct listed_id *entry = entry_for(modules, module);

	return entry && identity_has_listed_id(request, &entry->id, is_presumed_owner(entry, &request->file))
		       ? entry->id
		       : (struct build_id){ 0 };
}

/* As in perf, a kernel for which the recorder found an image goes by another name. */
static void note_kernel_image(struct modules *modules, struct module *kernel)
{
	const struct listed_id *entry = entry_for(modules, kernel);

	if (entry && *entry->path != '[') {
		kernel->request.image_path = entry->path;
		kernel->name = VMLINUX_NAME;
	}
}

void listed_ids_apply(struct modules *modules, const struct header *header)
{
	listed_ids_read(modules, header);
	for (; modules->identified_count < modules->list.count; modules->identified_count++) {
		struct module *module = &modules->list.items[modules->identified_count];

		if (!module->request.build_id.size)
			module->request.build_id = listed_id_for(modules, module);
		if (module->request.kind == BINARY_KERNEL)
			note_kernel_image(modules, module);
	}
}

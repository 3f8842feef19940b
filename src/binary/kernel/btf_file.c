#include "binary/kernel/btf_file.h"

#include <bpf/btf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

struct btf_name {
	uint64_t hash;
	uint32_t id; /* 0 if several differ */
};

static uint64_t name_hash(const char *name, unsigned kind)
{
	return hash_mix(text_hash(name), kind);
}

static void index_names(struct btf_file *file)
{
	for (uint32_t id = file->base ? btf__type_cnt(file->base->btf) : 1; id < btf__type_cnt(file->btf);
	     id++) {
		const struct btf_type *source = btf__type_by_id(file->btf, id);
		const char *name = btf__name_by_offset(file->btf, source->name_off);
		bool is_new;

		if (!name || !*name ||
		    !(btf_is_composite(source) || btf_is_func(source) || btf_is_var(source)))
			continue;
		uint64_t hash = name_hash(name, btf_kind(source));
		struct btf_name *entry = table_insert(&file->names, &hash, &is_new);
		bool is_same = entry->id && btf_is_func(source) &&
			       btf__type_by_id(file->btf, entry->id)->type == source->type;
		entry->id = is_new || is_same ? id : 0;
	}
}

/* Before version 1.4, libbpf takes such BTF only from a path. */
static struct btf *parse_split(struct span bytes, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	struct btf *btf = write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size
				  ? btf__parse_raw_split(path, base)
				  : NULL;
	close(fd);
	return btf;
}

struct btf_file *btf_file_create(struct span bytes, const struct btf_file *base)
{
	if (!bytes.size || bytes.size > UINT32_MAX)
		return NULL;
	struct btf *btf = base ? parse_split(bytes, base->btf) : btf__new(bytes.data, bytes.size);
	if (!btf)
		return NULL;

	struct btf_file *file = xmalloc(sizeof *file);
	*file = (struct btf_file){ btf, base, TABLE_OF(struct btf_name, hash) };
	index_names(file);
	return file;
}

void btf_file_destroy(struct btf_file *file)
{
	if (!file)
		return;
	btf__free(file->btf);
	table_deinit(&file->names);
	free(file);
}

uint32_t btf_file_named(const struct btf_file *file, const char *name, unsigned kind, bool with_base)
{
	uint64_t hash = name_hash(name, kind);
	const struct btf_name *entry = table_find(&file->names, &hash);

	if (!entry && with_base && file->base)
		entry = table_find(&file->base->names, &hash);
	return entry ? entry->id : 0;
}

#include "record/ptrace/mappings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sort.h"
#include "base/text.h"
#include "binary/search/identity.h"
#include "perfdata/unsampled.h"
#include "record/ptrace/task.h"

/* Between two readings of a busy process's list. Thousands of threads make a list that takes long to read. */
enum { LONGEST_WAIT = 20 * MILLISECOND, WAIT_FOR_A_MAPPING = MILLISECOND / 20 };

typedef VEC(struct traced_mapping) mapping_list;

struct traced_process {
	uint32_t pid;
	unsigned pseudo_mappings; /* the set of those that were written */
	uint64_t read_at;
	mapping_list list; /* by address */
};

/* A mapped file and its build id. The time of change tells apart two builds that were given one inode. */
struct identified_file {
	struct file_version {
		const char *path;
		uint64_t inode, changed;
	} key;
	struct build_id id;
};

void mappings_init(struct mappings *mappings, struct recording_writer *writer, bool includes_data)
{
	*mappings =
		(struct mappings){ writer, includes_data, .processes = TABLE_OF(struct traced_process, pid),
				   .files = TABLE_OF(struct identified_file, key) };
}

void mappings_deinit(struct mappings *mappings)
{
	table_for_each (struct traced_process, process, &mappings->processes)
		vec_deinit(&process->list);
	table_deinit(&mappings->processes);
	table_deinit(&mappings->files);
	names_deinit(&mappings->paths);
	buffer_deinit(&mappings->scratch);
}

void mappings_forget(struct mappings *mappings, uint32_t pid)
{
	struct traced_process *process = table_find(&mappings->processes, &pid);

	if (!process)
		return;
	vec_deinit(&process->list);
	process->pseudo_mappings = 0;
}

/*
 * The path is looked up under the thread's own root, which in a container is not ours. If another file has
 * taken the mapped one's place there, the mapping gets no id.
 */
static struct build_id find_build_id(struct mappings *mappings, const struct proc_mapping *mapping,
				     uint32_t tid)
{
	struct file_id id = { mapping->inode, mapping->major, mapping->minor, 0 };
	const char *path = mapping->path;
	char seen[PATH_MAX + 32];
	struct stat status;
	bool is_new;

	snprintf(seen, sizeof seen, "/proc/%u/root%s", tid, path);
	if (path[0] != '/' || stat(seen, &status) != 0 ||
	    (status.st_ino != id.inode && file_facts_of(seen, &id).match == FILE_IS_ANOTHER))
		return (struct build_id){ 0 };
	struct file_version key = { path, status.st_ino,
				    hash_mix(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) };
	struct identified_file *file = table_insert(&mappings->files, &key, &is_new);
	struct elf_file *elf = is_new ? elf_file_open(seen, NULL) : NULL;
	if (elf) {
		file->id = elf->build_id;
		if (file->id.size)
			writer_build_id(mappings->writer, path, &file->id);
		elf_file_close(elf);
	}
	return file->id;
}

static const struct traced_mapping *mapping_at(const mapping_list *list, uint64_t address)
{
	const struct traced_mapping *traced = vec_last_up_to(list, address);

	return traced && address < traced->mapping.addresses.end ? traced : NULL;
}

static const struct traced_mapping *code_at(const mapping_list *list, uint64_t address)
{
	const struct traced_mapping *traced = mapping_at(list, address);

	return traced && traced->mapping.protection & PROT_EXEC ? traced : NULL;
}

/* The path is left aside: it changes when a mapped file is deleted, and the mapping does not. */
static bool is_same(const struct proc_mapping *a, const struct proc_mapping *b)
{
	return a->addresses.start == b->addresses.start && a->addresses.end == b->addresses.end &&
	       a->offset == b->offset && a->inode == b->inode && a->protection == b->protection;
}

static void read_list(struct mappings *mappings, struct traced_process *process, struct sample_id id)
{
	mapping_list list = { 0 };
	struct proc_mapping mapping;

	for (char *rest = task_read_file((pid_t)id.tid, "maps", &mappings->scratch);
	     proc_next_mapping(&rest, &mapping);) {
		bool is_code = mapping.protection & PROT_EXEC;

		if (!is_code && !mappings->includes_data)
			continue;
		mapping.path = names_intern_sized(&mappings->paths, *mapping.path ? mapping.path : "//anon",
						  PATH_MAX);
		const struct traced_mapping *known = mapping_at(&process->list, mapping.addresses.start);
		struct build_id build = { 0 };

		if (known && is_same(&known->mapping, &mapping)) {
			build = known->build;
		} else {
			if (is_code)
				build = find_build_id(mappings, &mapping, id.tid);
			writer_mapping(mappings->writer, id, &mapping, build);
		}
		vec_push(&list, (struct traced_mapping){ mapping, build });
	}
	vec_deinit(&process->list);
	process->list = list;
	process->read_at = id.time;
}

/* Whether a known mapping still holds the same code, and not that of a library opened since. */
static bool is_still_there(const struct proc_mapping *mapping, uint32_t tid)
{
	char link[80], path[PATH_MAX + 1] = "";

	if (!mapping->inode)
		return true;
	snprintf(link, sizeof link, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->addresses.start,
		 mapping->addresses.end);
	return readlink(link, path, PATH_MAX) > 0 && text_equal(path, mapping->path);
}

void mappings_update(struct mappings *mappings, struct sample_id id, uint64_t address)
{
	struct traced_process *process = table_insert(&mappings->processes, &id.pid, NULL);
	const struct traced_mapping *known = code_at(&process->list, address);

	if (id.time - process->read_at > MAX(LONGEST_WAIT, process->list.count * WAIT_FOR_A_MAPPING) ||
	    !known || !is_still_there(&known->mapping, id.tid))
		read_list(mappings, process, id);
}

const struct traced_mapping *mappings_code_at(struct mappings *mappings, struct sample_id id,
					      uint64_t address)
{
	struct traced_process *process = table_insert(&mappings->processes, &id.pid, NULL);

	if (!code_at(&process->list, address) && process->read_at < id.time)
		read_list(mappings, process, id);
	return code_at(&process->list, address);
}

/* No program has anything in its first page. */
uint64_t mappings_pseudo_address(struct mappings *mappings, struct sample_id id, enum pseudo_mapping which)
{
	static const struct proc_mapping pseudo[] = {
		[MAPPING_UNSAMPLED] = { { 0x800, 0x1000 },
					.protection = PROT_READ | PROT_EXEC,
					.flags = MAP_PRIVATE,
					.path = UNSAMPLED_PATH },
		[MAPPING_PAGE_FAULT] = { { 0x400, 0x800 },
					 .protection = PROT_READ | PROT_EXEC,
					 .flags = MAP_PRIVATE,
					 .path = PAGE_FAULT_PATH },
	};
	struct traced_process *process = table_insert(&mappings->processes, &id.pid, NULL);

	if (!(process->pseudo_mappings & BIT(which)))
		writer_mapping(mappings->writer, id, &pseudo[which], (struct build_id){ 0 });
	process->pseudo_mappings |= BIT(which);
	return pseudo[which].addresses.start;
}

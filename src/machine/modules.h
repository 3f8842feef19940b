/* The distinct files and kinds of memory that a recording maps, numbered from 1 as they are met. */
#pragma once

#include "base/names.h"
#include "binary/binary.h"
#include "machine/address_space.h"
#include "perfdata/records/records.h"

/* Stands for whatever no mapping covers. */
enum { MODULE_UNKNOWN = 0 };

#define KERNEL_NAME "[kernel.kallsyms]"
#define VMLINUX_NAME "[kernel.vmlinux]"

struct module {
	struct binary_request request;
	const char *name; /* as reports show it */
	uint64_t mapped_size; /* of its last mapping of code */

	/* Private. */
	uint32_t next_of_process; /* another that the same process was the first to map, or 0 */
	bool wants_samples; /* no build id vouches for it */
};

struct modules {
	VEC(struct module) list;
	size_t first_of_recording;
	struct recording_origin *origin; /* of the recording that is being read */
	size_t unchecked_count; /* of those that want samples */

	/* Private. */
	struct table by_identity, files, by_process;
	struct names names;
	struct arena arena;
	struct table listed; /* the header's build ids, by name */
	size_t listed_count; /* how many of the header's that has */
	size_t identified_count; /* of modules, those that were given their listed ids */
	uint64_t last_variant;
};

void modules_init(struct modules *modules);
void modules_deinit(struct modules *modules);

/* Starts on a recording. From here on, only a build id makes a module the same as an earlier one. */
void modules_start(struct modules *modules, const struct header *header, const char *path);

static inline struct file_id file_id_of(const struct mmap_record *mmap)
{
	return (struct file_id){ mmap->inode, mmap->major, mmap->minor, (uint32_t)mmap->generation };
}

/* Each of these finds or adds the module that a record maps, and describes the mapping. */
struct mapping modules_map_user(struct modules *modules, const struct mmap_record *mmap,
				struct mapping_process process);
struct mapping modules_map_kernel(struct modules *modules, const struct mmap_record *mmap);
struct mapping modules_map_ksymbol(struct modules *modules, const struct ksymbol_record *symbol);

/* The module for one generation of the code in a jitdump file, whose own module is `dump`. */
uint32_t modules_add_jit(struct modules *modules, uint32_t dump, uint32_t generation);

/* The module for anonymous memory that may hold a copy of the code of `original`. */
uint32_t modules_add_presumed_copy(struct modules *modules, uint32_t original);

void modules_note_exit(struct modules *modules, uint32_t pid);
void modules_note_sample(struct modules *modules, uint32_t module, uint64_t offset);

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
const char *kernel_module_name(struct modules *modules, const char *path);

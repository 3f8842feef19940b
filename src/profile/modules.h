/* The distinct files and kinds of memory that a recording maps, numbered from 1 as they are met. */
#pragma once

#include "base/names.h"
#include "binary/binary.h"
#include "perfdata/records.h"
#include "profile/space.h"

/* Stands for whatever no mapping covers. */
enum { MODULE_UNKNOWN = 0 };

struct module {
	struct binary_request request;
	const char *name; /* as reports show it */
};

struct modules {
	VEC(struct module) list;
	struct table by_identity;
	struct names names;
	struct table listed; /* the header's build ids, by name */
	size_t listed_count, first_of_recording;
};

void modules_init(struct modules *modules);
void modules_deinit(struct modules *modules);

/* Starts on another recording. From here on, only a build id makes a module the same as an earlier one. */
void modules_restart(struct modules *modules, const struct header *header);

/* Brings up to date a copy that serves only to look modules up by number. It starts out zeroed. */
void modules_follow(struct modules *copy, const struct modules *modules);

/* Each of these finds or adds the module that a record maps, and describes the mapping. */
struct mapping modules_map_user(struct modules *modules, const struct mmap_record *mmap);
struct mapping modules_map_kernel(struct modules *modules, const struct mmap_record *mmap);
struct mapping modules_map_ksymbol(struct modules *modules, const struct ksymbol_record *symbol);

/* The module for one generation of the code in a process's jitdump file. */
uint32_t modules_add_jit(struct modules *modules, uint32_t pid, const char *path, uint32_t generation);

/* Gives modules the build ids that the header lists by path. A pipe may bring them after the mappings. */
void modules_apply_build_ids(struct modules *modules, const struct header *header);

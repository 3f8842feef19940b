/* The build ids that a recording's header lists by path, and which of the modules at a path each is for. */
#pragma once

#include "machine/modules.h"

/* Reads those that are new in the header. A pipe may bring them after the mappings. */
void listed_ids_read(struct modules *modules, const struct header *header);

/* Tells of a mapping ahead of its turn, so that the last file at its path is known in time. */
void listed_ids_foresee(struct modules *modules, const struct mmap_record *mmap);

/* Whether the header lists any id for the module's path. */
bool listed_ids_cover(struct modules *modules, const struct module *module);

/* The id of a module that is about to be added, going by what has been foreseen; it may be none. */
struct build_id listed_id_for(struct modules *modules, const struct module *module);

/* Gives the modules that were added since the last call their ids. */
void listed_ids_apply(struct modules *modules, const struct header *header);

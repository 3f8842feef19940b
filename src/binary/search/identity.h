/*
 * Decides whether a file that is here now is the one that a recording means. Only the check of samples
 * against the instructions is made elsewhere; see binary_trust().
 *
 * A build id in a mapping's record was read by the kernel from the mapped file, and settles it. One in the
 * header's list was read by the recorder, at its end, from whatever then lay at the path. Without either,
 * there are the inode, the dates and the size of the code.
 */
#pragma once

#include "binary/elf/file.h"
#include "binary/request.h"

/* What the file system says of a path. All is 0 if there is no such file. */
struct file_facts {
	enum file_match {
		FILE_MATCH_UNKNOWN, /* nothing was recorded, or this file system's numbers prove nothing */
		FILE_IS_MAPPED, /* the very file, though its contents may have changed */
		FILE_IS_ANOTHER,
	} match;
	int64_t created, modified, changed; /* dates; `created` is `changed` where none is kept */
	bool has_other_links;
};

struct file_facts file_facts_of(const char *path, const struct file_id *recorded);

/*
 * Whether the build id that the header lists for a path is that of the file which `request` mapped there.
 * `is_presumed` says if the order of the mappings suggests so.
 */
bool identity_has_listed_id(const struct binary_request *request, const struct build_id *listed,
			    bool is_presumed);

/* Where a file was found, which decides how far it is trusted. */
enum file_place {
	PLACE_RECORDED, /* where it was when it ran */
	PLACE_RUNNING, /* in the hands of a process that still has it mapped */
	PLACE_BESIDE, /* in the recording's folder */
	PLACE_GIVEN, /* in a folder that the user named, so it is taken on trust */
};

/*
 * Why a file is not the program or library that was recorded without a build id, as a clause that follows its
 * path; or NULL. Another machine's file `needs_proof`: only many samples can show that it is a copy.
 */
const char *identity_objection(const struct binary_request *request, const struct elf_file *file,
			       enum file_place place, bool *needs_proof);

/* The same for a perf map or a jitdump. `started` is when its process did, if that still runs, or else 0. */
const char *identity_objection_to_jit_file(const struct binary_request *request, const char *path,
					   enum file_place place, int64_t started);

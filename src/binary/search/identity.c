#include "binary/search/identity.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "binary/search/placement.h"

enum { ZFS_MAGIC = 0x2fc12fc1 };

/* Whether a file keeps its number, and a mapping has the number that stat() gives. */
static bool has_plain_inodes(uint32_t type)
{
	static const uint32_t types[] = {
		EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,	 F2FS_SUPER_MAGIC,
		ZFS_MAGIC,	  TMPFS_MAGIC,	   EROFS_SUPER_MAGIC_V1, SQUASHFS_MAGIC,
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i] == type)
			return true;
	return false;
}

/* 0 if the file system does not tell. */
static uint32_t generation_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	/* The answer is an int, though the request is declared for a long. */
	uint32_t generation[sizeof(long) / sizeof(uint32_t)] = { 0 };

	if (fd < 0)
		return 0;
	ioctl(fd, FS_IOC_GETVERSION, generation);
	close(fd);
	return generation[0];
}

/*
 * Devices say little: their numbers change from boot to boot, and on btrfs and overlays a mapping has another
 * than stat() gives. An overlay may also put its layer into the high bits of an inode.
 */
static enum file_match match_of(const char *path, const struct statx *status, const struct file_id *recorded)
{
	bool has_device = recorded->major || recorded->minor;
	bool is_same_device =
		status->stx_dev_major == recorded->major && status->stx_dev_minor == recorded->minor;
	struct statfs system;

	if (!recorded->inode || statfs(path, &system))
		return FILE_MATCH_UNKNOWN;
	uint32_t type = (uint32_t)system.f_type;
	if (!has_plain_inodes(type)) {
		if ((uint32_t)status->stx_ino == (uint32_t)recorded->inode)
			return FILE_IS_MAPPED;
		return is_same_device && (type == OVERLAYFS_SUPER_MAGIC || type == NFS_SUPER_MAGIC)
			       ? FILE_IS_ANOTHER
			       : FILE_MATCH_UNKNOWN;
	}
	/* Each tmpfs counts from 1. */
	if (status->stx_ino != recorded->inode || (type == TMPFS_MAGIC && has_device && !is_same_device))
		return FILE_IS_ANOTHER;
	uint32_t generation = recorded->generation ? generation_of(path) : 0;
	return generation && generation != recorded->generation ? FILE_IS_ANOTHER : FILE_IS_MAPPED;
}

struct file_facts file_facts_of(const char *path, const struct file_id *recorded)
{
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) || !S_ISREG(status.stx_mode))
		return (struct file_facts){ 0 };
	return (struct file_facts){
		.match = match_of(path, &status, recorded),
		.created = date_of(status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime),
		.modified = date_of(status.stx_mtime),
		.changed = date_of(status.stx_ctime),
		.has_other_links = status.stx_nlink > 1,
	};
}

/* Whether a file was written to after a process mapped it, and before the recorder read its build id. */
static bool was_rewritten(const struct file_facts *facts, const struct recording_origin *origin,
			  uint64_t mapped_at)
{
	return facts->match == FILE_IS_MAPPED && facts->modified > origin_latest_date(origin, mapped_at) &&
	       facts->modified <= origin_end_date(origin);
}

static bool has_build_id(const char *path, const struct build_id *id)
{
	struct elf_file *file = elf_file_open_build(path, id, NULL);
	bool matches = file;

	elf_file_close(file);
	return matches;
}

/*
 * Whether the recorder read the id from this machine's file at the path, which is not the mapped one. It
 * looks into a container only while that runs.
 */
static bool recorder_read_another(const struct binary_request *request, const struct file_facts *facts,
				  const struct build_id *listed)
{
	const struct mapping_process *process = &request->process;
	bool was_out_of_sight = process->mapped_at || process->has_ended ||
				facts->changed > origin_latest_date(request->origin, 0);

	return was_out_of_sight && origin_is_this_machine(request->origin) &&
	       facts->created <= origin_end_date(request->origin) && has_build_id(request->path, listed);
}

bool identity_has_listed_id(const struct binary_request *request, const struct build_id *listed,
			    bool is_presumed)
{
	const struct recording_origin *origin = request->origin;

	if (!request->file.inode || !origin || !origin->has_this_hostname)
		return is_presumed;
	struct file_facts facts = file_facts_of(request->path, &request->file);
	if (facts.match == FILE_IS_ANOTHER)
		return is_presumed && !recorder_read_another(request, &facts, listed);
	if (was_rewritten(&facts, origin, request->process.mapped_at))
		return false;
	return is_presumed || (facts.match == FILE_IS_MAPPED && facts.modified <= origin_end_date(origin) &&
			       has_build_id(request->path, listed));
}

/*
 * `cp -p` and package managers give new contents an old date, so the inode's own dates count too. A new link,
 * such as perf's cache makes, changes one of those and no contents.
 */
static bool changed_after_mapping(const struct binary_request *request, const struct file_facts *facts)
{
	int64_t mapped = origin_latest_date(request->origin, request->process.mapped_at);

	if (facts->modified > mapped)
		return true;
	return request->file.inode && request->origin->has_this_hostname &&
	       (facts->created > mapped ||
		(facts->changed > origin_end_date(request->origin) && !facts->has_other_links));
}

const char *identity_objection(const struct binary_request *request, const struct elf_file *file,
			       enum file_place place, bool *needs_proof)
{
	*needs_proof = false;
	if (!placement_fits(file, request))
		return "has code of another size than was mapped";
	if (place != PLACE_RECORDED || !request->origin)
		return NULL;

	struct file_facts facts = file_facts_of(file->path, &request->file);
	*needs_proof =
		facts.match != FILE_IS_MAPPED && request->file.inode && !request->origin->has_this_hostname;
	if (*needs_proof)
		return NULL;
	if (facts.match == FILE_IS_ANOTHER)
		return "is another file than the one that ran, which was replaced or lay in a container";
	if (changed_after_mapping(request, &facts))
		return "has changed since it ran";
	return NULL;
}

/* A copy has any date, so only a file where the process wrote it, or as old as the process, is too new. */
static bool is_of_later_process(const struct binary_request *request, const struct file_facts *facts,
				enum file_place place)
{
	int64_t end = origin_end_date(request->origin);

	return request->process.has_ended && origin_is_this_machine(request->origin) &&
	       facts->modified - SECOND > end && (place == PLACE_RECORDED || facts->created <= end);
}

const char *identity_objection_to_jit_file(const struct binary_request *request, const char *path,
					   enum file_place place, int64_t started)
{
	if (request->process.is_superseded)
		return "is that of a later process with the same id";
	if (place == PLACE_GIVEN || !request->origin)
		return NULL;

	struct file_facts facts = file_facts_of(path, &request->file);
	if (facts.modified < MAX(started, origin_earliest_date(request->origin, request->process.started_at)))
		return "is older than the process, so an earlier one with the same id left it";
	if (is_of_later_process(request, &facts, place))
		return "was written after the process had ended, by a later one with the same id";
	if (place == PLACE_RECORDED && facts.match == FILE_IS_ANOTHER &&
	    origin_is_this_machine(request->origin))
		return "is another file than the one that the process wrote";
	return NULL;
}

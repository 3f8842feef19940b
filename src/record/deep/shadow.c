#include "record/deep/shadow.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/io/proc.h"
#include "base/sort.h"
#include "base/text.h"
#include "record/ptrace/task.h"

enum {
	GROUP_PAGES = 8, /* whose entries in /proc/PID/pagemap are read together */
	MOST_UNKNOWN_RANGES = 32,
};

#define PAGE_IS_PRESENT BIT(63)
#define PAGE_IS_SWAPPED BIT(62)

struct page_group {
	uint64_t number;
	uint32_t present, swapped; /* a bit for each page */
};

void shadow_init(struct shadow *shadow)
{
	*shadow = (struct shadow){ .blocks = TABLE_OF(struct numbered_block, number),
				   .presence = TABLE_OF(struct page_group, number),
				   .room = xcalloc(SHADOW_BLOCKS, sizeof *shadow->room) };
}

void shadow_deinit(struct shadow *shadow)
{
	table_deinit(&shadow->blocks);
	table_deinit(&shadow->presence);
	vec_deinit(&shadow->anonymous);
	vec_deinit(&shadow->unknown);
	buffer_deinit(&shadow->text);
	free(shadow->room);
}

void shadow_begin(struct shadow *shadow, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof path, "/proc/%d/pagemap", tid);
	shadow->tid = tid;
	shadow->pagemap = open(path, O_RDONLY | O_CLOEXEC);
	shadow->has_read_maps = shadow->is_forbidden = false;
	shadow->has_changed = true;
	shadow->code_version++;
	shadow->anonymous.count = shadow->unknown.count = 0;
	memset(shadow->recent, 0, sizeof shadow->recent);
	table_clear(&shadow->blocks);
	table_clear(&shadow->presence);
}

void shadow_end(struct shadow *shadow)
{
	if (shadow->pagemap >= 0)
		close(shadow->pagemap);
}

/* Where the kernel does not tell, every page counts as present. */
static const struct page_group *group_of(struct shadow *shadow, uint64_t page)
{
	uint64_t number = page / GROUP_PAGES, entries[GROUP_PAGES];
	bool is_new;
	struct page_group *group = table_insert(&shadow->presence, &number, &is_new);

	if (!is_new)
		return group;
	bool is_told = pread(shadow->pagemap, entries, sizeof entries, (off_t)(number * sizeof entries)) ==
		       sizeof entries;
	for (unsigned i = 0; i < GROUP_PAGES; i++) {
		group->present |= (uint32_t)(!is_told || entries[i] & PAGE_IS_PRESENT) << i;
		group->swapped |= (uint32_t)(is_told && entries[i] & PAGE_IS_SWAPPED) << i;
	}
	return group;
}

static bool is_anonymous(struct shadow *shadow, uint64_t address)
{
	static const char *const names[] = { "[heap]", "[stack]", "[anon:" };
	struct proc_mapping mapping;

	if (!shadow->has_read_maps)
		for (char *rest = task_read_file(shadow->tid, "maps", &shadow->text);
		     proc_next_mapping(&rest, &mapping);)
			if (mapping.protection & PROT_READ &&
			    (!*mapping.path || text_any(text_starts_with, mapping.path, names)))
				vec_push(&shadow->anonymous, mapping.addresses);
	shadow->has_read_maps = true;
	const struct range *range = vec_last_up_to(&shadow->anonymous, address);
	return range && address < range->end;
}

static bool load(struct shadow *shadow, uint64_t address, struct shadow_block *block)
{
	uint64_t page = address / SHADOW_BLOCK_SIZE, bit = BIT(page % GROUP_PAGES);
	const struct page_group *group = group_of(shadow, page);
	struct iovec here = { block->bytes, SHADOW_BLOCK_SIZE },
		     there = { (void *)(uintptr_t)address, SHADOW_BLOCK_SIZE };

	block->has_code = false;
	if (group->present & bit) {
		ssize_t size = process_vm_readv(shadow->tid, &here, 1, &there, 1, 0);

		shadow->is_forbidden = size < 0 && (errno == EPERM || errno == ENOSYS);
		return size == SHADOW_BLOCK_SIZE;
	}
	memset(block->bytes, 0, SHADOW_BLOCK_SIZE);
	return !(group->swapped & bit) && is_anonymous(shadow, address);
}

static bool has_unknown(const struct shadow *shadow, uint64_t address, size_t size)
{
	vec_for_each (range, &shadow->unknown)
		if (address < range->end && address + size > range->start)
			return true;
	return false;
}

static void *refuse(struct shadow *shadow, enum burst_ending why)
{
	shadow->refusal = why;
	return NULL;
}

/* The block with `size` bytes at `address`. One that has unknown bytes is never among the recent ones. */
static struct shadow_block *block_at(struct shadow *shadow, uint64_t address, size_t size)
{
	uint64_t number = address / SHADOW_BLOCK_SIZE, start = number * SHADOW_BLOCK_SIZE;
	struct shadow_block *block = shadow_recent(shadow, address, size);

	if (block)
		return block;
	if (has_unknown(shadow, address, size))
		return refuse(shadow, BURST_FULL);
	struct numbered_block *known = table_find(&shadow->blocks, &number);
	if (!known) {
		if (shadow->blocks.count == SHADOW_BLOCKS)
			return refuse(shadow, BURST_FULL);
		block = &shadow->room[shadow->blocks.count];
		if (!load(shadow, start, block))
			return refuse(shadow, BURST_AT_FAULT);
		known = table_insert(&shadow->blocks, &number, NULL);
		known->block = block;
	}
	if (!has_unknown(shadow, start, SHADOW_BLOCK_SIZE))
		shadow->recent[number % SHADOW_RECENT] = *known;
	return known->block;
}

static size_t part_in_block(uint64_t address, size_t size)
{
	return MIN(size, SHADOW_BLOCK_SIZE - address % SHADOW_BLOCK_SIZE);
}

static size_t read_parts(struct shadow *shadow, uint64_t address, uint8_t *bytes, size_t size, bool is_code)
{
	size_t done = 0;

	for (size_t part; done < size; done += part, address += part) {
		part = part_in_block(address, size - done);
		struct shadow_block *block = block_at(shadow, address, part);

		if (!block)
			break;
		block->has_code |= is_code;
		memcpy(bytes + done, block->bytes + address % SHADOW_BLOCK_SIZE, part);
	}
	return done;
}

bool shadow_read_slowly(struct shadow *shadow, uint64_t address, void *bytes, size_t size)
{
	return read_parts(shadow, address, bytes, size, false) == size;
}

size_t shadow_fetch(struct shadow *shadow, uint64_t address, uint8_t *bytes, size_t size)
{
	return read_parts(shadow, address, bytes, size, true);
}

bool shadow_write_slowly(struct shadow *shadow, uint64_t address, const void *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part, address += part) {
		part = part_in_block(address, size - done);
		struct shadow_block *block = block_at(shadow, address, part);

		if (!block)
			return false;
		uint8_t *place = block->bytes + address % SHADOW_BLOCK_SIZE;
		if (memcmp(place, (const uint8_t *)bytes + done, part) == 0)
			continue;
		memcpy(place, (const uint8_t *)bytes + done, part);
		shadow->has_changed = true;
		shadow->code_version += block->has_code;
	}
	return true;
}

bool shadow_forget(struct shadow *shadow, struct range range)
{
	shadow->has_changed = true;
	vec_for_each (known, &shadow->unknown)
		if (known->start <= range.start && range.end <= known->end)
			return true;
	if (shadow->unknown.count == MOST_UNKNOWN_RANGES)
		return refuse(shadow, BURST_FULL);
	vec_push(&shadow->unknown, range);
	memset(shadow->recent, 0, sizeof shadow->recent);
	shadow->code_version++;
	return true;
}

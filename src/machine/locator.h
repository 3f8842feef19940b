/*
 * Turns a sample's run-time addresses into offsets in modules. It remembers its last answers, which are
 * nearly always the next ones too. Each thread has its own, and makes a new one whenever the machine has
 * changed.
 */
#pragma once

#include "machine/code_address.h"
#include "machine/machine.h"
#include "perfdata/records/sample.h"

enum { LOCATOR_CACHE_SIZE = 16, LOCATOR_HINTS = 256 };

struct locator {
	const struct machine *machine;
	uint32_t pid, tid, comm;
	uint64_t stamp;

	/* Private. */
	struct range stamps; /* for which all of `recent` holds */
	const struct process *process;
	struct cached_range {
		uint64_t start, size;
		uint64_t bias; /* the offset less the address */
		uint32_t module;
		uint8_t asked, mode;
	} recent[LOCATOR_CACHE_SIZE];
	unsigned oldest;
	uint8_t hints[LOCATOR_HINTS]; /* by a hash of the address: which of `recent` answered last */
};

static inline struct locator locator_of(const struct machine *machine)
{
	return (struct locator){ .machine = machine };
}

void locator_change_task(struct locator *locator, uint32_t pid, uint32_t tid);
const struct cached_range *locator_search(struct locator *locator, uint64_t address, enum cpu_mode mode);

/* Later questions are about this thread at this time. */
static inline void locator_enter(struct locator *locator, uint32_t pid, uint32_t tid, uint64_t stamp)
{
	locator->stamp = stamp;
	if (tid != locator->tid || pid != locator->pid || !range_contains(locator->stamps, stamp))
		locator_change_task(locator, pid, tid);
}

/*
 * Some off-CPU samples have their pid and tid in each other's place. This puts them right, going by which of
 * the two is a process.
 */
void locator_settle_waiter(const struct machine *machine, struct sample *sample, uint64_t stamp);

static inline uint8_t *locator_hint(struct locator *locator, uint64_t address)
{
	enum { REGION_BITS = 16, HASH_SHIFT = 56 };

	return &locator->hints[(address >> REGION_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> HASH_SHIFT];
}

static inline bool cached_range_answers(const struct cached_range *known, uint64_t address,
					enum cpu_mode mode)
{
	return address - known->start < known->size && known->asked == mode;
}

static inline struct code_address cached_range_address(const struct cached_range *known, uint64_t address)
{
	return (struct code_address){ address + known->bias, known->module, known->mode, false };
}

/* What is known of the range around an address of code, good until the next question. */
static inline const struct cached_range *locator_range(struct locator *locator, uint64_t address,
						       enum cpu_mode mode)
{
	const struct cached_range *known = &locator->recent[*locator_hint(locator, address)];

	return __builtin_expect(cached_range_answers(known, address, mode), true)
		       ? known
		       : locator_search(locator, address, mode);
}

/* An address of code. With MODE_UNKNOWN, as for a branch's ends, it may be the user's or the kernel's. */
static inline struct code_address locator_code(struct locator *locator, uint64_t address, enum cpu_mode mode)
{
	return cached_range_address(locator_range(locator, address, mode), address);
}

/*
 * A return address without its signature, which fills the bits from the width of an address up. No record
 * says what that width is, so it is the greatest with which the address lies in code.
 */
uint64_t locator_strip_signature(struct locator *locator, uint64_t address, enum cpu_mode mode);

/* An address of data, in any mapping. */
struct code_address locator_data(const struct locator *locator, uint64_t address);

/*
 * Turns a sample's run-time addresses into places in modules. It remembers its last answers, which are nearly
 * always the next ones too. Each thread has its own, and makes a new one whenever the machine has changed.
 */
#pragma once

#include "perfdata/sample.h"
#include "profile/machine.h"

/* Where an address lies. It has no padding, so that it can be part of a table's key. */
struct place {
	uint64_t offset; /* as binary_address() wants it; the run-time address if the module is unknown */
	uint32_t module;
	uint16_t mode; /* enum cpu_mode */
	uint16_t is_return; /* in a call chain: the call is the instruction before */
};

enum { LOCATOR_MEMORY = 8 };

struct locator {
	const struct machine *machine;
	uint32_t pid, tid, comm;
	uint64_t stamp;

	/* Private. */
	struct range stamps; /* for which all that is remembered holds */
	const struct process *process;
	struct remembered {
		uint64_t start, size;
		uint64_t bias; /* the offset less the address */
		uint32_t module;
		uint8_t asked, mode;
	} recent[LOCATOR_MEMORY];
	unsigned oldest;
};

static inline struct locator locator_of(const struct machine *machine)
{
	return (struct locator){ .machine = machine };
}

void locator_change_task(struct locator *locator, uint32_t pid, uint32_t tid);
struct place locator_search(struct locator *locator, uint64_t address, enum cpu_mode mode);

/* Later questions are about this thread at this time. */
static inline void locator_enter(struct locator *locator, uint32_t pid, uint32_t tid, uint64_t stamp)
{
	locator->stamp = stamp;
	if (tid != locator->tid || pid != locator->pid || !range_contains(locator->stamps, stamp))
		locator_change_task(locator, pid, tid);
}

/* The remembered stretch that holds an address, or NULL. */
static inline const struct remembered *locator_recall(const struct locator *locator, uint64_t address,
						      enum cpu_mode mode)
{
	for (const struct remembered *at = locator->recent; at < locator->recent + LOCATOR_MEMORY; at++)
		if (address - at->start < at->size && at->asked == mode)
			return at;
	return NULL;
}

/* An address of code. With MODE_UNKNOWN, as for the ends of a branch, it may be the user's or the kernel's.
 */
static inline struct place locator_code(struct locator *locator, uint64_t address, enum cpu_mode mode)
{
	const struct remembered *known = locator_recall(locator, address, mode);

	return known ? (struct place){ address + known->bias, known->module, known->mode, false }
		     : locator_search(locator, address, mode);
}

/* An address of data, in any mapping. */
struct place locator_data(const struct locator *locator, uint64_t address);

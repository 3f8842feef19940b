/* What can be told of a sample's call chain from its addresses alone. */
#pragma once

#include "machine/locator.h"
#include "samples/info.h"

/* Whether frames in this mode, at the start of a chain, are those of a kernel entry after the sample. */
static inline bool chain_starts_too_late(const struct sample *sample, enum cpu_mode mode)
{
	return mode == MODE_KERNEL && sample->mode == MODE_USER && sample->event->may_interrupt_late;
}

/* The link register that was sampled beside a chain's user frames, if it was. */
static inline bool sample_link_register(const struct sample *sample, uint64_t *address)
{
	return sample->event->link_register && !sample->user_registers.is_32_bit &&
	       registers_get(&sample->user_registers, sample->event->link_register, address);
}

/*
 * A linked list that is taken for frames fills the whole chain with addresses from one part of the heap.
 * Returns the index of the last in a row that lies in `around`, as the one at `index` does.
 */
static inline uint32_t chain_last_within(struct words chain, uint32_t index,
					 const struct cached_range *around)
{
	struct range range = { around->start, MIN(around->start + around->size, CHAIN_FIRST_MARKER) };

	while (index + 1 < chain.count && words_at(chain, index + 1) - range.start < range.end - range.start)
		index++;
	return index;
}

/* A return address that may carry a signature. */
static inline struct code_address locate_signed_caller(uint64_t address, enum cpu_mode mode,
						       struct locator *locator)
{
	return locator_code(locator, locator_strip_signature(locator, address, mode), mode);
}

/* A quick test, true only of a user chain with no mapped caller. `words` are in the host's byte order. */
bool chain_is_garbage(const uint8_t *words, uint32_t count, struct locator *locator);

/* For chain_is_cut() alone. */
bool chain_fills_limit(const struct sample *sample, struct locator *locator);

/* Whether the kernel, or the processor's stack of calls, had no room for the outer callers. */
static inline bool chain_is_cut(const struct sample *sample, struct locator *locator)
{
	if (sample->event->call_stack_size)
		return sample_branch_count(sample) == sample->event->call_stack_size;
	return sample->chain.count >= sample->event->max_stack && chain_fills_limit(sample, locator);
}

/* Warns if `count` such chains are a noticeable part of the recording. */
void warn_of_cut_chains(const struct recording_info *recording, uint64_t count, struct warnings *warnings);

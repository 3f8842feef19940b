/*
 * The data address of each sample: the recorded one, or else one computed from the instruction that ran, with
 * the sample's registers where it needs any and has not overwritten them. They are found while the samples
 * are counted.
 */
#pragma once

#include "analysis/count/count.h"

struct observation {
	uint64_t address, time, period;
	int64_t from_code; /* the address less that of the instruction */
	struct code_address ip; /* of the instruction that made the access */
	uint32_t pid, tid, comm; /* the pid is 0 for the kernel's memory, which all processes share */
	uint32_t cpu; /* NO_ID if it was not recorded */
	uint32_t run; /* which of the merged recordings it is from */
	uint32_t interval; /* the nanoseconds that a running thread takes between samples; 0 if unknown */
	uint16_t event;
	uint8_t displacement; /* from the pointer that the instruction used, if that is small; else 0 */
	uint8_t size;
	bool writes : 1, is_hitm : 1;
};

struct observations {
	VEC(struct observation) list; /* in no order */
	uint64_t unknown_samples; /* on an access whose address cannot be had */
	bool has_addresses; /* or registers; without, only those of globals are known */
};

/* As count_samples(), and finds the addresses too. The caller frees their list, also after a failure.
 * `other` sees the samples too. */
MUST_USE struct error *count_with_addresses(struct profile *profile, struct observations *observations,
					    struct sample_source *source, struct code_store *code,
					    const struct profile_spec *spec,
					    const struct sample_consumer *other);

/* A few single samples, for a reader who wants to see what a row was made of. */
#pragma once

#include "profile/profile.h"

struct picked_sample {
	uint64_t rank; /* those with the smallest are kept */
	uint64_t time, period;
	struct code_address ip;
	struct thread_comm comm;
	uint32_t tid, cpu, event;
};

/* In time order. */
struct picked_samples {
	struct picked_sample *items;
	size_t count, capacity;
};

/* Either a random choice among the samples of some hits, or those of a thread that are nearest to one. */
struct sample_wish {
	size_t most;
	const struct profile_spec *spec; /* that the hits were counted with */
	VEC(const struct hit *) hits;
	const struct picked_sample *around;
	uint64_t reach; /* from that, in nanoseconds */
};

/* What reading a recording has met: its records of each type, and its gaps. */
#pragma once

#include "base/vec.h"
#include "perfdata/format.h"

/* What a thread counted of an event, as `perf record -s` notes it when the thread ends. */
struct thread_reading {
	uint32_t pid, tid, event;
	uint64_t value;
};

/* The records that were read so far. */
struct record_counts {
	uint64_t by_type[RECORD_TYPE_COUNT];
	uint64_t unknown; /* of any other type */
	uint64_t lost_in_buffers, lost_samples; /* as LOST and LOST_SAMPLES records tell */
	uint64_t trace_bytes;
	VEC(uint64_t) lost_by_event; /* may be shorter than the list of events */
	VEC(struct thread_reading) of_threads; /* a thread may have several for one event */
};

/* The causes of gaps in a recording whose size in samples is unknown. */
enum gap_cause {
	GAP_CUT = 1 << 0,
	GAP_DAMAGE = 1 << 1,
	GAP_THROTTLING = 1 << 2,
	GAP_OVERWRITING = 1 << 3,
	GAP_IN_TRACE = 1 << 4,
};

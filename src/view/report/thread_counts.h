/* What each thread counted of each event, in a recording of `perf record -s`. */
#pragma once

#include "samples/info.h"
#include "view/cell.h"

struct counted_thread {
	struct counted_task {
		uint32_t pid, tid;
	} key;
	uint64_t *values; /* for each event */
};

/* Both in the order in which the recording first names them. */
struct thread_counts {
	VEC(const struct event *) events;
	struct table threads; /* of struct counted_thread */
	struct arena arena;
};

/* Once the recording is read. It warns if there are none. */
void thread_counts_init(struct thread_counts *counts, const struct recording_info *recording,
			struct warnings *warnings);
void thread_counts_deinit(struct thread_counts *counts);

/* A row for each thread or, with `is_raw`, for each of its events. */
struct cell_table thread_count_cells(const struct thread_counts *counts, bool is_raw);

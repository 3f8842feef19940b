/* Turns a batch of a recording's records into samples for the consumers, on all threads. */
#pragma once

#include "samples/delivery.h"
#include "samples/file/source.h"

struct file_worker {
	struct delivery delivery;
	uint64_t unreadable_samples;
	char apart[HOST_CACHE_LINE]; /* keeps the next worker's hot members off this one's cache line */
};

/* Each delivers the next batch, and returns false if there was none. */
bool read_unordered(struct file_source *file, struct consumers consumers);
bool read_in_order(struct file_source *file, struct consumers consumers);
bool read_raw(struct file_source *file, struct consumers consumers);

/* For those, once they have their batch. */
void file_source_begin_batch(struct file_source *file, struct consumers consumers);

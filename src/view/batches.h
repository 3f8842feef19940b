/*
 * The text of many items, such as rows or functions, made on all threads and handed over in order. It is made
 * in batches, so memory holds a few of those however many items there are.
 */
#pragma once

#include "base/buffer.h"
#include "base/threads/progress.h"

/* Where the text goes. One thread calls `take` at a time, and no more once it has returned false. */
struct text_sink {
	bool (*take)(void *context, const struct buffer *text);
	void *context;
	bool takes_single_items; /* so that it can stop after any of them */
};

struct batch_source {
	void *context;
	size_t item_count;
	uint64_t (*cost)(void *context, size_t item);
	uint64_t batch_cost; /* a batch ends with the item that brings it to this */
	void (*write)(void *context, struct range items, struct buffer *out, unsigned worker);
	struct progress *progress; /* counts the items that were taken; may be NULL */
};

/* Returns how many items the sink took. */
size_t batches_write(const struct batch_source *source, struct text_sink sink, unsigned threads);

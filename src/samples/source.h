/*
 * The sending end of the sample stream. A source keeps the recorded machine up to date, and hands its samples
 * to consumers in batches. One kind reads them from files (file/source.h). Another, such as a decoder of
 * traces, fills in this struct and passes each sample that it makes to deliver_sample() (delivery.h).
 */
#pragma once

#include "base/threads/progress.h"
#include "samples/consumer.h"
#include "samples/info.h"
#include "samples/parallelism.h"

/* Each sample goes to them in this order. */
struct consumers {
	const struct sample_consumer *items;
	size_t count;
};

/*
 * Only code tells what a thread waited for. This sees every stretch, on any thread and before any filter. It
 * sets the `stretch` of a wait, and leaves its sample with the user's frames alone.
 */
struct wait_describer {
	void *context;
	void (*begin_batch)(void *context);
	void (*describe)(void *context, unsigned worker, struct located_sample *located,
			 const struct wait_evidence *evidence);
};

/* Sees each record of a raw reading (see file/raw.h) before any consumer does. False ends the stream. */
struct record_watcher {
	void *context;
	bool (*see)(void *context, struct raw_record raw, uint64_t stamp);
};

struct sample_source {
	struct recording_info info; /* as of the last batch */
	struct machine machine;
	struct filter filter;
	const struct parallelism *parallelism; /* for this batch's samples; NULL if nothing reads it */
	unsigned threads;
	struct progress *progress;
	bool has_ended;

	struct record_watcher watcher; /* optional */

	/* With --wall, whoever reads the source sets these first. */
	struct wait_describer describer;
	struct time_slices slices; /* unless their quantum is 0, stretches are cut at their ends */

	/* Delivers the next batch. False if there is none, which for a live source may be so only for now. */
	bool (*step)(struct sample_source *source, struct consumers consumers);

	/* After the last step: warns of all that was lost or damaged, and fails if reading did. */
	struct error *(*finish)(struct sample_source *source);

	/* Tells a live source that nothing came for a while, so that it holds no sample back. */
	void (*flush)(struct sample_source *source);
};

/* Delivers all samples. `stage` is what the progress is called meanwhile. */
MUST_USE struct error *source_read(struct sample_source *source, struct consumers consumers,
				   const char *stage);

#define for_each_consumer(consumer, consumers) \
	for (const struct sample_consumer *consumer = (consumers).items; \
	     (consumer) < (consumers).items + (consumers).count; (consumer)++)

/* Calls each consumer's `begin_batch`. */
void consumers_begin_batch(struct consumers consumers);

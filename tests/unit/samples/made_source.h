/* A source that reads no file, like a decoder of traces: it delivers a list of samples, one a batch. */
#pragma once

#include "../perfdata/bytes.h"

#include "analysis/count/count.h"
#include "samples/delivery.h"

struct made_sample {
	uint64_t ip, time, period;
	uint32_t tid;
};

struct made_source {
	struct sample_source source;
	const struct made_sample *samples;
	size_t count, next;
	struct header header;
	struct filter_options filters;
	struct binary_search search;
	struct warnings warnings;
	struct progress progress;
	struct delivery deliveries[2];
	struct code_store code;
	struct profile profile;
};

/* The two workers take turns, so that their tables have to be merged. */
static inline bool made_step(struct sample_source *source, struct consumers consumers)
{
	struct made_source *made = (struct made_source *)source;
	unsigned worker = made->next % 2;

	if (made->next == made->count)
		return false;
	struct made_sample next = made->samples[made->next++];
	consumers_begin_batch(consumers);
	delivery_begin(&made->deliveries[worker], source, consumers, worker);
	made->deliveries[worker].located.sample = (struct sample){ .event = made->header.events.items[0],
								   .ip = next.ip,
								   .time = next.time,
								   .period = next.period,
								   .pid = 1,
								   .tid = next.tid,
								   .mode = MODE_USER };
	deliver_sample(&made->deliveries[worker], next.time);
	return true;
}

static inline struct error *made_finish(UNUSED struct sample_source *source)
{
	return NULL;
}

/* `tids` is --tid, and may be NULL. */
static inline struct made_source *made_source_create(const struct made_sample *samples, size_t count,
						     const char *tids)
{
	struct made_source *made = xcalloc(1, sizeof *made);

	made->samples = samples;
	made->count = count;
	made->filters.tids = tids;
	warnings_init(&made->warnings);
	make_header(&made->header, &(struct bytes){ .big_endian = HOST_IS_BIG_ENDIAN },
		    &(struct attr){ .fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME }, 1);
	made->source = (struct sample_source){
		.info = { .name = "made", .header = &made->header, .filters = &made->filters },
		.threads = 2,
		.progress = &made->progress,
		.step = made_step,
		.finish = made_finish
	};
	assert_null(filter_init(&made->source.filter, &made->filters, &made->header));
	machine_init(&made->source.machine, &made->header,
		     binary_finder_create(&made->search, &made->warnings), &made->warnings);
	machine_start(&made->source.machine, &made->header, "made");
	made->code = (struct code_store){ .search = &made->search,
					  .warnings = &made->warnings,
					  .progress = &made->progress,
					  .threads = 1 };
	code_store_init(&made->code, &made->source.machine);
	return made;
}

static inline void made_source_count(struct made_source *made, struct count_request request)
{
	assert_null(count_samples(&made->profile, &made->source, &made->code, request));
}

static inline void made_source_destroy(struct made_source *made)
{
	profile_deinit(&made->profile);
	code_store_deinit(&made->code);
	delivery_deinit(&made->deliveries[0]);
	delivery_deinit(&made->deliveries[1]);
	binary_finder_destroy(made->source.machine.finder);
	machine_deinit(&made->source.machine);
	filter_deinit(&made->source.filter);
	header_deinit(&made->header);
	warnings_deinit(&made->warnings);
	free(made);
}

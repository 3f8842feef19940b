/* The way of one sample from any source to its consumers: filtering, locating, and splitting a group. */
#pragma once

#include "samples/source.h"

/* In time order, the samples of threads that run side by side come in turns. */
enum { KEPT_LOCATORS = 64 };

/* How one worker of a source hands samples over. */
struct delivery {
	struct located_sample located; /* the source fills in its `sample` */

	/* Private. */
	const struct sample_source *source;
	const struct parallelism *parallelism;
	struct consumers consumers;
	unsigned worker, locator_mask;
	bool filters_moments, filters_tasks;
	struct locator locators[KEPT_LOCATORS];
};

/* Call it before each batch, when the machine is ready. The delivery starts out zeroed. */
void delivery_begin(struct delivery *delivery, const struct sample_source *source, struct consumers consumers,
		    unsigned worker);
void delivery_deinit(struct delivery *delivery);

/* The rare halves of deliver_sample(). The second returns whether the sample's task is filtered out. */
void delivery_read_group(struct delivery *delivery);
bool delivery_filters_out(struct delivery *delivery);

/* The first step of deliver_sample(): finds the thread's name and mappings, and the events that it counts
 * for. */
static ALWAYS_INLINE void delivery_enter(struct delivery *delivery, uint64_t stamp)
{
	struct located_sample *located = &delivery->located;
	const struct sample *sample = &located->sample;
	struct locator *locator = located->locator =
		&delivery->locators[sample->tid & delivery->locator_mask];

	locator_enter(locator, sample->pid, sample->tid, stamp);
	located->comm =
		(struct thread_comm){ locator->comm, locator->comm == COMM_UNNAMED ? sample->tid : 0 };
	located->readings.items[0] = (struct event_reading){ sample->event, sample->period };
	located->readings.count = 1;
}

/* Its last step. */
static ALWAYS_INLINE void delivery_pass_on(struct delivery *delivery)
{
	delivery->located.unwound.count = 0;
	for_each_consumer (consumer, delivery->consumers)
		consumer->take(consumer->context, delivery->worker, &delivery->located);
}

/* Filters and locates the sample, and gives it to each consumer. Returns whether it passed the filter. */
static ALWAYS_INLINE bool deliver_sample(struct delivery *delivery, uint64_t stamp)
{
	struct located_sample *located = &delivery->located;
	struct sample *sample = &located->sample;

	if (delivery->filters_moments && !filter_admits_moment(&delivery->source->filter, sample))
		return false;
	if (sample->event->is_off_cpu)
		locator_settle_waiter(&delivery->source->machine, sample, stamp);
	delivery_enter(delivery, stamp);
	if (sample->counters.count)
		delivery_read_group(delivery);
	if (delivery->parallelism)
		located->parallelism = sample->tid ? parallelism_at(delivery->parallelism, stamp) : 0;
	if (delivery->filters_tasks && delivery_filters_out(delivery))
		return false;
	located->ip = locator_code(located->locator, sample->ip, sample->mode);
	delivery_pass_on(delivery);
	return true;
}

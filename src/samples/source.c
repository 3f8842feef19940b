#include "samples/source.h"

#define for_each_consumer(consumer, consumers) \
	for (const struct sample_consumer *consumer = (consumers).items; \
	     (consumer) < (consumers).items + (consumers).count; (consumer)++)

struct error *source_read(struct sample_source *source, struct consumers consumers, const char *stage)
{
	progress_begin(source->progress, stage, source->info.size);
	while (source->step(source, consumers))
		continue;
	return source->finish(source);
}

void consumers_begin_batch(struct consumers consumers)
{
	for_each_consumer (consumer, consumers) {
		assert(!consumer->in_order || consumer == consumers.items);
		if (consumer->begin_batch)
			consumer->begin_batch(consumer->context);
	}
}

void delivery_begin(struct delivery *delivery, const struct sample_source *source, struct consumers consumers,
		    unsigned worker)
{
	delivery->source = source;
	delivery->consumers = consumers;
	delivery->worker = worker;
	delivery->filters_tasks = filter_selects_tasks(&source->filter);
	delivery->locator_mask = consumers.items->in_order ? KEPT_LOCATORS - 1 : 0;
	delivery->located.sample.event = NULL;
	for (unsigned i = 0; i <= delivery->locator_mask; i++)
		delivery->locators[i] = locator_of(&source->machine);
}

void delivery_deinit(struct delivery *delivery)
{
	vec_deinit(&delivery->located.readings);
}

static void list_readings(struct located_sample *located, const struct header *header)
{
	const struct sample *sample = &located->sample;

	located->readings.count = 0;
	if (!sample->counters.count) {
		vec_push(&located->readings, (struct event_reading){ sample->event, sample->period });
		return;
	}
	for (uint32_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter(sample, header, i);

		if (counter.event && counter.value)
			vec_push(&located->readings, (struct event_reading){ counter.event, counter.value });
	}
}

bool deliver_sample(struct delivery *delivery, uint64_t stamp)
{
	const struct sample_source *source = delivery->source;
	struct located_sample *located = &delivery->located;
	struct sample *sample = &located->sample;

	if (!filter_admits_moment(&source->filter, sample))
		return false;
	if (sample->event->is_off_cpu)
		locator_settle_waiter(&source->machine, sample, stamp);
	struct locator *locator = located->locator =
		&delivery->locators[sample->tid & delivery->locator_mask];
	locator_enter(locator, sample->pid, sample->tid, stamp);
	located->comm =
		(struct thread_comm){ locator->comm, locator->comm == COMM_UNNAMED ? sample->tid : 0 };
	list_readings(located, source->machine.header);

	if (delivery->filters_tasks &&
	    !filter_admits_task(&source->filter, &source->machine, sample->pid, sample->tid, locator->comm)) {
		for_each_consumer (consumer, delivery->consumers)
			if (consumer->take_filtered)
				consumer->take_filtered(consumer->context, delivery->worker, located);
		return false;
	}
	located->ip = locator_code(locator, sample->ip, sample->mode);
	located->unwound.count = 0;
	for_each_consumer (consumer, delivery->consumers)
		consumer->take(consumer->context, delivery->worker, located);
	return true;
}

#include "samples/delivery.h"

#include "perfdata/header/sockets.h"

void delivery_begin(struct delivery *delivery, const struct sample_source *source, struct consumers consumers,
		    unsigned worker)
{
	delivery->source = source;
	delivery->parallelism = source->parallelism;
	delivery->consumers = consumers;
	delivery->worker = worker;
	vec_reserve(&delivery->located.readings, 1);
	delivery->filters_moments = source->filter.cpus.ranges.count || source->filter.times.ranges.count;
	delivery->filters_tasks = filter_selects_tasks(&source->filter);
	delivery->locator_mask =
		consumers.items->in_order || source->info.header->wall ? KEPT_LOCATORS - 1 : 0;
	delivery->located.sample.event = NULL;
	for (unsigned i = 0; i <= delivery->locator_mask; i++)
		delivery->locators[i] = locator_of(&source->machine);
}

void delivery_deinit(struct delivery *delivery)
{
	vec_deinit(&delivery->located.readings);
}

void delivery_read_group(struct delivery *delivery)
{
	struct located_sample *located = &delivery->located;

	located->readings.count = 0;
	for (uint32_t i = 0; i < sample_counter_count(&located->sample); i++) {
		struct counter counter =
			sample_counter(&located->sample, delivery->source->machine.header, i);

		if (counter.event && counter.value)
			vec_push(&located->readings, (struct event_reading){ counter.event, counter.value });
	}
}

bool delivery_filters_out(struct delivery *delivery)
{
	const struct sample_source *source = delivery->source;
	const struct located_sample *located = &delivery->located;

	if (filter_admits_task(&source->filter, &source->machine, located->sample.pid, located->sample.tid,
			       located->comm.comm) &&
	    number_list_admits(&source->filter.parallelisms, located->parallelism) &&
	    (!source->filter.sockets.ranges.count ||
	     number_list_admits(&source->filter.sockets,
				(uint32_t)socket_of_cpu(source->machine.header, located->sample.cpu))))
		return false;
	for_each_consumer (consumer, delivery->consumers)
		if (consumer->take_filtered)
			consumer->take_filtered(consumer->context, delivery->worker, located);
	return true;
}

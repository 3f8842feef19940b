#include "samples/file/sifting.h"

#include "base/text.h"

static struct error *find_event(const struct event **found, const struct recording_info *recording,
				const char *option, const char *name)
{
	if (!name)
		return NULL;
	vec_for_each (event, &recording->header->events) {
		if (text_equal((*event)->recorded_name, name) || text_equal((*event)->name, name)) {
			*found = *event;
			return NULL;
		}
	}
	struct error *error =
		error_usage("%s event not found (%s). Those of %s are", option, name, recording->name);
	vec_for_each (event, &recording->header->events)
		error = error_append(error, "%s %s", (*event)->index ? "," : "", (*event)->recorded_name);
	return error;
}

struct error *sifting_init(struct sifting *sifting, const struct recording_info *recording, bool stitches,
			   struct warnings *warnings)
{
	*sifting = (struct sifting){ .shows_switches = recording->filters->shows_switches };
	vec_for_each (event, &recording->header->events)
		sifting->stitches |= stitches && event_can_be_stitched(*event);
	if (stitches && !sifting->stitches)
		warnings_add(warnings,
			     "%s: --stitch-lbr finds no stacks of calls that say where they lay in the "
			     "processor. Record with --call-graph lbr, on Linux 5.7 or later.",
			     recording->name);
	struct error *error = find_event(&sifting->on, recording, "switch-on", recording->filters->switch_on);
	sifting_restart(sifting);
	return error ? error
		     : find_event(&sifting->off, recording, "switch-off", recording->filters->switch_off);
}

void sifting_deinit(struct sifting *sifting)
{
	stitching_deinit(&sifting->stitching);
	arena_deinit(&sifting->arena);
}

void sifting_restart(struct sifting *sifting)
{
	sifting->is_off = sifting->on;
	stitching_deinit(&sifting->stitching);
	stitching_init(&sifting->stitching);
}

/* As in perf: for `script`, a sample that it would print; else any within --time. */
static bool may_switch(struct delivery *delivery, struct record record, uint64_t stamp)
{
	const struct sample_consumer *first = delivery->consumers.items;
	struct consumers consumers = delivery->consumers;
	struct located_sample *located = &delivery->located;

	if (!sample_parse(&located->sample, delivery->source->machine.header, record))
		return false;
	if (!first->in_order || !first->in_order->admits)
		return number_list_admits(&delivery->source->filter.times, located->sample.time);
	delivery->consumers.count = 0; /* so it is only filtered and located */
	bool is_shown =
		deliver_sample(delivery, stamp) && first->in_order->admits(first->context, located->ip);
	delivery->consumers = consumers;
	return is_shown;
}

/* Whether what the record counted of this event is kept. */
static bool follow_switch(struct sifting *sifting, struct delivery *delivery, const struct event *event,
			  struct record record, uint64_t stamp)
{
	const struct event *awaited = sifting->is_off ? sifting->on : sifting->off;

	if (!awaited || event->counted_as != awaited->counted_as || !may_switch(delivery, record, stamp))
		return !sifting->is_off;
	sifting->is_off = !sifting->is_off;
	return sifting->shows_switches;
}

/* With leader sampling, a record has a sample of each event. Those left out get a count of 0 in a copy. */
static const uint8_t *switch_group(struct sifting *sifting, struct delivery *delivery, struct record record,
				   uint64_t stamp)
{
	const struct header *header = delivery->source->machine.header;
	uint8_t *copy = arena_copy(&sifting->arena, record.data, record.size);
	struct sample sample;
	bool is_any_kept = false;

	if (!sample_parse(&sample, header, record))
		return record.data;
	for (uint32_t i = 0; i < sample_counter_count(&sample); i++) {
		struct counter counter = sample_counter(&sample, header, i);

		if (counter.event && counter.value &&
		    follow_switch(sifting, delivery, counter.event, record, stamp))
			is_any_kept = true;
		else
			memset(copy + (counter.value_at - record.data), 0, sizeof counter.value);
	}
	return is_any_kept ? copy : NULL;
}

const uint8_t *sift_record(struct sifting *sifting, struct delivery *delivery, struct record record,
			   uint64_t stamp)
{
	const struct header *header = delivery->source->machine.header;
	const struct event *event = record.type == RECORD_SAMPLE ? header_event_of(header, record) : NULL;

	if (sifting->stitches)
		record = record_at(stitch_record(&sifting->stitching, header, record, &sifting->arena),
				   header->swap);
	if (!event || (!sifting->on && !sifting->off))
		return record.data;
	if (event->sample_type & SAMPLE_READ)
		return switch_group(sifting, delivery, record, stamp);
	return follow_switch(sifting, delivery, event, record, stamp) ? record.data : NULL;
}

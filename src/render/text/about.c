#include "render/text/about.h"

#include <inttypes.h>

#include "render/escape.h"

void render_about(struct buffer *out, const struct recording_info *recording)
{
	struct about about;

	about_init(&about, recording);
	buffer_text(out, "# ========\n");
	vec_for_each (fact, &about.facts) {
		buffer_printf(out, "# %s : ", fact->name);
		escape_text(out, fact->value);
		buffer_char(out, '\n');
	}
	buffer_text(out, "# ========\n#\n");
	about_deinit(&about);
}

void render_about_json(struct json *json, const struct recording_info *recording)
{
	struct about about;

	about_init(&about, recording);
	json_begin_array(json, "header");
	vec_for_each (fact, &about.facts) {
		json_begin_object(json, NULL);
		json_string(json, "name", fact->name);
		json_string(json, "value", fact->value);
		json_end_object(json);
	}
	json_end_array(json);
	about_deinit(&about);
}

static uint64_t all_records(const struct record_counts *counts)
{
	uint64_t total = counts->unknown;

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		total += counts->by_type[type];
	return total;
}

static uint64_t lost_of(const struct record_counts *counts, size_t event)
{
	return event < counts->lost_by_event.count ? counts->lost_by_event.items[event] : 0;
}

/* With no share if `total` is 0. */
static void render_count(struct buffer *out, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	buffer_printf(out, "%20s events: %10" PRIu64, name, count);
	if (total)
		buffer_printf(out, "  (%4.1f%%)", percent_of((double)count, (double)total));
	buffer_char(out, '\n');
}

void render_stats(struct buffer *out, const struct profile *profile)
{
	const struct record_counts *counts = &profile->recording.counts;
	uint64_t total = all_records(counts);

	buffer_printf(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		render_count(out, record_type_name(type), counts->by_type[type], total);
	render_count(out, "UNKNOWN", counts->unknown, total);
	for (size_t i = 0; i < profile->event_count; i++) {
		if (!profile->events[i].total.samples && !lost_of(counts, i))
			continue;
		escape_text(out, profile->recording.header->events.items[i]->name);
		buffer_text(out, " stats:\n");
		render_count(out, "SAMPLE", profile->events[i].total.samples, 0);
		render_count(out, "LOST_SAMPLES", lost_of(counts, i), 0);
	}
}

void render_stats_json(struct json *json, const struct profile *profile)
{
	const struct record_counts *counts = &profile->recording.counts;

	json_begin_object(json, "records");
	json_count(json, "TOTAL", all_records(counts));
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		if (counts->by_type[type])
			json_count(json, record_type_name(type), counts->by_type[type]);
	json_count(json, "UNKNOWN", counts->unknown);
	json_end_object(json);
	json_begin_array(json, "events");
	for (size_t i = 0; i < profile->event_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", profile->recording.header->events.items[i]->name);
		json_count(json, "samples", profile->events[i].total.samples);
		json_count(json, "period", profile->events[i].total.period);
		json_count(json, "lost_samples", lost_of(counts, i));
		json_end_object(json);
	}
	json_end_array(json);
}

void render_rough_count(struct buffer *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	buffer_printf(out, "%" PRIu64 "%c", count, *unit);
}

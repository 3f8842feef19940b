#include "render/json/parts.h"

#include <math.h>

void json_tally(struct json *json, struct tally tally)
{
	json_count(json, "samples", tally.samples);
	json_count(json, "period", tally.period);
}

void json_source_place(struct json *json, struct source_location place)
{
	json_string(json, "file", place.file ? place.file->path : NULL);
	if (place.file)
		json_count(json, "line", place.line);
	else
		json_null(json, "line");
}

void json_data_access(struct json *json, const char *key, const struct data_access *access)
{
	json_begin_object(json, key);
	json_string(json, "class", access_class_key(access->class));
	if (access->class == CLASS_UNKNOWN)
		json_string(json, "reason", unknown_reason_key(access->reason));
	if (access->class == CLASS_TYPED) {
		json_string(json, "type", access->type->name);
		json_count(json, "offset", access->offset);
		json_string(json, "field", access->path);
	}
	json_count(json, "size", access->size);
	json_bool(json, "reads", access->reads);
	json_bool(json, "writes", access->writes);
	json_end_object(json);
}

void json_run_sums(struct json *json, const struct run *sums, const struct profile *profile, uint32_t event)
{
	struct counter_layout layout = profile->events[event].counters;

	json_count(json, "count", sums->count);
	json_count(json, "timed_count", sums->timed_count);
	json_count(json, "cycles", sums->cycles);
	json_number(json, "average_cycles",
		    sums->timed_count ? (double)sums->cycles / (double)sums->timed_count : NAN);
	json_count(json, "min_cycles", sums->min_cycles);
	json_count(json, "max_cycles", sums->max_cycles);
	if (!sums->counters)
		return;
	json_begin_array(json, "counters");
	for (uint32_t i = 0; i < layout.count; i++) {
		const struct branch_counter *counter = &profile->counters.items[layout.first + i];

		json_begin_object(json, NULL);
		json_string(json, "event", counter->event->name);
		json_string(json, "letter", counter->letter);
		json_count(json, "sum", sums->counters[i].sum);
		json_bool(json, "saturated", sums->counters[i].is_saturated);
		json_end_object(json);
	}
	json_end_array(json);
}

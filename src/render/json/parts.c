#include "render/json/parts.h"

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
		json_string(json, "type", access->type->full_name);
		json_string(json, "short_type", access->type->name);
		json_count(json, "offset", access->offset);
		json_string(json, "field", access->path);
	}
	json_count(json, "size", access->size);
	json_bool(json, "reads", access->reads);
	json_bool(json, "writes", access->writes);
	json_end_object(json);
}

void json_measured(struct json *json, const char *key, uint64_t count, bool is_traced)
{
	if (is_traced)
		json_null(json, key);
	else
		json_count(json, key, count);
}

void json_run_sums(struct json *json, const struct run *sums, const struct profile *profile, uint32_t event)
{
	struct counter_layout layout = profile->events[event].counters;
	bool is_traced = branches_are_traced(&profile->events[event]);

	json_count(json, "count", sums->count);
	json_count(json, "timed_count", sums->timed_count);
	json_measured(json, "cycles", sums->cycles, is_traced);
	json_number(json, "average_cycles", run_average_cycles(sums));
	json_measured(json, "min_cycles", sums->min_cycles, is_traced);
	json_measured(json, "max_cycles", sums->max_cycles, is_traced);
	if (!sums->counters)
		return;
	json_each_index (json, "counters", i, layout.count) {
		const struct branch_counter *counter = &profile->counters.items[layout.first + i];

		json_string(json, "event", counter->event->name);
		json_string(json, "letter", counter->letter);
		json_count(json, "sum", sums->counters[i].sum);
		json_bool(json, "saturated", sums->counters[i].is_saturated);
	}
}

void json_keys(struct json *json, const struct report_plan *plan, const char *const *cells)
{
	if (!json_begin_object_if(json, "keys", cells))
		return;
	for (uint32_t i = 0; i < plan->keys.count; i++)
		json_string(json, plan->keys.items[i]->name,
			    sort_key_bare_text(plan->keys.items[i], cells[i]));
	json_end_object(json);
}

void json_bit_field(struct json *json, unsigned offset, unsigned size)
{
	if (!size)
		return;
	json_count(json, "bit_offset", offset);
	json_count(json, "bit_size", size);
}

void json_index(struct json *json, const char *key, uint32_t index)
{
	if (index == NO_INDEX)
		json_null(json, key);
	else
		json_count(json, key, index);
}

void json_warnings(struct json *json, struct warnings *warnings)
{
	size_t taken = warnings->taken;

	json_begin_array(json, "warnings");
	for (const char *warning; (warning = warnings_take(warnings));)
		json_string(json, NULL, warning);
	json_end_array(json);
	warnings->taken = taken;
}

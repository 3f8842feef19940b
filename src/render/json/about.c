/* --header and --stats. */
#include "render/json/documents.h"

void render_about_json(struct json *json, const struct recording_info *recording)
{
	struct about about;

	about_init(&about, recording);
	json_each (json, "header", fact, &about.facts) {
		json_string(json, "name", fact->name);
		json_string(json, "value", fact->value);
	}
	about_deinit(&about);
}

void render_stats_json(struct json *json, const struct profile *profile)
{
	const struct record_stats stats = record_stats_of(&profile->recording.counts);

	json_begin_object(json, "records");
	json_count(json, "TOTAL", stats.total);
	for (uint32_t type = 0; type <= RECORD_TYPE_COUNT; type++)
		if (stats.types[type].count || type == RECORD_TYPE_COUNT)
			json_count(json, stats.types[type].name, stats.types[type].count);
	json_end_object(json);
	json_each_index (json, "events", i, profile->event_count) {
		json_string(json, "name", profile->recording.header->events.items[i]->name);
		json_tally(json, profile_recorded(profile, i));
		json_count(json, "lost_samples", lost_samples_of(&profile->recording.counts, i));
	}
}

/* --header and --stats. */
#include <inttypes.h>

#include "render/text/views.h"

#define COUNT_FORMAT "%20s events: %10" PRIu64

void render_about(struct buffer *out, const struct recording_info *recording)
{
	struct about about;

	about_init(&about, recording);
	buffer_text(out, "# ========\n");
	vec_for_each (fact, &about.facts)
		print_line(out, "# %s : %s", fact->name, fact->value);
	buffer_text(out, "# ========\n#\n");
	about_deinit(&about);
}

void render_stats(struct buffer *out, const struct profile *profile)
{
	const struct record_stats stats = record_stats_of(&profile->recording.counts);

	buffer_printf(out, "\nAggregated stats:\n" COUNT_FORMAT "\n", "TOTAL", stats.total);
	array_for_each (type, stats.types, ARRAY_SIZE(stats.types))
		if (type->count)
			print_line(out, COUNT_FORMAT "  (%4.1f%%)", type->name, type->count, type->percent);
	for (size_t i = 0; i < profile->event_count; i++) {
		uint64_t samples = profile_recorded(profile, i).samples,
			 lost = lost_samples_of(&profile->recording.counts, i);

		if (samples || lost)
			print_line(out, "%s stats:", profile->recording.header->events.items[i]->name);
		if (samples)
			print_line(out, COUNT_FORMAT, "SAMPLE", samples);
		if (lost)
			print_line(out, COUNT_FORMAT, "LOST_SAMPLES", lost);
	}
}

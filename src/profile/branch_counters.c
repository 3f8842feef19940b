/* Which events a processor counted between two branches, and the letters that stand for them. */
#include "base/text.h"
#include "perfdata/header/features.h"
#include "profile/profile.h"

enum { LETTERS = 26 };

/* A to Z, then A0 to Z9, then NA. An event that is counted twice has one letter. */
static void add_counter(struct profile *profile, const struct event *event, unsigned *letters_used)
{
	struct branch_counter counter = { event, "" };

	vec_for_each (earlier, &profile->counters)
		if (earlier->event->type == event->type && earlier->event->config == event->config)
			memcpy(counter.letter, earlier->letter, sizeof counter.letter);
	if (!*counter.letter) {
		unsigned number = (*letters_used)++, series = number / LETTERS;

		counter.letter[0] = (char)(series > 10 ? 'N' : 'A' + number % LETTERS);
		counter.letter[1] = (char)(series > 10 ? 'A' : series ? '0' + series - 1 : '\0');
	}
	vec_push(&profile->counters, counter);
}

static unsigned counter_width(const struct header *header, const struct event *event,
			      struct warnings *warnings)
{
	const char *stated = feature_pmu_capability(header, event, "branch_counter_width");
	uint64_t width;

	if (stated && text_to_u64(stated, 10, &width) && width && width <= 32)
		return width;
	warnings_add(warnings, "the recording does not say how wide its branch counters are, so they are "
			       "left out. Record with perf 6.8 or later, and let it finish.");
	return 0;
}

void profile_describe_counters(struct profile *profile, const struct header *header,
			       struct warnings *warnings)
{
	unsigned letters_used = 0;

	vec_for_each (entry, &header->events) {
		const struct event *event = *entry;
		struct counter_layout *layout = &profile->events[event->leader].counters;

		if (!(event->branch_filter & BRANCH_COUNTERS))
			continue;
		if (!layout->count)
			*layout = (struct counter_layout){ profile->counters.count, 0,
							   counter_width(header, event, warnings) };
		if (layout->width && (layout->count + 1) * layout->width <= 64) {
			layout->count++;
			add_counter(profile, event, &letters_used);
		}
	}
	vec_for_each (event, &header->events)
		profile->events[(*event)->index].counters = profile->events[(*event)->leader].counters;
	vec_for_each (event, &header->events)
		if (!profile->events[(*event)->counted_as].counters.count)
			profile->events[(*event)->counted_as].counters =
				profile->events[(*event)->index].counters;
}

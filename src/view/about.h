/* What a recording says about itself (--header), and the records that it holds (--stats). */
#pragma once

#include "base/arena.h"
#include "samples/info.h"
#include "view/event_sets.h"

struct fact {
	const char *name, *value;
};

struct about {
	VEC(struct fact) facts; /* named as perf names them */
	struct arena arena;
};

void about_init(struct about *about, const struct recording_info *recording);
void about_deinit(struct about *about);

struct record_stats {
	uint64_t total;
	struct record_share {
		const char *name;
		uint64_t count;
		double percent;
	} types[RECORD_TYPE_COUNT + 1]; /* the last is "UNKNOWN" */
};

struct record_stats record_stats_of(const struct record_counts *counts);

static inline uint64_t lost_samples_of(const struct record_counts *counts, size_t event)
{
	return event < counts->lost_by_event.count ? counts->lost_by_event.items[event] : 0;
}

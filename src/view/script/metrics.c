#include "view/script/metrics.h"

#include "base/clock.h"

/* Either clock will do for TIME. */
#define TIME \
	{ \
		EVENT_SOFTWARE, SOFTWARE_CPU_CLOCK \
	}

/* Those of `perf stat`, by their names there. */
static const struct metric_formula {
	const char *name, *unit;
	struct generic_event {
		uint32_t type, config;
	} part, whole;
	double scale;
} formulas[] = {
	{ "insn_per_cycle",
	  "instructions",
	  { EVENT_HARDWARE, HARDWARE_INSTRUCTIONS },
	  { EVENT_HARDWARE, HARDWARE_CYCLES },
	  1 },
	{ "branch_miss_rate",
	  "%",
	  { EVENT_HARDWARE, HARDWARE_BRANCH_MISSES },
	  { EVENT_HARDWARE, HARDWARE_BRANCHES },
	  100 },
	{ "cycles_frequency", "GHz", { EVENT_HARDWARE, HARDWARE_CYCLES }, TIME, 1 },
	{ "branch_frequency", "M/sec", { EVENT_HARDWARE, HARDWARE_BRANCHES }, TIME, 1000 },
	{ "page_faults_per_second", "faults/sec", { EVENT_SOFTWARE, SOFTWARE_PAGE_FAULTS }, TIME, SECOND },
	{ "cs_per_second", "cs/sec", { EVENT_SOFTWARE, SOFTWARE_CONTEXT_SWITCHES }, TIME, SECOND },
	{ "migrations_per_second", "migrations/sec", { EVENT_SOFTWARE, SOFTWARE_MIGRATIONS }, TIME, SECOND },
};

_Static_assert(ARRAY_SIZE(formulas) <= MOST_METRICS, "a sample may have them all");

/* In the group that `leader` samples. NULL if there is none. */
static const struct event *member_of(const struct header *header, const struct event *leader,
				     struct generic_event wanted)
{
	bool is_time = wanted.type == EVENT_SOFTWARE && wanted.config == SOFTWARE_CPU_CLOCK;

	for (uint32_t i = 0; leader->sample_type & SAMPLE_READ && i < leader->group_size; i++) {
		const struct event *event = header->events.items[leader->index + i];

		if (is_time ? event_is_clock(event)
			    : event->type == wanted.type && (uint32_t)event->config == wanted.config)
			return event;
	}
	return NULL;
}

static double count_of(const struct located_sample *located, const struct event *event)
{
	vec_for_each (reading, &located->readings)
		if (reading->event == event)
			return (double)reading->period;
	return 0;
}

size_t metrics_of_sample(struct sample_metric metrics[MOST_METRICS], const struct located_sample *located)
{
	const struct header *header = located->locator->machine->header;
	size_t count = 0;

	array_for_each (formula, formulas, ARRAY_SIZE(formulas)) {
		const struct event *part = member_of(header, located->sample.event, formula->part);
		double whole = count_of(located, member_of(header, located->sample.event, formula->whole));

		if (part && whole > 0)
			metrics[count++] =
				(struct sample_metric){ formula->name, formula->unit,
							formula->scale * count_of(located, part) / whole };
	}
	return count;
}

bool header_has_metrics(const struct header *header)
{
	vec_for_each (event, &header->events)
		array_for_each (formula, formulas, ARRAY_SIZE(formulas))
			if (member_of(header, *event, formula->part) &&
			    member_of(header, *event, formula->whole))
				return true;
	return false;
}

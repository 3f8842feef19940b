/* The field `metric`: ratios of what the events of a group counted since its leader's last sample. */
#pragma once

#include "samples/consumer.h"

struct sample_metric {
	const char *name, *unit;
	double value;
};

enum { MOST_METRICS = 8 };

/* Returns how many it stored. */
size_t metrics_of_sample(struct sample_metric metrics[MOST_METRICS], const struct located_sample *located);

/* Whether any sample of the recording can have one. */
bool header_has_metrics(const struct header *header);

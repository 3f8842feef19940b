/*
 * What an event's samples mean on the PMU and the architecture that recorded them. It is decided here, once,
 * as the header is read. attr.precise_ip is a request that a PMU may ignore, and proves nothing.
 */
#pragma once

#include "perfdata/header/header.h"

/* Sets `precision` and the other members of the event that follow from its PMU. */
void pmu_interpret_event(const struct header *header, struct event *event);

/*
 * Where a processor has several kinds of core, one request becomes an event for each kind. This has all such
 * parts counted as the first of them, under one name.
 */
void pmu_join_hybrid_events(struct header *header);

/* Undoes that, for a command that is asked about the events as they were recorded. */
void pmu_part_hybrid_events(struct header *header);

/* Whether `name` is that of one part of a measurement. */
bool pmu_is_hybrid_part(const struct header *header, const char *name);

bool pmu_counts_cycles(const struct event *event);

/* Counts the branch stacks of samples: each taken branch as an edge, and the code between two as a run. */
#pragma once

#include "profile/count/values.h"

/* One worker's. All of it is private. */
struct branch_tables {
	struct table runs, edge_counts, traced_accesses;
	struct table contexts; /* those of the edges, numbered */
	struct branch_faults faults;
	uint32_t bursts; /* so far */
	struct arena arena;
};

void branch_tables_init(struct branch_tables *tables);
void branch_tables_deinit(struct branch_tables *tables);

struct branch_job {
	unsigned keep; /* enum keep; with none of the branch flags, records are only checked */
	struct sample_context context;
	struct counter_layout counters;
};

/* Returns how many of the sample's records could be trusted. */
uint32_t branch_tables_add(struct branch_tables *tables, const struct sample *sample,
			   const struct branch_job *job, struct locator *locator);

void branch_tables_merge(struct branch_tables *into, struct branch_tables *from,
			 const struct event_profile *events, struct value_sets *values);

/* Sets the profile's edges, runs, traced accesses and faults, in their order. */
void branch_tables_finish(struct branch_tables *tables, struct profile *profile, unsigned threads);

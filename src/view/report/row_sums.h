/* The inside of rows.c: one shard's items are added up into rows. */
#pragma once

#include "view/report/steps.h"

enum { SHARDS = 8 };

/* What is to be added to a row. */
struct row_task {
	uint32_t index; /* of the hit, the edge or the unmapped caller */
	uint32_t position; /* in the hit's chain, or one of these: */
};

#define OF_HIT UINT32_MAX
#define OF_EDGE (UINT32_MAX - 1)
#define OF_UNMAPPED (UINT32_MAX - 2)

/* In place of the number of a value, for a key of a level below the row's. */
#define NO_VALUE UINT64_MAX

struct row_entry {
	uint64_t hash;
	struct report_row *row;
};

struct value_entry {
	struct key_value value;
	struct shown_value *shown;
};

/* One shard's part of a table. */
struct part {
	struct table rows;
	struct table *values; /* one for each key */
	size_t hidden_rows;
};

struct shard {
	VEC(struct row_task) tasks;
	struct part *parts; /* one for each table */
	struct key_context keys;
	union row_value *values; /* of the item at hand, for each key */
	struct table place_costs;
	struct arena arena;
	char apart[HOST_CACHE_LINE];
};

/* Where an event's counts go. */
struct column_of_event {
	uint32_t table, member;
};

struct row_summing {
	struct report *report;
	const struct report_plan *plan;
	const struct profile *profile;
	struct column_of_event *events;
	struct report_places places;
	struct shard shards[SHARDS];
	unsigned shard_count;
	bool is_dealt_by_source;
};

/* Where in its chain the hit itself is. */
uint32_t own_position_of(const struct report_plan *plan, struct hit_places places);

/* Of a task that is a hit's. */
struct item row_task_item(const struct row_summing *summing, struct row_task task);

void row_sums_add_children(const struct row_summing *summing, struct row_sums *sums,
			   const struct sample_context *context, uint64_t period);

/* For parallel_for(), with a row_summing. It uses up the shard's tasks. */
void sum_shard(void *context, size_t index, unsigned worker);

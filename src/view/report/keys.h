/* The sort keys of a report. A new one is a row in the table of keys.c, and two small functions. */
#pragma once

#include "analysis/attribution/attribution.h"
#include "code/locations.h"
#include "view/labels.h"

/* One thing that was counted, as the keys see it. */
struct item {
	const struct sample_context *context;
	const struct code_location *location; /* of a branch, its target */
	const struct code_location *source; /* of a branch, else NULL */
	const struct edge_key *edge; /* likewise */
	const struct data_use *data; /* may be NULL */
	const struct hit_detail *detail; /* may be NULL */
};

/* Items with equal values share a row. Values are compared as bytes, and differ from run to run. */
struct key_value {
	uint64_t words[3];
};

struct key_context {
	struct study *study;
	struct labels labels;
	struct names names; /* for values that are texts */
	struct buffer scratch;
	bool full_paths;
};

enum key_trait {
	KEY_OF_SOURCE = 1 << 0, /* it is about a branch's source */
	KEY_NEEDS_BRANCHES = 1 << 1,
	KEY_NEEDS_TYPES = 1 << 2,
	KEY_SHOWS_SYMBOL = 1 << 3, /* its cell starts with a level, as "[.] " */
	KEY_SHOWS_FILE = 1 << 4,
	KEY_SHOWS_BINARY = 1 << 5,
	KEY_IS_NUMBER = 1 << 6, /* its first word orders it */
	KEY_SHOWS_SUM = 1 << 7, /* as in perf, rows go by each sample's weight and show the sum */
	KEY_TELLS_ADDRESSES = 1 << 8, /* code without a symbol has a row for each address */
	KEY_IS_FUNCTION = 1 << 9, /* equal values have an equal location_function_hash() */
};

enum { LEVEL_PREFIX_LENGTH = 4 };

struct sort_key {
	const char *name, *title;
	unsigned traits; /* enum key_trait */
	unsigned keep; /* enum keep */
	unsigned needs; /* enum debug_need */

	/* NULL where the cell's text is its value. */
	struct key_value (*value)(struct key_context *context, const struct item *item,
				  const struct code_location *location);
	void (*text)(struct key_context *context, const struct item *item,
		     const struct code_location *location, struct buffer *out);
};

/* By its name or, as in perf, by a start of it. NULL if there is none. */
const struct sort_key *sort_key_named(const char *name);

/* Adds all names, between spaces. */
void sort_keys_list(struct buffer *out);

void key_context_init(struct key_context *context, struct study *study, bool full_paths);
void key_context_deinit(struct key_context *context);

/* One that shares the settled labels of `context`, for another thread. */
struct key_context key_context_for_thread(const struct key_context *context);
void key_context_deinit_for_thread(struct key_context *context);

/* Tells the labels of what keys with these traits will show of a location. */
void key_context_add(struct key_context *context, const struct code_location *location, unsigned traits);

struct key_value sort_key_value(const struct sort_key *key, struct key_context *context,
				const struct item *item);
void sort_key_text(const struct sort_key *key, struct key_context *context, const struct item *item,
		   struct buffer *out);

/* A location's function, or its address, as a call graph shows it; and its "file:line". */
struct key_value location_function_value(struct key_context *context, const struct code_location *location);
uint64_t location_function_hash(const struct code_location *location); /* the same in every run; an unmapped
									  location needs only its place */
void location_function_text(struct key_context *context, const struct code_location *location,
			    struct buffer *out);
void location_line_text(struct key_context *context, const struct code_location *location,
			struct buffer *out);

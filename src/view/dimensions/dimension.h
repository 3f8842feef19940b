/*
 * A dimension is something that samples can be told apart by: a sort key of a report, and with that of the
 * browser, `diff` and their JSON, and perhaps a field of `script`. It is one row in one of this folder's
 * tables, which says what must be kept of each sample, how values are compared, and how they read. A copy of
 * a row that is changed at run time is a dimension too.
 */
#pragma once

#include "analysis/data/data_names.h"
#include "code/locations.h"
#include "view/dimensions/written.h"
#include "view/labels.h"

/* One thing that was counted: a hit, one of its callers, or a branch. */
struct item {
	const struct sample_context *context;
	const struct code_location *location; /* of a branch, its target */
	const struct code_location *source; /* of a branch, else NULL */
	const struct edge_key *edge; /* likewise */
	const struct hit_detail *detail; /* may be NULL */
	bool is_hit; /* only then do the fields about the sampled access apply */
	bool is_as_written; /* the report has such a key, so `sym` is never an inlined frame */
	const struct code_location *own_line; /* KEY_IS_OWN_LINE; NULL if there is none */
	const struct history_sums *branches; /* KEY_SUMS_BRANCHES: those of the whole row; else NULL */
	const struct code_location *parent; /* KEY_IS_PARENT: the frame that --parent matches, or NULL */
};

/* NULL if what it touched has none. */
static inline const struct data_name *item_data_name(const struct item *item)
{
	return item->detail ? item->detail->data : NULL;
}

/* Items with equal values share a row. Values are compared as bytes, and differ from run to run. */
struct key_value {
	uint64_t words[3];
};

/* What one thread needs to evaluate keys. */
struct key_context {
	struct code_store *code;
	const struct profile *profile;
	struct labels labels;
	struct names names; /* for values that are texts */
	struct buffer scratch;
	bool full_paths;
	bool full_names; /* of types and functions as written, as the debug data spells them */
	bool shows_nanoseconds;
	struct written_functions written; /* KEY_IS_WRITTEN_FUNCTION */
};

enum key_trait {
	KEY_OF_SOURCE = 1 << 0, /* it is about a branch's source */
	KEY_NEEDS_BRANCHES = 1 << 1,
	KEY_NEEDS_TYPES = 1 << 2,
	KEY_SHOWS_SYMBOL = 1 << 3, /* its cell starts with a level, as "[.] " */
	KEY_SHOWS_FILE = 1 << 4,
	KEY_SHOWS_BINARY = 1 << 5,
	KEY_IS_NUMBER = 1 << 6, /* its first word orders it */
	KEY_SHOWS_SUM = 1 << 7, /* as in perf, rows go by each sample's value and show the sum */
	KEY_TELLS_ADDRESSES = 1 << 8, /* code without a symbol has a row for each address */
	KEY_IS_FUNCTION = 1 << 9, /* equal values have an equal location_function_hash() */
	KEY_NEEDS_PROCESSOR = 1 << 10, /* it is what the processor measured of a branch, which no burst has */
	KEY_IS_WRITTEN_FUNCTION = 1 << 11,
	KEY_IS_OWN_LINE = 1 << 12,
	KEY_NAMES_DATA = 1 << 13, /* with KEY_NEEDS_TYPES: it follows pointers, along stacks too */
	KEY_ALIGNS_RIGHT = 1 << 14, /* its title too */
	KEY_SUMS_BRANCHES = 1 << 15, /* it parts no rows; its text is made of the item's `branches` */
	KEY_NEEDS_WALL = 1 << 20,
	KEY_IS_PARENT = 1 << 21,
	KEY_AS_WRITTEN =
		KEY_IS_WRITTEN_FUNCTION | KEY_IS_OWN_LINE, /* an inlined frame counts as a called one does */
};

enum { LEVEL_PREFIX_LENGTH = 4, SCRIPT_NUMBER_WIDTH = 16 };

/* What in the code a value stands for, so that `diff` can find it in another build. */
enum key_subject {
	OF_NO_CODE,
	OF_BINARY,
	OF_FUNCTION,
	OF_INSTRUCTION,
	OF_FILE,
	OF_LINE,
	OF_WRITTEN_FUNCTION,
	OF_OWN_LINE,
	OF_MEMBER
};

/* The parameters of a dimension's two functions. `value` is that of its field, if it has one. */
#define KEY_INPUTS \
	UNUSED struct key_context *context, UNUSED const struct item *item, \
		UNUSED const struct code_location *location, UNUSED const uint64_t *value

/* Where in a line of `script` a column stands. The address is the sample's, or its call chain. */
enum script_place { AFTER_EVENT, BEFORE_ADDRESS, AFTER_ADDRESS, AT_LINE_END };

/* A dimension as a field of `script`. Those of one place are printed in the order of their rows. */
struct script_column {
	const char *name; /* NULL if it is none */
	void (*print)(const struct located_sample *located,
		      struct buffer *out); /* with its spaces; NULL for nothing */
	enum script_place place;
	uint64_t recorded_as; /* any of these SAMPLE_ bits will do; 0 if it needs none */
	const char *attribute; /* what perf's messages call those */
	const char *remedy; /* the option of `perf record` that records it */
};

struct dimension {
	const char *name, *title; /* as a sort key; NULL if it is none */
	struct key_value (*value)(KEY_INPUTS); /* NULL where the text is the value */
	void (*text)(KEY_INPUTS, struct buffer *out);
	unsigned traits; /* enum key_trait */
	enum key_subject subject;

	/* What it takes. */
	const struct profile_field *field; /* may be NULL */
	unsigned keep; /* enum keep */
	unsigned needs; /* enum debug_need */

	struct script_column script;

	/* Whether the table of this event has its column; NULL if all have. */
	bool (*applies)(const struct dimension *key, const struct event *event);
};

/* Where it does not, all samples have one value, whose text is empty. */
static inline bool dimension_applies(const struct dimension *key, const struct event *event)
{
	return !key->applies || key->applies(key, event);
}

/* The tables, each of which ends with a zeroed row. */
extern const struct dimension task_dimensions[], code_dimensions[], branch_dimensions[], data_dimensions[],
	access_dimensions[], trace_dimensions[], waiting_dimensions[];

/* The row after `dimension` in all the tables; the first for NULL, and NULL after the last. */
const struct dimension *dimension_after(const struct dimension *dimension);

#define for_each_dimension(row) for (const struct dimension *row = NULL; ((row) = dimension_after(row));)

/* By its name or, as in perf, by a start of it. NULL if there is none. */
const struct dimension *sort_key_named(const char *name);

/* The traits of the keys in a list, as -s takes it. Unknown names have none. */
unsigned sort_keys_traits(const char *list);

/* A copy of `key` that cuts a recording so, if it is the key `time`. A quantum of 0 is the default. */
const struct dimension *dimension_with_slices(const struct dimension *key, struct time_slices slices,
					      struct arena *arena);

/* Adds all their names, between spaces. */
void sort_keys_list(struct buffer *out);

void key_context_init(struct key_context *context, struct code_store *code, const struct profile *profile,
		      bool full_paths);
void key_context_deinit(struct key_context *context);

/* One that shares the settled labels of `context`, for another thread. */
struct key_context key_context_for_thread(const struct key_context *context);
void key_context_deinit_for_thread(struct key_context *context);

/* As locations_resolve(); and settles the labels of what keys with these traits will show of them. */
void key_context_resolve(struct key_context *context, struct code_locations *locations, unsigned needs,
			 unsigned traits);

/* The end of a branch or the user's line that the key is about, or else the item's own location. */
static inline const struct code_location *sort_key_location(const struct dimension *key,
							    const struct item *item)
{
	if (key->traits & KEY_IS_OWN_LINE && item->own_line)
		return item->own_line;
	return key->traits & KEY_OF_SOURCE ? item->source : item->location;
}

/* Of the type or the function that keys with these traits show shortened; NULL if there is none. */
const char *item_full_name(const struct key_context *context, const struct item *item, unsigned traits);

struct key_value sort_key_value(const struct dimension *key, struct key_context *context,
				const struct item *item);
void sort_key_text(const struct dimension *key, struct key_context *context, const struct item *item,
		   struct buffer *out);

/* Such a text without its level or its padding. */
static inline const char *sort_key_bare_text(const struct dimension *key, const char *text)
{
	return text + (key->traits & KEY_SHOWS_SYMBOL ? LEVEL_PREFIX_LENGTH : strspn(text, " "));
}

/* For the tables. */

static inline struct key_value key_value_of(uint64_t first, uint64_t second)
{
	return (struct key_value){ { first, second, 0 } };
}

/* A word that equal texts share. */
static inline uint64_t key_word_of(struct key_context *context, const char *text)
{
	return (uintptr_t)names_intern(&context->names, text);
}

/* The two functions of a dimension that is its field's number, in decimal. */
struct key_value field_value(KEY_INPUTS);
void field_text(KEY_INPUTS, struct buffer *out);

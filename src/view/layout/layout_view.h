/* Layout advice and contended cache lines, ready to be shown: the numbers, and their sentences. */
#pragma once

#include "analysis/layout/advice.h"
#include "debuginfo/sources/sources.h"

struct member_names {
	const char **names;
	uint32_t count;
};

/* Some code, by name. */
struct code_label {
	struct resolved_address resolved;
	const char *function;
	struct source_location line; /* the innermost that is not in one of the system's headers */
};

/* A hot loop or function, and the lines of one object that it touches. */
struct layout_region {
	struct code_label code;
	bool is_loop, has_callees;
	double percent; /* of the profile */
	struct line_count before, after;
	struct member_names members;
};

struct layout_member {
	const char *name; /* NULL for a base class or an anonymous member */
	const char *declaration, *full_declaration; /* after name_shorten(), and before */
	uint64_t old_offset, offset, size;
	uint16_t bit_size;
	uint8_t bit_offset;
	uint32_t alignment; /* that the advice gives it, or 0 */
	bool is_hot;
	const char *held; /* why it may not move, in a word or two; NULL if it may */
};

struct layout_size {
	uint64_t size, holes;
	uint32_t alignment;
};

struct layout_note {
	const char *key, *text; /* a word for programs, and sentences for people */
};

/* A struct's definition in its new order. */
struct layout_declaration {
	const char *text; /* NULL if the language is neither C nor C++ */
	const char *original; /* the source text that it replaces; NULL if it was made from debug data */
	struct source_location place;
};

struct layout_type {
	const char *name, *full_name;
	uint64_t samples;
	double percent;
	enum verdict verdict;
	bool changes_layout; /* by that verdict */
	const char *summary; /* the verdict as a sentence */
	struct layout_size before, after;
	struct line_count saved; /* in percent */
	double most_gain; /* of the new layout, in percent of the view's `whole` */
	const char *cause; /* of VERDICT_NO_STALLS: what its time is put down to, as cause_key(); or NULL */
	VEC(struct layout_region) regions; /* the hottest first */
	VEC(struct layout_member) members; /* in the new order; today's if the verdict changes nothing */
	struct split split; /* its sentence is among the notes */
	struct member_names hot_members, cold_members; /* of a split */
	VEC(struct layout_note) notes;
	struct layout_declaration declaration;
	const char *caution; /* the note on construction, for whoever pastes that; may be NULL */
};

struct layout_sharer {
	const struct sharer *sharer;
	const char *thread; /* its name */
	const char *data; /* "stats.hits", "struct slot.count" */
	struct code_label code;
};

struct layout_line {
	const struct shared_line *line;
	const char *title; /* "False sharing between members of struct stats" */
	const char *remedy;
	const char *summary; /* that, and the most that it could gain */
	double most_gain;
	struct layout_sharer *sharers; /* one for each of the line's */
};

/* Where in the cache line its access begins. */
static inline uint64_t sharer_offset(const struct shared_line *line, const struct sharer *sharer)
{
	return sharer->address - line->address;
}

struct layout_view {
	unsigned cache_line;
	const char *skid_note; /* may be NULL */
	const struct event *gain_event; /* that gains are shares of; NULL for all events together */
	const char *whole; /* that in words: "the whole time" */
	VEC(struct layout_type) types; /* the hottest first */
	VEC(struct layout_line) lines; /* the costliest first */
	size_t hidden_types, hidden_lines; /* under the limit */
	const char *sharing_note; /* what could and could not be seen of sharing */
	struct sharing sharing;
	struct arena arena;
};

struct layout_options {
	const char *name; /* only types that answer to this; NULL for all */
	const char *const *pins;
	size_t pin_count;
	unsigned cache_line; /* 0 for that of the recorded machine */
	double percent_limit;
	struct source_search sources;
	bool warns_of_sources; /* that are missing or were edited */
};

/* Adds what the profile must be counted with, by count_with_addresses() and beside the evidence. */
void layout_view_ask(struct profile_spec *spec, const struct header *header);

/*
 * The attribution has types. `observations` may be empty; false sharing is then not found. Deinitialise the
 * view whether or not this fails.
 */
MUST_USE struct error *layout_view_build(struct layout_view *view, struct code_store *code,
					 const struct attribution *attribution,
					 struct observations *observations, const struct evidence *evidence,
					 const struct layout_options *options);
void layout_view_deinit(struct layout_view *view);

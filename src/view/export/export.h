/*
 * A profile as other tools want it: a flat list of samples, each with its line, its inlined frames, its
 * callers and its field. The order is fixed, so that what is written does not depend on threads.
 */
#pragma once

#include "analysis/attribution/attribution.h"
#include "code/locations.h"
#include "profile/fields.h"

struct export_options {
	enum skid_mode skid; /* with auto, fields are corrected and addresses are not, as in a report */
	unsigned max_stack;
	bool with_types, with_callers, with_comms, with_lines, with_inlines, counts_samples;
	bool with_times; /* and threads, for export_tracks_build(). It goes with no types, and no skid */
};

struct export_sample {
	const struct event *event;
	const char *comm; /* NULL unless asked for */
	const struct data_access *access; /* NULL unless types were asked for and it touches memory */
	const struct code_location **locations; /* its own, then its callers' */
	uint32_t depth;
	struct tally tally;
	uint64_t weight;
	struct task_ids task; /* zero unless `with_times` */

	/* With --wall. */
	enum thread_state_kind state;
	bool is_idle;
	const char *lock; /* may be NULL */
	const struct code_location *waiter; /* the frame that called the routine that waits; may be NULL */

	/* Private. */
	uint32_t hit_number;
};

struct export_view {
	struct code_store *code;
	const struct profile *profile;
	VEC(struct export_sample) samples; /* by event, binary and address; no two are alike */
	VEC(const struct event *) events; /* those that have any */
	bool counts_samples; /* in place of periods, where a format holds one number */
	bool is_wall;
	struct code_locations locations;
	struct arena arena;

	/* Private. */
	struct attribution attribution;
	VEC(uint32_t) by_hit_number; /* a sample's index plus one, as it was before any event was dropped */
	size_t dropped_before;
};

/* Adds what the profile must be counted with. */
void export_ask(struct profile_spec *spec, const struct header *header, struct export_options options);
void export_build(struct export_view *export, struct code_store *code, const struct profile *profile,
		  struct export_options options);
void export_deinit(struct export_view *export);

/* Keeps only the samples of the event of this name; with NULL, of the first event. */
MUST_USE struct error *export_keep_event(struct export_view *export, const char *name);

/* The sample that a hit is part of, by the hit's `number`; NULL if it is left out. */
const struct export_sample *export_sample_of_hit(const struct export_view *export, uint32_t number);

/* Of a location's frame; NULL if it has no name. */
const char *location_function_name(const struct code_location *frame);

/* The place of an event in `events`. */
size_t export_event_column(const struct export_view *export, const struct event *event);

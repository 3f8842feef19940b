/*
 * An export's samples through time, with a track for each thread. They come from the profile's slices of
 * time, so their number has a limit. Where a slice holds several, their order in it is not known.
 */
#pragma once

#include "view/export/export.h"

/* Some samples with one stack or, with --wall, a stretch whose length is its period. */
struct export_span {
	uint64_t start;
	const struct export_sample *sample;
	struct tally tally;
};

struct export_track {
	struct task_ids task;
	const char *name, *process_name; /* their last */
	VEC(struct export_span) spans; /* in order; stretches do not overlap */
};

struct export_tracks {
	const struct export_view *export;
	const struct event *event; /* NULL if there are no samples */
	VEC(struct export_track) list; /* by process and thread */
	struct range times;
	uint64_t quantum; /* the length of a slice */
	const char *user_colour, *kernel_colour; /* the caller may set them, for a format that has colours */
	struct arena arena;
};

/* Of an export `with_times` that keeps one event. Warns if times are coarse, or were not recorded. */
void export_tracks_build(struct export_tracks *tracks, const struct export_view *export);
void export_tracks_deinit(struct export_tracks *tracks);

/* A time in one state, and in one wait if it is any, whatever ran. */
struct export_phase {
	struct range times;
	const struct export_sample *sample; /* its first */
};

/* With --wall: the phase that starts with the span at `*index`, which moves past it. False at the end. */
bool export_next_phase(const struct export_track *track, size_t *index, struct export_phase *phase);

/*
 * For a reader that knows no weights: samples that all weigh the same, in time order. A stretch becomes one
 * for each millisecond. Where that would make too many, fewer are made, with a warning. To be freed.
 */
struct export_span *export_even_samples(const struct export_tracks *tracks, size_t *count);

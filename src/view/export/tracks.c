#include "view/export/tracks.h"

#include <inttypes.h>

#include "base/clock.h"

enum { MICROSECOND = 1000, MOST_EVEN_SAMPLES = 1 << 20 };

/* What one of the export's samples had in a slice of time, or throughout several. */
struct sliced_sample {
	const struct export_sample *sample;
	uint64_t slice;
	struct tally tally;
};

static int in_order(const void *left, const void *right)
{
	const struct sliced_sample *a = left, *b = right;

	return task_ids_compare(a->sample->task, b->sample->task)
		       ?: COMPARE(a->slice, b->slice)
				  ?: COMPARE(a->sample->state, b->sample->state) ?: COMPARE(a->sample, b->sample);
}

/* No two are alike. */
static struct sliced_sample *list_sliced(const struct export_view *export, size_t *count)
{
	const struct table *moments = &export->profile->hit_times.moments;
	struct sliced_sample *all = xreallocarray(NULL, moments->count, sizeof *all);
	size_t found = 0;

	table_for_each (const struct moment, moment, moments) {
		const struct export_sample *sample = export_sample_of_hit(export, moment->key.subject);

		if (sample)
			all[found++] = (struct sliced_sample){ sample,
							       moment->key.slice,
							       { moment->samples, moment->period } };
	}
	array_sort(all, found, in_order);
	*count = 0;
	array_for_each (each, all, found) {
		if (*count && in_order(&all[*count - 1], each) == 0)
			tally_add(&all[*count - 1].tally, each->tally);
		else
			all[(*count)++] = *each;
	}
	return all;
}

static const char *last_name(struct export_tracks *tracks, uint32_t tid)
{
	char room[COMM_TEXT_SIZE];

	return arena_strdup(&tracks->arena, machine_last_comm(tracks->export->profile->machine, tid, room));
}

static struct export_track *track_of(struct export_tracks *tracks, struct task_ids task)
{
	if (!tracks->list.count || task_ids_compare(vec_last(&tracks->list)->task, task) != 0)
		vec_push(&tracks->list, (struct export_track){ task, last_name(tracks, task.tid),
							       .process_name = last_name(tracks, task.pid) });
	return vec_last(&tracks->list);
}

static uint64_t track_end(const struct export_track *track)
{
	return track->spans.count ? vec_last(&track->spans)->start + vec_last(&track->spans)->tally.period
				  : 0;
}

/* Puts a stretch at `start`, or as soon after as there is room. */
static void add_stretch(struct export_track *track, uint64_t start, const struct sliced_sample *sliced)
{
	uint64_t end = track_end(track);

	if (track->spans.count && start <= end && vec_last(&track->spans)->sample == sliced->sample)
		tally_add(&vec_last(&track->spans)->tally, sliced->tally);
	else
		vec_push(&track->spans,
			 (struct export_span){ MAX(start, end), sliced->sample, sliced->tally });
}

/* How many from `first` on are of its thread and slice. */
static size_t slice_size(const struct sliced_sample *first, const struct sliced_sample *end)
{
	const struct sliced_sample *at = first;

	while (at < end && at->slice == first->slice &&
	       task_ids_compare(at->sample->task, first->sample->task) == 0)
		at++;
	return (size_t)(at - first);
}

/* Whether the thread's next slice, which starts at `next`, has the same sample. */
static bool goes_on(const struct sliced_sample *sliced, const struct sliced_sample *next, size_t count)
{
	struct sliced_sample key = { sliced->sample, .slice = sliced->slice + 1 };

	return count && bsearch(&key, next, count, sizeof key, in_order);
}

/* What came from the last slice goes first, and what goes on into the next goes last: both stay whole. */
static void add_stretches(struct export_track *track, const struct sliced_sample *first, size_t count,
			  const struct sliced_sample *end, struct range times)
{
	const struct sliced_sample *head = NULL, *tail = NULL;
	size_t next_count = slice_size(first + count, end);

	array_for_each (each, first, count) {
		if (track->spans.count && track_end(track) == times.start &&
		    vec_last(&track->spans)->sample == each->sample)
			head = each;
		else if (goes_on(each, first + count, next_count) &&
			 (!tail || each->tally.period > tail->tally.period))
			tail = each;
	}
	if (head)
		add_stretch(track, times.start, head);
	array_for_each (each, first, count)
		if (each != head && each != tail)
			add_stretch(track, times.start, each);
	if (tail)
		add_stretch(track, times.end - MIN(tail->tally.period, times.end - times.start), tail);
}

static void add_samples(struct export_track *track, const struct sliced_sample *first, size_t count,
			struct range times)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&track->spans,
			 (struct export_span){ times.start + (times.end - times.start) / count * i,
					       first[i].sample, first[i].tally });
}

static void warn_of_times(const struct export_tracks *tracks, uint64_t untimed, uint64_t total)
{
	const char *name = tracks->export->profile->recording.name;
	struct warnings *warnings = tracks->export->code->warnings;

	if (untimed)
		warnings_add(
			warnings,
			"%s: %.2f%% of %s was recorded without a time, and is put at the end of its threads. "
			"Record with `hotlens run`, or with `perf record -T`.",
			name, percent_of(untimed, total), tracks->event->name);
	if (tracks->quantum > MICROSECOND)
		warnings_add(warnings,
			     "%s has too much for exact times, so they are coarsened to %g ms, and the order "
			     "within that is lost. Totals are exact. Choose a part with --time or --tid.",
			     name, (double)tracks->quantum / MILLISECOND);
}

void export_tracks_build(struct export_tracks *tracks, const struct export_view *export)
{
	const struct time_table *table = &export->profile->hit_times;
	uint64_t quantum = table->quantum, untimed = 0, total = 0;
	uint64_t after_all = table->first <= table->last ? table->last / quantum + 1 : 0;
	size_t count;
	struct sliced_sample *all = list_sliced(export, &count), *end = all + count;

	*tracks = (struct export_tracks){ export, export->events.count ? export->events.items[0] : NULL,
					  .times.start = count ? UINT64_MAX : 0, .quantum = quantum };
	for (struct sliced_sample *first = all; first < end; first += count) {
		struct export_track *track = track_of(tracks, first->sample->task);
		uint64_t start = (first->slice == SLICE_UNTIMED ? after_all : first->slice) * quantum;

		count = slice_size(first, end);
		if (tracks->export->is_wall)
			add_stretches(track, first, count, end, (struct range){ start, start + quantum });
		else
			add_samples(track, first, count, (struct range){ start, start + quantum });
		array_for_each (each, first, count) {
			untimed += first->slice == SLICE_UNTIMED ? each->tally.period : 0;
			total += each->tally.period;
		}
		tracks->times.start = MIN(tracks->times.start, track->spans.items->start);
		tracks->times.end =
			MAX(tracks->times.end, tracks->export->is_wall ? track_end(track) : start + quantum);
	}
	free(all);
	if (tracks->event)
		warn_of_times(tracks, untimed, total);
}

void export_tracks_deinit(struct export_tracks *tracks)
{
	vec_for_each (track, &tracks->list)
		vec_deinit(&track->spans);
	vec_deinit(&tracks->list);
	arena_deinit(&tracks->arena);
}

bool export_next_phase(const struct export_track *track, size_t *index, struct export_phase *phase)
{
	if (*index == track->spans.count)
		return false;
	const struct export_span *span = &track->spans.items[*index];
	*phase = (struct export_phase){ { span->start, span->start }, span->sample };
	for (; *index < track->spans.count && span->start == phase->times.end; ++*index, span++) {
		const struct export_sample *sample = span->sample;

		if (sample != phase->sample &&
		    (sample->state > STATE_RUNNABLE || sample->state != phase->sample->state))
			break;
		phase->times.end += span->tally.period;
	}
	return true;
}

static uint64_t amount_of(const struct export_tracks *tracks, struct tally tally)
{
	return tracks->export->is_wall ? tally.period : tally.samples;
}

/* How many samples, or nanoseconds, each even sample stands for. */
static uint64_t even_unit(const struct export_tracks *tracks)
{
	uint64_t usual = tracks->export->is_wall ? MILLISECOND : 1, unit = usual;
	double total = 0;

	vec_for_each (track, &tracks->list)
		vec_for_each (span, &track->spans)
			total += (double)amount_of(tracks, span->tally);
	while (total / (double)unit > MOST_EVEN_SAMPLES && unit <= UINT64_MAX / 10)
		unit *= 10;
	if (unit > usual)
		warnings_add(
			tracks->export->code->warnings,
			"%s would make over a million samples, so each that is exported stands for %" PRIu64
			" %s. Choose a part with --time or --tid.",
			tracks->export->profile->recording.name, unit / usual,
			tracks->export->is_wall ? "ms" : "recorded ones");
	return unit;
}

/* The part of `whole` that `amount` is of `all`. */
static uint64_t share_of(uint64_t whole, uint64_t amount, uint64_t all)
{
	return (uint64_t)((unsigned __int128)whole * amount / all);
}

/*
 * Each stack gets a sample whenever its amount passes another unit, so its total is right to within one. They
 * start at different points of the first unit, so that many small stacks get their share too.
 */
struct export_span *export_even_samples(const struct export_tracks *tracks, size_t *count)
{
	const struct export_view *export = tracks->export;
	uint64_t *due =
		xreallocarray(NULL, export->samples.count, sizeof *due); /* the amount before its next */
	uint64_t unit = even_unit(tracks);
	VEC(struct export_span) even = { 0 };

	for (size_t i = 0; i < export->samples.count; i++)
		due[i] = hash_mix(hash_mix(0, i + 1), 0) % unit;
	vec_for_each (track, &tracks->list) {
		vec_for_each (span, &track->spans) {
			uint64_t amount = amount_of(tracks, span->tally),
				 *at = &due[span->sample - export->samples.items];
			uint64_t length = tracks->export->is_wall
						  ? amount
						  : (tracks->quantum - span->start % tracks->quantum);

			for (; *at < amount; *at += MIN(unit, UINT64_MAX - *at)) {
				uint64_t period = share_of(span->tally.period, *at + unit, amount) -
						  share_of(span->tally.period, *at, amount);

				vec_push(&even,
					 (struct export_span){ span->start + share_of(length, *at, amount),
							       span->sample,
							       { 1, period } });
			}
			*at -= amount;
		}
	}
	free(due);
	vec_sort_by_key(&even);
	*count = even.count;
	return even.items;
}

#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/missing.h"
#include "base/clock.h"
#include "base/text.h"
#include "perfdata/header/features.h"
#include "profile/fields.h"

/* Where the other runs have this many samples of an event each, a run without any did not record it. */
enum { SAMPLES_THAT_NO_RUN_LACKS = 20 };

void comparison_init(struct comparison *comparison, struct side *sides, size_t count)
{
	*comparison = (struct comparison){ .sides = sides, .side_count = count };
	symbol_matcher_init(&comparison->matcher);
	array_for_each (side, sides, count) {
		const struct recording_info *recording = side->recording = &side->source->info;

		side->name = side->command	 ? side->command
			     : recording->folder ? recording->folder
						 : recording->name;
	}
}

void comparison_deinit(struct comparison *comparison)
{
	array_for_each (side, comparison->sides, comparison->side_count) {
		for (size_t i = 0; i < MAX_THREADS; i++)
			vec_deinit(&side->watches[i].periods);
		matching_deinit(&side->matching);
	}
	free(comparison->sides);
	vec_deinit(&comparison->events);
	symbol_matcher_deinit(&comparison->matcher);
	arena_deinit(&comparison->arena);
}

struct error *comparison_require_branches(const struct comparison *comparison, const char *need,
					  const char *bursts_lack)
{
	struct error *error = NULL;

	for (uint32_t i = 0; i < comparison->side_count && !error; i++)
		error = recording_require_sampled_branches(comparison->sides[i].recording, need, bursts_lack);
	return error;
}

bool comparison_has_runs(const struct comparison *comparison)
{
	array_for_each (side, comparison->sides, comparison->side_count)
		if (side_run_count(side) > 1)
			return true;
	return false;
}

static void watch_sample(void *context, unsigned worker, struct located_sample *located)
{
	struct side_watch *watch = &((struct side *)context)->watches[worker];
	uint64_t time = located->sample.event->sample_type & SAMPLE_TIME ? located->sample.time : 0;

	watch->first_time = watch->first_time ? MIN(watch->first_time, time) : time;
	watch->last_time = MAX(watch->last_time, time);
	vec_for_each (reading, &located->readings) {
		double period = (double)reading->period;

		while (watch->periods.count <= reading->event->counted_as)
			vec_push(&watch->periods, (struct period_sums){ 0 });
		struct period_sums *sums = &watch->periods.items[reading->event->counted_as];
		sums->count++;
		sums->sum += period;
		sums->squares += period * period;
	}
}

/* Kish's design effect, rounded so that the order in which threads added it up cannot show. */
static double unevenness_of(const struct side *side, const struct event *event)
{
	enum { STEPS = 1024 };
	struct period_sums all = { 0 };

	array_for_each (watch, side->watches, side->source->threads) {
		if (event->index >= watch->periods.count)
			continue;
		all.count += watch->periods.items[event->index].count;
		all.sum += watch->periods.items[event->index].sum;
		all.squares += watch->periods.items[event->index].squares;
	}
	return all.sum > 0 ? round(STEPS * all.count * all.squares / (all.sum * all.sum)) / STEPS : 1;
}

struct time_span {
	uint64_t first, last;
};

static struct time_span time_span_of(const struct side *side)
{
	struct time_span span = { UINT64_MAX, 0 };

	array_for_each (watch, side->watches, side->source->threads) {
		if (watch->last_time) {
			span.first = MIN(span.first, watch->first_time);
			span.last = MAX(span.last, watch->last_time);
		}
	}
	return span;
}

static const char *host_of(const struct side *side)
{
	const char *name = feature_string(side->recording->header, FEATURE_HOSTNAME);

	return name ? name : "";
}

static bool took_turns(const struct side *one, const struct side *other)
{
	struct time_span a = time_span_of(one), b = time_span_of(other);

	return a.first <= b.last && b.first <= a.last && text_equal(host_of(one), host_of(other));
}

static void index_hits(struct side *side, struct arena *arena)
{
	const struct profile *profile = side->profile;

	side->hits = arena_array(arena, struct ordered, profile->hit_count);
	for (size_t i = 0; i < profile->hit_count; i++)
		side->hits[i] = (struct ordered){ profile->hits[i].key.context.event, i };
	sort_ordered(side->hits, profile->hit_count);
	side->sample_records = profile_sample_records(profile);
}

const struct ordered *side_hits_of(const struct side *side, const struct event *event, size_t *count)
{
	size_t first = count_below(side->hits, side->profile->hit_count, sizeof *side->hits, event->index);

	*count = count_up_to(side->hits, side->profile->hit_count, sizeof *side->hits, event->index) - first;
	return side->hits + first;
}

static struct side_runs runs_of(struct comparison *comparison, const struct side *side,
				const struct event *event)
{
	uint32_t count = side_run_count(side), sampled = 0;
	double *totals = arena_array(&comparison->arena, double, count), counted = 0;
	struct tally total = side->profile->events[event->index].total;
	size_t hit_count;
	const struct ordered *hits = side_hits_of(side, event, &hit_count);

	array_for_each (each, hits, hit_count) {
		const struct hit *hit = &side->profile->hits[each->index];

		totals[profile_recording(side->profile, &hit->key.context)] += (double)hit->tally.period;
	}
	for (uint32_t run = 0; run < count; run++) {
		sampled += totals[run] > 0;
		counted += totals[run];
	}
	/* The tasks that a filter leaves out are in the total too, but not run by run. */
	for (uint32_t run = 0; run < count && counted > 0; run++)
		totals[run] *= (double)total.period / counted;
	if (sampled && sampled < count && total.samples >= (uint64_t)sampled * SAMPLES_THAT_NO_RUN_LACKS) {
		warnings_add(
			side->code->warnings,
			"%s: %u of its %u recordings have no samples of %s, and are not counted as runs.",
			side->name, count - sampled, count, event->name);
		count = sampled;
	}
	/* A stretch is no sample: one may last for seconds, and be known to the ptrace sampler's tick. */
	return (struct side_runs){ count,
				   NULL,
				   totals,
				   total,
				   event->is_wall ? 1 : unevenness_of(side, event),
				   side_lost_share(side),
				   event->is_wall ? MILLISECOND : 0 };
}

struct conditions comparison_conditions(const struct comparison *comparison, const struct event_match *match,
					uint32_t side, double risk)
{
	return (struct conditions){ risk, event_counts_work(match->events[0]),
				    .is_in_blocks = comparison->sides[side].is_in_blocks };
}

double side_lost_share(const struct side *side)
{
	uint64_t samples = side->sample_records,
		 unreadable = MIN(side->recording->unreadable_samples, samples);

	return ((double)side->recording->lost_samples + (double)unreadable) /
	       (double)MAX(samples - unreadable, 1);
}

const char *side_gap(const struct side *side, bool of_shares)
{
	unsigned gaps = side->recording->gaps;

	if (gaps & GAP_CUT)
		return "is cut short";
	if (gaps & GAP_DAMAGE)
		return "is damaged";
	if (gaps & GAP_IN_TRACE)
		return "lost part of its hardware trace";
	if (gaps & GAP_THROTTLING)
		return "was throttled";
	return gaps & GAP_OVERWRITING && !of_shares ? "holds only the end of its run (--overwrite)" : NULL;
}

/* A function that --symbols names must not seem gone because the compiler cloned it. */
static void admit_clones(struct code_store *code, const struct profile *profile)
{
	struct name_list *names = &code->symbols;
	const struct symbol *last = NULL;
	struct buffer stem = { 0 };

	for (size_t i = 0; names->names.count && i < profile->hit_count; i++) {
		struct resolved_address resolved = code_resolve(code, profile->hits[i].key.ip);

		if (!resolved.symbol || resolved.symbol == last)
			continue;
		last = resolved.symbol;
		stem.size = 0;
		symbol_stem(&stem, resolved.image, function_key_of(resolved.image, resolved.symbol).symbol);
		if (name_list_has(names, buffer_string(&stem)))
			name_list_add(names, resolved.symbol->raw_name);
	}
	buffer_deinit(&stem);
}

/* The events of one side that are still to be paired: by name or else, as in perf, by what they count. */
struct unmatched {
	uint64_t key;
	VEC(const struct event *) events;
	size_t taken; /* all before this are matched */
};

static uint64_t event_key(const struct event *event, bool by_name)
{
	/* The upper half of a generic event's config says which kind of core counted. */
	bool is_generic = event->type == EVENT_HARDWARE || event->type == EVENT_CACHE;

	return by_name ? text_hash(event->name)
		       : hash_mix(hash_mix(0, event->type),
				  is_generic ? (uint32_t)event->config : event->config);
}

static const struct event *find_event(const struct side *side, const struct table *index, uint64_t key)
{
	struct unmatched *alike = table_find(index, &key);

	while (alike && alike->taken < alike->events.count &&
	       side->is_matched[alike->events.items[alike->taken]->index])
		alike->taken++;
	return alike && alike->taken < alike->events.count ? alike->events.items[alike->taken] : NULL;
}

static uint64_t samples_of(const struct side *side, const struct event *event)
{
	return side->profile->events[event->index].total.samples;
}

static void match_event(struct comparison *comparison, const struct table *indexes, const struct event *event,
			bool by_name)
{
	const struct event **events =
		arena_array(&comparison->arena, const struct event *, comparison->side_count);
	uint64_t samples = 0;

	for (uint32_t i = 0; i < comparison->side_count; i++) {
		events[i] =
			i ? find_event(&comparison->sides[i], &indexes[i], event_key(event, by_name)) : event;
		if (!events[i])
			return;
		samples += samples_of(&comparison->sides[i], events[i]);
	}
	if (!samples)
		return;
	struct side_runs *runs = arena_array(&comparison->arena, struct side_runs, comparison->side_count);
	vec_push(&comparison->events, (struct event_match){ events, runs });
	for (uint32_t i = 0; i < comparison->side_count; i++) {
		comparison->sides[i].is_matched[events[i]->index] = true;
		runs[i] = runs_of(comparison, &comparison->sides[i], events[i]);
	}
}

static bool is_comparable(const struct event *event)
{
	return event->counted_as == event->index && !event->is_traced;
}

static void match_events(struct comparison *comparison, bool by_name)
{
	struct table *indexes = xcalloc(comparison->side_count, sizeof *indexes);

	for (uint32_t i = 1; i < comparison->side_count; i++) {
		indexes[i] = TABLE_OF(struct unmatched, key);
		vec_for_each (event, &comparison->sides[i].recording->header->events) {
			struct unmatched *alike =
				table_insert(&indexes[i], &(uint64_t){ event_key(*event, by_name) }, NULL);

			if (is_comparable(*event))
				vec_push(&alike->events, *event);
		}
	}
	vec_for_each (event, &comparison->sides->recording->header->events)
		if (is_comparable(*event) && !comparison->sides->is_matched[(*event)->index])
			match_event(comparison, indexes, *event, by_name);
	for (uint32_t i = 1; i < comparison->side_count; i++) {
		table_for_each (struct unmatched, alike, &indexes[i])
			vec_deinit(&alike->events);
		table_deinit(&indexes[i]);
	}
	free(indexes);
}

static struct error *check_side(const struct side *side)
{
	uint64_t compared = 0;

	warn_if_empty(side->code, side->profile);
	vec_for_each (event, &side->recording->header->events) {
		if (side->is_matched[(*event)->index])
			compared += samples_of(side, *event);
		else if (samples_of(side, *event))
			warnings_add(side->code->warnings,
				     "%s: its event %s is not in every recording, and is left out.",
				     side->recording->name, (*event)->name);
	}
	return compared ? NULL
			: error_create("%s has no samples of an event that every recording has. Record them "
				       "all with the same `perf record -e`",
				       side->recording->name);
}

struct error *comparison_count(struct comparison *comparison, struct profile_spec *spec)
{
	struct error *error = NULL;

	if (comparison_has_runs(comparison))
		spec_add_field(spec, &field_recording);
	array_for_each (side, comparison->sides, comparison->side_count) {
		const struct sample_consumer observer = { side, .take = watch_sample };

		error = count_samples(side->profile, side->source, side->code,
				      (struct count_request){ spec, .observers = { &observer } });
		if (error)
			return error;
		admit_clones(side->code, side->profile);
		index_hits(side, &comparison->arena);
		side->is_in_blocks = !took_turns(comparison->sides, side);
		side->is_matched =
			arena_array(&comparison->arena, bool, side->recording->header->events.count);
	}
	match_events(comparison, true);
	match_events(comparison, false);
	array_for_each (side, comparison->sides, comparison->side_count) {
		struct error *own = check_side(side);

		if (error || comparison->may_be_empty)
			error_destroy(own);
		else
			error = own;
	}
	return error;
}

void comparison_match(struct comparison *comparison, enum match_depth depth)
{
	array_for_each (side, comparison->sides + 1, comparison->side_count - 1) {
		matching_init(&side->matching,
			      (struct matched_side){ comparison->sides->code, comparison->sides->profile },
			      (struct matched_side){ side->code, side->profile }, &comparison->matcher);
		if (depth != MATCH_FUNCTIONS)
			matching_align(&side->matching, depth);
	}
}

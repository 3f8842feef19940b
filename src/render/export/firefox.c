/*
 * The Firefox Profiler's processed format. The profiler upgrades any earlier version as it reads it. Times
 * are milliseconds from the first sample.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "perfdata/header/features.h"
#include "render/escape.h"
#include "render/export/firefox_tables.h"
#include "render/export/formats.h"
#include "view/about.h"

enum { PROCESSED_VERSION = 58, GECKO_VERSION = 32, MARKER_IS_INTERVAL = 1 };

/* A selection takes each sample whole or not at all, so long stretches are cut into pieces. */
enum { PIECES_OF_THE_RECORDING = 1000, MOST_PIECES = 1 << 18 };

#define WAIT_MARKER "Wait"

struct firefox {
	const struct export_tracks *tracks;
	struct json json;
	struct firefox_shared shared;
	uint64_t longest_piece;
};

/* Exactly, which a double that is printed short would not be. */
static void json_milliseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	uint64_t rest = nanoseconds % MILLISECOND;

	json_count(json, key, nanoseconds / MILLISECOND);
	buffer_repeat(json->out, '.', rest != 0);
	for (uint64_t digit = MILLISECOND / 10; rest; rest %= digit, digit /= 10)
		buffer_char(json->out, (char)('0' + rest / digit));
}

static void write_time(const struct firefox *writer, struct json *json, const char *key, uint64_t time)
{
	json_milliseconds(json, key, time - writer->tracks->times.start);
}

static void write_samples(struct firefox *writer, const struct export_track *track,
			  struct firefox_stacks *stacks)
{
	const struct event *event = writer->tracks->event;
	bool shows_load = event_is_clock(event) && !event->is_wall;
	struct firefox_table samples;

	firefox_table_init(&samples);
	vec_for_each (span, &track->spans) {
		uint64_t done = 0;

		do {
			uint64_t piece = MIN(span->tally.period - done, writer->longest_piece);
			struct json *column = samples.columns;

			json_count(column++, NULL, firefox_stack(stacks, span->sample));
			write_time(writer, column++, NULL, span->start + done);
			(event_counts_time(event) ? json_milliseconds : json_count)(column++, NULL, piece);
			if (shows_load)
				json_count(column, NULL, piece);
			samples.length++;
			done += piece;
		} while (done < span->tally.period);
	}
	json_begin_object(&writer->json, "samples");
	json_string(&writer->json, "weightType", event_counts_time(event) ? "tracing-ms" : "samples");
	firefox_columns_write(&writer->json, &samples,
			      shows_load ? "stack time weight threadCPUDelta" : "stack time weight");
	json_end_object(&writer->json);
}

static void add_marker(struct firefox *writer, struct json *column, const struct export_phase *phase,
		       struct firefox_stacks *stacks)
{
	const struct export_sample *sample = phase->sample;
	struct firefox_shared *shared = &writer->shared;

	json_begin_inline_object(column);
	json_string(column, "type", WAIT_MARKER);
	if (sample->lock) {
		escape_text(&shared->text, sample->lock);
		json_count(column, "lock", firefox_string(shared));
	}
	if (sample->waiter) {
		export_frame_name(&shared->text, sample->waiter);
		json_count(column, "function", firefox_string(shared));
	}
	json_begin_object(column, "cause");
	json_count(column, "stack", firefox_stack(stacks, sample));
	json_end_object(column);
	json_end_object(column++);
	export_state_name(&shared->text, sample);
	json_count(column++, NULL, firefox_string(shared));
	write_time(writer, column++, NULL, phase->times.start);
	write_time(writer, column++, NULL, phase->times.end);
	json_count(column++, NULL, MARKER_IS_INTERVAL);
	json_count(column, NULL, category_of_state(sample));
}

static void write_markers(struct firefox *writer, const struct export_track *track,
			  struct firefox_stacks *stacks)
{
	struct firefox_table markers;
	struct export_phase phase;

	firefox_table_init(&markers);
	for (size_t index = 0; writer->tracks->event->is_wall && export_next_phase(track, &index, &phase);) {
		if (phase.sample->state != STATE_RUNNING) {
			add_marker(writer, markers.columns, &phase, stacks);
			markers.length++;
		}
	}
	firefox_table_write(&writer->json, "markers", &markers, "data name startTime endTime phase category");
}

static void write_empty_array(struct json *json, const char *key)
{
	json_begin_array(json, key);
	json_end_array(json);
}

static void write_thread(struct firefox *writer, const struct export_track *track)
{
	struct json *json = &writer->json;
	struct firefox_stacks stacks;
	char pid[sizeof "4294967295"];

	snprintf(pid, sizeof pid, "%" PRIu32, track->task.pid);
	json_string(json, "name", track->name);
	json_string(json, "processName", track->process_name);
	json_string(json, "processType", "default");
	json_string(json, "pid", pid);
	json_count(json, "tid", track->task.tid);
	json_bool(json, "isMainThread", track->task.pid == track->task.tid);
	json_count(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	json_count(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	write_empty_array(json, "pausedRanges");
	firefox_stacks_init(&stacks, &writer->shared);
	write_samples(writer, track, &stacks);
	write_markers(writer, track, &stacks);
	firefox_stacks_write(json, &stacks);
}

/* The first grey one is the default. */
static void write_categories(struct json *json, const struct export_tracks *tracks)
{
	static const struct fact categories[CATEGORY_IDLE + STATE_COUNT] = {
		{ "Other", "grey" },	   { "User", "yellow" },      { "Kernel", "orange" },
		{ "JIT", "green" },	   { "Idle", "transparent" }, { "Runnable", "lightblue" },
		{ "Sleep", "darkgrey" },   { "Lock", "red" },	      { "I/O", "blue" },
		{ "Other wait", "brown" },
	};

	json_each_inline (json, "categories", i,
			  tracks->export->is_wall ? ARRAY_SIZE(categories) : CATEGORY_IDLE) {
		const char *chosen = i == CATEGORY_USER	    ? tracks->user_colour
				     : i == CATEGORY_KERNEL ? tracks->kernel_colour
							    : NULL;

		json_string(json, "name", categories[i].name);
		json_string(json, "color", chosen ?: categories[i].value);
		json_begin_array(json, "subcategories");
		json_string(json, NULL, "Other");
		json_end_array(json);
	}
}

static void write_marker_schema(struct json *json)
{
	static const struct fact fields[] = { { "lock", "Lock" }, { "function", "Function" } };

	json_each_index (json, "markerSchema", only, 1) {
		json_string(json, "name", WAIT_MARKER);
		json_string(json, "chartLabel", "{marker.data.function}");
		json_string(json, "tableLabel", "{marker.data.function}");
		json_begin_array(json, "display");
		json_string(json, NULL, "marker-chart");
		json_string(json, NULL, "marker-table");
		json_end_array(json);
		json_each_inline (json, "fields", i, ARRAY_SIZE(fields)) {
			json_string(json, "key", fields[i].name);
			json_string(json, "label", fields[i].value);
			json_string(json, "format", "unique-string");
		}
	}
}

/* What the panel of the profile's details shows. */
static void write_facts(struct firefox *writer)
{
	const struct export_tracks *tracks = writer->tracks;
	struct json *json = &writer->json;
	char start[32], quantum[32];
	const struct fact facts[] = { { "Event", tracks->event ? tracks->event->name : "none" },
				      { "Start, for --time", start },
				      { "Times are exact to", quantum } };

	snprintf(start, sizeof start, "%" PRIu64 ".%09" PRIu64, tracks->times.start / SECOND,
		 tracks->times.start % SECOND);
	snprintf(quantum, sizeof quantum, "%g ms", (double)tracks->quantum / MILLISECOND);
	json_each_index (json, "extra", only, 1) {
		json_string(json, "label", "hotlens");
		json_begin_array(json, "entries");
		array_for_each (fact, facts, ARRAY_SIZE(facts)) {
			json_begin_inline_object(json);
			json_string(json, "label", fact->name);
			json_string(json, "format", "string");
			json_string(json, "value", fact->value);
			json_end_object(json);
		}
		json_end_array(json);
	}
}

/* The usual time from one sample of a running thread to the next. */
static uint64_t interval_of(const struct export_tracks *tracks)
{
	struct tally sum = { 0 };

	vec_for_each (sample, &tracks->export->samples)
		if (sample->state == STATE_RUNNING)
			tally_add(&sum, sample->tally);
	return sum.samples && event_counts_time(tracks->event)
		       ? MAX(sum.period / sum.samples, tracks->quantum)
		       : MILLISECOND;
}

static void write_meta(struct firefox *writer)
{
	const struct export_tracks *tracks = writer->tracks;
	struct json *json = &writer->json;

	json_begin_object(json, "meta");
	json_count(json, "version", GECKO_VERSION);
	json_count(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_string(json, "product", tracks->list.count ? tracks->list.items->process_name : "hotlens");
	json_string(json, "importedFrom", "hotlens");
	json_milliseconds(json, "interval", interval_of(tracks));
	json_count(json, "startTime", 0);
	json_count(json, "profilingStartTime", 0);
	write_time(writer, json, "profilingEndTime", tracks->times.end);
	json_count(json, "processType", 0);
	json_count(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_begin_object(json, "sampleUnits");
	json_string(json, "time", "ms");
	json_string(json, "eventDelay", "ms");
	json_string(json, "threadCPUDelta", "ns");
	json_end_object(json);
	write_categories(json, tracks);
	write_marker_schema(json);
	write_facts(writer);
	json_end_object(json);
}

static uint64_t longest_piece(const struct export_tracks *tracks)
{
	uint64_t usual =
		MAX((tracks->times.end - tracks->times.start) / PIECES_OF_THE_RECORDING, MILLISECOND);
	double least = 0;

	if (!tracks->export->is_wall)
		return UINT64_MAX;
	vec_for_each (track, &tracks->list)
		vec_for_each (span, &track->spans)
			least += (double)span->tally.period / MOST_PIECES;
	return MAX(usual, (uint64_t)MIN(least, (double)INT64_MAX));
}

void export_firefox(struct buffer *out, const struct export_tracks *tracks)
{
	struct firefox writer = { tracks, { .out = out }, .longest_piece = longest_piece(tracks) };
	struct json *json = &writer.json;

	firefox_shared_init(&writer.shared);
	json_begin_inline_object(json);
	write_meta(&writer);
	json_each (json, "threads", track, &tracks->list)
		write_thread(&writer, track);
	firefox_shared_write(json, &writer.shared,
			     feature_string(tracks->export->profile->recording.header, FEATURE_ARCH) ?: "");
	json_end_document(json);
}

/*
 * All that a recording says about itself: its events and its header features. A file has these in sections
 * of their own and a pipe in its first records; both end up here.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "perfdata/header/event.h"

enum { MAX_EVENTS = 16384 };

struct recorded_build_id {
	const char *path;
	struct build_id id;
	uint8_t mode; /* enum cpu_mode */
};

/* An event as the recording has it, in the recording's byte order. */
struct recorded_attr {
	struct span attr, ids;
};

struct header {
	bool swap; /* its byte order is not the host's */
	VEC(struct event *) events;
	VEC(struct recorded_attr) attrs; /* of the first events: all but those that hotlens added */
	struct event *wall; /* with --wall, the one among them that was not recorded; else NULL */
	VEC(struct recorded_build_id) build_ids;
	struct span features[FEATURE_COUNT]; /* with no data where the feature is absent */
	struct span sockets; /* see sockets.h */

	/* Whether all records carry a time. If not, their order in the file is all there is to go by. */
	bool is_timed;
	bool keeps_hybrid_parts; /* see pmu_part_hybrid_events() */

	/* What header_expect_merge() has noted of the recordings that are to be merged into this one. */
	uint64_t merged_fields; /* those of their sample fields that give callers */
	bool merges_without_branches, merges_without_switches, merges_bursts;

	struct table events_by_id;
	struct arena arena;
};

void header_init(struct header *header, bool swap);
void header_deinit(struct header *header);

/* `attr` has at least ATTR_MIN_SIZE bytes; `ids` is an array of 64-bit words. */
MUST_USE struct error *header_add_event(struct header *header, struct span attr, struct span ids);

/* Names the tracepoints that an old recording lists in 72-byte entries. */
void header_name_tracepoints(struct header *header, struct span entries);

/* Takes in one of the records that stand for header sections in a pipe; ignores any other. */
MUST_USE struct error *header_add_record(struct header *header, struct record record);

/* Applies the features to the events, once all of both are there. */
MUST_USE struct error *header_finish(struct header *header);

/* Takes note of what must be known of `other` before anything is counted. */
void header_expect_merge(struct header *header, const struct header *other);

/* Has the events of `other` counted as those of the same name in `header`, which gains any that it lacks. */
MUST_USE struct error *header_merge_events(struct header *header, struct header *other);

/* The event with this id, or NULL. */
struct event *header_event_by_id(const struct header *header, uint64_t id);

static inline bool header_has_one_event(const struct header *header)
{
	return header->events.count == (header->wall ? 2 : 1);
}

/* The event that a record from the kernel belongs to, or NULL. */
static inline const struct event *header_event_of(const struct header *header, struct record record)
{
	const struct event *first = header->events.items[0];

	if (header_has_one_event(header))
		return first;
	size_t at = record.type == RECORD_SAMPLE ? first->id_at : (size_t)record.size - first->id_from_end;
	if (at < RECORD_HEADER_SIZE || at >= record.size || record.size - at < sizeof(uint64_t))
		return first;
	/* The records that perf makes up have an id of 0. */
	uint64_t id = load_u64(record.data + at, header->swap);
	return id ? header_event_by_id(header, id) : first;
}

/* The time of a record from the kernel; 0 if it has none. */
static inline uint64_t header_time_of(const struct header *header, struct record record)
{
	const struct event *event = header_event_of(header, record);

	/* A mapping must keep its time even if its event's id was not written down. */
	event = event ? event : header->events.items[0];
	if (!event)
		return 0;
	size_t at =
		record.type == RECORD_SAMPLE ? event->time_at : (size_t)record.size - event->time_from_end;
	if (at < RECORD_HEADER_SIZE || at >= record.size || record.size - at < sizeof(uint64_t))
		return 0;
	uint64_t time = load_u64(record.data + at, header->swap);
	return time == UINT64_MAX ? 0 : time;
}

/* The fields that any event's samples have. */
uint64_t header_sample_type(const struct header *header);

/* Whether any event has a history of branches, or call chains of any kind. */
bool header_has_branches(const struct header *header);
bool header_has_call_chains(const struct header *header);

/* Whether it says when each thread got and left a processor, as do all that are merged into it. */
bool header_has_switches(const struct header *header);

/* The two sources of branches: traced bursts, and the stacks that a processor adds to samples. */
bool header_has_bursts(const struct header *header);
bool header_has_sampled_branches(const struct header *header);

#include "perfdata/header/header.h"

#include "base/text.h"
#include "perfdata/header/features.h"
#include "perfdata/header/pmu.h"
#include "perfdata/header/sockets.h"
#include "perfdata/tracepoints/tracepoint.h"

enum { TRACEPOINT_NAME_SIZE = 64, BUILD_ID_FIELD_SIZE = 24, UPDATE_NAME = 2 };

struct event_id {
	uint64_t id;
	struct event *event;
};

void header_init(struct header *header, bool swap)
{
	*header = (struct header){ .swap = swap, .events_by_id = TABLE_OF(struct event_id, id) };
}

void header_deinit(struct header *header)
{
	vec_deinit(&header->events);
	vec_deinit(&header->attrs);
	vec_deinit(&header->build_ids);
	table_deinit(&header->events_by_id);
	arena_deinit(&header->arena);
}

struct event *header_event_by_id(const struct header *header, uint64_t id)
{
	const struct event_id *found = table_find(&header->events_by_id, &id);

	return found ? found->event : NULL;
}

static void add_ids(struct header *header, struct event *event, struct span ids)
{
	for (size_t at = 0; at + sizeof(uint64_t) <= ids.size; at += sizeof(uint64_t)) {
		uint64_t id = load_u64(ids.data + at, header->swap);
		struct event_id *entry = table_insert(&header->events_by_id, &id, NULL);

		if (!entry->event)
			entry->event = event;
	}
}

/* A pipe may bring events and their names at any time. */
static void name_event(struct header *header, struct event *event, const char *name)
{
	if (event->name == event->recorded_name)
		event->name = name;
	event->recorded_name = name;
	pmu_interpret_event(header, event);
}

static struct span copy_span(struct header *header, struct span bytes)
{
	return (struct span){ arena_copy(&header->arena, bytes.data, bytes.size), bytes.size };
}

struct error *header_add_event(struct header *header, struct span attr, struct span ids)
{
	if (header->events.count == MAX_EVENTS)
		return error_create("it has more than %d events. Record fewer at a time", MAX_EVENTS);
	struct event *event = arena_new(&header->arena, struct event);
	event_parse(event, attr, header->swap);
	event->index = event->counted_as = event->leader = header->events.count;
	if (header->attrs.count == header->events.count)
		vec_push(&header->attrs,
			 (struct recorded_attr){ copy_span(header, attr), copy_span(header, ids) });
	vec_push(&header->events, event);
	name_event(header, event, event_default_name(event, &header->arena));
	add_ids(header, event, ids);
	return NULL;
}

static const char *copy_text(struct header *header, struct span text)
{
	return arena_strndup(&header->arena, (const char *)text.data, text.size);
}

void header_name_tracepoints(struct header *header, struct span entries)
{
	struct reader in = reader_of(entries, header->swap != HOST_IS_BIG_ENDIAN);

	for (unsigned count = 0; reader_left(&in) > sizeof(uint64_t) && count < MAX_EVENTS; count++) {
		uint64_t config = reader_u64(&in);
		const char *name =
			copy_text(header, reader_span(&in, MIN(reader_left(&in), TRACEPOINT_NAME_SIZE)));

		vec_for_each (event, &header->events)
			if ((*event)->type == EVENT_TRACEPOINT && (*event)->config == config && *name)
				name_event(header, *event, name);
	}
}

static void add_build_id(struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	reader_u32(&in); /* which machine, where guests were recorded */
	struct span field = reader_span(&in, BUILD_ID_FIELD_SIZE);
	if (in.failed)
		return;
	size_t size = record.misc & MISC_BUILD_ID_SIZE ? field.data[BUILD_ID_MAX] : BUILD_ID_MAX;
	struct recorded_build_id entry = {
		.path = copy_text(header, reader_span(&in, reader_left(&in))),
		.id = build_id_of((struct span){ field.data, size }),
		.mode = record.misc & MODE_MASK,
	};
	if (memcmp(entry.id.bytes, (uint8_t[BUILD_ID_MAX]){ 0 }, BUILD_ID_MAX) != 0)
		vec_push(&header->build_ids, entry);
}

static struct error *add_attr_record(struct header *header, struct reader *in)
{
	uint32_t size = reader_left(in) >= ATTR_MIN_SIZE ? load_u32(in->at + sizeof(uint32_t), in->swap) : 0;
	struct span attr = reader_span(in, size ? size : ATTR_MIN_SIZE);

	if (attr.size < ATTR_MIN_SIZE)
		return error_create("the description of an event is damaged. Record again");
	return header_add_event(header, attr, reader_span(in, reader_left(in)));
}

static void add_feature_record(struct header *header, struct reader *in)
{
	uint64_t feature = reader_u64(in);
	struct span payload = reader_span(in, reader_left(in));

	/* The list ends with an empty one whose number may since have been given to a real feature. */
	if (feature < FEATURE_COUNT && (payload.size || feature == FEATURE_STAT) &&
	    !header->features[feature].data)
		header->features[feature] = copy_span(header, payload);
}

static void update_event(struct header *header, struct reader *in)
{
	uint64_t kind = reader_u64(in);
	struct event *event = header_event_by_id(header, reader_u64(in));

	if (event && kind == UPDATE_NAME && reader_left(in) && *in->at)
		name_event(header, event, copy_text(header, reader_span(in, reader_left(in))));
}

struct error *header_add_record(struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	if (record.type == RECORD_ATTR)
		return add_attr_record(header, &in);
	if (record.type == RECORD_FEATURE)
		add_feature_record(header, &in);
	else if (record.type == RECORD_BUILD_ID)
		add_build_id(header, record);
	else if (record.type == RECORD_EVENT_UPDATE)
		update_event(header, &in);
	else if (record.type == RECORD_EVENT_TYPE)
		header_name_tracepoints(header, reader_span(&in, reader_left(&in)));
	return NULL;
}

static void read_build_ids(struct header *header)
{
	struct reader in = feature_reader(header, FEATURE_BUILD_ID);

	while (reader_left(&in) >= RECORD_HEADER_SIZE) {
		struct record record = record_at(in.at, header->swap);

		if (record.size < RECORD_HEADER_SIZE || !reader_skip(&in, record.size))
			return;
		add_build_id(header, record);
	}
}

static void read_pmu_names(struct header *header)
{
	struct reader in = feature_reader(header, FEATURE_PMU_MAPPINGS);

	for (uint32_t count = reader_u32(&in), i = 0; i < MIN(count, MAX_EVENTS) && !in.failed; i++) {
		uint32_t type = reader_u32(&in);
		const char *name = feature_read_string(&in);

		vec_for_each (entry, &header->events) {
			struct event *event = *entry;
			bool is_generic = event->type == EVENT_HARDWARE || event->type == EVENT_CACHE;

			if (type == (is_generic ? event->config >> 32 : event->type) && *name)
				event->pmu = name;
		}
	}
}

static void read_event_names(struct header *header)
{
	struct reader in = feature_reader(header, FEATURE_EVENT_DESCRIPTIONS);
	uint32_t count = reader_u32(&in), attr_size = reader_u32(&in);

	for (uint32_t i = 0; i < count && i < header->events.count; i++) {
		reader_skip(&in, attr_size);
		uint32_t id_count = reader_u32(&in);
		const char *name = feature_read_string(&in);
		struct span ids = reader_array(&in, id_count, sizeof(uint64_t));
		if (in.failed)
			return;
		struct event *event =
			ids.size ? header_event_by_id(header, load_u64(ids.data, header->swap)) : NULL;
		if (!event)
			event = header->events.items[i];
		if (*name)
			name_event(header, event, name);
		add_ids(header, event, ids);
	}
}

static void read_groups(struct header *header)
{
	struct reader in = feature_reader(header, FEATURE_GROUPS);
	size_t free_from = 0, count = header->events.count;

	for (uint32_t left = reader_u32(&in); left; left--) {
		const char *name = feature_read_string(&in);
		uint32_t leader = reader_u32(&in), size = reader_u32(&in);

		if (in.failed || leader < free_from || leader >= count || !size || size > count - leader)
			return;
		header->events.items[leader]->group_size = size;
		header->events.items[leader]->group_name =
			*name && !text_equal(name, "{anon_group}") ? name : NULL;
		for (free_from = leader; free_from < leader + size; free_from++)
			header->events.items[free_from]->leader = leader;
	}
}

/* A recording that does not name its events still has the names in their formats. */
static void read_tracepoints(struct header *header)
{
	tracepoints_read(header);
	vec_for_each (event, &header->events)
		if ((*event)->tracepoint && text_starts_with((*event)->name, "tracepoint "))
			name_event(header, *event, (*event)->tracepoint->name);
}

/* Bursts count for the first event that takes samples, which `run --deep` makes its timer. */
static void find_timer_of_bursts(struct header *header)
{
	const struct event *timer = NULL;

	vec_for_each (event, &header->events)
		if (!timer && !(*event)->is_traced && !(*event)->is_auxiliary)
			timer = *event;
	vec_for_each (event, &header->events)
		(*event)->timer = (*event)->is_traced ? timer : NULL;
}

struct error *header_finish(struct header *header)
{
	if (!header->events.count)
		return error_create("it describes no event, so its samples cannot be read. Record again");
	if (header->features[FEATURE_STAT].data)
		return error_create(
			"it holds counts from `perf stat record`, and no samples. Use `perf record`");
	read_build_ids(header);
	read_pmu_names(header);
	read_event_names(header);
	read_groups(header);
	read_tracepoints(header);
	header->sockets = sockets_find(header);
	vec_for_each (event, &header->events)
		pmu_interpret_event(header, *event);
	pmu_join_hybrid_events(header);
	find_timer_of_bursts(header);

	header->is_timed = true;
	vec_for_each (entry, &header->events) {
		const struct event *event = *entry, *first = header->events.items[0];

		header->is_timed &= event->time_from_end != 0;
		if (event->id_at != first->id_at || (!event->id_at && event != first))
			return error_create("it has several events, but its samples do not say which they "
					    "belong to. Record again, with --sample-identifier");
	}
	return NULL;
}

void header_expect_merge(struct header *header, const struct header *other)
{
	header->merged_fields |= (header_sample_type(other) & SAMPLE_STACK_USER) |
				 (header_has_call_chains(other) ? SAMPLE_CALLCHAIN : 0);
	header->merges_without_branches |= !header_has_branches(other);
	header->merges_without_switches |= !header_has_switches(other);
	header->merges_bursts |= header_has_bursts(other);
}

struct error *header_merge_events(struct header *header, struct header *other)
{
	if (header->keeps_hybrid_parts)
		pmu_part_hybrid_events(other);
	vec_for_each (entry, &other->events) {
		struct event *event = *entry;
		uint32_t index = event->index;

		/* One name may stand for several events; those at the same place go together. */
		if (index >= header->events.count ||
		    !text_equal(header->events.items[index]->name, event->name))
			for (index = 0; index < header->events.count &&
					!text_equal(header->events.items[index]->name, event->name);)
				index++;
		if (index < header->events.count) {
			event->counted_as = header->events.items[index]->counted_as;
			continue;
		}
		event->counted_as = index;
		if (index == MAX_EVENTS)
			return error_create(
				"the recordings have more than %d events between them. Merge fewer",
				MAX_EVENTS);
		struct event *copy = arena_copy(&header->arena, event, sizeof *event);
		copy->name = copy->recorded_name = arena_strdup(&header->arena, event->name);
		copy->pmu = event->pmu ? arena_strdup(&header->arena, event->pmu) : NULL;
		copy->index = copy->leader = index;
		copy->group_size = 1;
		copy->group_name = NULL;
		vec_push(&header->events, copy);
		if (copy->tracepoint)
			arena_adopt(&header->arena, &other->arena);
	}
	find_timer_of_bursts(header);
	return NULL;
}

uint64_t header_sample_type(const struct header *header)
{
	uint64_t fields = header->merged_fields;

	vec_for_each (event, &header->events)
		fields |= (*event)->sample_type;
	return fields;
}

bool header_has_bursts(const struct header *header)
{
	vec_for_each (event, &header->events)
		if ((*event)->is_traced)
			return true;
	return header->merges_bursts;
}

bool header_has_sampled_branches(const struct header *header)
{
	vec_for_each (event, &header->events)
		if (event_has_branches(*event) && !(*event)->is_traced)
			return true;
	return false;
}

bool header_has_branches(const struct header *header)
{
	return header_has_sampled_branches(header) || header_has_bursts(header);
}

bool header_has_switches(const struct header *header)
{
	vec_for_each (event, &header->events)
		if ((*event)->records_switches && (*event)->tid_at)
			return header->is_timed && !header->merges_without_switches;
	return false;
}

bool header_has_call_chains(const struct header *header)
{
	vec_for_each (event, &header->events)
		if (event_has_call_chains(*event))
			return true;
	return header->merged_fields & SAMPLE_CALLCHAIN;
}

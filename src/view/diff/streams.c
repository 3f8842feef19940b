#include "view/diff/streams.h"

#include <math.h>

#include "analysis/diff/identity.h"

struct stream_side {
	struct code_locations locations;
	struct key_context keys;
	uint64_t *lines; /* for each location, the hash of its line's identity */
};

struct gathered_stream {
	uint64_t hash; /* of the lines that it passes through */
	struct gathered_side {
		struct tally tally;
		const struct hit *hit; /* one of those that it stands for */
		struct history_sums *history;
	} sides[SIDES];
	double percent; /* on the side where it is larger */
	bool is_hot;
};

static bool is_stream(const struct hit *hit)
{
	return hit->key.stack && hit->key.stack->history && hit->key.stack->history->count;
}

static void resolve_side(struct stream_side *side, struct code_store *code, const struct profile *profile,
			 bool full_paths)
{
	locations_init(&side->locations);
	key_context_init(&side->keys, code, profile, full_paths);
	array_for_each (hit, profile->hits, profile->hit_count) {
		locations_add(&side->locations, hit->key.ip);
		for (uint32_t j = 0; is_stream(hit) && j < hit->key.stack->depth; j++)
			locations_add(&side->locations, hit->key.stack->frames[j]);
	}
	key_context_resolve(&side->keys, &side->locations, DEBUG_LINES, KEY_SHOWS_SYMBOL | KEY_SHOWS_FILE);
}

static void identify_lines(struct stream_diff *diff, struct stream_side *side, uint32_t index)
{
	struct identity identity = { diff->comparison, index, false, { 0 } };

	side->lines = arena_array(&diff->arena, uint64_t, side->locations.table.count);
	for (size_t i = 0; i < side->locations.table.count; i++) {
		identity.text.size = 0;
		identity_add_line(&identity, table_at(&side->locations.table, i));
		side->lines[i] = hash_bytes(identity.text.data, identity.text.size);
	}
	buffer_deinit(&identity.text);
}

static uint64_t line_at(const struct stream_side *side, struct code_address ip)
{
	return side->lines[table_index(&side->locations.table, locations_find(&side->locations, ip))];
}

/* Returns the period of them all. */
static uint64_t gather(struct table *streams, const struct stream_side *side, uint32_t index,
		       const struct event *event, struct arena *arena)
{
	const struct profile *profile = side->keys.profile;
	uint64_t total = 0;

	array_for_each (hit, profile->hits, profile->hit_count) {
		const struct stack *stack = hit->key.stack;

		if (hit->key.context.event != event->index || !is_stream(hit) ||
		    !code_admits(side->keys.code, locations_find(&side->locations, hit->key.ip)->resolved))
			continue;
		uint64_t hash = line_at(side, hit->key.ip);
		for (uint32_t j = 0; j < stack->depth; j++)
			hash = hash_mix(hash, line_at(side, stack->frames[j]));
		struct gathered_side *own =
			&((struct gathered_stream *)table_insert(streams, &hash, NULL))->sides[index];
		if (!own->hit) {
			own->hit = hit;
			own->history = arena_array(arena, struct history_sums, stack->depth);
		} else if (stack->depth == own->hit->key.stack->depth &&
			   hit->key.ip.offset == own->hit->key.ip.offset &&
			   memcmp(stack->frames, own->hit->key.stack->frames,
				  stack->depth * sizeof *stack->frames) < 0) {
			own->hit = hit; /* the order of one place's hits is not fixed */
		}
		tally_add(&own->tally, hit->tally);
		for (uint32_t j = 0; j < MIN(stack->depth, own->hit->key.stack->depth); j++)
			history_sums_add(&own->history[j], &stack->history[j]);
		total += hit->tally.period;
	}
	return total;
}

static int hottest_first(const void *left, const void *right)
{
	const struct gathered_stream *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: COMPARE(a->hash, b->hash);
}

static void mark_hottest(struct gathered_stream *streams, size_t count, uint32_t side)
{
	for (size_t i = 0; i < count; i++)
		streams[i].percent = (double)streams[i].sides[side].tally.period;
	array_sort(streams, count, hottest_first);
	for (size_t i = 0; i < MIN(count, HOT_STREAMS); i++)
		streams[i].is_hot |= streams[i].sides[side].hit != NULL;
}

static struct stream_frame frame_of(struct stream_side *side, struct code_address ip, struct arena *arena)
{
	const struct code_location *location = locations_find(&side->locations, ip);
	struct buffer *text = &side->keys.scratch;
	struct stream_frame frame;

	location_function_text(&side->keys, location, text);
	frame.function = buffer_drain(text, arena);
	location_line_text(&side->keys, location, text);
	frame.line = buffer_drain(text, arena);
	return frame;
}

static struct hot_stream stream_of(struct stream_side *side, const struct gathered_side *own, uint64_t total,
				   struct arena *arena)
{
	if (!own->hit)
		return (struct hot_stream){ 0 };
	const struct stack *stack = own->hit->key.stack;
	struct hot_stream stream = {
		.tally = own->tally,
		.percent = percent_of(own->tally.period, total),
		.sampled = frame_of(side, own->hit->key.ip, arena),
		.frames = arena_array(arena, struct stream_frame, stack->depth),
		.depth = stack->depth,
	};
	for (uint32_t i = 0; i < stack->depth; i++) {
		stream.frames[i] = frame_of(side, stack->frames[i], arena);
		stream.cycles += own->history[i].count ? own->history[i].cycles / own->history[i].count : 0;
	}
	return stream;
}

static void add_table(struct stream_diff *diff, struct stream_side *sides, const struct event *const *events)
{
	struct table gathered = TABLE_OF(struct gathered_stream, hash);
	struct stream_table table = { .events = events };
	struct arena scratch = { 0 };
	uint64_t totals[SIDES];
	size_t count, hot = 0;

	for (uint32_t i = 0; i < SIDES; i++)
		totals[i] = gather(&gathered, &sides[i], i, events[i], &scratch);
	struct gathered_stream *streams = table_release(&gathered, &count);
	for (uint32_t i = 0; i < SIDES; i++)
		mark_hottest(streams, count, i);
	for (size_t i = 0; i < count; i++) {
		streams[i].percent = fmax(percent_of(streams[i].sides[OLD].tally.period, totals[OLD]),
					  percent_of(streams[i].sides[NEW].tally.period, totals[NEW]));
		if (streams[i].is_hot)
			streams[hot++] = streams[i];
	}
	array_sort(streams, hot, hottest_first);
	for (size_t i = 0; i < hot; i++) {
		struct stream_pair *pair = vec_add(&table.pairs);

		for (uint32_t j = 0; j < SIDES; j++)
			pair->sides[j] = stream_of(&sides[j], &streams[i].sides[j], totals[j], &diff->arena);
	}
	if (hot)
		vec_push(&diff->tables, table);
	free(streams);
	table_deinit(&gathered);
	arena_deinit(&scratch);
}

void stream_diff_build(struct stream_diff *diff, struct comparison *comparison, bool full_paths)
{
	struct stream_side sides[SIDES];

	*diff = (struct stream_diff){ .comparison = comparison };
	for (uint32_t i = 0; i < SIDES; i++)
		resolve_side(&sides[i], comparison->sides[i].code, comparison->sides[i].profile, full_paths);
	comparison_match(comparison, MATCH_LINES);
	for (uint32_t i = 0; i < SIDES; i++)
		identify_lines(diff, &sides[i], i);
	vec_for_each (match, &comparison->events)
		add_table(diff, sides, match->events);
	for (uint32_t i = 0; i < SIDES; i++) {
		locations_deinit(&sides[i].locations);
		key_context_deinit(&sides[i].keys);
	}
}

void stream_diff_deinit(struct stream_diff *diff)
{
	vec_for_each (table, &diff->tables)
		vec_deinit(&table->pairs);
	vec_deinit(&diff->tables);
	arena_deinit(&diff->arena);
}

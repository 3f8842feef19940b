#include "analysis/layout/access_pattern.h"

enum { MOST_REGIONS = 32, MOST_STARTS = 8, MOST_CONFLICTS = 256 };

/* A thread is one of a piece's users if it has one in so many of its samples, and this many at least. */
enum { USER_RATIO = 20, USER_SAMPLES = 5 };

/* Goes through a region's uses beside a reader that takes them in order. */
struct usual_lines {
	size_t next;
	uint64_t end; /* the line after the last that a usual use before `next` touches */
};

static bool shares_line_with_usual(struct usual_lines *usual, const struct code_region *region,
				   const struct byte_use *use, unsigned line)
{
	for (; usual->next < region->uses.count; usual->next++) {
		const struct byte_use *other = &region->uses.items[usual->next];

		if (other->offset / line > use->offset / line)
			break;
		if (!other->is_occasional)
			usual->end = MAX(usual->end, (other->offset + MAX(other->size, 1) - 1) / line + 1);
	}
	return use->offset / line < usual->end;
}

/* A wide access may cover several pieces. One to a bit-field is wide for convenience, and means no other. */
static void add_use(const struct access_pattern *pattern, struct region_pattern *region,
		    const struct byte_use *use, size_t room)
{
	const struct shape *shape = pattern->shape;
	uint64_t end = use->offset + MAX(use->size, 1);

	for (const struct piece *piece = shape_piece_at(shape, use->offset);
	     piece && piece < shape->pieces + shape->count && piece->offset < end && region->use_count < room;
	     piece++) {
		uint64_t from = MAX(use->offset, piece->offset);
		uint64_t to = piece->pin == PIN_LAST ? end : MIN(end, piece->offset + piece->size);

		if (to > from)
			region->uses[region->use_count++] =
				(struct piece_use){ piece - shape->pieces, from - piece->offset, to - from,
						    use->is_occasional };
		if (piece->members->bit_size && use->offset >= piece->offset)
			break;
	}
}

static void read_region(struct access_pattern *pattern, struct region_pattern *result,
			const struct code_region *region, struct arena *arena)
{
	const struct shape *shape = pattern->shape;
	size_t room = 4 * region->uses.count + shape->count;
	bool *is_touched = arena_array(arena, bool, shape->count);
	struct usual_lines usual = { 0 };

	*result = (struct region_pattern){ region, arena_array(arena, struct piece_use, room),
					   .pieces = arena_array(arena, uint32_t, shape->count) };
	vec_for_each (use, &region->uses) {
		const struct piece *piece = shape_piece_at(shape, use->offset);

		if (use->is_indexed &&
		    (use->size > pattern->cache_line || (piece && piece->pin == PIN_LAST))) {
			result->long_arrays += !use->is_occasional;
			if (piece && !use->is_occasional)
				is_touched[piece - shape->pieces] = true;
		} else if (!use->is_occasional ||
			   shares_line_with_usual(&usual, region, use, pattern->cache_line)) {
			/* One on a line of its own would have drawn samples, had it run often. */
			add_use(pattern, result, use, room);
		}
	}
	for (uint32_t i = 0; i < result->use_count; i++)
		is_touched[result->uses[i].piece] |= !result->uses[i].is_occasional;
	for (uint32_t i = 0; i < shape->count; i++)
		if (is_touched[i])
			result->pieces[result->piece_count++] = i;
}

struct user {
	struct user_key {
		uint64_t piece;
		uint32_t pid, tid;
	} key;
	uint64_t samples;
	bool writes;
};

/* Threads and processes take the bits in turn. Past 64, the sets err towards having members in common. */
struct users {
	uint64_t samples, threads, processes;
	bool writes;
};

static int by_thread(const void *left, const void *right)
{
	const struct user *a = left, *b = right;

	return COMPARE(a->key.pid, b->key.pid) ?: COMPARE(a->key.tid, b->key.tid);
}

static void add_users(struct users *users, struct user *list, size_t count)
{
	const struct user *last = NULL;
	unsigned thread = 0, process = 0;

	array_sort(list, count, by_thread);
	array_for_each (user, list, count) {
		struct users *all = &users[user->key.piece];

		if (user->samples < USER_SAMPLES || user->samples * USER_RATIO < all->samples)
			continue;
		thread += last && by_thread(last, user) != 0;
		process += last && last->key.pid != user->key.pid;
		last = user;
		all->threads |= BIT(thread % 64);
		all->processes |= BIT(process % 64);
		all->writes |= user->writes;
	}
}

static struct users *users_of(const struct access_pattern *pattern, const struct struct_usage *usage,
			      struct arena *arena)
{
	const struct shape *shape = pattern->shape;
	struct users *users = arena_array(arena, struct users, shape->count);
	struct table table = TABLE_OF(struct user, key);

	vec_for_each (use, &usage->threads) {
		const struct piece *piece = shape_piece_at(shape, use->offset);

		if (!piece)
			continue;
		struct user_key key = { piece - shape->pieces, use->pid, use->tid };
		struct user *user = table_insert(&table, &key, NULL);
		user->samples += use->samples;
		user->writes |= use->writes;
		users[key.piece].samples += use->samples;
	}
	add_users(users, table.entries, table.count);
	table_deinit(&table);
	return users;
}

static void find_conflicts(struct access_pattern *pattern, const struct struct_usage *usage,
			   struct arena *arena)
{
	const struct users *users = users_of(pattern, usage, arena);
	struct users writers = { 0 };
	uint64_t common = UINT64_MAX;

	pattern->conflicts = arena_array(arena, struct conflict, MOST_CONFLICTS);
	for (uint32_t a = 0; a < pattern->shape->count; a++) {
		if (!users[a].threads)
			continue;
		writers.threads |= users[a].writes ? users[a].threads : 0;
		writers.processes |= users[a].writes ? users[a].processes : 0;
		/* If one thread uses them all, no two conflict. */
		common &= users[a].threads;
		for (uint32_t b = 0;
		     !common && b < a && a < MOST_PIECES && pattern->conflict_count < MOST_CONFLICTS; b++)
			if ((users[a].writes || users[b].writes) && users[a].processes & users[b].processes &&
			    !(users[a].threads & users[b].threads))
				pattern->conflicts[pattern->conflict_count++] = (struct conflict){ b, a };
	}
	pattern->has_many_writers =
		__builtin_popcountll(writers.threads) > __builtin_popcountll(writers.processes);
}

void pattern_init(struct access_pattern *pattern, const struct shape *shape, const struct struct_usage *usage,
		  unsigned cache_line, struct arena *arena)
{
	size_t most_uses = 0;

	*pattern = (struct access_pattern){ shape, cache_line,
					    arena_array(arena, struct region_pattern, MOST_REGIONS),
					    .piece_heat = arena_array(arena, double, shape->count) };
	for (size_t i = 0; i < usage->regions.count && pattern->region_count < MOST_REGIONS; i++) {
		struct region_pattern *region = &pattern->regions[pattern->region_count];

		read_region(pattern, region, &usage->regions.items[i], arena);
		if (!region->piece_count)
			continue;
		pattern->region_count++;
		pattern->heat += region->region->heat;
		most_uses = MAX(most_uses, region->use_count);
		for (uint32_t j = 0; j < region->piece_count; j++)
			pattern->piece_heat[region->pieces[j]] += region->region->heat;
	}
	pattern->scratch = arena_array(arena, struct range, most_uses);
	find_conflicts(pattern, usage, arena);
}

/* Puts the bytes that the region touches in `scratch`, in order. Returns the number of ranges. */
static size_t sort_uses(const struct access_pattern *pattern, const struct region_pattern *region,
			const struct arrangement *arrangement, bool with_occasional)
{
	struct range *ranges = pattern->scratch;
	size_t count = 0;

	array_for_each (use, region->uses, region->use_count) {
		if (use->is_occasional && !with_occasional)
			continue;
		uint64_t start =
			arrangement_offset(arrangement, pattern->shape, &pattern->shape->pieces[use->piece]) +
			use->offset;

		ranges[count++] = (struct range){ start, start + use->size };
	}
	sort_by_key(ranges, count, sizeof *ranges);
	return count;
}

static double count_lines(const struct access_pattern *pattern, size_t count, uint64_t object)
{
	unsigned shift = __builtin_ctz(pattern->cache_line);
	uint64_t lines = 0, next = 0;

	array_for_each (range, pattern->scratch, count) {
		uint64_t first = MAX((object + range->start) >> shift, next);

		next = MAX(((object + range->end - 1) >> shift) + 1, first);
		lines += next - first;
	}
	return (double)lines;
}

struct line_count pattern_lines(const struct access_pattern *pattern, const struct region_pattern *region,
				const struct arrangement *arrangement)
{
	size_t count = sort_uses(pattern, region, arrangement, false);
	unsigned step = MAX(arrangement->alignment, pattern->cache_line / MOST_STARTS), starts = 1;
	double aligned = count_lines(pattern, count, 0), sum = aligned;

	for (; starts * step < pattern->cache_line; starts++)
		sum += count_lines(pattern, count, starts * step);
	return (struct line_count){ aligned + region->long_arrays, sum / starts + region->long_arrays };
}

double pattern_occasional_lines(const struct access_pattern *pattern, const struct region_pattern *region,
				const struct arrangement *arrangement)
{
	double all = count_lines(pattern, sort_uses(pattern, region, arrangement, true), 0);

	return all - count_lines(pattern, sort_uses(pattern, region, arrangement, false), 0);
}

bool conflict_shares_line(const struct access_pattern *pattern, struct conflict conflict,
			  const struct arrangement *arrangement)
{
	const struct piece *a = &pattern->shape->pieces[conflict.first],
			   *b = &pattern->shape->pieces[conflict.second];
	uint64_t at_a = arrangement_offset(arrangement, pattern->shape, a),
		 at_b = arrangement_offset(arrangement, pattern->shape, b);
	unsigned line = pattern->cache_line;

	return at_a / line <= (at_b + MAX(b->size, 1) - 1) / line &&
	       at_b / line <= (at_a + MAX(a->size, 1) - 1) / line;
}

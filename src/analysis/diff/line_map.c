#include "analysis/diff/line_map.h"

#include "base/sort.h"

/* In votes. A line of macros has many instructions, which are not many witnesses. */
enum { COST_OF_A_SHIFT = 3, COST_OF_A_LINE = 1, MOST_FOR_A_LINE = 12, DECLARATION_VOTE = 100 };
enum { FARTHEST_SHIFT = 100, NEIGHBOURS = 32 };

/* A line whose path is interned. It has no padding. */
struct line_key {
	const char *path;
	uintptr_t number;
};

struct vote {
	struct vote_key {
		struct line_key old, new;
	} key;
	uint64_t weight;
	bool is_declared;
};

struct old_line {
	struct line_key key;
	bool is_taken;
};

struct line_anchor {
	uint64_t line;
	int64_t shift; /* the old line less the new */
	const char *old_path;
	int64_t score; /* its votes; then those of the best series that ends with it */
	const struct line_anchor *before;
	bool is_declared;
};

struct new_file {
	const char *path, *old_path;
	VEC(struct line_anchor) anchors;
};

struct best_of_shift {
	int64_t shift;
	const struct line_anchor *anchor;
};

void line_map_init(struct line_map *map)
{
	*map = (struct line_map){ .votes = TABLE_OF(struct vote, key),
				  .old_lines = TABLE_OF(struct old_line, key),
				  .files = TABLE_OF(struct new_file, path) };
}

void line_map_deinit(struct line_map *map)
{
	table_for_each (struct new_file, file, &map->files)
		vec_deinit(&file->anchors);
	table_deinit(&map->files);
	table_deinit(&map->votes);
	table_deinit(&map->old_lines);
	names_deinit(&map->paths);
}

static struct line_key key_of(struct line_map *map, struct line line)
{
	return (struct line_key){ names_intern(&map->paths, line.path), line.number };
}

/* NULL unless both lines are known. */
static struct vote *vote_for(struct line_map *map, struct line old, struct line new)
{
	if (!old.path || !new.path || !old.number || !new.number)
		return NULL;
	struct vote_key key = { key_of(map, old), key_of(map, new) };
	return table_insert(&map->votes, &key, NULL);
}

void line_map_vote(struct line_map *map, struct line old, struct line new, unsigned weight)
{
	struct vote *vote = vote_for(map, old, new);

	if (vote)
		vote->weight = MIN(vote->weight + weight, MOST_FOR_A_LINE);
}

void line_map_declare(struct line_map *map, struct line old, struct line new)
{
	struct vote *vote = vote_for(map, old, new);

	if (vote)
		vote->is_declared = true;
}

void line_map_add_old(struct line_map *map, struct line old)
{
	if (!old.path)
		return;
	struct line_key key = key_of(map, old);
	table_insert(&map->old_lines, &key, NULL);
}

static int by_file_and_line(const void *left, const void *right)
{
	const struct line_anchor *a = left, *b = right;

	if (a->old_path != b->old_path)
		return strcmp(a->old_path, b->old_path);
	return COMPARE(a->line, b->line) ?: COMPARE(a->shift, b->shift);
}

/* Keeps the anchors into the old file that has the most votes. */
static void choose_old_file(struct new_file *file)
{
	struct line_anchor *all = file->anchors.items;
	struct range best = { 0 };
	int64_t most = 0;

	vec_sort(&file->anchors, by_file_and_line);
	for (size_t first = 0, end; first < file->anchors.count; first = end) {
		int64_t votes = 0;

		for (end = first; end < file->anchors.count && all[end].old_path == all[first].old_path;
		     end++)
			votes += all[end].score;
		if (votes > most) {
			most = votes;
			best = (struct range){ first, end };
			file->old_path = all[first].old_path;
		}
	}
	file->anchors.count = best.end;
	vec_drop_first(&file->anchors, best.start);
}

/* Edits inside a function are mostly small, while a whole function may have gone anywhere. */
static int64_t score_after(const struct line_anchor *before, const struct line_anchor *anchor)
{
	int64_t distance = llabs(anchor->shift - before->shift);

	if (!distance)
		return before->score;
	return before->score - COST_OF_A_SHIFT -
	       (anchor->is_declared ? 0 : MIN(distance, FARTHEST_SHIFT) * COST_OF_A_LINE);
}

static void consider(struct line_anchor *anchor, const struct line_anchor *before)
{
	if (before && before->line < anchor->line &&
	    (!anchor->before || score_after(before, anchor) > score_after(anchor->before, anchor)))
		anchor->before = before;
}

/* Links each anchor to the best before it, and returns the end of the best series. */
static const struct line_anchor *link_anchors(struct new_file *file)
{
	struct table by_shift = TABLE_OF(struct best_of_shift, shift);
	const struct line_anchor *best = NULL, *best_before = NULL, *first = file->anchors.items;

	vec_for_each (anchor, &file->anchors) {
		struct best_of_shift *same = table_insert(&by_shift, &anchor->shift, NULL);

		if (anchor > first && anchor->line != anchor[-1].line)
			best_before = best;
		consider(anchor, same->anchor);
		consider(anchor, best_before);
		for (ptrdiff_t back = 1; back <= MIN(anchor - first, NEIGHBOURS); back++)
			consider(anchor, anchor - back);
		if (anchor->before)
			anchor->score += score_after(anchor->before, anchor);
		same->anchor = anchor;
		if (!best || anchor->score > best->score)
			best = anchor;
	}
	table_deinit(&by_shift);
	return best;
}

static void choose_shifts(struct line_map *map, struct new_file *file)
{
	const struct line_anchor *next = link_anchors(file);
	size_t first = file->anchors.count;

	/* The series is gathered at the end of the array, behind the place that is being read. */
	while (next) {
		struct line_anchor anchor = *next;
		struct line_key old = { file->old_path, anchor.line + anchor.shift };

		((struct old_line *)table_insert(&map->old_lines, &old, NULL))->is_taken = true;
		file->anchors.items[--first] = anchor;
		next = anchor.before;
	}
	vec_drop_first(&file->anchors, first);
}

void line_map_settle(struct line_map *map)
{
	table_for_each (const struct vote, vote, &map->votes) {
		struct new_file *file = table_insert(&map->files, &vote->key.new.path, NULL);

		vec_push(&file->anchors,
			 (struct line_anchor){ vote->key.new.number,
					       (int64_t)vote->key.old.number - (int64_t)vote->key.new.number,
					       vote->key.old.path,
					       vote->is_declared ? DECLARATION_VOTE : (int64_t)vote->weight,
					       NULL, vote->is_declared });
	}
	table_for_each (struct new_file, file, &map->files) {
		choose_old_file(file);
		choose_shifts(map, file);
	}
}

static const struct new_file *file_named(struct line_map *map, const char *path)
{
	const char *key = names_intern(&map->paths, path);

	return table_find(&map->files, &key);
}

const char *line_map_file(struct line_map *map, const char *new_path)
{
	const struct new_file *file = file_named(map, new_path);

	return file ? file->old_path : new_path;
}

struct line line_map_shifted(struct line_map *map, struct line new)
{
	const struct new_file *file = file_named(map, new.path);

	if (!file || !file->anchors.count || !new.number)
		return (struct line){ line_map_file(map, new.path), new.number };
	size_t after = vec_count_up_to(&file->anchors, new.number);
	return (struct line){ file->old_path, new.number + file->anchors.items[after ? after - 1 : 0].shift };
}

struct line line_map_line(struct line_map *map, struct line new)
{
	const struct new_file *file = file_named(map, new.path);

	if (!file || !new.number)
		return (struct line){ line_map_file(map, new.path), new.number };
	const struct line_anchor *anchors = file->anchors.items;
	size_t after = vec_count_up_to(&file->anchors, new.number);
	for (size_t i = after ? after - 1 : 0; i <= after && i < file->anchors.count; i++) {
		struct line_key key = { file->old_path, new.number + anchors[i].shift };
		const struct old_line *old = table_find(&map->old_lines, &key);

		if (old && (!old->is_taken || anchors[i].line == new.number))
			return (struct line){ file->old_path, key.number };
	}
	return (struct line){ 0 };
}

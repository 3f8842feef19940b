#include "view/memory_levels.h"

#include "base/text.h"
#include "perfdata/records/data_source.h"
#include "profile/fields.h"

static int most_frequent_first(const void *left, const void *right)
{
	const struct memory_level *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->name, b->name);
}

static struct memory_level *level_named(struct memory_levels *levels, const char *name, struct arena *arena)
{
	array_for_each (level, levels->items, levels->count)
		if (text_equal(level->name, name))
			return level;
	struct memory_level *items = arena_array(arena, struct memory_level, levels->count + 1);
	for (uint32_t i = 0; i < levels->count; i++)
		items[i] = levels->items[i];
	items[levels->count].name = arena_strdup(arena, name);
	levels->items = items;
	return &items[levels->count++];
}

void memory_levels_add(struct memory_levels *levels, const struct profile *profile, const struct hit *hit,
		       bool keeps_unknown, struct arena *arena)
{
	struct buffer name = { 0 };

	if (profile_data_source(profile, hit))
		data_source_level(&name, profile_data_source(profile, hit));
	if (name.size && (keeps_unknown || !text_equal(buffer_string(&name), LEVEL_UNKNOWN))) {
		struct memory_level *level = level_named(levels, buffer_string(&name), arena);

		level->samples += hit->tally.samples;
		level->weight += hit->weight;
		qsort(levels->items, levels->count, sizeof *level, most_frequent_first);
	}
	buffer_deinit(&name);
}

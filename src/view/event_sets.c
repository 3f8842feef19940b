#include "view/event_sets.h"

#include "base/buffer.h"

const char *events_title(const struct event *const *events, size_t count, struct arena *arena)
{
	struct buffer title = { 0 };

	if (count == 1)
		return events[0]->name;
	buffer_printf(&title, "%s {", events[0]->group_name ? events[0]->group_name : "anon group");
	for (size_t i = 0; i < count; i++)
		buffer_printf(&title, "%s %s", i ? "," : "", events[i]->name);
	const char *text = arena_printf(arena, "%s }", buffer_string(&title));
	buffer_deinit(&title);
	return text;
}

size_t event_sets_of(const struct header *header, enum grouping grouping, struct event_set **sets,
		     struct arena *arena)
{
	const struct event **events =
		arena_copy(arena, header->events.items, header->events.count * sizeof *events);
	size_t count = 0;

	*sets = arena_array(arena, struct event_set, header->events.count);
	for (size_t i = 0; i < header->events.count; i += (*sets)[count++].count)
		(*sets)[count] =
			(struct event_set){ events + i, grouping == GROUP_NEVER ? 1 : events[i]->group_size };
	if (grouping != GROUP_ALWAYS || count < header->events.count)
		return count;
	(*sets)[0].count = count;
	return 1;
}

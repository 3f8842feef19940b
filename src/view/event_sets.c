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
	buffer_text(&title, " }");
	return buffer_move_to_arena(&title, arena);
}

size_t event_sets_of(const struct header *header, enum grouping grouping, struct event_set **sets,
		     struct arena *arena)
{
	const struct event **events = arena_array(arena, const struct event *, header->events.count);
	size_t count = 0, listed = 0;

	*sets = arena_array(arena, struct event_set, header->events.count);
	vec_for_each (entry, &header->events) {
		const struct event *event = *entry;

		if (event->counted_as != event->index || event->is_auxiliary || event->timer)
			continue;
		if (!listed || grouping == GROUP_NEVER || events[listed - 1]->leader != event->leader)
			(*sets)[count++].events = events + listed;
		(*sets)[count - 1].count++;
		events[listed++] = event;
	}
	if (grouping == GROUP_ALWAYS && count && count == listed) {
		(*sets)[0].count = count;
		count = 1;
	}
	/* These have no samples as a rule, and then no view shows their sets. */
	vec_for_each (entry, &header->events) {
		if ((*entry)->counted_as != (*entry)->index || !(*entry)->is_auxiliary)
			continue;
		events[listed] = *entry;
		(*sets)[count++] = (struct event_set){ events + listed++, 1 };
	}
	return count;
}

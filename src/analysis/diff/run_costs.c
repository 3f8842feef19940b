#include "analysis/diff/run_costs.h"

#include "base/sort.h"

struct run_costs *run_costs_take(struct run_cost_list *list, size_t things, struct arena *arena)
{
	size_t count = list->costs.count;
	struct run_costs *of_things = arena_array(arena, struct run_costs, things);
	struct run_cost *summed = arena_array(arena, struct run_cost, count), *next = summed;
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);

	for (size_t i = 0; i < count; i++) {
		const struct run_cost *cost = &list->costs.items[i];

		order[i] = (struct ordered){ (uint64_t)cost->thing << 32 | cost->run, i };
	}
	sort_ordered(order, count);
	for (size_t i = 0; i < count; i++) {
		const struct run_cost *cost = &list->costs.items[order[i].index];
		struct run_costs *own = &of_things[cost->thing];

		if (i && order[i].key == order[i - 1].key) {
			tally_add(&next[-1].tally, cost->tally);
			next[-1].parts++;
			continue;
		}
		if (!own->count++)
			own->items = next;
		*next++ = *cost;
	}
	free(order);
	vec_deinit(&list->costs);
	*list = (struct run_cost_list){ 0 };
	return of_things;
}

struct tally run_costs_sum(struct run_costs costs)
{
	struct tally sum = { 0 };

	array_for_each (cost, costs.items, costs.count)
		tally_add(&sum, cost->tally);
	return sum;
}

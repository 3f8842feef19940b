/* What things cost run by run. A thing lists only the runs in which it has samples. */
#pragma once

#include "profile/profile.h"

struct run_cost {
	uint32_t thing, run;
	struct tally tally;
	uint32_t parts; /* how many costs were added up to it */
};

/* Of one thing on one side, in the order of the runs. */
struct run_costs {
	const struct run_cost *items;
	size_t count;
};

/* Costs in any order, of things that the caller numbers. */
struct run_cost_list {
	VEC(struct run_cost) costs;
};

static inline void run_cost_add(struct run_cost_list *list, uint32_t thing, uint32_t run, struct tally tally)
{
	vec_push(&list->costs, (struct run_cost){ thing, run, tally, 1 });
}

/* Empties the list, and returns the costs of each of so many things. They lie in `arena`. */
struct run_costs *run_costs_take(struct run_cost_list *list, size_t things, struct arena *arena);

struct tally run_costs_sum(struct run_costs costs);

#include "analysis/feedback/call_clusters.h"

enum {
	LARGEST_CLUSTER = 1 << 20, /* in bytes */
	MOST_THINNING = 8, /* a cluster takes in none that would divide its density by more */
	RAREST_CALLER = 10, /* nor a function of whose entries it makes less than one in so many */
};

struct clustered_function {
	uint32_t caller; /* the most frequent, or NO_INDEX */
	uint64_t calls; /* by that one */
	uint32_t leader; /* leads to the first of its cluster */
	uint32_t next; /* in its cluster, or NO_INDEX */

	/* Of the cluster that it is the first of. */
	uint32_t last;
	double executed, size;
};

struct by_density {
	double density;
	uint32_t index;
};

static void find_callers(struct clustered_function *all, const struct executions *executions)
{
	struct tallied_callee {
		uint32_t caller;
		uint64_t calls;
	} *tallies = xcalloc(executions->functions.count, sizeof *tallies);

	for (uint32_t caller = 0; caller < executions->functions.count; caller++) {
		const struct function_counts *function = &executions->functions.items[caller];

		array_for_each (transfer, function->transfers, function->transfer_count) {
			const struct function_counts *found =
				executions_find(executions, transfer->key.callee);

			if (!found || found == function)
				continue;
			size_t callee = found - executions->functions.items;
			uint64_t calls = transfer->count +
					 (tallies[callee].caller == caller ? tallies[callee].calls : 0);
			tallies[callee] = (struct tallied_callee){ caller, calls };
			if (calls > all[callee].calls) {
				all[callee].caller = caller;
				all[callee].calls = calls;
			}
		}
	}
	free(tallies);
}

static int densest_first(const void *left, const void *right)
{
	const struct by_density *a = left, *b = right;

	return COMPARE(b->density, a->density) ?: COMPARE(a->index, b->index);
}

/* Stores the first function of each cluster, and returns their number. */
static size_t order_clusters(const struct clustered_function *all, size_t count, struct by_density *order)
{
	size_t clusters = 0;

	for (uint32_t i = 0; i < count; i++)
		if (all[i].leader == i)
			order[clusters++] = (struct by_density){ all[i].executed / all[i].size, i };
	array_sort(order, clusters, densest_first);
	return clusters;
}

static void join_caller(struct clustered_function *all, uint32_t index, uint64_t entries)
{
	struct clustered_function *callee = &all[index];
	uint32_t first = callee->caller;

	if (first == NO_INDEX || callee->calls * RAREST_CALLER < entries)
		return;
	while (all[first].leader != first)
		first = all[first].leader = all[all[first].leader].leader;
	struct clustered_function *cluster = &all[first];
	double executed = cluster->executed + callee->executed, size = cluster->size + callee->size;
	double densest = MAX(cluster->executed / cluster->size, callee->executed / callee->size);
	if (first == index || size > LARGEST_CLUSTER || executed / size * MOST_THINNING < densest)
		return;
	callee->leader = first;
	all[cluster->last].next = index;
	cluster->last = callee->last;
	cluster->executed = executed;
	cluster->size = size;
}

uint32_t *call_clusters_order(const struct executions *executions)
{
	const struct function_counts *functions = executions->functions.items;
	size_t count = executions->functions.count, placed = 0;
	struct clustered_function *all = xcalloc(count, sizeof *all);
	struct by_density *order = xcalloc(count, sizeof *order);
	uint32_t *indices = xcalloc(count, sizeof *indices);

	for (uint32_t i = 0; i < count; i++)
		all[i] = (struct clustered_function){ NO_INDEX,
						      0,
						      i,
						      NO_INDEX,
						      i,
						      (double)functions[i].executed,
						      (double)(functions[i].symbol->end -
							       functions[i].symbol->start) };
	find_callers(all, executions);
	order_clusters(all, count, order);
	array_for_each (next, order, count)
		join_caller(all, next->index, functions[next->index].entries);
	size_t clusters = order_clusters(all, count, order);
	array_for_each (cluster, order, clusters)
		for (uint32_t i = cluster->index; i != NO_INDEX; i = all[i].next)
			indices[placed++] = i;
	assert(placed == count);
	free(order);
	free(all);
	return indices;
}

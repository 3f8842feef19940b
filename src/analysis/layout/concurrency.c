#include "analysis/layout/concurrency.h"

/* In nanoseconds. No scheduler goes from one thread to another and back this quickly, time and again. */
enum { SHORTEST_TURNS = 100000 };

/* The same for threads that hand work to each other, on different processors. */
enum { SHORTEST_HANDOVERS = 1000000, PERIODS_BETWEEN_HANDOVERS = 3 };

/* A timer fires late by up to one part in so many of its period. */
enum { JITTER_RATIO = 50 };

enum { FEWEST_PROOFS = 4, MOST_BETWEEN = 256 };

struct pair {
	struct pair_key {
		uint32_t run, first, second; /* the lower thread id first */
	} key;
	uint32_t proofs;
};

struct latest {
	struct thread_key {
		uint32_t run, tid;
	} key;
	size_t position; /* of its last sample, in time order */
};

static struct pair_key key_of(const struct observation *a, const struct observation *b)
{
	return (struct pair_key){ a->run, MIN(a->tid, b->tid), MAX(a->tid, b->tid) };
}

/*
 * How far apart two samples of a thread may be for it to have run throughout. Where the period says nothing,
 * samples that alternate quickly will do.
 */
static uint64_t longest_gap(const struct observation *sample, bool alternate)
{
	uint64_t interval = sample->interval;

	if (sample->cpu != NO_ID)
		return MAX(PERIODS_BETWEEN_HANDOVERS * interval, alternate ? SHORTEST_HANDOVERS : 0);
	return MAX(interval + interval / JITTER_RATIO, alternate ? SHORTEST_TURNS : 0);
}

static void add_proofs(struct concurrency *concurrency, const struct observation *list,
		       const struct ordered *earlier, const struct ordered *later, size_t threads)
{
	const struct observation *own = &list[later->index];
	uint64_t gap = later->key - earlier->key;

	if (gap > longest_gap(own, (size_t)(later - earlier) < 2 * threads))
		return;
	for (const struct ordered *at = earlier + 1; at < later && at - earlier <= MOST_BETWEEN; at++) {
		const struct observation *other = &list[at->index];
		struct pair_key key = key_of(own, other);

		if (other->run == own->run && other->pid == own->pid &&
		    (other->cpu != own->cpu || own->cpu == NO_ID))
			((struct pair *)table_insert(&concurrency->pairs, &key, NULL))->proofs++;
	}
}

void concurrency_init(struct concurrency *concurrency, const struct observations *observations)
{
	const struct observation *list = observations->list.items;
	struct ordered *order = xcalloc(observations->list.count, sizeof *order);
	struct table threads = TABLE_OF(struct latest, key);
	size_t count = 0;

	concurrency->pairs = TABLE_OF(struct pair, key);
	for (size_t i = 0; i < observations->list.count; i++)
		if (list[i].time)
			order[count++] = (struct ordered){ list[i].time, i };
	sort_ordered(order, count);
	for (size_t i = 0; i < count; i++) {
		const struct observation *sample = &list[order[i].index];
		bool is_new;
		struct latest *latest =
			table_insert(&threads, &((struct thread_key){ sample->run, sample->tid }), &is_new);

		if (!is_new)
			add_proofs(concurrency, list, &order[latest->position], &order[i], threads.count);
		latest->position = i;
	}
	table_deinit(&threads);
	free(order);
}

void concurrency_deinit(struct concurrency *concurrency)
{
	table_deinit(&concurrency->pairs);
}

bool concurrency_is_shown(const struct concurrency *concurrency, const struct observation *a,
			  const struct observation *b)
{
	struct pair_key key = key_of(a, b);
	const struct pair *pair = table_find(&concurrency->pairs, &key);

	return pair && pair->proofs >= FEWEST_PROOFS;
}

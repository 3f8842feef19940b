#include "record/wall/lifetime.h"

#include <math.h>

enum {
	/* The sampler takes longer only if it lacks a processor, and much longer only if it is stopped
	   itself. */
	BRIEF_HOLD = MILLISECOND / 4,
	LONGEST_HOLD = 200 * MILLISECOND,
	/* A wait is dated before whatever the thread did next, such as to change its name. */
	MOST_BACKDATING = SETTLING_INTERVAL / 2,
	MOST_FOR_A_WEIGHT = 8, /* by chance, one in 3,000 waits that are seen stands for more */
};

static void free_chains(struct written_wait *wait)
{
	vec_deinit(&wait->chain);
	vec_deinit(&wait->holder_chain);
}

void lifetime_deinit(struct lifetime *life)
{
	vec_for_each (seen, &life->ended)
		free_chains(&seen->wait);
	vec_deinit(&life->ended);
	free_chains(&life->current.wait);
}

void lifetime_note_unchanged(struct lifetime *life, uint64_t time)
{
	life->seen_until = life->looked_at = time;
	life->current.is_long = true;
}

uint64_t lifetime_note_changed(struct lifetime *life, uint64_t time, uint64_t longest)
{
	uint64_t gap = MIN(time - life->looked_at, longest);

	if (life->is_waiting && !life->current.ended_at) {
		life->current.weight += gap / 2;
		life->current.ended_at = time;
	}
	life->looked_at = time;
	return gap;
}

static int64_t clamp(int64_t value, int64_t most)
{
	return MAX(MIN(value, most), 0);
}

static void add_hold(struct lifetime *life, int64_t held)
{
	life->overhead += MIN(held, BRIEF_HOLD);
	if (held > BRIEF_HOLD)
		*(held > LONGEST_HOLD ? &life->stopped : &life->queued) += held - BRIEF_HOLD;
}

/* A thread that has been woken looks unchanged until it gets a processor, so the rest bounds a wait too. */
void lifetime_advance(struct lifetime *life, uint64_t time, struct task_usage usage, int64_t held)
{
	int64_t queued = (int64_t)(usage.queued - life->usage.queued),
		rest = (int64_t)(time - life->time - (usage.nanoseconds - life->usage.nanoseconds)) - queued;

	if (life->is_waiting) {
		int64_t sure = clamp((int64_t)(life->seen_until - life->time), rest);

		life->current.wait.length += sure;
		rest -= sure;
	}
	held = held == NEVER_BLOCKED ? rest : clamp(held, rest);
	add_hold(life, held);
	life->pool += rest - held;
	/* Some kernels count a thread as queued for a while after it has blocked. */
	int64_t excess = clamp(-life->pool, queued);
	life->pool += excess;
	life->queued += MAX(queued - excess, 0);
	life->time = time;
	life->usage = usage;
}

void lifetime_begin_wait(struct lifetime *life, struct written_wait wait, uint64_t gap)
{
	assert(!life->is_waiting);
	life->is_waiting = true;
	life->current = (struct seen_wait){ wait, .weight = gap / 2 };
	if (!wait.goes_on)
		life->waiting_since = life->time;
	life->seen_until = life->looked_at = life->time;
}

void lifetime_end_wait(struct lifetime *life, uint64_t time)
{
	if (!life->is_waiting)
		return;
	life->current.ended_at = MAX(life->current.ended_at ?: time, time - MOST_BACKDATING);
	vec_push(&life->ended, life->current);
	life->current = (struct seen_wait){ 0 };
	life->is_waiting = false;
}

/* A `wait` without a chain is in "[unsampled]". */
static void write_wait(struct mappings *mappings, struct sample_id id, struct written_wait wait)
{
	uint64_t nowhere;

	if (!wait.length)
		return;
	if (!wait.chain.count) {
		nowhere = mappings_pseudo_address(mappings, id, MAPPING_UNSAMPLED);
		wait.chain = (address_chain){ &nowhere, .count = 1 };
	}
	writer_wait(mappings->writer, id, &wait);
}

void lifetime_write_queued(struct lifetime *life, struct mappings *mappings, struct sample_id id,
			   const address_chain *place, uint64_t least)
{
	write_wait(mappings, id, (struct written_wait){ life->stopped, WAIT_STOPPED, .chain = *place });
	life->stopped = 0;
	if (life->queued < least)
		return;
	write_wait(mappings, id, (struct written_wait){ life->queued, WAIT_PROCESSOR, .chain = *place });
	life->queued = 0;
}

static void give_share(struct lifetime *life, struct seen_wait *seen, double for_a_weight)
{
	int64_t share = clamp((int64_t)ceil((double)seen->weight * for_a_weight), life->pool);

	seen->wait.length += share;
	life->pool -= share;
	seen->weight = 0;
}

static double share_of(double time, uint64_t weights, double most)
{
	return weights ? MIN(time / (double)weights, most) : 0;
}

void lifetime_settle(struct lifetime *life, struct mappings *mappings, struct sample_id id,
		     uint64_t most_left)
{
	uint64_t long_weights = life->current.weight, short_weights = 0;

	vec_for_each (seen, &life->ended)
		*(seen->is_long ? &long_weights : &short_weights) += seen->weight;
	double for_long = share_of((double)life->pool, long_weights, short_weights ? 1 : MOST_FOR_A_WEIGHT);
	double for_short = share_of((double)life->pool - for_long * (double)long_weights, short_weights,
				    MOST_FOR_A_WEIGHT);
	give_share(life, &life->current, for_long);
	vec_for_each (seen, &life->ended) {
		give_share(life, seen, seen->is_long ? for_long : for_short);
		write_wait(mappings, (struct sample_id){ id.pid, id.tid, seen->ended_at, id.processor },
			   seen->wait);
		free_chains(&seen->wait);
	}
	life->ended.count = 0;
	if (life->pool > (int64_t)most_left) {
		write_wait(mappings, id, (struct written_wait){ .length = life->pool });
		life->pool = 0;
	}
}

void lifetime_settle_all(struct lifetime *life, struct mappings *mappings, struct sample_id id)
{
	lifetime_settle(life, mappings, id, BRIEF_HOLD);
	life->overhead += life->pool;
	life->pool = 0;
}

uint64_t lifetime_take_overhead(struct lifetime *life)
{
	int64_t taken = MAX(life->overhead, 0);

	life->overhead -= taken;
	return taken;
}

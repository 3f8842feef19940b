#include "record/wall/lifetime.h"

#include <math.h>

enum {
	/* A hold is longer only if the sampler lacks a processor, and much longer only if it is stopped. */
	BRIEF_HOLD = MILLISECOND / 4,
	LONGEST_HOLD = 200 * MILLISECOND,
	/* A wait is dated before whatever the thread did next, such as to change its name. */
	MOST_BACKDATING = SETTLING_INTERVAL / 2,
	MOST_FOR_A_WEIGHT = 8, /* by chance, one in 3,000 waits that are seen stands for more */
	MOST_FOR_A_BRIEF_WEIGHT = 32,
	BRIEF_WAIT = 150 * MILLISECOND / 1000,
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

/* The kernel may count a thread as queued for a while after it has blocked or stopped. */
static void repay(struct lifetime *life, int64_t *account)
{
	int64_t excess = clamp(-*account, (int64_t)life->queued);

	*account += excess;
	life->queued -= excess;
}

/* A wait is brief only if the thread had such before it and after it. */
static void classify(struct lifetime *life, int64_t blocked, uint64_t slices)
{
	bool follows_long = life->is_waiting && life->current.group == CLASS_LONG;

	life->had_brief_waits = blocked > 0 && (uint64_t)blocked < slices * BRIEF_WAIT;
	life->brief_pool += life->had_brief_waits && !follows_long ? blocked : 0;
	if (life->is_waiting && !follows_long && blocked > 0 && !life->had_brief_waits)
		life->current.group = CLASS_MIDDLE;
}

/* A thread that has been woken looks unchanged until it gets a processor, so the rest bounds a wait too. */
void lifetime_advance(struct lifetime *life, uint64_t time, struct task_usage usage, int64_t held)
{
	int64_t queued = (int64_t)(usage.queued - life->usage.queued),
		rest = (int64_t)(time - life->time - (usage.nanoseconds - life->usage.nanoseconds)) - queued;

	if (life->is_waiting) {
		int64_t sure = clamp((int64_t)(life->seen_until - life->time), rest);

		life->current.wait.length += sure;
		life->current.group = sure > BRIEF_WAIT ? CLASS_LONG : life->current.group;
		rest -= sure;
	}
	if (usage.slices != life->usage.slices)
		classify(life, held == NEVER_BLOCKED ? 0 : rest - clamp(held, rest),
			 usage.slices - life->usage.slices);
	held = held == NEVER_BLOCKED ? rest : clamp(held, rest);
	add_hold(life, held);
	life->pool += rest - held;
	life->queued += MAX(queued, 0);
	repay(life, &life->pool);
	repay(life, &life->overhead);
	life->time = time;
	life->usage = usage;
}

void lifetime_begin_wait(struct lifetime *life, struct written_wait wait, uint64_t gap)
{
	assert(!life->is_waiting);
	life->is_waiting = true;
	life->current = (struct seen_wait){ wait, gap / 2,
					    .group = life->had_brief_waits ? CLASS_BRIEF : CLASS_MIDDLE };
	if (!wait.goes_on)
		life->waiting_since = life->time;
	life->seen_until = life->looked_at = life->time;
}

void lifetime_end_wait(struct lifetime *life, uint64_t time)
{
	if (!life->is_waiting)
		return;
	life->current.ended_at = MAX(MIN(life->current.ended_at ?: time, time), time - MOST_BACKDATING);
	vec_push(&life->ended, life->current);
	life->current = (struct seen_wait){ 0 };
	life->is_waiting = false;
}

void lifetime_add_brief_wait(struct lifetime *life, struct written_wait wait, uint64_t weight)
{
	vec_push(&life->ended, (struct seen_wait){ wait, weight, CLASS_BRIEF, clock_now() });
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

/* Once the end of the current wait is noticed, its last part is in the pool only after the next reading. */
static bool has_claim_now(const struct lifetime *life)
{
	return !life->current.ended_at;
}

/* How much of the pool each class gets for a nanosecond of its claims. A wait that goes on counts as long. */
static void divide_pool(const struct lifetime *life, double for_a_weight[WAIT_CLASSES])
{
	const double most[WAIT_CLASSES] = { MOST_FOR_A_WEIGHT, MOST_FOR_A_BRIEF_WEIGHT, MOST_FOR_A_WEIGHT };
	double weights[WAIT_CLASSES] = { [CLASS_LONG] =
						 has_claim_now(life) ? (double)life->current.weight : 0 },
	       left = (double)life->pool;

	vec_for_each (seen, &life->ended)
		weights[seen->group] += (double)seen->weight;
	const double due[WAIT_CLASSES] = { weights[CLASS_LONG], (double)life->brief_pool, left };
	for (int group = 0; group < WAIT_CLASSES; group++) {
		double share = MIN(MIN(due[group], left), most[group] * weights[group]);

		for_a_weight[group] = weights[group] ? share / weights[group] : 0;
		left -= share;
	}
	enum wait_class heir = weights[CLASS_BRIEF] > weights[CLASS_LONG] ? CLASS_BRIEF : CLASS_LONG;
	if (weights[heir] && !weights[CLASS_MIDDLE])
		for_a_weight[heir] = MIN(for_a_weight[heir] + left / weights[heir], most[heir]);
}

void lifetime_settle(struct lifetime *life, struct mappings *mappings, struct sample_id id,
		     uint64_t most_left)
{
	double for_a_weight[WAIT_CLASSES];

	divide_pool(life, for_a_weight);
	life->brief_pool = 0;
	if (has_claim_now(life))
		give_share(life, &life->current, for_a_weight[CLASS_LONG]);
	vec_for_each (seen, &life->ended) {
		give_share(life, seen, for_a_weight[seen->group]);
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

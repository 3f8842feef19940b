#include "record/deep/bursts.h"

#include "base/clock.h"
#include "record/deep/run_ahead.h"

enum {
	FIRST_INTERVAL = 2 * MILLISECOND,
	MOST_BURSTS = 2000,
	REVIEWED_ROUNDS = 32, /* the cost is judged over so many */
	/* Of the time. More is allowed at first, or a short program would get few. */
	MOST_COST_PERCENT = 19,
	MOST_EARLY_COST_PERCENT = 30,
	EARLY = 500 * MILLISECOND,
};

struct kept_burst {
	uint64_t round;
	struct file_section record;
};

struct bursts {
	struct mappings *mappings;
	struct warnings *warnings;
	struct run_ahead *ahead;
	VEC(struct kept_burst) kept;
	uint64_t step; /* a power of two: only the rounds whose numbers it divides are kept */
	uint64_t start, round, due;
	struct {
		uint64_t start, used, rounds, cost;
	} review;
};

struct bursts *bursts_create(struct mappings *mappings, struct warnings *warnings)
{
	struct run_ahead *ahead;
	struct error *error = run_ahead_create(&ahead);

	if (error) {
		warnings_add(warnings, "the recording has times and stacks, but no bursts: %s.",
			     error->message);
		error_destroy(error);
		return NULL;
	}
	struct bursts *bursts = xmalloc(sizeof *bursts);
	*bursts = (struct bursts){ mappings, warnings, ahead, .step = 1, .start = clock_now() };
	bursts->review.start = bursts->start;
	return bursts;
}

void bursts_destroy(struct bursts *bursts)
{
	if (!bursts)
		return;
	run_ahead_destroy(bursts->ahead);
	vec_deinit(&bursts->kept);
	free(bursts);
}

static void thin_out(struct bursts *bursts)
{
	size_t count = 0;

	bursts->step *= 2;
	vec_for_each (burst, &bursts->kept) {
		if (burst->round % bursts->step)
			writer_withdraw(bursts->mappings->writer, burst->record);
		else
			bursts->kept.items[count++] = *burst;
	}
	bursts->kept.count = count;
}

/* On a busy machine the command has less than the wall time, and bursts must not take more for that. */
static bool cost_too_much(struct bursts *bursts, uint64_t time, uint64_t used)
{
	if (++bursts->review.rounds < REVIEWED_ROUNDS)
		return false;
	uint64_t most = MIN(time - bursts->start, used) < EARLY ? MOST_EARLY_COST_PERCENT : MOST_COST_PERCENT;
	uint64_t whole = MIN(time - bursts->review.start, used - bursts->review.used + bursts->review.cost);
	bool is_too_much = 100 * bursts->review.cost > most * whole;
	bursts->review.start = time;
	bursts->review.used = used;
	bursts->review.rounds = bursts->review.cost = 0;
	return is_too_much;
}

/* The intervals are uneven, as the ticks are. */
uint64_t bursts_start_round(struct bursts *bursts, uint64_t time, uint64_t used)
{
	if (time < bursts->due)
		return 0;
	if (cost_too_much(bursts, time, used) || bursts->kept.count > MOST_BURSTS)
		thin_out(bursts);
	uint64_t interval = bursts->step * FIRST_INTERVAL;
	bursts->due =
		MAX(bursts->due, time - interval / 2) + interval * 3 / 4 + hash_mix(0, time) % (interval / 2);
	return bursts->round = align_up(bursts->round + 1, bursts->step);
}

static void write_mappings(struct bursts *bursts, struct sample_id id, const struct written_burst *burst)
{
	struct range known = { 0 };

	array_for_each (branch, burst->branches, burst->branch_count) {
		if (range_contains(known, branch->to))
			continue;
		const struct traced_mapping *traced = mappings_code_at(bursts->mappings, id, branch->to);
		if (traced)
			known = traced->mapping.addresses;
	}
}

void bursts_take(struct bursts *bursts, uint64_t round, struct sample_id id, const char *thread_name)
{
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct written_burst burst;

	if (round % bursts->step)
		return;
	switch (run_ahead(bursts->ahead, (pid_t)id.tid, LONGEST_BURST, &burst)) {
	case AHEAD_DONE:
		write_mappings(bursts, id, &burst);
		vec_push(&bursts->kept,
			 (struct kept_burst){ round, writer_burst(bursts->mappings->writer, id, &burst) });
		break;
	case AHEAD_NOT_NOW:
		break;
	case AHEAD_NOT_64_BIT:
		warnings_add(bursts->warnings,
			     "%s has times and stacks, but no bursts: it is a 32-bit program. Build it for "
			     "x86-64.",
			     thread_name);
		break;
	case AHEAD_UNREADABLE:
		warnings_add(
			bursts->warnings,
			"%s has times, but no stacks or bursts: the kernel keeps hotlens from reading its "
			"memory. Allow process_vm_readv, and do not clear PR_SET_DUMPABLE.",
			thread_name);
		break;
	}
	bursts->review.cost += clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
}

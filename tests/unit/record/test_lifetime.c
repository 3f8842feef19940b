/* How a thread's life is divided, from made-up readings of its usage. */
#include "../unit.h"

#include "record/wall/lifetime.h"

enum { MICROSECOND = 1000, TICK = 2 * MILLISECOND };

struct made_life {
	struct recording_writer writer; /* it has no file, and is never flushed */
	struct mappings mappings;
	struct lifetime life;
	struct task_usage usage;
	uint64_t now;
	uint64_t lengths[WAIT_KINDS];
	unsigned counts[WAIT_KINDS];
};

static void begin(struct made_life *made)
{
	*made = (struct made_life){ .writer.event.has_waits = true, .now = SECOND };
	made->life.time = made->life.looked_at = made->now;
	mappings_init(&made->mappings, &made->writer, false);
}

static struct written_wait wait_of(enum wait_kind kind)
{
	struct written_wait wait = { .kind = kind };

	vec_push(&wait.chain, 0x1000);
	return wait;
}

/* The next tick finds that the thread has run. Returns the gap. */
static uint64_t tick(struct made_life *made, uint64_t run, uint64_t queued, uint64_t slices, int64_t held)
{
	made->now += TICK;
	made->usage.nanoseconds += run;
	made->usage.queued += queued;
	made->usage.slices += slices;

	uint64_t gap = lifetime_note_changed(&made->life, made->now, UINT64_MAX);
	lifetime_advance(&made->life, made->now, made->usage, held);
	lifetime_end_wait(&made->life, made->now);
	return gap;
}

static void stay(struct made_life *made, unsigned ticks)
{
	while (ticks--)
		lifetime_note_unchanged(&made->life, made->now += TICK);
}

/* Sums up what was written. Each chain has one address. */
static void end(struct made_life *made)
{
	enum { PERIOD_AT = 48, KIND_AT = PERIOD_AT + 4 * 8 + 4 + 1 };
	const struct sample_id id = { 1, 1, .time = made->now };
	const struct buffer *written = &made->writer.pending;
	struct perf_event_header header;

	lifetime_write_queued(&made->life, &made->mappings, id, &(address_chain){ 0 }, 1);
	lifetime_settle_all(&made->life, &made->mappings, id);
	for (size_t at = 0; at < written->size; at += header.size) {
		const uint8_t *record = (const uint8_t *)written->data + at;

		memcpy(&header, record, sizeof header);
		if (header.type != RECORD_SAMPLE)
			continue;
		made->lengths[record[KIND_AT]] += load_u64(record + PERIOD_AT, false);
		made->counts[record[KIND_AT]]++;
	}
	lifetime_deinit(&made->life);
	mappings_deinit(&made->mappings);
	buffer_deinit(&made->writer.pending);
}

static void a_long_wait_is_one_sample_and_ends_when_the_thread_is_woken(UNUSED void **state)
{
	struct made_life made;

	begin(&made);
	lifetime_begin_wait(&made.life, wait_of(WAIT_TIMER), tick(&made, TICK / 2, 0, 1, 0));
	stay(&made, 100);
	tick(&made, TICK / 2, 10 * (uint64_t)TICK, 1, 0);
	end(&made);
	assert_int_equal(made.counts[WAIT_TIMER], 1);
	assert_int_equal(made.lengths[WAIT_TIMER], 91 * (uint64_t)TICK);
	assert_int_equal(made.lengths[WAIT_PROCESSOR], 10 * (uint64_t)TICK);
}

/* Only one tick in twenty sees the lock, though a third of those ticks' time is its. */
static void brief_waits_keep_their_time_beside_longer_ones(UNUSED void **state)
{
	enum { BLOCKED = 600 * MICROSECOND };
	struct made_life made;

	begin(&made);
	for (int i = 0; i < 20; i++)
		tick(&made, TICK - BLOCKED, 0, 30, 0);
	assert_true(made.life.had_brief_waits);
	lifetime_add_brief_wait(&made.life, wait_of(WAIT_FUTEX), TICK);
	for (int i = 0; i < 10; i++)
		lifetime_begin_wait(&made.life, wait_of(WAIT_TIMER), tick(&made, 0, 0, 2, 0));
	tick(&made, TICK / 2, 0, 1, 0);
	end(&made);
	assert_in_range(made.lengths[WAIT_FUTEX], 20 * BLOCKED - 20, 20 * BLOCKED + 20);
	assert_in_range(made.lengths[WAIT_TIMER], 21 * TICK / 2 - 20, 21 * TICK / 2 + 20);
	assert_int_equal(made.counts[WAIT_UNKNOWN], 0);
}

static void a_wait_keeps_its_claim_until_the_reading_that_ends_it(UNUSED void **state)
{
	struct made_life made;

	begin(&made);
	lifetime_begin_wait(&made.life, wait_of(WAIT_TIMER), tick(&made, TICK, 0, 1, 0));
	lifetime_note_changed(&made.life, made.now += 100 * (uint64_t)TICK, UINT64_MAX);
	lifetime_settle(&made.life, &made.mappings, (struct sample_id){ 0 }, 0);
	tick(&made, TICK, 0, 1, 0);
	end(&made);
	assert_int_equal(made.lengths[WAIT_TIMER], 100 * (uint64_t)TICK);
}

static void blocked_time_that_no_tick_saw_has_no_kind(UNUSED void **state)
{
	struct made_life made;

	begin(&made);
	for (int i = 0; i < 20; i++)
		tick(&made, TICK / 2, 0, 2, 0);
	end(&made);
	assert_int_equal(made.lengths[WAIT_UNKNOWN], 10 * TICK);
}

static void the_samplers_holds_are_no_waits(UNUSED void **state)
{
	enum { HELD = 100 * MICROSECOND };
	struct made_life made;

	begin(&made);
	tick(&made, TICK - HELD, 0, 1, NEVER_BLOCKED);
	lifetime_begin_wait(&made.life, wait_of(WAIT_TIMER), tick(&made, TICK / 2, 0, 1, 0));
	tick(&made, TICK / 2, 0, 1, HELD);
	assert_int_equal(lifetime_take_overhead(&made.life), 2 * HELD);
	end(&made);
	assert_int_equal(made.lengths[WAIT_TIMER], TICK - HELD);
	assert_int_equal(made.counts[WAIT_UNKNOWN] + made.counts[WAIT_PROCESSOR], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_wait_is_one_sample_and_ends_when_the_thread_is_woken),
		cmocka_unit_test(brief_waits_keep_their_time_beside_longer_ones),
		cmocka_unit_test(a_wait_keeps_its_claim_until_the_reading_that_ends_it),
		cmocka_unit_test(blocked_time_that_no_tick_saw_has_no_kind),
		cmocka_unit_test(the_samplers_holds_are_no_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

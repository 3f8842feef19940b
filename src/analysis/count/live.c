#include "analysis/count/live.h"

#include <time.h>

#include "analysis/stacks/unwinder.h"

#define KEPT_SHARE (7.0 / 8) /* as in perf top */
#define FIRST_DELAY 0.5
#define LONGEST_READ 0.1 /* in seconds; a recorder that outruns us must not lock the user out */

enum {
	CHANGES_BEFORE_FORGETTING = 8192,
	LATEST_SAMPLE = 2000 * 1000 * 1000, /* in nanoseconds after the end of its task */
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void start_interval(struct live *live)
{
	live->counting = counting_create(&live->study->batches, &live->options, live->study->code.warnings);
}

static void follow_modules(void *program)
{
	code_store_follow(program);
}

void live_init(struct live *live, struct study *study, struct count_options options, double delay)
{
	/* A round is too little work to share out. */
	options.threads = 1;
	options.filter = &study->filter;
	options.hooks.follow_modules = follow_modules;
	options.hooks.program = &study->code;
	*live = (struct live){ .study = study, .options = options, .delay = delay };
	live->unwinder = unwinder_for_count(&study->code, &live->options);
	repairer_init(&live->repairer, &study->code);
	study->batches.batch_size = 0;
	recording_go_live(&study->recording);
	start_interval(live);
	live_refresh(live);
	live->due = now() + MIN(delay, FIRST_DELAY);
}

struct error *live_finish(struct live *live)
{
	struct study *study = live->study;
	struct profile rest;

	counting_finish(live->counting, &rest);
	profile_deinit(&rest);
	repairer_deinit(&live->repairer);
	unwinder_finish(live->unwinder, study->recording.name);
	study_warn_of_faults(study);
	return recording_finish(&study->recording, study->code.warnings);
}

bool live_read(struct live *live)
{
	struct study *study = live->study;
	double start = now();

	/* The delay runs from here, so that a slow drawing of the last refresh does not use it up. */
	if (live->due == 0)
		live->due = start + live->delay;

	while (!live->has_ended && now() < start + LONGEST_READ) {
		if (counting_step(live->counting))
			continue;
		live->has_ended = !recording_awaits_input(&study->recording);
		break;
	}
	code_store_follow(&study->code);
	return live->has_ended ? !live->is_final : start >= live->due;
}

/* This copies all that is left, so it waits until enough has happened. */
static void forget_the_dead(struct live *live)
{
	struct machine *machine = &live->study->machine;
	const struct profile *profile = &live->study->profile;
	struct table named = { .key_size = sizeof(uint32_t), .entry_size = sizeof(uint32_t) };

	if (machine->change_count - live->changes_seen < CHANGES_BEFORE_FORGETTING)
		return;
	live->changes_seen = machine->change_count;
	for (size_t i = 0; i < profile->hit_count; i++) {
		table_insert(&named, &profile->hits[i].key.context.pid, NULL);
		table_insert(&named, &profile->hits[i].key.context.tid, NULL);
	}
	machine_forget(machine, machine->latest - MIN(machine->latest, LATEST_SAMPLE), &named);
	table_deinit(&named);
}

void live_refresh(struct live *live)
{
	struct study *study = live->study;
	struct profile fresh;

	counting_finish(live->counting, &fresh);
	repair_profile(&live->repairer, &fresh, &live->options);
	/* The last interval is a part of one, and what it leaves stays on show. */
	live->decay.kept = live->has_ended ? 1 : live->forgets ? 0 : KEPT_SHARE;
	decay_advance(&live->decay, &study->profile, &fresh);
	forget_the_dead(live);
	start_interval(live);
	live->is_final = live->has_ended;
	live->due = 0;
	/* The last samples of a program that has gone to sleep would wait for a round that never comes. */
	if (study->recording.counts.by_type[RECORD_SAMPLE] == live->samples_seen)
		batches_note_silence(&study->batches);
	live->samples_seen = study->recording.counts.by_type[RECORD_SAMPLE];
}

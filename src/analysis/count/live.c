#include "analysis/count/live.h"

#include "analysis/stacks/unwinder.h"
#include "profile/count/counting.h"
#include "profile/fields.h"

#define KEPT_SHARE (7.0 / 8) /* as in perf top */
#define FIRST_DELAY 0.5
#define LONGEST_READ 0.1 /* in seconds; a recorder that outruns us must not lock the user out */

enum {
	CHANGES_BEFORE_FORGETTING = 8192,
	LATEST_SAMPLE = 2 * SECOND, /* after the end of its task */
};

static double now(void)
{
	return (double)clock_now() / SECOND;
}

void live_init(struct live *live, struct profile *profile, struct sample_source *source,
	       struct code_store *code, const struct profile_spec *spec, double delay)
{
	*live = (struct live){ profile,
			       source,
			       code,
			       spec,
			       counting_create(source, spec, code->warnings),
			       unwinder_for_spec(code, spec, source->info.header),
			       .delay = delay };
	repairer_init(&live->repairer, code);
	live_refresh(live, false);
	live->due = now() + MIN(delay, FIRST_DELAY);
}

struct error *live_finish(struct live *live)
{
	struct profile rest;

	counting_finish(live->counting, &rest);
	profile_deinit(&rest);
	repairer_deinit(&live->repairer);
	unwinder_finish(live->unwinder, live->source->info.name);
	warn_of_left_out(live->profile, live->code->warnings);
	return live->source->finish(live->source);
}

bool live_read(struct live *live)
{
	struct sample_consumer consumers[] = { unwinder_consumer(live->unwinder),
					       counting_consumer(live->counting) };
	size_t first = !live->unwinder;
	double start = now();

	/* The delay runs from here, so that a slow drawing of the last refresh does not use it up. */
	if (live->due == 0)
		live->due = start + live->delay;

	while (now() < start + LONGEST_READ &&
	       live->source->step(live->source,
				  (struct consumers){ consumers + first, ARRAY_SIZE(consumers) - first }))
		continue;
	code_store_follow(live->code);
	return live->source->has_ended ? !live->is_final : start >= live->due;
}

/* This copies all that is left, so it waits until enough has happened. */
static void forget_ended_tasks(struct live *live)
{
	struct machine *machine = &live->source->machine;
	const struct profile *profile = live->profile;
	struct table named = TABLE_OF_KEYS(uint32_t);

	if (machine->change_count - live->changes_seen < CHANGES_BEFORE_FORGETTING)
		return;
	live->changes_seen = machine->change_count;
	for (size_t i = 0; i < profile->hit_count; i++) {
		struct task_ids task = profile_task(profile, &profile->hits[i].key.context);

		table_insert(&named, &task.pid, NULL);
		table_insert(&named, &task.tid, NULL);
	}
	machine_forget(machine, machine->latest - MIN(machine->latest, LATEST_SAMPLE), &named);
	table_deinit(&named);
}

void live_refresh(struct live *live, bool forgets)
{
	struct profile fresh;

	counting_finish(live->counting, &fresh);
	repair_profile(&live->repairer, &fresh);
	/* The last interval is a part of one, and what it leaves stays on show. */
	live->decay.kept = live->source->has_ended ? 1 : forgets ? 0 : KEPT_SHARE;
	decay_advance(&live->decay, live->profile, &fresh);
	forget_ended_tasks(live);
	live->counting = counting_create(live->source, live->spec, live->code->warnings);
	live->is_final = live->source->has_ended;
	live->due = 0;
	/* The last samples of a program that has gone to sleep would wait for a round that never comes. */
	if (live->source->info.counts.by_type[RECORD_SAMPLE] == live->samples_seen)
		live->source->flush(live->source);
	live->samples_seen = live->source->info.counts.by_type[RECORD_SAMPLE];
}

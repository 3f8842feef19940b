#include "view/types/type_stats.h"

#include "base/text.h"

struct sampled_instruction {
	struct resolved_address key;
	const struct hit_detail *detail;
};

enum outcome outcome_of(enum access_class class)
{
	switch (class) {
	case CLASS_TYPED:
		return OUTCOME_TYPED;
	case CLASS_UNKNOWN:
		return OUTCOME_UNKNOWN;
	case CLASS_STACK_OPERATION:
		return OUTCOME_STACK_OPERATION;
	case CLASS_NO_ACCESS:
		return OUTCOME_NO_ACCESS;
	default:
		return OUTCOME_NAMED;
	}
}

static void count_add(struct stat_count *to, struct stat_count more)
{
	to->instructions += more.instructions;
	tally_add(&to->tally, more.tally);
}

static struct mnemonic_stats *mnemonic_of(struct event_stats *stats, const char *name)
{
	vec_for_each (mnemonic, &stats->mnemonics)
		if (text_equal(mnemonic->name, name))
			return mnemonic;
	vec_add(&stats->mnemonics)->name = name;
	return vec_last(&stats->mnemonics);
}

static void add(struct event_stats *stats, const struct hit_detail *detail, struct stat_count count)
{
	enum outcome outcome = outcome_of(detail->access.class);

	count_add(&stats->all, count);
	count_add(&stats->outcomes[outcome], count);
	count_add(&stats->classes[detail->access.class], count);
	if (outcome > OUTCOME_UNKNOWN)
		return;
	struct mnemonic_stats *mnemonic =
		mnemonic_of(stats, detail->mnemonic ? detail->mnemonic : "(no code)");
	count_add(&stats->accesses, count);
	count_add(outcome == OUTCOME_UNKNOWN ? &mnemonic->unknown : &mnemonic->resolved, count);
	count_add(outcome == OUTCOME_UNKNOWN ? &stats->reasons[detail->access.reason] : &stats->resolved,
		  count);
}

static void set_shares(struct stat_count *counts, size_t count, struct stat_count whole)
{
	array_for_each (part, counts, count) {
		part->instruction_percent = percent_of(part->instructions, whole.instructions);
		part->period_percent = percent_of(part->tally.period, whole.tally.period);
	}
}

static int compare_mnemonics(const void *left, const void *right)
{
	const struct mnemonic_stats *a = left, *b = right;
	int order = COMPARE(b->resolved.instructions + b->unknown.instructions,
			    a->resolved.instructions + a->unknown.instructions);

	return order ? order : strcmp(a->name, b->name);
}

static void count_event(struct event_stats *stats, struct code_store *code,
			const struct attribution *attribution)
{
	struct table instructions = TABLE_OF(struct sampled_instruction, key);

	for (size_t i = 0; i < attribution->profile.hit_count; i++) {
		const struct hit *hit = &attribution->profile.hits[i];
		const struct hit_detail *detail = &attribution->details[i];

		if (hit->key.context.event != stats->event->index)
			continue;
		struct resolved_address key = code_resolve(code, hit->key.ip);
		struct sampled_instruction *instruction = table_insert(&instructions, &key, NULL);
		/* Data addresses can type some of an instruction's samples alone; it counts by its best. */
		if (!instruction->detail ||
		    outcome_of(detail->access.class) < outcome_of(instruction->detail->access.class))
			instruction->detail = detail;
		add(stats, detail, (struct stat_count){ .tally = hit->tally });
	}
	table_for_each (const struct sampled_instruction, instruction, &instructions)
		add(stats, instruction->detail, (struct stat_count){ .instructions = 1 });
	set_shares(&stats->accesses, 1, stats->accesses);
	set_shares(&stats->resolved, 1, stats->accesses);
	set_shares(stats->classes, CLASS_COUNT, stats->accesses);
	set_shares(stats->reasons, UNKNOWN_REASON_COUNT, stats->accesses);
	for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		set_shares(&stats->outcomes[outcome], 1,
			   outcome <= OUTCOME_UNKNOWN ? stats->accesses : stats->all);
	vec_sort(&stats->mnemonics, compare_mnemonics);
	table_deinit(&instructions);
}

void type_stats_build(struct type_stats *stats, struct code_store *code,
		      const struct attribution *attribution)
{
	*stats = (struct type_stats){ 0 };
	vec_for_each (event, &attribution->profile.recording.header->events) {
		if (!attribution->profile.events[(*event)->index].total.samples)
			continue;
		vec_add(&stats->events)->event = *event;
		count_event(vec_last(&stats->events), code, attribution);
	}
}

void type_stats_deinit(struct type_stats *stats)
{
	vec_for_each (event, &stats->events)
		vec_deinit(&event->mnemonics);
	vec_deinit(&stats->events);
}

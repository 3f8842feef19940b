/* --type-stat and --insn-stat. */
#include <inttypes.h>

#include "render/text/views.h"

enum { RULE_WIDTH = 78 };

static const char *const outcomes[OUTCOME_COUNT] = {
	[OUTCOME_TYPED] = "  with a type",	  [OUTCOME_NAMED] = "  no variable of the program's",
	[OUTCOME_UNKNOWN] = "  unknown",	  [OUTCOME_STACK_OPERATION] = "stack operations",
	[OUTCOME_NO_ACCESS] = "no memory access",
};

static void write_heading(struct buffer *out, const char *title, const struct event_stats *stats)
{
	struct stat_count good = stats->resolved, bad = stats->outcomes[OUTCOME_UNKNOWN];

	print_line(out, "%s of '%s':", title, stats->event->name);
	print_line(out, "total %" PRIu64 ", ok %" PRIu64 " (%.1f%%), bad %" PRIu64 " (%.1f%%)",
		   stats->accesses.instructions, good.instructions, good.instruction_percent,
		   bad.instructions, bad.instruction_percent);
	print_rule(out, '-', RULE_WIDTH);
}

/* Up to the row's words. Returns `out`. */
static struct buffer *write_count(struct buffer *out, struct stat_count count)
{
	buffer_printf(out, "%12" PRIu64 " %6.1f%% %10" PRIu64 " %6.1f%%  ", count.instructions,
		      count.instruction_percent, count.tally.samples, count.period_percent);
	return out;
}

static void write_details(struct buffer *out, const struct event_stats *stats, enum outcome outcome)
{
	for (enum access_class each = 0; outcome == OUTCOME_NAMED && each < CLASS_COUNT; each++)
		if (outcome_of(each) == OUTCOME_NAMED && stats->classes[each].tally.samples)
			print_line(write_count(out, stats->classes[each]), "    %s", access_class_key(each));
	for (enum unknown_reason why = 0; outcome == OUTCOME_UNKNOWN && why < UNKNOWN_REASON_COUNT; why++)
		if (stats->reasons[why].tally.samples)
			print_line(write_count(out, stats->reasons[why]), "    %s: %s",
				   unknown_reason_key(why), unknown_reason_text(why));
}

void render_type_stats(struct buffer *out, const struct type_stats *stats)
{
	vec_for_each (event, &stats->events) {
		write_heading(out, "Annotate data type stats", event);
		buffer_printf(out, "%12s %7s %10s %7s\n", "Instructions", "", "Samples", "Weight");
		print_line(write_count(out, event->accesses), "memory accesses");
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
			if (outcome == OUTCOME_UNKNOWN + 1)
				print_line(out, "Counted apart, as shares of all that was sampled:");
			print_line(write_count(out, event->outcomes[outcome]), "%s", outcomes[outcome]);
			write_details(out, event, outcome);
		}
		buffer_char(out, '\n');
	}
}

void render_instruction_stats(struct buffer *out, const struct type_stats *stats)
{
	vec_for_each (event, &stats->events) {
		write_heading(out, "Annotate Instruction stats", event);
		buffer_printf(out, "  %-20s: %6s %6s %13s %13s\n", "Name/opcode", "Good", "Bad",
			      "Good samples", "Bad samples");
		vec_for_each (mnemonic, &event->mnemonics)
			buffer_printf(out, "  %-20s: %6" PRIu64 " %6" PRIu64 " %13" PRIu64 " %13" PRIu64 "\n",
				      mnemonic->name, mnemonic->resolved.instructions,
				      mnemonic->unknown.instructions, mnemonic->resolved.tally.samples,
				      mnemonic->unknown.tally.samples);
		buffer_char(out, '\n');
	}
}

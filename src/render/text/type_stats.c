#include "render/text/type_stats.h"

#include <inttypes.h>

#include "render/escape.h"
#include "render/json/parts.h"

enum { RULE_WIDTH = 78 };

static const struct {
	const char *key, *text;
} outcomes[OUTCOME_COUNT] = {
	[OUTCOME_TYPED] = { "typed", "with a type" },
	[OUTCOME_NAMED] = { "named", "no variable of the program's" },
	[OUTCOME_UNKNOWN] = { "unknown", "unknown" },
	[OUTCOME_STACK_OPERATION] = { "stack_operation", "stack operations" },
	[OUTCOME_NO_ACCESS] = { "no_access", "no memory access" },
};

static void write_heading(struct buffer *out, const char *title, const struct event_stats *stats)
{
	uint64_t total = stats->accesses.instructions, bad = stats->outcomes[OUTCOME_UNKNOWN].instructions;

	buffer_printf(out, "%s of '", title);
	escape_text(out, stats->event->name);
	buffer_printf(out, "':\ntotal %" PRIu64 ", ok %" PRIu64 " (%.1f%%), bad %" PRIu64 " (%.1f%%)\n",
		      total, total - bad, percent_of((double)(total - bad), (double)total), bad,
		      percent_of((double)bad, (double)total));
	buffer_repeat(out, '-', RULE_WIDTH);
	buffer_char(out, '\n');
}

/* Up to the row's words. */
static void write_count(struct buffer *out, struct stat_count count, struct stat_count whole)
{
	buffer_printf(out, "%12" PRIu64 " %6.1f%% %10" PRIu64 " %6.1f%%  ", count.instructions,
		      percent_of((double)count.instructions, (double)whole.instructions), count.tally.samples,
		      percent_of((double)count.tally.period, (double)whole.tally.period));
}

static void write_details(struct buffer *out, const struct event_stats *stats, enum outcome outcome)
{
	for (enum access_class each = 0; outcome == OUTCOME_NAMED && each < CLASS_COUNT; each++) {
		if (outcome_of(each) != OUTCOME_NAMED || !stats->classes[each].tally.samples)
			continue;
		write_count(out, stats->classes[each], stats->accesses);
		buffer_printf(out, "    %s\n", access_class_key(each));
	}
	for (enum unknown_reason why = 0; outcome == OUTCOME_UNKNOWN && why < UNKNOWN_REASON_COUNT; why++) {
		if (!stats->reasons[why].tally.samples)
			continue;
		write_count(out, stats->reasons[why], stats->accesses);
		buffer_printf(out, "    %s: %s\n", unknown_reason_key(why), unknown_reason_text(why));
	}
}

void render_type_stats(struct buffer *out, const struct type_stats *stats)
{
	vec_for_each (event, &stats->events) {
		write_heading(out, "Annotate data type stats", event);
		buffer_printf(out, "%12s %7s %10s %7s\n", "Instructions", "", "Samples", "Weight");
		write_count(out, event->accesses, event->accesses);
		buffer_text(out, "memory accesses\n");
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
			bool is_access = outcome <= OUTCOME_UNKNOWN;

			if (outcome == OUTCOME_UNKNOWN + 1)
				buffer_text(out, "Counted apart, as shares of all that was sampled:\n");
			write_count(out, event->outcomes[outcome], is_access ? event->accesses : event->all);
			buffer_printf(out, "%s%s\n", is_access ? "  " : "", outcomes[outcome].text);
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

static void json_stat_count(struct json *json, const char *key, struct stat_count count)
{
	json_begin_object(json, key);
	json_count(json, "instructions", count.instructions);
	json_tally(json, count.tally);
	json_end_object(json);
}

void render_type_stats_json(struct json *json, const struct type_stats *stats)
{
	json_begin_array(json, "type_stats");
	vec_for_each (event, &stats->events) {
		json_begin_object(json, NULL);
		json_string(json, "event", event->event->name);
		json_stat_count(json, "all", event->all);
		json_stat_count(json, "accesses", event->accesses);
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
			json_stat_count(json, outcomes[outcome].key, event->outcomes[outcome]);
		json_begin_object(json, "classes");
		for (enum access_class each = 0; each < CLASS_COUNT; each++)
			if (outcome_of(each) == OUTCOME_NAMED && event->classes[each].tally.samples)
				json_stat_count(json, access_class_key(each), event->classes[each]);
		json_end_object(json);
		json_begin_object(json, "reasons");
		for (enum unknown_reason why = 0; why < UNKNOWN_REASON_COUNT; why++)
			if (event->reasons[why].tally.samples)
				json_stat_count(json, unknown_reason_key(why), event->reasons[why]);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
}

void render_instruction_stats_json(struct json *json, const struct type_stats *stats)
{
	json_begin_array(json, "instruction_stats");
	vec_for_each (event, &stats->events) {
		vec_for_each (mnemonic, &event->mnemonics) {
			json_begin_object(json, NULL);
			json_string(json, "event", event->event->name);
			json_string(json, "mnemonic", mnemonic->name);
			json_stat_count(json, "resolved", mnemonic->resolved);
			json_stat_count(json, "unknown", mnemonic->unknown);
			json_end_object(json);
		}
	}
	json_end_array(json);
}

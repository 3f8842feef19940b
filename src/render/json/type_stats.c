/* --type-stat and --insn-stat. */
#include "render/json/documents.h"

static void write_count(struct json *json, const char *key, struct stat_count count)
{
	json_begin_object(json, key);
	json_count(json, "instructions", count.instructions);
	json_tally(json, count.tally);
	json_end_object(json);
}

void render_type_stats_json(struct json *json, const struct type_stats *stats)
{
	static const char *const outcomes[OUTCOME_COUNT] = { "typed", "named", "unknown", "stack_operation",
							     "no_access" };

	json_each (json, "type_stats", event, &stats->events) {
		json_string(json, "event", event->event->name);
		write_count(json, "all", event->all);
		write_count(json, "accesses", event->accesses);
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
			write_count(json, outcomes[outcome], event->outcomes[outcome]);
		json_begin_object(json, "classes");
		for (enum access_class each = 0; each < CLASS_COUNT; each++)
			if (outcome_of(each) == OUTCOME_NAMED && event->classes[each].tally.samples)
				write_count(json, access_class_key(each), event->classes[each]);
		json_end_object(json);
		json_begin_object(json, "reasons");
		for (enum unknown_reason why = 0; why < UNKNOWN_REASON_COUNT; why++)
			if (event->reasons[why].tally.samples)
				write_count(json, unknown_reason_key(why), event->reasons[why]);
		json_end_object(json);
	}
}

void render_instruction_stats_json(struct json *json, const struct type_stats *stats)
{
	json_begin_array(json, "instruction_stats");
	vec_for_each (event, &stats->events) {
		vec_for_each (mnemonic, &event->mnemonics) {
			json_begin_object(json, NULL);
			json_string(json, "event", event->event->name);
			json_string(json, "mnemonic", mnemonic->name);
			write_count(json, "resolved", mnemonic->resolved);
			write_count(json, "unknown", mnemonic->unknown);
			json_end_object(json);
		}
	}
	json_end_array(json);
}

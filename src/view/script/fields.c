#include "view/script/fields.h"

#include "base/text.h"
#include "perfdata/header/features.h"
#include "view/script/metrics.h"

#define WHO_AND_WHEN "comm tid cpu time event "
#define WHERE "ip sym symoff dso "
#define USUAL WHO_AND_WHEN WHERE "period "

enum { NO_TYPE = -1 };

/* The first is also for events of any other type. */
static const struct event_kind {
	int64_t type;
	const char *prefix, *defaults;
} kinds[] = {
	{ EVENT_HARDWARE, "hw:", USUAL },
	{ EVENT_SOFTWARE, "sw:", USUAL "bpf-output" },
	{ EVENT_TRACEPOINT, "trace:", WHO_AND_WHEN "trace" },
	{ EVENT_RAW,
	  "raw:", USUAL "addr data_src weight ins_lat retire_lat phys_addr data_page_size code_page_size" },
	{ EVENT_BREAKPOINT, "break:", USUAL },
	{ NO_TYPE, "synth:", USUAL }, /* what is decoded from a hardware trace */
};

/* perf's words, which programs look for. */
#define NO_PATH "Display of branch stack assembler requested, but non all-branch filter set."
#define NO_COUNTERS "Display of branch counter requested but it's not enabled."
#define NO_CLOCK "Can't provide 'tod' time, missing clock data."
#define NO_IP "Display of source line number requested but sample IP is not selected."
#define NO_SYMBOL "Display of offsets requested but symbol is not selected."

static const struct script_field {
	const char *name;
	uint32_t part; /* enum script_part, unless it is a column */
	uint64_t recorded_as; /* any of these SAMPLE_ bits will do; 0 if it needs none */
	const char *attribute; /* what perf's message calls those */
	const char *remedy; /* the option of `perf record` that records it */
	const char *complaint; /* perf's, if it is another. With neither, it goes on without the field */
	const char *goes_with; /* a field without which it means nothing */
	const struct script_column *column;
} parts[] = {
	{ .name = "comm", SHOW_COMM },
	{ .name = "pid", SHOW_PID, SAMPLE_TID, "TID", "a newer perf" },
	{ .name = "tid", SHOW_TID, SAMPLE_TID, "TID", "a newer perf" },
	{ .name = "cpu", SHOW_CPU, SAMPLE_CPU, "CPU", "--sample-cpu" },
	{ .name = "misc", SHOW_MISC },
	{ .name = "tod", SHOW_TOD, SAMPLE_TIME, NULL, "-k CLOCK_MONOTONIC", NO_CLOCK },
	{ .name = "time", SHOW_TIME, SAMPLE_TIME, "TIME", "-T" },
	{ .name = "period", SHOW_PERIOD },
	{ .name = "event", SHOW_EVENT },
	{ .name = "trace", SHOW_TRACE },
	{ .name = "addr", SHOW_ADDR, SAMPLE_ADDR, "ADDR", "-d" },
	{ .name = "data_src", SHOW_DATA_SRC, SAMPLE_DATA_SRC, "DATA_SRC", "-d" },
	{ .name = "ip", SHOW_IP, SAMPLE_IP, "IP", "a sampling event" },
	{ .name = "sym", SHOW_SYM },
	{ .name = "symoff", SHOW_SYMOFF, .complaint = NO_SYMBOL, .goes_with = "sym" },
	{ .name = "dso", SHOW_DSO },
	{ .name = "dsoff", SHOW_DSOFF },
	{ .name = "srcline", SHOW_SRCLINE, .complaint = NO_IP, .goes_with = "ip" },
	{ .name = "srccode", SHOW_SRCCODE, .complaint = NO_IP, .goes_with = "ip" },
	{ .name = "bpf-output", SHOW_BPF_OUTPUT },
	{ .name = "insnlen", SHOW_INSNLEN },
	{ .name = "insn", SHOW_INSN },
	{ .name = "disasm", SHOW_DISASM },
	{ .name = "brstack", SHOW_BRSTACK, SAMPLE_BRANCH_STACK, NULL, "-b" },
	{ .name = "brstacksym", SHOW_BRSTACKSYM, SAMPLE_BRANCH_STACK, NULL, "-b" },
	{ .name = "brstackoff", SHOW_BRSTACKOFF, SAMPLE_BRANCH_STACK, NULL, "-b" },
	{ .name = "brstackinsn", SHOW_BRSTACKINSN, SAMPLE_BRANCH_STACK, NULL, "-b or -j any", NO_PATH },
	{ .name = "brstackinsnlen", SHOW_BRSTACKINSNLEN, SAMPLE_BRANCH_STACK, NULL, "-b or -j any", NO_PATH },
	{ .name = "brstackdisasm", SHOW_BRSTACKDISASM, SAMPLE_BRANCH_STACK, NULL, "-b or -j any", NO_PATH },
	{ .name = "brcntr", SHOW_BRCNTR, SAMPLE_BRANCH_STACK, NULL, "-j any,counter", NO_COUNTERS },
	{ .name = "metric", SHOW_METRIC, .remedy = "a group such as -e '{cycles,instructions}:S'" },
};

/* The parts, and then the columns. It has no name past the last. */
static struct script_field field_at(size_t index)
{
	if (index < ARRAY_SIZE(parts))
		return parts[index];
	for_each_dimension (dimension) {
		const struct script_column *column = &dimension->script;

		if (column->name && index-- == ARRAY_SIZE(parts))
			return (struct script_field){ column->name,	   0,
						      column->recorded_as, column->attribute,
						      column->remedy,	   .column = column };
	}
	return (struct script_field){ 0 };
}

#define for_each_field(field) for (size_t index = 0; ((field) = field_at(index)).name; index++)

static struct script_field field_named(const char *name)
{
	struct script_field field;

	for_each_field (field)
		if (text_equal(field.name, name))
			break;
	return field;
}

void script_fields_list(struct buffer *out)
{
	struct script_field field;

	for_each_field (field)
		buffer_printf(out, "%s%s", out->size ? " " : "", field.name);
}

static struct error *unknown_field(const char *name)
{
	struct buffer all = { 0 };

	script_fields_list(&all);
	struct error *error =
		error_usage("there is no field \"%s\". The fields are %s", name, buffer_string(&all));
	buffer_deinit(&all);
	return error;
}

static struct error *parse_list(struct field_choice *choice, unsigned of_kinds, char *list)
{
	bool amends = list[strspn(list, ",")] == '+' || list[strspn(list, ",")] == '-';
	char *rest;

	if (!amends)
		vec_push(&choice->changes, (struct field_change){ NULL, of_kinds, false });
	for (char *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		bool has_sign = *word == '+' || *word == '-';
		const char *name = field_named(word + has_sign).name;

		if (!name)
			return unknown_field(word + has_sign);
		if (has_sign != amends)
			return error_usage(
				"either list the fields, or add and remove them with + and -, but not both");
		vec_push(&choice->changes, (struct field_change){ name, of_kinds, *word != '-' });
	}
	return NULL;
}

struct error *field_choice_parse(struct field_choice *choice, const char *text)
{
	const char *colon = strchr(text, ':');
	char *list = xstrdup(colon ? colon + 1 : text);
	unsigned of_kinds = 0;

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		of_kinds |= !colon || text_starts_with(text, kinds[kind].prefix) ? BIT(kind) : 0;
	struct error *error = parse_list(choice, of_kinds, list);
	free(list);
	if (!error && !of_kinds)
		error = error_usage("the kinds of event are hw, sw, trace, raw, break and synth");
	if (!error && !colon && !vec_last(&choice->changes)->name)
		error = error_usage("name at least one field");
	return error_prepend(error, "-F %s: ", text);
}

static size_t kind_of(const struct event *event)
{
	size_t kind = ARRAY_SIZE(kinds) - 1;

	while (kind && kinds[kind].type != event->type)
		kind--;
	return kind;
}

static bool group_counts_at_branches(const struct header *header, const struct event *event)
{
	const struct event *leader = header->events.items[event->leader];

	for (uint32_t i = 0; i < leader->group_size; i++)
		if (header->events.items[leader->index + i]->branch_filter & BRANCH_COUNTERS)
			return true;
	return false;
}

bool time_of_day_offset(const struct header *header, uint64_t *offset)
{
	struct reader in = feature_reader(header, FEATURE_CLOCK_DATA);

	reader_skip(&in, 2 * sizeof(uint32_t)); /* a version, and which clock the samples have */
	*offset = reader_u64(&in);
	*offset -= reader_u64(&in);
	return !in.failed;
}

static bool is_recorded(struct script_field field, const struct header *header, const struct event *event)
{
	/* With only some kinds of branch recorded, the code between two of them did not run straight. */
	return (!field.recorded_as || event->sample_type & field.recorded_as) &&
	       (!(field.part & SHOW_ANY_PATH) || event->branch_filter & BRANCH_ANY) &&
	       (field.part != SHOW_BRCNTR || group_counts_at_branches(header, event)) &&
	       (field.part != SHOW_TOD || time_of_day_offset(header, &(uint64_t){ 0 }));
}

/* What -F last said of the field for this event. */
static enum choice choice_of(const struct field_choice *choice, struct script_field field,
			     const struct event *event)
{
	enum choice chosen = CHOICE_UNMADE;

	vec_for_each (change, &choice->changes)
		if (change->kinds & BIT(kind_of(event)) && (!change->name || change->name == field.name))
			chosen = change->adds ? CHOICE_YES : CHOICE_NO;
	return chosen;
}

/* As in perf, a tracepoint shows its call chain unasked only while -F says nothing of tracepoints. */
static bool shows_chain_unasked(const struct field_choice *choice, const struct event *event)
{
	vec_for_each (change, &choice->changes)
		if (change->kinds & BIT(kind_of(event)))
			return false;
	return event_has_call_chains(event) && !choice->hides_chains;
}

static bool is_shown(const struct field_choice *choice, struct script_field field,
		     const struct header *header, const struct event *event)
{
	bool is_usual = text_has_word(kinds[kind_of(event)].defaults, field.name) ||
			(shows_chain_unasked(choice, event) && text_has_word(WHERE, field.name));

	return choice_or(choice_of(choice, field, event), is_usual) && is_recorded(field, header, event);
}

struct chosen_fields field_choice_for(const struct field_choice *choice, const struct header *header,
				      const struct event *event, struct arena *arena)
{
	VEC(const struct script_column *) columns = { 0 };
	struct chosen_fields chosen = { 0 };
	struct script_field field;

	for_each_field (field) {
		if (!is_shown(choice, field, header, event))
			continue;
		chosen.parts |= field.part;
		if (field.column)
			vec_push(&columns, field.column);
	}
	vec_push(&columns, NULL);
	chosen.columns = vec_move_to_arena(&columns, arena);
	return chosen;
}

static bool is_shown_for_any(const struct field_choice *choice, struct script_field field,
			     const struct header *header)
{
	vec_for_each (event, &header->events)
		if (is_shown(choice, field, header, *event))
			return true;
	return false;
}

/* The first that -F asks the field of; NULL if there is none. */
static const struct event *event_asked_for(const struct field_choice *choice, struct script_field field,
					   const struct header *header)
{
	vec_for_each (event, &header->events)
		if (choice_of(choice, field, *event) == CHOICE_YES)
			return *event;
	return NULL;
}

/* perf does not check what was asked of one kind of event. */
static bool is_checked(const struct field_choice *choice, struct script_field field)
{
	vec_for_each (change, &choice->changes)
		if (change->name == field.name && change->kinds == BIT(ARRAY_SIZE(kinds)) - 1 &&
		    field.attribute)
			return true;
	return field.complaint;
}

struct error *field_choice_check(const struct field_choice *choice, const struct recording_info *recording)
{
	const struct header *header = recording->header;
	struct script_field field;

	for_each_field (field) {
		const struct event *event = event_asked_for(choice, field, header);

		if (!event || !is_checked(choice, field))
			continue;
		if (field.goes_with && !is_shown_for_any(choice, field_named(field.goes_with), header))
			return error_usage("%s -F %s goes with the field %s; add that", field.complaint,
					   field.name, field.goes_with);
		if (is_shown_for_any(choice, field, header))
			continue;
		if (field.complaint)
			return error_create("%s: %s Record with %s", recording->name, field.complaint,
					    field.remedy);
		return error_create("%s: Samples for '%s' event do not have %s attribute set. Cannot print "
				    "'%s' field. Record with %s",
				    recording->name, event->recorded_name, field.attribute, field.name,
				    field.remedy);
	}
	return NULL;
}

void field_choice_warn(const struct field_choice *choice, const struct recording_info *recording,
		       struct warnings *warnings)
{
	const struct header *header = recording->header;
	struct script_field field;

	for_each_field (field)
		if (event_asked_for(choice, field, header) &&
		    !(field.part == SHOW_METRIC ? header_has_metrics(header)
						: is_shown_for_any(choice, field, header)))
			warnings_add(warnings,
				     "-F %s: the samples in %s do not hold that, so it is left out. Record "
				     "with %s.",
				     field.name, recording->name, field.remedy);
}

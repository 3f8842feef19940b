#include "view/script/fields.h"

#include "base/text.h"

#define WHO_AND_WHEN "comm tid cpu time event "
#define WHERE "ip sym symoff dso "
#define USUAL WHO_AND_WHEN WHERE "period "

/* The first is also for events of any other type. */
static const struct event_kind {
	uint32_t type;
	const char *prefix, *defaults;
} kinds[] = {
	{ EVENT_HARDWARE, "hw:", USUAL },
	{ EVENT_SOFTWARE, "sw:", USUAL },
	{ EVENT_TRACEPOINT, "trace:", WHO_AND_WHEN "trace" },
	{ EVENT_RAW, "raw:", USUAL "addr data_src weight ins_lat retire_lat" },
	{ EVENT_BREAKPOINT, "break:", USUAL },
};

static const struct script_field {
	const char *name;
	uint32_t part; /* enum script_part, unless it is a column */
	uint64_t recorded_as; /* any of these SAMPLE_ bits will do; 0 if it needs none */
	const char *remedy; /* the option of `perf record` that records it */
	const char *goes_with; /* a field without which it means nothing */
	const struct script_column *column;
} parts[] = {
	{ .name = "comm", SHOW_COMM },
	{ .name = "pid", SHOW_PID, SAMPLE_TID, "a newer perf" },
	{ .name = "tid", SHOW_TID, SAMPLE_TID, "a newer perf" },
	{ .name = "cpu", SHOW_CPU, SAMPLE_CPU, "--sample-cpu" },
	{ .name = "time", SHOW_TIME, SAMPLE_TIME, "-T" },
	{ .name = "period", SHOW_PERIOD },
	{ .name = "event", SHOW_EVENT },
	{ .name = "trace", SHOW_TRACE },
	{ .name = "addr", SHOW_ADDR, SAMPLE_ADDR, "-d" },
	{ .name = "data_src", SHOW_DATA_SRC, SAMPLE_DATA_SRC, "-d" },
	{ .name = "ip", SHOW_IP, SAMPLE_IP, "a sampling event" },
	{ .name = "sym", SHOW_SYM },
	{ .name = "symoff", SHOW_SYMOFF, .goes_with = "sym" },
	{ .name = "dso", SHOW_DSO },
	{ .name = "dsoff", SHOW_DSOFF },
	{ .name = "srcline", SHOW_SRCLINE, .goes_with = "ip" },
	{ .name = "srccode", SHOW_SRCCODE, .goes_with = "ip" },
	{ .name = "insnlen", SHOW_INSNLEN },
	{ .name = "insn", SHOW_INSN },
	{ .name = "disasm", SHOW_DISASM },
	{ .name = "brstack", SHOW_BRSTACK, SAMPLE_BRANCH_STACK, "-b" },
	{ .name = "brstacksym", SHOW_BRSTACKSYM, SAMPLE_BRANCH_STACK, "-b" },
	{ .name = "brstackoff", SHOW_BRSTACKOFF, SAMPLE_BRANCH_STACK, "-b" },
	{ .name = "brstackinsn", SHOW_BRSTACKINSN, SAMPLE_BRANCH_STACK, "-b or -j any" },
	{ .name = "brstackinsnlen", SHOW_BRSTACKINSNLEN, SAMPLE_BRANCH_STACK, "-b or -j any" },
	{ .name = "brstackdisasm", SHOW_BRSTACKDISASM, SAMPLE_BRANCH_STACK, "-b or -j any" },
	{ .name = "brcntr", SHOW_BRCNTR, SAMPLE_BRANCH_STACK, "-j any,counter" },
};

/* The parts, and then the columns. It has no name past the last. */
static struct script_field field_at(size_t index)
{
	if (index < ARRAY_SIZE(parts))
		return parts[index];
	for_each_dimension (dimension) {
		const struct script_column *column = &dimension->script;

		if (column->name && index-- == ARRAY_SIZE(parts))
			return (struct script_field){ column->name,   0,    column->recorded_as,
						      column->remedy, NULL, column };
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
		error = error_usage("the kinds of event are hw, sw, trace, raw and break");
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

static bool is_recorded(struct script_field field, const struct header *header, const struct event *event)
{
	/* With only some kinds of branch recorded, the code between two of them did not run straight. */
	return (!field.recorded_as || event->sample_type & field.recorded_as) &&
	       (!(field.part & SHOW_ANY_PATH) || event->branch_filter & BRANCH_ANY) &&
	       (field.part != SHOW_BRCNTR || group_counts_at_branches(header, event));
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

static bool is_shown(const struct field_choice *choice, struct script_field field,
		     const struct header *header, const struct event *event)
{
	bool is_usual = text_has_word(kinds[kind_of(event)].defaults, field.name) ||
			(event_has_call_chains(event) && text_has_word(WHERE, field.name));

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

struct error *field_choice_check(const struct field_choice *choice, const struct recording_info *recording)
{
	const struct header *header = recording->header;
	struct script_field field;

	for_each_field (field) {
		bool is_asked_for = false;

		vec_for_each (event, &header->events)
			is_asked_for |= choice_of(choice, field, *event) == CHOICE_YES;
		if (is_asked_for && !is_shown_for_any(choice, field, header))
			return error_create("-F %s: the samples in %s do not hold that. Record with %s",
					    field.name, recording->name, field.remedy);
		if (is_asked_for && field.goes_with &&
		    !is_shown_for_any(choice, field_named(field.goes_with), header))
			return error_usage("-F %s goes with the field %s; add that", field.name,
					   field.goes_with);
	}
	return NULL;
}

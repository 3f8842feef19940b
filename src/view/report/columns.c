#include "view/report/columns.h"

#include "base/text.h"
#include "view/dimensions/trace.h"

#define MEASURE(which, its_name, its_title) [which] = { which, its_name, .title = (its_title) }

static const struct column measures[] = {
	MEASURE(COLUMN_OVERHEAD, "overhead", "Overhead"),
	MEASURE(COLUMN_CHILDREN, "overhead_children", "Children"),
	MEASURE(COLUMN_LATENCY, "latency", "Latency"),
	MEASURE(COLUMN_LATENCY_CHILDREN, "latency_children", "Latency"),
	MEASURE(COLUMN_KERNEL, "overhead_sys", "sys"),
	MEASURE(COLUMN_USER, "overhead_us", "usr"),
	MEASURE(COLUMN_GUEST_KERNEL, "overhead_guest_sys", "guest sys"),
	MEASURE(COLUMN_GUEST_USER, "overhead_guest_us", "guest usr"),
	MEASURE(COLUMN_SAMPLES, "sample", "Samples"),
	MEASURE(COLUMN_PERIOD, "period", "Period"),
	MEASURE(COLUMN_WEIGHT, "weight1", "Weight1"),
	MEASURE(COLUMN_WEIGHT2, "weight2", "Weight2"),
	MEASURE(COLUMN_WEIGHT3, "weight3", "Weight3"),
	MEASURE(COLUMN_IPC, "ipc", "IPC   [IPC Coverage]"),
};

/* After -s, all but the first are keys. */
static const struct measure_alias {
	const char *name;
	enum column_kind kind;
} aliases[] = {
	{ "samples", COLUMN_SAMPLES },
	{ "ins_lat", COLUMN_WEIGHT2 },
	{ "retire_lat", COLUMN_WEIGHT3 },
	{ "p_stage_cyc", COLUMN_WEIGHT3 },
};

static bool has_column(const struct columns *columns, struct column column)
{
	for (uint32_t i = 0; i < columns->count; i++)
		if (columns->items[i].kind == column.kind && columns->items[i].key == column.key)
			return true;
	return false;
}

bool columns_have(const struct columns *columns, enum column_kind measure)
{
	return has_column(columns, measures[measure]);
}

static void add_column(struct columns *columns, struct column column)
{
	if (!has_column(columns, column))
		vec_push(columns, column);
}

void columns_add_all(struct columns *columns, const struct columns *more)
{
	for (uint32_t i = 0; i < more->count; i++)
		add_column(columns, more->items[i]);
}

/* By its name or, as in perf, by a start of it. NULL if there is none. */
static const struct column *measure_named(const char *name)
{
	enum { SHORTEST_START = 3 };

	array_for_each (alias, aliases, ARRAY_SIZE(aliases))
		if (strcasecmp(alias->name, name) == 0)
			return &measures[alias->kind];
	for (enum column_kind kind = COLUMN_OVERHEAD; strlen(name) >= SHORTEST_START && kind < COLUMN_IPC;
	     kind++)
		if (strncasecmp(measures[kind].name, name, strlen(name)) == 0)
			return &measures[kind];
	return NULL;
}

void measures_list(struct buffer *out)
{
	for (enum column_kind kind = COLUMN_OVERHEAD; kind < COLUMN_IPC; kind++)
		buffer_printf(out, "%s%s", out->size ? " " : "", measures[kind].name);
}

static void add_key(struct report_plan *plan, struct columns *columns, const struct dimension *key,
		    uint32_t braces)
{
	uint32_t index = 0;

	while (index < plan->keys.count && !text_equal(plan->keys.items[index]->name, key->name))
		index++;
	if (index == plan->keys.count)
		vec_push(&plan->keys, dimension_with_slices(key, plan->slices, &plan->arena));
	add_column(columns, (struct column){ COLUMN_KEY, key->name, key->title, index, .braces = braces });
}

static struct error *unknown_key(const char *option, const char *name)
{
	struct buffer all = { 0 };

	measures_list(&all);
	sort_keys_list(&all);
	struct error *error =
		error_usage("%s has no key \"%s\". There are: %s", option, name, buffer_string(&all));
	buffer_deinit(&all);
	return error;
}

/* One word of a list. */
struct column_word {
	const char *name, *option;
	bool is_field;
	uint32_t braces;
};

/* Returns whether the word of -F stands for the classes of an aspect. */
static bool add_source_classes(const struct column_names *names, struct columns *columns, const char *name)
{
	bool is_key = text_has_word("mem snoop", name), is_meant = false;

	for (unsigned i = 0;
	     names->has_source_classes && !(is_key && names->keeps_source_keys) && i < SOURCE_CLASSES; i++) {
		const struct source_class *class = &source_classes[i];

		if (!(is_key ? text_starts_with(class->aspect, name) : text_equal(class->aspect, name)))
			continue;
		add_column(columns,
			   (struct column){ COLUMN_SOURCE + i, class->aspect, .title = class->name });
		is_meant = true;
	}
	return is_meant;
}

static struct error *add_named(const struct column_names *names, struct columns *columns,
			       struct column_word word)
{
	struct report_plan *plan = names->plan;
	const struct dimension *key = sort_key_named(word.name);
	const struct column *measure = measure_named(word.name);
	struct trace_keys traced;

	if (word.is_field && add_source_classes(names, columns, word.name))
		return NULL;
	if (measure && (word.is_field || !key || strcasecmp(measure->name, word.name) == 0)) {
		add_column(columns, *measure);
		return NULL;
	}
	struct error *error =
		trace_keys_named(&traced, word.name, names->header, names->is_trace_raw, &plan->arena);
	if (error)
		return error_prepend(error, "%s: ", word.option);
	array_for_each (field, traced.items, traced.count)
		add_key(plan, columns, field, word.braces);
	if (traced.is_meant)
		return NULL;
	if (!key)
		return unknown_key(word.option, word.name);
	/* Of ordinary samples it is, as in perf, short for `locked`. */
	if (!plan->of_stretches && text_equal(key->name, "lock"))
		key = sort_key_named("locked");
	add_key(plan, columns, key, word.braces);
	return NULL;
}

struct error *columns_add_list(struct column_names *names, struct columns *columns, const char *list,
			       const char *option, bool is_fields)
{
	static const char parting[] = "{}, ";
	struct column_word word = { .option = option, .is_field = is_fields };
	struct error *error = NULL;

	for (const char *at = list + (*list == '+'); *at && !error;) {
		size_t length = strcspn(at, parting);

		if (length) {
			word.name = arena_strndup(&names->plan->arena, at, length);
			error = add_named(names, columns, word);
		} else if (*at == '{' || *at == '}') {
			word.braces = *at == '{' ? ++names->brace_count : 0;
		}
		at += MAX(length, 1);
	}
	return word.name ? error : error_usage("%s needs at least one key, such as sym", option);
}

bool columns_have_overhead(const struct columns *columns)
{
	vec_for_each (column, columns)
		if (column_is_share(column->kind) && !column_is_latency(column->kind))
			return true;
	return false;
}

bool columns_have_latency(const struct columns *columns)
{
	return columns_have(columns, COLUMN_LATENCY) || columns_have(columns, COLUMN_LATENCY_CHILDREN);
}

/* Each overhead has its latency before it, after it, or not at all. */
enum latency_place { WITHOUT_LATENCY, LATENCY_BEFORE, LATENCY_AFTER };

static void add_usual_measures(const struct report_plan *plan, struct columns *columns,
			       enum latency_place place)
{
	static const enum column_kind pairs[][2] = { { COLUMN_CHILDREN, COLUMN_LATENCY_CHILDREN },
						     { COLUMN_OVERHEAD, COLUMN_LATENCY } };

	for (size_t i = !plan->with_children; i < ARRAY_SIZE(pairs); i++) {
		add_column(columns, measures[pairs[i][place == LATENCY_BEFORE]]);
		add_column(columns, measures[pairs[i][place == LATENCY_AFTER]]);
	}
}

void columns_arrange(struct report_plan *plan, const struct report_options *options,
		     const struct columns *sorted, const struct columns *fields)
{
	bool replaces = options->fields && *options->fields != '+';
	bool names_overhead = columns_have_overhead(sorted);
	bool is_latency_alone = columns_have_latency(sorted) && !names_overhead && !options->by_latency;
	/* One that names only other shares has those in place of the usual ones. */
	bool has_usual = !replaces && !is_latency_alone &&
			 (options->by_latency || !names_overhead || columns_have(sorted, COLUMN_OVERHEAD));
	enum latency_place place = options->by_latency		   ? LATENCY_BEFORE
				   : plan->latency == LATENCY_NONE ? WITHOUT_LATENCY
								   : LATENCY_AFTER;

	if (has_usual && (options->by_latency || !names_overhead))
		add_usual_measures(plan, &plan->order, place);
	columns_add_all(&plan->order, sorted);
	vec_for_each (column, fields)
		if (!column_is_of_source(column->kind))
			add_column(&plan->order, *column);
	if (!plan->order.count)
		add_column(&plan->order, measures[COLUMN_OVERHEAD]);

	if (has_usual)
		add_usual_measures(plan, &plan->shown, place);
	vec_for_each (column, sorted)
		if (!replaces && column_is_latency(column->kind))
			add_column(&plan->shown, *column);
	if (!replaces && options->shows_modes) {
		add_column(&plan->shown, measures[COLUMN_KERNEL]);
		add_column(&plan->shown, measures[COLUMN_USER]);
	}
	if (!replaces && options->shows_samples)
		add_column(&plan->shown, measures[COLUMN_SAMPLES]);
	if (!replaces && options->shows_period)
		add_column(&plan->shown, measures[COLUMN_PERIOD]);
	columns_add_all(&plan->shown, fields);
	columns_add_all(&plan->shown, sorted);
	for (uint32_t i = 0; i < sorted->count; i++)
		if (plan->has_cycles && options->sort && text_equal(sorted->items[i].name, "symbol"))
			add_column(&plan->shown, measures[COLUMN_IPC]);
	for (uint32_t i = 0; plan->with_children && i < plan->shown.count; i++)
		if (plan->shown.items[i].kind == COLUMN_OVERHEAD)
			plan->shown.items[i].title = "Self";
}

void columns_elide(struct report_plan *plan, const char *key, const struct name_list *filter)
{
	struct column *elided = NULL;
	bool keeps_a_key = false;

	vec_for_each (column, &plan->shown) {
		if (text_equal(column->name, key))
			elided = column;
		else
			keeps_a_key |= column->kind == COLUMN_KEY;
	}
	if (filter->names.count != 1 || !keeps_a_key || !elided)
		return;
	plan->elided[plan->elided_count++] = (struct fact){ key, filter->names.items[0] };
	if (plan->is_hierarchy)
		return;
	memmove(elided, elided + 1, (size_t)(vec_last(&plan->shown) - elided) * sizeof *elided);
	plan->shown.count--;
}

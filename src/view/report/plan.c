#include "view/report/plan.h"

#include "base/text.h"
#include "profile/fields.h"
#include "view/dimensions/trace.h"
#include "view/report/columns.h"

#define USUAL_KEYS "comm,dso,symbol"
#define WALL_KEYS "comm,state,idle,symbol,lock"
#define BURST_KEYS "comm,dso_from,symbol_from,symbol_to"
#define BRANCH_KEYS BURST_KEYS ",cycles"
#define HISTORY_KEYS "srcline,symbol,dso"
#define MEMORY_KEYS \
	"local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat"
#define USUAL_THRESHOLD 0.5
#define USUAL_PARENT "^sys_|^do_page_fault"

/* In a report about code, inlined frames are callers too. An own line already has its callees' samples. */
static bool shows_children_unasked(const struct report_plan *plan, const struct report_options *options,
				   bool has_chains)
{
	bool is_about_data = plan->traits & KEY_NEEDS_TYPES || options->in_memory_mode;

	/* With their callers, the usual rows of elapsed time would begin with thread starts. */
	if (plan->of_stretches && (!options->sort || *options->sort == '+') && !options->fields)
		return false;
	return !(plan->traits & (KEY_IS_OWN_LINE | KEY_NAMES_DATA)) && (has_chains || !is_about_data);
}

static struct error *plan_chains(struct report_plan *plan, const struct report_options *options,
				 const struct recording_info *recording)
{
	bool has_chains =
		header_has_call_chains(recording->header) && !plan->of_branches && !options->in_memory_mode;
	struct chain_options *chains = &plan->chains;

	plan->with_children = (has_chains || plan->traits & KEY_AS_WRITTEN) && !options->with_history &&
			      choice_or(options->children, shows_children_unasked(plan, options, has_chains));
	*chains = (struct chain_options){
		.style = CHAIN_GRAPH,
		.key = options->with_history ? CHAIN_BY_ADDRESS : CHAIN_BY_FUNCTION,
		.callers_first = options->is_inverted || plan->with_children,
		.with_history = options->with_history,
		.threshold = options->percent_limit > 0 ? options->percent_limit : USUAL_THRESHOLD,
	};
	struct error *error = options->configured_call_graph
				      ? chain_options_parse(chains, options->configured_call_graph)
				      : NULL;
	error = error_prepend(error, "the call-graph section of .perfconfig: ");
	chains->callers_first |= options->is_inverted;
	if (!error && options->call_graph)
		error = chain_options_parse(chains, options->call_graph);
	if (!error && chains->with_history && plan->traits & KEY_AS_WRITTEN)
		error = error_usage(
			"the keys inline and ownline follow calls, not a history of branches. Leave one out");
	if (!error && chains->with_history)
		error = recording_require_sampled_branches(recording, "--branch-history",
							   BURSTS_HAVE_NO_HISTORY);
	if (!error && !chains->with_history && !has_chains) {
		if (options->call_graph && chains->style != CHAIN_NONE &&
		    !header_has_call_chains(recording->header))
			error = error_create(
				"-g needs call chains, and %s has none. Record with `perf record -g`",
				recording->name);
		chains->style = CHAIN_NONE;
	}
	plan->with_children &= !chains->with_history;
	if ((plan->with_children && has_chains) || chains->style != CHAIN_NONE ||
	    (plan->traits & KEY_IS_OWN_LINE && header_has_call_chains(recording->header))) {
		plan->spec.keep |= KEEP_STACKS | (chains->with_history ? KEEP_HISTORY : 0);
		plan->spec.max_stack = options->max_stack;
		plan->needs |= options->inlining == CHOICE_NO || chains->with_history ? 0 : DEBUG_FRAMES;
		plan->needs |= chains->key == CHAIN_BY_FUNCTION ? 0 : DEBUG_LINES;
		plan->traits |= KEY_SHOWS_SYMBOL | (chains->key == CHAIN_BY_FUNCTION ? 0 : KEY_SHOWS_FILE);
	}
	if (plan->traits & KEY_NAMES_DATA && header_has_call_chains(recording->header)) {
		plan->spec.keep |= KEEP_STACKS;
		plan->spec.max_stack = options->max_stack;
	}
	return error;
}

/* --parent, --exclude-other and --ignore-callees. */
static struct error *plan_patterns(struct report_plan *plan, const struct report_options *options,
				   const struct recording_info *recording)
{
	bool has_parents = plan->traits & KEY_IS_PARENT || options->excludes_other;
	const char *need = !has_parents		     ? "--ignore-callees"
			   : options->parent	     ? "--parent"
			   : options->excludes_other ? "--exclude-other"
						     : "the key parent";
	struct error *error = NULL;

	if (!has_parents && !options->ignore_callees)
		return NULL;
	if (plan->of_branches || plan->chains.with_history)
		return error_usage(
			"%s follows the callers of samples, and not branches. Leave it out, or the "
			"options and keys about branches",
			need);
	if (has_parents && !header_has_call_chains(recording->header))
		return error_create("%s needs call chains, and %s has none. Record with `perf record -g`",
				    need, recording->name);
	if (has_parents)
		error = function_pattern_init(&plan->parent, "--parent", options->parent ?: USUAL_PARENT);
	if (!error && options->ignore_callees)
		error = function_pattern_init(&plan->ignored_callees, "--ignore-callees",
					      options->ignore_callees);
	plan->spec.keep |= header_has_call_chains(recording->header) ? KEEP_STACKS : 0;
	plan->spec.max_stack = options->max_stack;
	plan->traits |= KEY_SHOWS_SYMBOL;
	return error;
}

static struct error *plan_mode(struct report_plan *plan, const struct report_options *options,
			       const struct recording_info *recording)
{
	const struct header *header = recording->header;
	bool wants_samples = options->with_history || plan->latency == LATENCY_ASKED ||
			     options->in_memory_mode || options->parent || options->excludes_other ||
			     options->ignore_callees ||
			     plan->traits & (KEY_NEEDS_TYPES | KEY_AS_WRITTEN | KEY_IS_PARENT) ||
			     (options->call_graph && strstr(options->call_graph, "branch"));

	vec_for_each (field, &plan->spec.fields)
		wants_samples |= field->is_of_access;
	/* A recording with bursts is a profile of time, unless a key asks for its branches. */
	bool suggests_branches = header_has_bursts(header)
					 ? plan->traits & KEY_NEEDS_BRANCHES
					 : header_has_branches(header) && !header->merges_without_branches;
	plan->of_branches = choice_or(options->branches, suggests_branches && !wants_samples);
	plan->has_cycles = plan->of_branches && header_has_sampled_branches(header);
	if (plan->of_branches || plan->traits & KEY_NEEDS_BRANCHES) {
		struct error *error = recording_require_branches(
			recording, options->branches == CHOICE_YES ? "-b" : "a key about branches");

		if (!error && plan->traits & KEY_NEEDS_PROCESSOR)
			error = recording_require_sampled_branches(recording, "the key cycles or mispredict",
								   BURSTS_HAVE_NO_CYCLES
								   " and no predictions");
		if (error)
			return error;
		if (wants_samples || !plan->of_branches)
			return error_usage(
				"one report counts either branches or samples. Leave out -b and the keys "
				"about branches, or the keys and options about data, inlining, latency and "
				"call history");
	}
	if (options->in_memory_mode && !(header_sample_type(header) & SAMPLE_DATA_SRC))
		return error_create(
			"--mem-mode needs memory samples, and %s has none. Record with `perf mem record`",
			recording->name);
	plan->by_weight = options->in_memory_mode &&
			  header_sample_type(header) & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
	return NULL;
}

static void note_what_keys_need(struct report_plan *plan)
{
	vec_for_each (key, &plan->keys) {
		plan->traits |= (*key)->traits;
		plan->needs |= (*key)->needs;
		plan->spec.keep |= (*key)->keep;
		if ((*key)->field)
			spec_add_field(&plan->spec, (*key)->field);
	}
}

/* The columns that -s and -F name, and all that rows are sorted by. */
struct named_columns {
	struct columns named, fields, sorted;
};

/* As in perf, latency is not offered to whoever names the columns, or the overhead as a key. */
static struct error *plan_latency(struct report_plan *plan, const struct report_options *options,
				  const struct recording_info *recording, const struct columns *sorted)
{
	bool is_free = !columns_have_overhead(sorted) && (!options->fields || *options->fields == '+');

	if (columns_have_latency(sorted) && !plan->of_branches)
		plan->latency = LATENCY_ASKED;
	if (plan->latency == LATENCY_NONE && options->offers_latency && is_free && !plan->of_branches &&
	    !options->in_memory_mode && !recording->header->wall && header_has_switches(recording->header))
		plan->latency = LATENCY_OFFERED;
	if (plan->latency != LATENCY_NONE)
		spec_add_field(&plan->spec, &field_parallelism);
	if (plan->latency != LATENCY_NONE && recording->header->wall)
		spec_add_field(&plan->spec, &field_state);
	if (!spec_has_field(&plan->spec, &field_parallelism))
		return NULL;
	return recording_require_switches(recording, options->by_latency ? "--latency"
						     : plan->latency == LATENCY_ASKED
							     ? "the key latency"
							     : "the key parallelism");
}

/* `*origin` says where they come from, for an error. */
static const char *usual_keys(const struct report_plan *plan, const struct report_options *options,
			      const struct header *header, const char **origin)
{
	const char *memory_keys = options->is_read_by_program || options->has_little_room ? MEMORY_KEYS
											  : MEMORY_KEYS
					  ",local_retire_lat";
	const char *of_mode = plan->has_cycles		? BRANCH_KEYS
			      : plan->of_branches	? BURST_KEYS
			      : options->in_memory_mode ? memory_keys
			      : options->with_history	? HISTORY_KEYS
			      : plan->of_stretches	? WALL_KEYS
							: trace_usual_keys(header, options->is_trace_raw);

	*origin = !of_mode && options->configured_sort ? "report.sort_order of .perfconfig" : "--sort";
	return of_mode ?: options->configured_sort ?: USUAL_KEYS;
}

static void note_what_measures_need(struct report_plan *plan)
{
	plan->has_rare_sums = plan->traits & KEY_SUMS_BRANCHES;
	vec_for_each (column, &plan->shown) {
		bool is_later_weight = column_is_mean(column->kind) && column->kind != COLUMN_WEIGHT;

		if (is_later_weight)
			spec_add_field(&plan->spec,
				       column->kind == COLUMN_WEIGHT2 ? &field_weight2 : &field_weight3);
		if (column_is_of_source(column->kind))
			spec_add_field(&plan->spec, &field_data_source);
		plan->has_rare_sums |= is_later_weight || column_is_of_mode(column->kind) ||
				       column_is_of_source(column->kind);
	}
}

static struct error *plan_columns(struct report_plan *plan, const struct report_options *options,
				  const struct recording_info *recording, struct named_columns *lists)
{
	struct column_names names = { plan, options->trace_header ?: recording->header, options->is_trace_raw,
				      options->in_memory_mode,
				      .keeps_source_keys = options->is_read_by_program };
	struct error *error;
	const char *origin;

	if ((options->sort &&
	     (error = columns_add_list(&names, &lists->named, options->sort, "--sort", false))) ||
	    (options->fields &&
	     (error = columns_add_list(&names, &lists->fields, options->fields, "--fields", true))))
		return error;
	note_what_keys_need(plan);
	if (options->by_latency || columns_have_latency(&lists->named) ||
	    columns_have_latency(&lists->fields))
		plan->latency = LATENCY_ASKED;
	if (!options->sort && !options->fields && options->configured_sort)
		plan->traits |= sort_keys_traits(options->configured_sort) & KEY_AS_WRITTEN;
	if ((error = plan_mode(plan, options, recording)) || (error = plan_chains(plan, options, recording)))
		return error;

	const char *usual = usual_keys(plan, options, recording->header, &origin);
	bool has_usual = options->sort ? *options->sort == '+' : !options->fields || *options->fields == '+';
	if (has_usual && (error = columns_add_list(&names, &lists->sorted, usual, origin, false)))
		return error;
	columns_add_all(&lists->sorted, &lists->named);
	if (options->parent &&
	    (error = columns_add_list(&names, &lists->sorted, "parent", "--parent", false)))
		return error;
	note_what_keys_need(plan);
	if ((error = plan_patterns(plan, options, recording)) ||
	    (error = plan_latency(plan, options, recording, &lists->sorted)))
		return error;
	columns_arrange(plan, options, &lists->sorted, &lists->fields);
	note_what_measures_need(plan);
	plan->graphs_follow_symbol = !options->fields && !plan->is_hierarchy && lists->sorted.count &&
				     text_starts_with(lists->sorted.items->name, "sym");
	if (plan->is_hierarchy && !plan->keys.count)
		return error_usage("--hierarchy has a level for each sort key. Name some, as in -s dso,sym");
	return NULL;
}

/* The rows of callers in no mapping come from counts that have no stacks. */
static bool lists_unmapped_callers(const struct report_plan *plan, const struct report_options *options)
{
	bool tells_addresses = false;

	vec_for_each (key, &plan->keys)
		tells_addresses |= (*key)->traits & KEY_TELLS_ADDRESSES;
	return tells_addresses && options->lists_unmapped && plan->with_children && !plan->hides_unresolved &&
	       !(plan->traits & KEY_AS_WRITTEN) && !plan->parent.regex && !plan->ignored_callees.regex &&
	       !plan->is_hierarchy;
}

struct error *report_plan_make(struct report_plan *plan, const struct report_options *options,
			       const struct recording_info *recording)
{
	*plan = (struct report_plan){
		.is_relative = options->percentage && text_equal(options->percentage, "relative"),
		.of_stretches = recording->header->wall,
		.hides_unresolved = options->hides_unresolved,
		.full_paths = options->full_paths,
		.full_names = options->full_names,
		.grouping = grouping_of(options->groups),
		.percent_limit = options->percent_limit,
		.slices = options->slices,
		.keeps_occurrences = options->keeps_occurrences || options->single_samples,
		.single_samples = options->single_samples,
		.holds_hint_back = options->holds_hint_back,
		.is_hierarchy = options->is_hierarchy,
		.excludes_other = options->excludes_other,
		.shows_nanoseconds = options->shows_nanoseconds,
		.skips_empty = options->skips_empty,
		.sorting_event = options->sorting_event,
		.least_samples = options->least_samples,
		.symbol_filter = options->symbol_filter,
	};
	if (options->percentage && !plan->is_relative && !text_equal(options->percentage, "absolute"))
		return error_usage("--percentage %s: write relative or absolute", options->percentage);
	struct named_columns lists = { 0 };
	struct error *error = plan_columns(plan, options, recording, &lists);
	vec_deinit(&lists.named);
	vec_deinit(&lists.fields);
	vec_deinit(&lists.sorted);
	if (error)
		return error;
	/* As written, a name also admits its hosts, and the libraries that it calls. */
	if (!(plan->traits & KEY_IS_OWN_LINE))
		columns_elide(plan, "dso", &recording->filters->dso_list);
	columns_elide(plan, "comm", &recording->filters->comm_list);
	if (!(plan->traits & KEY_AS_WRITTEN))
		columns_elide(plan, "symbol", &recording->filters->symbol_list);

	if (lists_unmapped_callers(plan, options))
		plan->spec.keep |= KEEP_UNMAPPED_CALLERS;
	plan->attributing = (struct attribution_options){ plan->of_branches ? SKID_MODE_OFF : options->skid,
							  .finds_types = plan->traits & KEY_NEEDS_TYPES,
							  .is_unfiltered = plan->traits & KEY_AS_WRITTEN };
	if (plan->of_stretches) {
		spec_add_field(&plan->spec, &field_state);
		spec_add_field(&plan->spec, &field_wait);
	} else if (plan->traits & KEY_NEEDS_WALL) {
		return error_create(
			"the keys state and idle are about elapsed time, which needs --wall and a recording "
			"that tells when threads waited. Record with `hotlens run --wall`");
	}
	plan->lends_callers = options->lends_callers && !plan->chains.with_history &&
			      (plan->spec.keep & KEEP_STACKS || !header_has_call_chains(recording->header));
	if (plan->lends_callers)
		spec_add_field(&plan->spec, &field_task);
	attribution_ask(&plan->spec, recording->header, plan->attributing);
	if (plan->of_branches)
		plan->spec.keep |= KEEP_EDGES | (columns_have(&plan->shown, COLUMN_IPC) ? KEEP_RUNS : 0);
	return NULL;
}

void report_plan_settle(struct report_plan *plan, const struct profile *profile)
{
	uint64_t samples = 0, parallel = 0;
	size_t kept = 0;

	array_for_each (event, profile->events, profile->event_count) {
		samples += event->total.samples;
		parallel += event->parallel_samples;
	}
	/* perf's threshold. */
	if (plan->latency != LATENCY_OFFERED || parallel * 100 > samples)
		return;
	vec_for_each (column, &plan->shown)
		if (!column_is_latency(column->kind))
			plan->shown.items[kept++] = *column;
	plan->shown.count = kept;
}

void report_plan_deinit(struct report_plan *plan)
{
	vec_deinit(&plan->keys);
	vec_deinit(&plan->shown);
	vec_deinit(&plan->order);
	function_pattern_deinit(&plan->parent);
	function_pattern_deinit(&plan->ignored_callees);
	spec_deinit(&plan->spec);
	arena_deinit(&plan->arena);
}

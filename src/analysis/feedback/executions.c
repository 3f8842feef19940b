/*
 * Estimates take several rounds. Each function is first estimated from its own samples, and then again with
 * what its callers and callees came to. Later rounds reach the functions that drew no sample, but must have
 * run.
 */
#include "analysis/feedback/executions.h"

#include "analysis/feedback/function_counting.h"

enum {
	MOST_ROUNDS = 8,
	FEWEST_CALLS_BELIEVED = 10, /* an estimate of less than a sample in so many instructions is a guess */
};

struct function_job {
	struct sampled_function sampled;
	struct function_counts counts;
	uint64_t runs;
	bool is_due, lacks_code;
};

struct binary_counting {
	struct executions *executions;
	struct binary_evidence evidence;
	VEC(struct function_job) jobs;
	bool *has_job; /* for each symbol */
	struct arena scratch[MAX_THREADS];
};

void executions_ask(struct profile_spec *spec, const struct header *header)
{
	bool needs_chains = header_has_call_chains(header);

	vec_for_each (event, &header->events)
		needs_chains &= (*event)->is_traced || !event_has_all_branches(*event);
	spec->keep |=
		(header_has_branches(header) ? KEEP_EDGES | KEEP_RUNS : 0) | (needs_chains ? KEEP_STACKS : 0);
}

static void count_function(void *context, size_t index, unsigned worker)
{
	struct binary_counting *all = context;
	struct function_job *job = &all->jobs.items[index];
	const struct binary_evidence *evidence = &all->evidence;
	struct arena *scratch = &all->scratch[worker];

	if (!job->is_due)
		return;
	arena_reset(scratch);
	const struct function_model *model =
		code_function(evidence->code, job->sampled.key.image, job->sampled.key.symbol, scratch);
	job->is_due = false;
	job->lacks_code = !model;
	if (!model)
		return;
	struct function_counting counting = { evidence,
					      &job->sampled,
					      model,
					      scratch,
					      .executed = arena_array(scratch, uint64_t,
								      model->function.insn_count),
					      TABLE_OF(struct transfer, key) };
	sampled_function_warn_if_stale(&job->sampled, &model->function, evidence->code->warnings);
	if (evidence->selection.basis != BASIS_SAMPLES)
		count_recorded(&counting);
	if (evidence->selection.basis != BASIS_BRANCH_STACKS)
		count_estimated(&counting);
	if (evidence->selection.basis != BASIS_SAMPLES)
		connect_recorded(&counting);
	job->runs = counting.runs;
	job->counts = finish_function_counts(&counting, &all->executions->arenas[worker]);
}

/* Unless the function has one, or is filtered out. */
static bool add_job(struct binary_counting *all, const struct sampled_function *sampled)
{
	struct function_key key = sampled->key;

	if (!key.symbol || key.symbol->is_plt || all->has_job[key.symbol - key.image->symbols])
		return false;
	all->has_job[key.symbol - key.image->symbols] = true;
	vec_push(&all->jobs, (struct function_job){ *sampled, .is_due = true });
	return true;
}

static bool add_unsampled(struct binary_counting *all, const struct symbol *symbol)
{
	const struct binary_evidence *evidence = &all->evidence;
	struct sampled_function empty = { function_key_of(evidence->selection.image, symbol), evidence->code,
					  .profile = evidence->profile };

	return symbol && !all->has_job[empty.key.symbol - empty.key.image->symbols] &&
	       code_admits(evidence->code,
			   (struct resolved_address){ empty.key.image, empty.key.symbol, 0 }) &&
	       add_job(all, &empty);
}

static void sum_calls(struct binary_counting *all)
{
	struct binary_evidence *evidence = &all->evidence;
	const struct image *image = evidence->selection.image;

	memset(evidence->calls, 0, image->symbol_count * sizeof *evidence->calls);
	vec_for_each (job, &all->jobs) {
		evidence->entries[job->sampled.key.symbol - image->symbols] = job->counts.entries;
		array_for_each (transfer, job->counts.transfers, job->counts.transfer_count)
			if (transfer->key.callee.image == image)
				evidence->calls[transfer->key.callee.symbol - image->symbols] +=
					transfer->count;
	}
}

/* Adds the functions that call what ran, or are often called by it. Returns whether there were any. */
static bool add_neighbours(struct binary_counting *all)
{
	const struct binary_evidence *evidence = &all->evidence;
	const struct image *image = evidence->selection.image;
	bool has_grown = false;

	for (size_t i = 0; i < image->symbol_count; i++)
		if ((double)evidence->calls[i] * FEWEST_CALLS_BELIEVED >= evidence->insns_a_sample)
			has_grown |= add_unsampled(all, &image->symbols[i]);
	array_for_each (call, evidence->observed.calls, evidence->observed.count)
		if (call->key.site && expected_calls(evidence, call) > 0)
			has_grown |= add_unsampled(all, binary_symbol_at(image->binary, call->key.site));
	return has_grown;
}

static void count_in_rounds(struct binary_counting *all)
{
	struct binary_evidence *evidence = &all->evidence;

	for (unsigned round = 1;; round++) {
		parallel_for(evidence->code->threads, all->jobs.count, count_function, all);
		sum_calls(all);
		if (evidence->selection.basis == BASIS_BRANCH_STACKS || round == MOST_ROUNDS)
			return;
		if (round == 1) {
			binary_evidence_scale_records(evidence);
			vec_for_each (job, &all->jobs)
				job->is_due = true;
		}
		if (!add_neighbours(all) && round > 1)
			return;
	}
}

/* For "%.3g", which would write a lower one with an exponent. */
static double shown_percent(double part, double whole)
{
	return MAX(percent_of(part, whole), 0.001);
}

static double samples_in(const struct feedback_selection *selection, const struct sampled_function *sampled)
{
	double samples = 0;

	vec_for_each (counted, &sampled->counted[COUNTED_HIT])
		if (counted->hit->key.context.event == selection->event->index)
			samples += (double)counted->hit->tally.samples;
	return samples;
}

/* Those that have a start, and end in a branch. */
static double runs_in(const struct feedback_selection *selection, const struct sampled_function *sampled)
{
	double runs = 0;

	vec_for_each (counted, &sampled->counted[COUNTED_RUN]) {
		const struct run_key *key = &counted->run->key;

		if (key->event == selection->event->index && key->kind == RUN_TO_BRANCH &&
		    key->first != RUN_START_UNKNOWN)
			runs += (double)counted->run->count;
	}
	return runs;
}

static void warn_of_uncounted(const struct binary_counting *all, const struct sampled_function *nameless)
{
	const struct feedback_selection *selection = &all->evidence.selection;
	struct warnings *warnings = all->evidence.code->warnings;
	double samples = nameless ? samples_in(selection, nameless) : 0, runs = 0;

	vec_for_each (job, &all->jobs) {
		samples += job->lacks_code ? samples_in(selection, &job->sampled) : 0;
		runs += job->lacks_code ? 0 : runs_in(selection, &job->sampled) - (double)job->runs;
	}
	if (samples > 0)
		warnings_add(warnings,
			     "%s: %.3g%% of its samples are left out: they lie in no function that can be "
			     "decoded. Record a "
			     "build that is not stripped.",
			     selection->image->name,
			     shown_percent(samples, (double)selection->tally.samples));
	if (runs > 0)
		warnings_add(warnings,
			     "%s: %.3g%% of the runs between its branches are left out: the code has no "
			     "straight way "
			     "through them, so a record is missing.",
			     selection->image->name, shown_percent(runs, (double)selection->runs));
}

static int compare_functions(const void *left, const void *right)
{
	const struct function_counts *a = left, *b = right;

	return COMPARE(a->symbol->start, b->symbol->start);
}

static void keep_those_that_ran(struct executions *executions, const struct binary_counting *all)
{
	vec_for_each (job, &all->jobs) {
		if (!job->counts.executed)
			continue;
		vec_push(&executions->functions, job->counts);
		executions->executed += job->counts.executed;
	}
	vec_sort(&executions->functions, compare_functions);
}

struct error *executions_count(struct executions *executions, struct code_store *code,
			       const struct profile *profile, const char *event_name)
{
	struct binary_counting all = { executions, .evidence = { code, .profile = profile } };
	struct sampled_functions functions;

	*executions = (struct executions){ .code = code };
	struct error *error = feedback_select(&all.evidence.selection, code, profile, event_name);
	if (error)
		return error;
	struct image *image = executions->image = all.evidence.selection.image;
	binary_evidence_gather(&all.evidence, executions->arenas);
	all.has_job = arena_array(executions->arenas, bool, image->symbol_count);
	sampled_functions_init(&functions, code, profile);
	table_for_each (const struct sampled_function, sampled, &functions.table)
		if (sampled->key.image == image)
			add_job(&all, sampled);
	progress_begin(code->progress, "counting executions", 0);
	count_in_rounds(&all);
	warn_of_uncounted(&all, sampled_functions_find(&functions, image, NULL));
	keep_those_that_ran(executions, &all);

	sampled_functions_deinit(&functions);
	observed_calls_deinit(&all.evidence.observed);
	vec_deinit(&all.jobs);
	array_for_each (scratch, all.scratch, MAX_THREADS)
		arena_deinit(scratch);
	return executions->executed
		       ? NULL
		       : error_create("%s has no samples in a function of %s%s. Record for longer, or choose "
				      "another binary with -d",
				      profile->recording.name, image->name,
				      code->symbols.names.count ? " that --symbols names" : "");
}

void executions_deinit(struct executions *executions)
{
	vec_deinit(&executions->functions);
	array_for_each (arena, executions->arenas, MAX_THREADS)
		arena_deinit(arena);
}

const struct function_counts *executions_find(const struct executions *executions,
					      struct function_key function)
{
	struct function_counts key = { .symbol = function.symbol };

	return function.image == executions->image && function.symbol
		       ? bsearch(&key, VEC_ARRAY(&executions->functions), compare_functions)
		       : NULL;
}

struct error *executions_report_omissions(const struct executions *executions,
					  const struct omission *omissions, size_t count)
{
	const struct omission *greatest = omissions;
	uint64_t omitted = 0;

	array_for_each (omission, omissions, count) {
		omitted += omission->executed;
		greatest = omission->executed > greatest->executed ? omission : greatest;
	}
	if (omitted == executions->executed)
		return error_create("%s: all that ran would be left out: %s", executions->image->request.path,
				    greatest->why);
	array_for_each (omission, omissions, count)
		if (omission->executed)
			warnings_add(executions->code->warnings, "%s: %.3g%% of what ran is left out: %s.",
				     executions->image->name,
				     shown_percent((double)omission->executed, (double)executions->executed),
				     omission->why);
	return NULL;
}

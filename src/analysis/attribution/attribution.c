#include "analysis/attribution/attribution.h"

#include "code/function_model.h"
#include "profile/fields.h"

/* Neighbours share a unit's types, so one worker takes several. */
enum { FUNCTIONS_IN_A_JOB = 8 };

struct attributed_hit {
	struct hit hit;
	struct hit_detail detail;
};

struct attribution_result {
	VEC(struct attributed_hit) parts;
	enum precision precision;
};

struct attribution_job {
	struct code_store *code;
	const struct profile *profile;
	struct attribution_options options;
	bool corrects_skid;
	struct sampled_functions functions;
	struct attribution_result *results; /* one for each job */
	struct arena scratch[MAX_THREADS];
};

/* A function's model, which is NULL if it has no code, and its types if they were asked for. */
struct function_types {
	struct function_key key;
	const struct function_model *model;
	struct typing *typing;
};

/* One function being worked on. */
struct function_attribution {
	struct attribution_job *job;
	struct attribution_result *result;
	const struct sampled_function *sampled;
	unsigned worker;
	struct function function; /* with no instructions if there is no code to trust */
	struct skid skid;
	uint64_t insn_samples, insn_done; /* of the hits at the present address, of one event */
	struct typing *typing;
};

void typing_cache_init(struct typing_cache *cache)
{
	*cache = (struct typing_cache){ .functions = TABLE_OF(struct function_types, key) };
}

void typing_cache_deinit(struct typing_cache *cache)
{
	table_deinit(&cache->functions);
	arena_deinit(&cache->arena);
}

void attribution_ask(struct profile_spec *spec, const struct header *header,
		     struct attribution_options options)
{
	if (!attribution_is_needed(options))
		return;
	spec_add_if_recorded(spec, &field_data_distance, header);
	spec->keep |= header_has_branches(header) ? KEEP_EDGES | KEEP_RUNS : 0;
	spec->keep |= options.finds_types && header_has_bursts(header) ? KEEP_TRACED_ACCESSES : 0;
}

enum precision hit_precision(const struct hit *hit, const struct header *header)
{
	enum precision usual = header->events.items[hit->key.context.event]->precision;

	/* A merged recording may be of an architecture on which the event is less exact. */
	return hit->key.context.is_exact ? PRECISION_EXACT : MAX(usual, PRECISION_NEXT);
}

void attribution_prepare_skid(struct skid *skid, const struct sampled_function *sampled,
			      const struct function *function, const struct graph *graph, struct arena *arena)
{
	uint64_t *samples = arena_array(arena, uint64_t, function->insn_count);
	uint64_t event = UINT64_MAX;

	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(function, counted->address);

		if (insn != NO_INDEX)
			samples[insn] += counted->hit->tally.samples;
	}
	skid_init(skid, function, graph, samples, arena);
	vec_for_each (counted, &sampled->counted[COUNTED_RUN])
		event = MIN(event, counted->run->key.event);
	if (event == UINT64_MAX)
		return;
	struct paths *paths = arena_new(arena, struct paths);
	paths_build(paths, sampled, function, NULL, event, arena);
	skid->paths = paths;
}

/* A recorded address inside a global is a fact, and outranks whatever was inferred. */
static void apply_data_address(struct function_attribution *work, const struct counted_item *counted,
			       struct hit_detail *detail)
{
	struct data_distance use = profile_data_distance(work->job->profile, counted->hit);
	struct image *image = work->sampled->key.image;

	if (!use.is_near_code || !binary_section_at(image->binary, counted->address + use.from_code))
		return;
	const char *variable = NULL;
	struct data_access global =
		typer_global_at(work->job->code->typer, image, work->worker, counted->address + use.from_code,
				detail->access.size, &variable);
	if (global.class != CLASS_TYPED)
		return;
	detail->variable = variable;
	/* An address cannot tell the bit-fields of one byte, or the arms of a union, apart; the code can. */
	if (detail->access.class == CLASS_TYPED && detail->access.type == global.type &&
	    detail->access.offset == global.offset)
		return;
	global.reads = detail->access.reads;
	global.writes = detail->access.writes;
	detail->access = global;
}

/* A burst's accesses are not the sample's own, so a stray one says nothing of it. */
static bool bursts_allow_type(struct function_attribution *work, const struct counted_item *counted,
			      uint32_t insn)
{
	enum { STRAYS_ARE_ONE_IN = 10 };
	struct code_address ip = counted->hit->key.ip;
	uint64_t all = 0, against = 0;

	ip.offset += work->function.insns[insn].address - counted->address;
	const struct traced_access *traced = profile_traced_access(work->job->profile, ip);
	for (unsigned remainder = 0; traced && remainder < DATA_ALIGNMENT; remainder++) {
		uint64_t count = traced->by_remainder[remainder];

		all += count;
		against += count && !typing_allows_address(work->typing, insn, remainder, DATA_ALIGNMENT)
				   ? count
				   : 0;
	}
	return against <= all / STRAYS_ARE_ONE_IN;
}

static void check_data_address(struct function_attribution *work, const struct counted_item *counted,
			       uint32_t insn, struct data_access *access)
{
	struct data_distance use = profile_data_distance(work->job->profile, counted->hit);

	if (access->class == CLASS_TYPED &&
	    !(use.has_remainder ? typing_allows_address(work->typing, insn, use.remainder, DATA_ALIGNMENT)
				: bursts_allow_type(work, counted, insn)))
		*access = (struct data_access){ CLASS_UNKNOWN, UNKNOWN_BAD_ADDRESS, access->size,
						access->reads, .writes = access->writes };
}

/* As a page fault's does where the code itself was not in memory. */
static bool address_is_in_instruction(const struct function_attribution *work,
				      const struct counted_item *counted, uint32_t insn)
{
	struct data_distance use = profile_data_distance(work->job->profile, counted->hit);
	const struct insn *decoded = &work->function.insns[insn];

	return use.is_near_code && range_contains((struct range){ decoded->address, insn_end(decoded) },
						  counted->address + use.from_code);
}

/* Adds all of a hit, charged to `insn`, which may be NO_INDEX. */
static struct attributed_hit *add_part(struct function_attribution *work, const struct counted_item *counted,
				       uint32_t insn, struct data_access otherwise)
{
	struct attributed_hit *part = vec_add(&work->result->parts);

	part->hit = *counted->hit;
	part->detail.access = otherwise;
	part->detail.sampled = part->hit.key.ip;
	const struct isa *isa = insn == NO_INDEX ? NULL : work->function.image->isa;
	if (isa)
		part->detail.mnemonic = isa->mnemonic_name(isa, work->function.insns[insn].mnemonic);
	if (!work->job->options.finds_types)
		return part;
	if (insn != NO_INDEX && address_is_in_instruction(work, counted, insn))
		part->detail.access = (struct data_access){ .class = CLASS_INSTRUCTION_FETCH, .reads = true };
	else if (insn != NO_INDEX && otherwise.class != CLASS_NO_ACCESS)
		part->detail.access = typing_access(work->typing, insn, 0);
	check_data_address(work, counted, insn, &part->detail.access);
	apply_data_address(work, counted, &part->detail);
	return part;
}

static uint64_t part_of(uint64_t amount, uint64_t samples, uint64_t all_samples)
{
	return amount / all_samples * samples +
	       (uint64_t)((double)(amount % all_samples) * (double)samples / (double)all_samples);
}

/* An instruction's samples are rounded together, so keys that split them, like stacks, change nothing. */
static void share_out(struct function_attribution *work, const struct counted_item *counted,
		      const struct skid_share *shares, size_t count)
{
	const struct hit *hit = counted->hit;
	uint64_t all = hit->tally.samples, given = 0;
	double share = 0;

	for (size_t i = 0; i < count; i++) {
		share += shares[i].share;
		uint64_t border = (uint64_t)(share * (double)work->insn_samples + 0.5);
		uint64_t up_to = i + 1 < count ? MIN(all, border - MIN(border, work->insn_done)) : all;
		if (up_to == given)
			continue;
		/* What ran before may be a call, a jump or a return in another function. */
		bool is_here = shares[i].insn != NO_INDEX;
		uint32_t insn =
			is_here ? shares[i].insn : function_insn_at(&work->function, counted->address);
		struct data_access access = { .class = is_here ? CLASS_UNKNOWN : CLASS_NO_ACCESS };
		struct hit *part = &add_part(work, counted, insn, access)->hit;
		if (is_here)
			part->key.ip.offset += work->function.insns[insn].address - counted->address;
		part->tally.samples = up_to - given;
		part->tally.period =
			part_of(hit->tally.period, up_to, all) - part_of(hit->tally.period, given, all);
		part->weight = part_of(hit->weight, up_to, all) - part_of(hit->weight, given, all);
		given = up_to;
	}
	assert(given == all); /* every view keeps the same totals */
}

static void attribute_hit(struct function_attribution *work, const struct counted_item *counted)
{
	enum precision precision = hit_precision(counted->hit, work->job->profile->recording.header);
	uint32_t insn =
		work->function.insn_count ? function_insn_at(&work->function, counted->address) : NO_INDEX;
	struct data_access unknown = { .class = CLASS_UNKNOWN, .reason = UNKNOWN_NO_DEBUG_DATA };
	struct skid_share shares[SKID_MAX_SHARES + 1];

	if (insn == NO_INDEX || precision == PRECISION_EXACT || !work->job->corrects_skid) {
		add_part(work, counted, insn, unknown);
		return;
	}
	work->result->precision = MAX(work->result->precision, precision);
	size_t count = skid_shares(&work->skid, insn, shares);
	shares[count] = (struct skid_share){ NO_INDEX, 0 }; /* the last takes what is left */
	share_out(work, counted, shares, count + 1);
}

static struct function_types analyse(const struct function_attribution *work, struct arena *arena)
{
	struct function_key key = work->sampled->key;
	struct function_types typed = { key, code_function(work->job->code, key.image, key.symbol, arena),
					NULL };

	if (typed.model && work->job->options.finds_types)
		typed.typing = typer_analyse(work->job->code->typer, &typed.model->function,
					     &typed.model->graph, work->worker, arena);
	return typed;
}

static struct function_types analyse_once(const struct function_attribution *work, struct typing_cache *cache)
{
	bool is_new;
	struct function_types *cached = table_insert(&cache->functions, &work->sampled->key, &is_new);

	if (is_new)
		*cached = analyse(work, &cache->arena);
	return *cached;
}

static bool is_same_instruction(const struct counted_item *a, const struct counted_item *b)
{
	const struct sample_context *first = &a->hit->key.context, *second = &b->hit->key.context;

	return a->address == b->address && first->event == second->event &&
	       first->is_exact == second->is_exact;
}

static void attribute_function(struct function_attribution *work, struct arena *arena)
{
	const struct sampled_function *sampled = work->sampled;
	struct typing_cache *cache = work->job->options.cache;
	struct function_types typed = cache ? analyse_once(work, cache) : analyse(work, arena);

	if (typed.model &&
	    !sampled_function_warn_if_stale(sampled, &typed.model->function, work->job->code->warnings)) {
		work->function = typed.model->function;
		work->typing = typed.typing;
		if (work->job->corrects_skid)
			attribution_prepare_skid(&work->skid, sampled, &typed.model->function,
						 &typed.model->graph, arena);
	}
	const struct counted_item *hits = sampled->counted[COUNTED_HIT].items;
	for (size_t first = 0, end, count = sampled->counted[COUNTED_HIT].count; first < count; first = end) {
		work->insn_samples = work->insn_done = 0;
		for (end = first; end < count && is_same_instruction(&hits[first], &hits[end]); end++)
			work->insn_samples += hits[end].hit->tally.samples;
		for (size_t i = first; i < end; work->insn_done += hits[i++].hit->tally.samples)
			attribute_hit(work, &hits[i]);
	}
}

static void attribute_some(void *context, size_t batch, unsigned worker)
{
	struct attribution_job *job = context;
	const struct table *table = &job->functions.table;

	for (size_t i = batch * FUNCTIONS_IN_A_JOB; i < (batch + 1) * FUNCTIONS_IN_A_JOB && i < table->count;
	     i++) {
		struct function_attribution work = { job, &job->results[batch], table_at(table, i), worker,
						     .typing = NULL };

		if (work.sampled->counted[COUNTED_HIT].count)
			attribute_function(&work, &job->scratch[worker]);
		arena_reset(&job->scratch[worker]);
	}
	job->code->progress->done++;
}

/* One warning, however many binaries lack it. */
static void prepare_types(struct attribution_job *job)
{
	struct code_store *code = job->code;
	bool *modules = code_module_set(code);
	uint64_t *samples = xcalloc(code_module_count(code), sizeof *samples), all = 0, untyped = 0;
	uint32_t hottest = MODULE_UNKNOWN, others = 0;

	table_for_each (const struct sampled_function, sampled, &job->functions.table) {
		vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
			modules[sampled->key.image->index] = true;
			samples[sampled->key.image->index] += counted->hit->tally.samples;
		}
	}
	code_prepare(code, modules, DEBUG_TYPES | DEBUG_OBJECTS);
	for (uint32_t module = 0; module < code_module_count(code); module++) {
		struct image *image = modules[module] ? code_image(code, module) : NULL;

		all += samples[module];
		if (!image || !binary_path(image->binary) || image->request.kind == BINARY_VDSO ||
		    typer_has_types(code->typer, image, 0))
			continue;
		others += hottest != MODULE_UNKNOWN;
		untyped += samples[module];
		if (hottest == MODULE_UNKNOWN || samples[module] > samples[hottest])
			hottest = module;
	}
	if (hottest != MODULE_UNKNOWN && percent_of(untyped, all) >= UNTYPED_WORTH_WARNING)
		warnings_add(code->warnings,
			     "%s%s no DWARF debug data, so %.2f%% of the samples can have no "
			     "type. " DEBUG_DATA_REMEDY,
			     code_module(code, hottest)->request.path, others ? " and others have" : " has",
			     percent_of(untyped, all));
	free(samples);
	free(modules);
}

static void collect(struct attribution *attribution, struct attribution_job *job, size_t jobs)
{
	size_t count = 0;

	for (size_t i = 0; i < jobs; i++)
		count += job->results[i].parts.count;
	attribution->profile.hits = arena_array(&attribution->arena, struct hit, count);
	attribution->profile.hit_count = 0;
	if (job->options.finds_types)
		attribution->details = arena_array(&attribution->arena, struct hit_detail, count);
	array_for_each (result, job->results, jobs) {
		vec_for_each (part, &result->parts) {
			if (attribution->details)
				attribution->details[attribution->profile.hit_count] = part->detail;
			attribution->profile.hits[attribution->profile.hit_count++] = part->hit;
		}
		attribution->precision = MAX(attribution->precision, result->precision);
		vec_deinit(&result->parts);
	}
}

void attribution_init(struct attribution *attribution, struct code_store *code, const struct profile *profile,
		      struct attribution_options options)
{
	struct attribution_job job = { code, profile, options,
				       .corrects_skid =
					       skid_is_corrected(options.skid, options.finds_types) };

	*attribution = (struct attribution){ .sampled = profile, .profile = *profile };
	if (!attribution_is_needed(options))
		return;
	if (options.is_unfiltered)
		sampled_functions_init_unfiltered(&job.functions, code, profile);
	else
		sampled_functions_init(&job.functions, code, profile);
	if (options.finds_types && !(options.cache && options.cache->functions.count))
		prepare_types(&job);

	size_t jobs = (job.functions.table.count + FUNCTIONS_IN_A_JOB - 1) / FUNCTIONS_IN_A_JOB;
	job.results = xcalloc(jobs, sizeof *job.results);
	progress_begin(code->progress, "analysing functions", jobs);
	parallel_for(options.cache ? 1 : code->threads, jobs, attribute_some, &job);
	collect(attribution, &job, jobs);
	for (unsigned i = 0; i < code->threads; i++)
		arena_deinit(&job.scratch[i]);
	free(job.results);
	sampled_functions_deinit(&job.functions);
}

void attribution_deinit(struct attribution *attribution)
{
	arena_deinit(&attribution->arena);
}

const char *attribution_skid_note(const struct attribution *attribution)
{
	static const char *const notes[] = {
		[PRECISION_NEXT] = "samples are charged to the instruction that ran before the sampled one "
				   "(--skid=off keeps them in place)",
		[PRECISION_ROUGH] = "samples are charged to the instruction that ran before the sampled one; "
				    "for this event that is a rough guess",
	};

	return notes[attribution->precision];
}

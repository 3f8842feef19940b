#include "analysis/attribution/attribution.h"

#include "analysis/branch_paths.h"
#include "base/threads/parallel.h"

/* Neighbours share a unit's types, so one worker takes several. */
enum { SUBJECTS_IN_A_JOB = 8 };

struct charge {
	struct hit hit;
	struct touch touch;
};

struct result {
	VEC(struct charge) charges;
	enum precision precision;
};

struct charging {
	struct study *study;
	struct charge_options options;
	struct subjects subjects;
	struct result *results; /* one for each job */
	struct arena scratch[MAX_THREADS];
};

struct decoded {
	struct function function;
	struct graph graph;
	struct typing *typing;
};

struct cached {
	struct subject_key key;
	const struct decoded *decoded;
};

/* One function being worked on. */
struct work {
	struct charging *charging;
	struct result *result;
	const struct subject *subject;
	unsigned worker;
	struct function function; /* with no instructions if there is no code to trust */
	struct skid skid;
	uint64_t spot_samples, spot_done; /* of the hits at the present address, of one event */
	struct typing *typing;
};

void charge_cache_init(struct charge_cache *cache)
{
	*cache = (struct charge_cache){ .functions = TABLE_OF(struct cached, key) };
}

void charge_cache_deinit(struct charge_cache *cache)
{
	table_deinit(&cache->functions);
	arena_deinit(&cache->arena);
}

unsigned charges_keep(const struct header *header)
{
	return (header_sample_type(header) & SAMPLE_ADDR ? KEEP_DATA_GLOBALS : 0) |
	       (header_has_branches(header) ? KEEP_EDGES | KEEP_RUNS : 0);
}

enum precision hit_precision(const struct hit *hit, const struct header *header)
{
	enum precision usual = event_precision(header->events.items[hit->key.origin.event]);

	/* A merged recording may be of an architecture on which the event is less exact. */
	return hit->key.origin.is_exact ? PRECISION_EXACT : MAX(usual, PRECISION_NEXT);
}

void charges_prepare_skid(struct skid *skid, const struct subject *subject, const struct function *function,
			  const struct graph *graph, struct study *study, struct arena *arena)
{
	uint64_t *samples = arena_array(arena, uint64_t, function->insn_count);
	uint64_t event = UINT64_MAX;

	vec_for_each (evidence, &subject->evidence[EVIDENCE_HIT]) {
		uint32_t insn = function_insn_at(function, evidence->address);

		if (insn != NO_INDEX)
			samples[insn] += ((const struct hit *)evidence->item)->tally.samples;
	}
	skid_init(skid, function, graph, samples, arena);
	vec_for_each (evidence, &subject->evidence[EVIDENCE_RUN])
		event = MIN(event, ((const struct run *)evidence->item)->key.event);
	if (event == UINT64_MAX)
		return;
	struct paths *paths = arena_new(arena, struct paths);
	paths_build(paths, subject, function, NULL, event, study, arena);
	skid->count_edge = paths_flow;
	skid->context = paths;
}

/* A recorded address inside a global is a fact, and outranks whatever was inferred. */
static void apply_data_address(struct work *work, const struct evidence *evidence, struct touch *touch)
{
	const struct data_use *use = ((const struct hit *)evidence->item)->key.data;
	struct image *image = work->subject->key.image;

	if (!use || !use->is_near_code ||
	    !binary_section_at(image->binary, evidence->address + use->from_code))
		return;
	const char *variable = NULL;
	struct data_access global =
		typer_global_at(work->charging->study->typer, image, work->worker,
				evidence->address + use->from_code, touch->access.size, &variable);
	if (global.class != CLASS_TYPED)
		return;
	touch->variable = variable;
	/* An address cannot tell the bit-fields of one byte, or the arms of a union, apart; the code can. */
	if (touch->access.class == CLASS_TYPED && touch->access.type == global.type &&
	    touch->access.offset == global.offset)
		return;
	global.reads = touch->access.reads;
	global.writes = touch->access.writes;
	touch->access = global;
}

static void check_data_address(struct work *work, const struct hit *hit, uint32_t insn,
			       struct data_access *access)
{
	const struct data_use *use = hit->key.data;

	if (use && use->has_remainder && access->class == CLASS_TYPED &&
	    !typing_allows_address(work->typing, insn, use->remainder, DATA_ALIGNMENT))
		*access = (struct data_access){ CLASS_UNKNOWN, UNKNOWN_BAD_ADDRESS, access->size,
						access->reads, .writes = access->writes };
}

/* As a page fault's does where the code itself was not in memory. */
static bool address_is_in_instruction(const struct work *work, const struct evidence *evidence, uint32_t insn)
{
	const struct data_use *use = ((const struct hit *)evidence->item)->key.data;
	const struct insn *decoded = &work->function.insns[insn];

	return use && use->is_near_code &&
	       range_contains((struct range){ decoded->address, insn_end(decoded) },
			      evidence->address + use->from_code);
}

/* Adds all of a hit, charged to `insn`, which may be NO_INDEX. */
static struct charge *add_charge(struct work *work, const struct evidence *evidence, uint32_t insn,
				 struct data_access otherwise)
{
	struct charge *charge = vec_add(&work->result->charges);

	charge->hit = *(const struct hit *)evidence->item;
	charge->touch.access = otherwise;
	charge->touch.sampled = charge->hit.key.place;
	if (insn != NO_INDEX)
		charge->touch.mnemonic =
			work->function.image->isa->mnemonic_name(work->function.insns[insn].mnemonic);
	if (!work->charging->options.finds_types)
		return charge;
	if (insn != NO_INDEX && address_is_in_instruction(work, evidence, insn))
		charge->touch.access =
			(struct data_access){ .class = CLASS_INSTRUCTION_FETCH, .reads = true };
	else if (insn != NO_INDEX && otherwise.class != CLASS_NO_ACCESS)
		charge->touch.access = typing_access(work->typing, insn, 0);
	check_data_address(work, &charge->hit, insn, &charge->touch.access);
	apply_data_address(work, evidence, &charge->touch);
	return charge;
}

static uint64_t part_of(uint64_t amount, uint64_t samples, uint64_t all_samples)
{
	return amount / all_samples * samples +
	       (uint64_t)((double)(amount % all_samples) * (double)samples / (double)all_samples);
}

/*
 * The samples of a spot are rounded together, so that keys that split them, such as stacks, change nothing.
 */
static void share_out(struct work *work, const struct evidence *evidence, const struct skid_share *shares,
		      size_t count)
{
	const struct hit *hit = evidence->item;
	uint64_t all = hit->tally.samples, given = 0;
	double share = 0;

	for (size_t i = 0; i < count; i++) {
		share += shares[i].share;
		uint64_t border = (uint64_t)(share * (double)work->spot_samples + 0.5);
		uint64_t up_to = i + 1 < count ? MIN(all, border - MIN(border, work->spot_done)) : all;
		if (up_to == given)
			continue;
		/* What ran before may be a call, a jump or a return in another function. */
		bool is_here = shares[i].insn != NO_INDEX;
		uint32_t insn =
			is_here ? shares[i].insn : function_insn_at(&work->function, evidence->address);
		struct data_access access = { .class = is_here ? CLASS_UNKNOWN : CLASS_NO_ACCESS };
		struct hit *part = &add_charge(work, evidence, insn, access)->hit;
		if (is_here)
			part->key.place.offset += work->function.insns[insn].address - evidence->address;
		part->tally.samples = up_to - given;
		part->tally.period =
			part_of(hit->tally.period, up_to, all) - part_of(hit->tally.period, given, all);
		part->weight = part_of(hit->weight, up_to, all) - part_of(hit->weight, given, all);
		given = up_to;
	}
}

static void charge_hit(struct work *work, const struct evidence *evidence)
{
	enum precision precision = hit_precision(evidence->item, study_header(work->charging->study));
	uint32_t insn =
		work->function.insn_count ? function_insn_at(&work->function, evidence->address) : NO_INDEX;
	struct data_access unknown = { .class = CLASS_UNKNOWN, .reason = UNKNOWN_NO_DEBUG_DATA };
	struct skid_share shares[SKID_MAX_SHARES + 1];

	if (insn == NO_INDEX || precision == PRECISION_EXACT || !work->charging->options.corrects_skid) {
		add_charge(work, evidence, insn, unknown);
		return;
	}
	work->result->precision = MAX(work->result->precision, precision);
	size_t count = skid_shares(&work->skid, insn, shares);
	shares[count] = (struct skid_share){ NO_INDEX, 0 }; /* the last takes what is left */
	share_out(work, evidence, shares, count + 1);
}

/* NULL if there is no code. */
static const struct decoded *decode(const struct work *work, struct arena *arena)
{
	struct subject_key key = work->subject->key;
	struct decoded *decoded = arena_new(arena, struct decoded);

	if (!key.symbol || !function_decode(&decoded->function, key.image, key.symbol, arena))
		return NULL;
	graph_build(&decoded->graph, &decoded->function, arena);
	if (work->charging->options.finds_types)
		decoded->typing = typer_analyse(work->charging->study->typer, &decoded->function,
						&decoded->graph, work->worker, arena);
	return decoded;
}

static const struct decoded *decode_once(const struct work *work, struct charge_cache *cache)
{
	bool is_new;
	struct cached *cached = table_insert(&cache->functions, &work->subject->key, &is_new);

	if (is_new)
		cached->decoded = decode(work, &cache->arena);
	return cached->decoded;
}

static uint64_t samples_of(const struct evidence *evidence)
{
	return ((const struct hit *)evidence->item)->tally.samples;
}

static bool is_same_spot(const struct evidence *a, const struct evidence *b)
{
	const struct origin *first = &((const struct hit *)a->item)->key.origin,
			    *second = &((const struct hit *)b->item)->key.origin;

	return a->address == b->address && first->event == second->event &&
	       first->is_exact == second->is_exact;
}

static void charge_subject(struct work *work, struct arena *arena)
{
	const struct subject *subject = work->subject;
	struct study *study = work->charging->study;
	struct charge_cache *cache = work->charging->options.cache;
	const struct decoded *decoded = cache ? decode_once(work, cache) : decode(work, arena);

	if (decoded && !subject_warn_if_stale(subject, &decoded->function, study->program.warnings)) {
		work->function = decoded->function;
		work->typing = decoded->typing;
		if (work->charging->options.corrects_skid)
			charges_prepare_skid(&work->skid, subject, &decoded->function, &decoded->graph, study,
					     arena);
	}
	const struct evidence *hits = subject->evidence[EVIDENCE_HIT].items;
	for (size_t first = 0, end, count = subject->evidence[EVIDENCE_HIT].count; first < count;
	     first = end) {
		work->spot_samples = work->spot_done = 0;
		for (end = first; end < count && is_same_spot(&hits[first], &hits[end]); end++)
			work->spot_samples += samples_of(&hits[end]);
		for (size_t i = first; i < end; work->spot_done += samples_of(&hits[i++]))
			charge_hit(work, &hits[i]);
	}
}

static void charge_some(void *context, size_t job, unsigned worker)
{
	struct charging *charging = context;
	const struct table *table = &charging->subjects.table;

	for (size_t i = job * SUBJECTS_IN_A_JOB; i < (job + 1) * SUBJECTS_IN_A_JOB && i < table->count; i++) {
		struct work work = { charging, &charging->results[job], table_at(table, i), worker,
				     .typing = NULL };

		if (work.subject->evidence[EVIDENCE_HIT].count)
			charge_subject(&work, &charging->scratch[worker]);
		arena_reset(&charging->scratch[worker]);
	}
	charging->study->program.progress->done++;
}

/* One warning, however many binaries lack it. */
static void prepare_types(struct charging *charging)
{
	struct study *study = charging->study;
	bool *modules = program_module_set(&study->program);
	uint64_t *samples = xcalloc(study->program.slots.count, sizeof *samples), all = 0, untyped = 0;
	uint32_t hottest = MODULE_UNKNOWN, others = 0;

	table_for_each (const struct subject, subject, &charging->subjects.table) {
		vec_for_each (evidence, &subject->evidence[EVIDENCE_HIT]) {
			modules[subject->key.image->index] = true;
			samples[subject->key.image->index] +=
				((const struct hit *)evidence->item)->tally.samples;
		}
	}
	program_prepare(&study->program, modules, DEBUG_TYPES | DEBUG_OBJECTS);
	for (uint32_t module = 0; module < study->program.slots.count; module++) {
		struct image *image = modules[module] ? program_image(&study->program, module) : NULL;

		all += samples[module];
		if (!image || !binary_path(image->binary) || image->request.kind == BINARY_VDSO ||
		    typer_has_types(study->typer, image, 0))
			continue;
		others += hottest != MODULE_UNKNOWN;
		untyped += samples[module];
		if (hottest == MODULE_UNKNOWN || samples[module] > samples[hottest])
			hottest = module;
	}
	if (hottest != MODULE_UNKNOWN && percent_of((double)untyped, (double)all) >= UNTYPED_WORTH_WARNING)
		warnings_add(study->program.warnings,
			     "%s%s no DWARF debug data, so %.2f%% of the samples can have no "
			     "type. " DEBUG_DATA_REMEDY,
			     program_module(&study->program, hottest)->request.path,
			     others ? " and others have" : " has", percent_of((double)untyped, (double)all));
	free(samples);
	free(modules);
}

static void collect(struct charges *charges, struct charging *charging, size_t jobs)
{
	size_t count = 0;

	for (size_t job = 0; job < jobs; job++)
		count += charging->results[job].charges.count;
	charges->profile.hits = arena_array(&charges->arena, struct hit, count);
	charges->profile.hit_count = 0;
	if (charging->options.finds_types)
		charges->touches = arena_array(&charges->arena, struct touch, count);
	for (struct result *result = charging->results; result < charging->results + jobs; result++) {
		vec_for_each (charge, &result->charges) {
			if (charges->touches)
				charges->touches[charges->profile.hit_count] = charge->touch;
			charges->profile.hits[charges->profile.hit_count++] = charge->hit;
		}
		charges->precision = MAX(charges->precision, result->precision);
		vec_deinit(&result->charges);
	}
}

void charges_init(struct charges *charges, struct study *study, struct charge_options options)
{
	struct charging charging = { .study = study, .options = options };

	*charges = (struct charges){ .profile = study->profile };
	if (!options.corrects_skid && !options.finds_types)
		return;
	subjects_init(&charging.subjects, study, &study->profile);
	if (options.finds_types && !(options.cache && options.cache->functions.count))
		prepare_types(&charging);

	size_t jobs = (charging.subjects.table.count + SUBJECTS_IN_A_JOB - 1) / SUBJECTS_IN_A_JOB;
	charging.results = xcalloc(jobs, sizeof *charging.results);
	progress_begin(study->program.progress, "analysing functions", jobs);
	parallel_for(options.cache ? 1 : study->program.threads, jobs, charge_some, &charging);
	collect(charges, &charging, jobs);
	for (unsigned i = 0; i < study->program.threads; i++)
		arena_deinit(&charging.scratch[i]);
	free(charging.results);
	subjects_deinit(&charging.subjects);
}

void charges_deinit(struct charges *charges)
{
	arena_deinit(&charges->arena);
}

const char *charges_skid_note(const struct charges *charges)
{
	static const char *const notes[] = {
		[PRECISION_NEXT] = "samples are charged to the instruction that ran before the sampled one "
				   "(--skid=off keeps them in place)",
		[PRECISION_ROUGH] = "samples are charged to the instruction that ran before the sampled one; "
				    "for this event that is a rough guess",
	};

	return notes[charges->precision];
}

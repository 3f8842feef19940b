#include "analysis/stacks/repair_profile.h"

/* Hits share the list of their callers, so what holds between those is found once. */
struct known_callers {
	const struct stack *callers;
	bool is_sound; /* they have no marks to settle, and nothing is missing between them */
};

struct repair_job {
	struct repairer *repairer;
	struct profile *profile;
	struct table known_callers;
	struct table call_changes; /* of struct call_cost, whose tallies may wrap below zero */
	VEC(struct code_address) given;
	bool has_changed;
};

static bool is_wanted(const struct repair_job *job, struct code_address ip)
{
	return ip.module != MODULE_UNKNOWN && code_admits_module(job->repairer->code, ip.module);
}

/* Binaries that are filtered out stay unopened, where only the costs of calls are asked for. */
static bool touches_wanted_module(const struct repair_job *job, const struct hit *hit)
{
	for (uint32_t i = 0; i < hit->key.stack->depth; i++)
		if (is_wanted(job, hit->key.stack->frames[i]))
			return true;
	return is_wanted(job, hit->key.ip);
}

static void open_modules(const struct repair_job *job, const struct hit *hits, size_t count)
{
	bool *modules = code_module_set(job->repairer->code);

	for (size_t i = 0; i < count; i++)
		if (hits[i].key.stack && !modules[hits[i].key.ip.module])
			modules[hits[i].key.ip.module] = is_wanted(job, hits[i].key.ip);
	code_prepare(job->repairer->code, modules, 0);
	free(modules);
}

static bool are_sound(struct repair_job *job, const struct stack *callers)
{
	bool is_new;
	struct known_callers *known = table_insert(&job->known_callers, &callers, &is_new);

	if (!is_new)
		return known->is_sound;
	for (uint32_t i = 0; i < callers->depth; i++)
		if (frame_is_doubtful(callers->frames[i]))
			return false;
	return known->is_sound = !repairer_run(job->repairer, callers->frames, callers->depth);
}

static bool has_place(const struct code_address *frames, size_t count, struct code_address ip)
{
	for (size_t i = 1; i < count; i++) {
		struct code_address own = frame_without_marks(frames[i]);

		if (!frame_is_doubtful(frames[i]) && memcmp(&own, &ip, sizeof own) == 0)
			return true;
	}
	return false;
}

static void change_call(struct repair_job *job, const struct hit *hit, struct code_address ip, uint64_t sign)
{
	call_costs_add(&job->call_changes, (struct call_key){ ip, hit->key.context.event },
		       (struct tally){ sign * hit->tally.samples, sign * hit->tally.period });
}

/*
 * Whether the function that was sampled is among its own callers. An added call may then be one that was
 * counted already, in the part of the chain that was not kept.
 */
static bool may_be_counted(const struct repair_job *job)
{
	struct code_address last = *vec_last(&job->given);
	const struct code_store *code = job->repairer->code;

	return last.mode & FRAME_AFTER_OMITTED && last.module != MODULE_UNKNOWN &&
	       code_resolve(code, last).symbol == code_resolve(code, job->given.items[0]).symbol;
}

/* The count took in every frame that was not in doubt, once. */
static void change_calls(struct repair_job *job, const struct hit *hit, const struct code_address *frames,
			 uint32_t depth)
{
	const struct code_address *given = job->given.items;
	const struct repaired_frame *repaired = job->repairer->frames.items;
	size_t repaired_count = MIN(job->repairer->frames.count, depth);
	bool is_recursive = may_be_counted(job);

	for (uint32_t i = 1; i < repaired_count && !is_recursive; i++)
		if ((repaired[i].is_added || frame_is_doubtful(given[repaired[i].source])) &&
		    frames[i].is_return && !has_place(given, job->given.count, frames[i]) &&
		    !has_place(frames, i, frames[i]))
			change_call(job, hit, frames[i], 1);
	/* Frames are dropped only at the start of a chain, or of its part in the other mode. */
	for (uint32_t i = 1, next = 1; i < job->given.count; i++) {
		while (next < job->repairer->frames.count &&
		       (repaired[next].is_added || repaired[next].source < i))
			next++;
		struct code_address ip = frame_without_marks(given[i]);
		bool is_kept = next < job->repairer->frames.count && repaired[next].source == i;
		if (!is_kept && !frame_is_doubtful(given[i]) && ip.module != MODULE_UNKNOWN &&
		    !has_place(frames, depth, ip) && !has_place(given, i, ip))
			change_call(job, hit, ip, -UINT64_C(1));
	}
}

static const struct stack *repaired_stack(struct repair_job *job, const struct hit *hit, struct arena *arena)
{
	const struct stack *callers = hit->key.stack;
	uint32_t examined = callers->depth > 1 && are_sound(job, callers) ? 1 : callers->depth;
	struct repairer *repairer = job->repairer;

	vec_reserve(&job->given, (size_t)callers->depth + 1);
	job->given.items[0] = hit->key.ip;
	memcpy(job->given.items + 1, callers->frames, callers->depth * sizeof *callers->frames);
	job->given.count = examined + 1;
	bool differs = repairer_run(repairer, job->given.items, examined + 1) ||
		       (examined && frame_is_doubtful(callers->frames[0]));
	for (uint32_t i = examined + 1; i <= callers->depth; i++)
		vec_push(&repairer->frames,
			 (struct repaired_frame){ frame_without_marks(job->given.items[i]), i, false });
	job->given.count = callers->depth + 1;
	for (uint32_t i = 1; i < examined && !differs; i++)
		differs = frame_is_doubtful(callers->frames[i]);

	uint32_t depth = repairer->frames.count;
	struct stack *stack = arena_new(arena, struct stack);
	struct code_address *frames = arena_take(arena, depth * sizeof *frames);
	for (uint32_t i = 0; i < depth; i++)
		frames[i] = repairer->frames.items[i].ip;
	if (differs && job->profile->spec.keep & KEEP_CALLS)
		change_calls(job, hit, frames, depth);
	job->has_changed |= differs;
	*stack = (struct stack){ MIN(depth, spec_max_stack(&job->profile->spec)), frames, NULL };
	return stack;
}

static bool is_same_hit(const struct hit_key *a, const struct hit_key *b)
{
	return memcmp(a, b, offsetof(struct hit_key, stack)) == 0 && a->stack && b->stack &&
	       a->stack->depth == b->stack->depth &&
	       memcmp(a->stack->frames, b->stack->frames, a->stack->depth * sizeof *a->stack->frames) == 0;
}

/* Chains that differed only in where their interrupt came, or in a stale link register, are now alike. */
static void merge_hits(struct profile *profile)
{
	uint32_t *numbers = xcalloc(profile->hit_count, sizeof *numbers); /* the new one for each */
	size_t kept = 0;

	for (size_t i = 0; i < profile->hit_count; i++) {
		struct hit *last = &profile->hits[kept - (kept != 0)];

		if (kept && is_same_hit(&last->key, &profile->hits[i].key)) {
			tally_add(&last->tally, profile->hits[i].tally);
			last->weight += profile->hits[i].weight;
		} else {
			profile->hits[kept++] = profile->hits[i];
		}
		numbers[profile->hits[i].number] = profile->hits[kept - 1].number;
	}
	profile->hit_count = kept;
	table_for_each (struct moment, moment, &profile->hit_times.moments)
		moment->key.subject = numbers[moment->key.subject];
	free(numbers);
}

static void apply_call_changes(struct repair_job *job)
{
	struct profile *profile = job->profile;
	size_t count;

	for (size_t i = 0; i < profile->call_count; i++)
		call_costs_add(&job->call_changes, profile->calls[i].key, profile->calls[i].tally);
	struct call_cost *calls = table_release_by_address(&job->call_changes, &count);
	free(profile->calls);
	profile->call_count = 0;
	for (size_t i = 0; i < count; i++)
		if ((int64_t)calls[i].tally.samples > 0)
			calls[profile->call_count++] = calls[i];
	profile->calls = calls;
}

static void repair_hits(struct repair_job *job)
{
	struct profile *profile = job->profile;

	open_modules(job, profile->hits, profile->hit_count);
	array_for_each (hit, profile->hits, profile->hit_count)
		if (hit->key.stack)
			hit->key.stack = repaired_stack(job, hit, &profile->arena);
	profile_order_within_addresses(profile);
	if (job->has_changed)
		merge_hits(profile);
}

static void repair_chain_starts(struct repair_job *job)
{
	struct profile *profile = job->profile;
	struct arena scratch = { 0 };

	open_modules(job, profile->chain_starts, profile->chain_start_count);
	for (size_t i = 0; i < profile->chain_start_count; i++) {
		if (touches_wanted_module(job, &profile->chain_starts[i]))
			repaired_stack(job, &profile->chain_starts[i], &scratch);
		arena_reset(&scratch);
	}
	arena_deinit(&scratch);
	free(profile->chain_starts);
	profile->chain_starts = NULL;
	profile->chain_start_count = 0;
}

void repair_profile(struct repairer *repairer, struct profile *profile)
{
	struct repair_job job = { repairer, profile, TABLE_OF(struct known_callers, callers),
				  TABLE_OF(struct call_cost, key), .has_changed = false };

	if (profile->spec.keep & KEEP_STACKS && !(profile->spec.keep & KEEP_HISTORY))
		repair_hits(&job);
	else if (profile->chain_start_count)
		repair_chain_starts(&job);
	if (job.call_changes.count)
		apply_call_changes(&job);
	table_deinit(&job.known_callers);
	table_deinit(&job.call_changes);
	vec_deinit(&job.given);
}

/* At its first frame in user code. The frames far out are no measure: the C library ends most chains so. */
static bool is_broken(struct repairer *repairer, const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].mode == MODE_USER)
			return repairer_is_broken_at(repairer, stack->frames[i],
						     i + 1 < stack->depth ? &stack->frames[i + 1] : NULL);
	return false;
}

void warn_of_missing_frame_pointers(struct code_store *code, const struct profile *profile)
{
	enum { LEAST_PERCENT = 20, FEWEST_SAMPLES = 10 };
	uint64_t all = 0, broken = 0;
	struct repairer repairer;

	repairer_init(&repairer, code);
	array_for_each (hit, profile->hits, profile->hit_count) {
		all += hit->tally.samples;
		broken += hit->key.stack && is_broken(&repairer, hit->key.stack) ? hit->tally.samples : 0;
	}
	repairer_deinit(&repairer);
	if (broken >= FEWEST_SAMPLES && percent_of(broken, all) >= LEAST_PERCENT)
		warnings_add(code->warnings,
			     "%.0f%% of the samples lack their callers, since they lie in code that keeps no "
			     "frame pointer. Record with `hotlens run --call-graph dwarf`, which needs none.",
			     percent_of(broken, all));
}

#include "analysis/causes/evidence.h"

#include "analysis/ownership.h"
#include "analysis/stacks/repair_profile.h"
#include "analysis/waiting/waited.h"
#include "perfdata/records/burst.h"
#include "profile/count/counting.h"
#include "profile/fields.h"

/* The user's own frame is seldom further out, even through the kernel and a debug build's iterators. */
enum { FRAMES_KEPT = 64 };

enum { LONGEST_RUN = 1 << 20 };

struct evidence_worker {
	VEC(struct burst) bursts;
	uint64_t damaged_bursts;
	uint32_t tid; /* of its first sample */
	bool has_threads;
	struct arena arena;
	char apart[HOST_CACHE_LINE];
};

void evidence_ask(struct profile_spec *spec, const struct header *header)
{
	spec_add_if_recorded(spec, &field_data_source, header);
	spec->keep |= header_has_call_chains(header) ? KEEP_CALLS : 0;
	spec->keep |= header_has_branches(header) ? KEEP_EDGES | KEEP_RUNS : 0;
}

/* It deinitialises the spec. */
static struct evidence_count count_begin(const struct sample_source *source, struct profile_spec *spec,
					 struct warnings *warnings)
{
	struct counting *counting = counting_create(source, spec, warnings);

	spec_deinit(spec);
	return (struct evidence_count){ counting, counting_consumer(counting) };
}

static void count_begin_batch(const struct evidence_count *count)
{
	if (count->counting)
		count->consumer.begin_batch(count->consumer.context);
}

static void count_take(const struct evidence_count *count, unsigned worker, struct located_sample *located)
{
	if (count->counting)
		count->consumer.take(count->consumer.context, worker, located);
}

static void count_end(const struct evidence_count *count, struct profile *profile, struct repairer *repairer)
{
	if (!count->counting)
		return;
	counting_finish(count->counting, profile);
	repair_profile(repairer, profile);
}

static void begin_batch(void *context)
{
	struct evidence *evidence = context;

	count_begin_batch(&evidence->of_stacks);
	count_begin_batch(&evidence->of_running);
	count_begin_batch(&evidence->of_waiting);
	code_store_follow(evidence->code);
	while (evidence->is_kept.count < code_module_count(evidence->code)) {
		const struct module *module = code_module(evidence->code, evidence->is_kept.count);

		vec_push(&evidence->is_kept,
			 code_admits_module(evidence->code, evidence->is_kept.count) &&
				 (evidence->kept == STACKS_OF_ALL || request_is_runtime(&module->request)));
	}
}

/* False if the branches cannot follow one another. */
static bool read_runs(struct burst_run *runs, uint64_t start, const struct located_sample *located)
{
	for (uint32_t left = sample_branch_count(&located->sample);; runs++) {
		struct branch branch = left ? sample_branch(&located->sample, left - 1)
					    : (struct branch){ .from = located->sample.ip };
		struct code_address first = locator_code(located->locator, start, MODE_USER);

		if (branch.from - start > LONGEST_RUN)
			return false;
		*runs = (struct burst_run){ start, first.offset, first.module, branch.from - start };
		if (!left--)
			return true;
		start = branch.to;
	}
}

static void take_burst(struct evidence_worker *worker, const struct located_sample *located)
{
	const struct sample *sample = &located->sample;
	uint32_t count = sample_branch_count(sample) + 1;
	struct burst_run *runs = arena_take(&worker->arena, count * sizeof *runs);
	struct burst_reader reader;

	if (!burst_open(&reader, sample->raw) || !read_runs(runs, reader.head.start, located)) {
		worker->damaged_bursts++;
		return;
	}
	struct span raw = { arena_copy(&worker->arena, sample->raw.data, sample->raw.size),
			    sample->raw.size };
	vec_push(&worker->bursts,
		 (struct burst){ sample->time, sample->pid, sample->tid, sample->cpu, count, runs, raw });
}

static void take(void *context, unsigned number, struct located_sample *located)
{
	struct evidence *evidence = context;
	struct evidence_worker *worker = &evidence->workers[number];

	if (located->stretch.state != STATE_RUNNING) {
		count_take(&evidence->of_waiting, number, located);
		return;
	}
	count_take(&evidence->of_running, number, located);
	worker->tid = worker->tid ? worker->tid : located->sample.tid;
	worker->has_threads |= worker->tid != located->sample.tid;
	if (located->sample.event->is_traced)
		take_burst(worker, located);
	else if (evidence->is_kept.items[located->ip.module] && event_has_call_chains(located->sample.event))
		count_take(&evidence->of_stacks, number, located);
}

/* These have no caller in any mapping. */
static void take_alike(UNUSED void *context, UNUSED unsigned worker,
		       UNUSED const struct alike_sample *samples, UNUSED size_t count)
{
}

struct sample_consumer evidence_begin(struct evidence *evidence, const struct sample_source *source,
				      struct code_store *code, enum kept_stacks kept)
{
	struct profile_spec spec = { KEEP_STACKS, .max_stack = FRAMES_KEPT };

	spec_add_field(&spec, &field_task);
	*evidence = (struct evidence){ .code = code,
				       .kept = kept,
				       .of_stacks = count_begin(source, &spec, code->warnings),
				       .workers = xcalloc(code->threads, sizeof *evidence->workers) };
	if (source->info.header->wall) {
		evidence_ask(&spec, source->info.header);
		evidence->of_running = count_begin(source, &spec, code->warnings);
		waited_ask(&spec);
		evidence->of_waiting = count_begin(source, &spec, code->warnings);
	}
	return (struct sample_consumer){ evidence, .begin_batch = begin_batch, .take = take,
					 .take_alike = take_alike, .reads_mapped_callers = true };
}

static int compare_bursts(const void *left, const void *right)
{
	const struct burst *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->raw.size, b->raw.size);
}

void evidence_end(struct evidence *evidence)
{
	struct repairer repairer;
	uint32_t tid = 0;

	array_for_each (worker, evidence->workers, evidence->code->threads) {
		vec_for_each (burst, &worker->bursts)
			vec_push(&evidence->bursts, *burst);
		vec_deinit(&worker->bursts);
		arena_adopt(&evidence->arena, &worker->arena);
		evidence->damaged_bursts += worker->damaged_bursts;
		evidence->has_threads |= worker->has_threads || (tid && worker->tid && tid != worker->tid);
		tid = tid ? tid : worker->tid;
	}
	free(evidence->workers);
	vec_deinit(&evidence->is_kept);
	vec_sort(&evidence->bursts, compare_bursts);
	repairer_init(&repairer, evidence->code);
	count_end(&evidence->of_stacks, &evidence->stacks, &repairer);
	count_end(&evidence->of_running, &evidence->running, &repairer);
	count_end(&evidence->of_waiting, &evidence->waiting, &repairer);
	repairer_deinit(&repairer);
}

void evidence_deinit(struct evidence *evidence)
{
	vec_deinit(&evidence->bursts);
	profile_deinit(&evidence->stacks);
	profile_deinit(&evidence->running);
	profile_deinit(&evidence->waiting);
	arena_deinit(&evidence->arena);
}

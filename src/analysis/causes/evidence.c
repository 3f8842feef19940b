#include "analysis/causes/evidence.h"

#include "analysis/ownership.h"
#include "analysis/stacks/repair_profile.h"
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

static void begin_batch(void *context)
{
	struct evidence *evidence = context;

	evidence->counter.begin_batch(evidence->counter.context);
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

	worker->tid = worker->tid ? worker->tid : located->sample.tid;
	worker->has_threads |= worker->tid != located->sample.tid;
	if (located->sample.event->is_traced)
		take_burst(worker, located);
	else if (evidence->is_kept.items[located->ip.module] && event_has_call_chains(located->sample.event))
		evidence->counter.take(evidence->counter.context, number, located);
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
				       .counting = counting_create(source, &spec, code->warnings),
				       .workers = xcalloc(code->threads, sizeof *evidence->workers) };
	spec_deinit(&spec);
	evidence->counter = counting_consumer(evidence->counting);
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
	counting_finish(evidence->counting, &evidence->stacks);
	repairer_init(&repairer, evidence->code);
	repair_profile(&repairer, &evidence->stacks);
	repairer_deinit(&repairer);
}

void evidence_deinit(struct evidence *evidence)
{
	vec_deinit(&evidence->bursts);
	profile_deinit(&evidence->stacks);
	arena_deinit(&evidence->arena);
}

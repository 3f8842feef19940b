#include "profile/count/counting.h"

#include "profile/count/branches.h"
#include "profile/count/hits.h"
#include "profile/fields.h"

struct recent_call {
	struct code_address frame;
	uint32_t event, entry;
};

struct count_worker {
	struct value_sets values;
	struct hit_table hits;
	struct table calls;
	VEC(struct recent_call) last_calls; /* at each depth, from the outermost in */
	struct hit_table chain_starts;
	struct branch_tables branches;
	struct thread_times thread_times;
	VEC(struct event_profile) events;
	uint64_t chains_seen, cut_chains;
	const struct event *last_event; /* of the last sample, for those that are like it */
	uint32_t last_context;
	char apart[HOST_CACHE_LINE]; /* keeps the next worker's hot members off this one's cache line */
};

struct counting {
	const struct sample_source *source;
	struct profile profile;
	bool has_access_fields;
	struct count_worker *workers;
};

/* A pipe may announce more events as it goes, and so may a recording that is merged in. */
static void follow_events(void *context)
{
	struct counting *counting = context;
	struct profile *profile = &counting->profile;
	size_t known = profile->event_count, count = counting->source->info.header->events.count;

	profile->events = xreallocarray(profile->events, count, sizeof *profile->events);
	memset(profile->events + known, 0, (count - known) * sizeof *profile->events);
	profile->event_count = count;
	for (unsigned i = 0; i < counting->source->threads; i++)
		while (counting->workers[i].events.count < count)
			vec_push(&counting->workers[i].events, (struct event_profile){ 0 });
}

struct counting *counting_create(const struct sample_source *source, const struct profile_spec *spec,
				 struct warnings *warnings)
{
	struct counting *counting = xmalloc(sizeof *counting);

	*counting = (struct counting){ source,
				       { .machine = &source->machine },
				       .workers = xcalloc(source->threads, sizeof(struct count_worker)) };
	spec_add(&counting->profile.spec, spec);
	vec_for_each (field, &spec->fields)
		counting->has_access_fields |= field->is_of_access;
	array_for_each (worker, counting->workers, source->threads) {
		value_sets_init(&worker->values, &counting->profile.spec);
		hit_table_init(&worker->hits, spec_max_stack(spec), spec->keep);
		hit_table_init(&worker->chain_starts, 0, 0);
		worker->calls = TABLE_OF(struct call_cost, key);
		branch_tables_init(&worker->branches);
		/* The times of one recording say nothing of another's. */
		time_table_init(&worker->hits.times, source->info.merged_count > 1);
		if (spec->keep & KEEP_FINE_TIMES)
			worker->hits.times.most_slices = UINT64_MAX;
		thread_times_init(&worker->thread_times, source->info.merged_count > 1);
	}
	follow_events(counting);
	if (spec->keep & KEEP_RUNS)
		profile_describe_counters(&counting->profile, source->info.header, warnings);
	return counting;
}

/* A chain's outer frames are mostly those of the one before, and their entries are then known. */
static void count_calls(struct count_worker *worker, struct event_reading reading)
{
	const struct code_address *frames = worker->hits.stacks.frames.items;
	size_t count = worker->hits.stacks.frames.count - 1;
	uint32_t event = reading.event->counted_as;

	worker->chains_seen++;
	while (worker->last_calls.count < count)
		vec_push(&worker->last_calls, (struct recent_call){ .frame.module = MODULE_UNKNOWN });
	for (size_t outer = 0; outer < count; outer++) {
		const struct code_address *frame = &frames[count - outer];
		struct recent_call *recent = &worker->last_calls.items[outer];

		if (frame->module == MODULE_UNKNOWN || frame_is_doubtful(*frame))
			continue;
		if (memcmp(&recent->frame, frame, sizeof *frame) != 0 || recent->event != event) {
			struct call_key key = { frame_without_marks(*frame), event };

			*recent =
				(struct recent_call){ *frame, event,
						      table_index(&worker->calls,
								  table_insert(&worker->calls, &key, NULL)) };
		}
		struct call_cost *call = (struct call_cost *)worker->calls.entries + recent->entry;
		if (call->last_sample != worker->chains_seen)
			tally_add(&call->tally, (struct tally){ 1, reading.period });
		call->last_sample = worker->chains_seen;
	}
}

/* Calls are counted as they were recorded. This keeps enough of the chain to correct them afterwards. */
static void add_chain_start(struct count_worker *worker, struct event_reading reading, struct code_address ip)
{
	struct hit_key start = { .context.event = reading.event->counted_as };

	if (!stacks_cut_to_start(&worker->hits.stacks))
		return;
	start.stack = stacks_keep(&worker->hits.stacks, &start, &worker->chain_starts.arena);
	hit_table_add(&worker->chain_starts, ip, hit_table_context(&worker->chain_starts, &start),
		      reading.period, 0);
}

static void add_stack(struct counting *counting, struct count_worker *worker,
		      const struct located_sample *located, struct event_reading reading, struct hit_key *key)
{
	unsigned keep = counting->profile.spec.keep;
	struct hit_table *hits = &worker->hits;

	if (!stacks_build(&hits->stacks, &located->sample, located->ip, located->unwound, located->locator))
		return;
	if (reading.event == located->sample.event)
		worker->cut_chains += chain_is_cut(&located->sample, located->locator);
	if (keep & KEEP_CALLS)
		count_calls(worker, reading);
	if (hits->stacks.unmapped.count) {
		struct sample_context context = key->context;

		if (counting->has_access_fields)
			context.values = value_sets_take(&worker->values, located, false);
		hit_table_add_unmapped(hits, context, reading.period);
	}
	if (keep & KEEP_HISTORY)
		key->ip = located->ip;
	if (keep & KEEP_STACKS)
		key->stack = stacks_keep(&hits->stacks, key, &hits->arena);
	else
		add_chain_start(worker, reading, located->ip);
}

/* With a `keep` of 0 they are only checked, for the total. */
static void count_branches(struct counting *counting, struct count_worker *worker,
			   const struct located_sample *located, unsigned keep)
{
	const struct sample *sample = &located->sample;
	uint32_t event = event_branches_counted_as(sample->event);

	if (!(counting->profile.spec.keep & (KEEP_EDGES | KEEP_RUNS)) || !event_has_branches(sample->event))
		return;
	struct branch_job job = { keep,
				  { value_sets_take(&worker->values, located, false), .event = event },
				  counting->profile.events[event].counters };
	worker->events.items[event].branches +=
		branch_tables_add(&worker->branches, sample, &job, located->locator);
}

/* A burst stands for no time, so it is no hit and adds to no total. */
static void count_burst(struct counting *counting, struct count_worker *worker,
			const struct located_sample *located, unsigned keep)
{
	const struct event *event = located->sample.event;

	worker->events.items[event->counted_as].bursts++;
	if (event->timer)
		worker->events.items[event->timer->counted_as].bursts++;
	count_branches(counting, worker, located, keep);
}

static void add_to_total(struct event_profile *event, struct tally tally, uint64_t weight, bool has_callers)
{
	tally_add(&event->total, tally);
	event->weight += weight;
	event->has_callers |= has_callers;
	if (!has_callers)
		tally_add(&event->without_callers, tally);
}

static void add_latency(struct event_profile *event, uint64_t period, uint32_t parallelism, bool has_callers)
{
	uint64_t latency = latency_of(period, parallelism);

	event->latency += latency;
	event->latency_with_callers += has_callers ? latency : 0;
	event->parallel_samples += parallelism > 1;
}

/* A group's callers are recorded as its leader's event says. */
static void count_totals(struct count_worker *worker, const struct located_sample *located, bool has_callers)
{
	vec_for_each (reading, &located->readings) {
		struct event_profile *event = &worker->events.items[reading->event->counted_as];

		add_to_total(event, (struct tally){ 1, reading->period }, located->sample.weight,
			     has_callers);
		if (located->parallelism && located->stretch.state == STATE_RUNNING)
			add_latency(event, reading->period, located->parallelism, has_callers);
	}
}

static void take_filtered(void *context, unsigned number, const struct located_sample *located)
{
	struct counting *counting = context;

	if (located->sample.event->is_traced) {
		count_burst(counting, &counting->workers[number], located, 0);
		return;
	}
	if (located->sample.branches.count)
		count_branches(counting, &counting->workers[number], located, 0);
	count_totals(&counting->workers[number], located, event_has_call_chains(located->sample.event));
	if (counting->profile.spec.keep & KEEP_THREAD_TIMES)
		thread_times_add(&counting->workers[number].thread_times, located, true);
}

static void take_sample(void *context, unsigned number, struct located_sample *located)
{
	struct counting *counting = context;
	struct count_worker *worker = &counting->workers[number];
	const struct sample *sample = &located->sample;
	unsigned keep = counting->profile.spec.keep;
	bool has_callers = event_has_call_chains(sample->event);

	if (sample->event->is_traced) {
		count_burst(counting, worker, located, keep);
		return;
	}
	if (sample->branches.count)
		count_branches(counting, worker, located, keep);
	count_totals(worker, located, has_callers);
	if (keep & KEEP_THREAD_TIMES)
		thread_times_add(&worker->thread_times, located, false);
	const uint64_t *values =
		counting->profile.spec.value_words ? value_sets_take(&worker->values, located, true) : NULL;
	vec_for_each (reading, &located->readings) {
		struct hit_key key = { .context = { values, reading->event->counted_as, sample->is_exact,
						    !has_callers && keep & KEEP_STACKS } };

		if (keep & (KEEP_STACKS | KEEP_CALLS))
			add_stack(counting, worker, located, *reading, &key);
		worker->last_event = reading->event;
		worker->last_context = hit_table_context(&worker->hits, &key);
		hit_table_add(&worker->hits, located->ip, worker->last_context, reading->period,
			      sample->weight);
		if (keep & KEEP_HIT_TIMES)
			hit_table_add_time(&worker->hits, located, worker->last_context, reading->period);
	}
}

static void take_alike(void *context, unsigned number, const struct alike_sample *samples, size_t count)
{
	struct count_worker *worker = &((struct counting *)context)->workers[number];
	struct tally total = { count,
			       hit_table_add_alike(&worker->hits, samples, count, worker->last_context) };

	add_to_total(&worker->events.items[worker->last_event->counted_as], total, 0,
		     event_has_call_chains(worker->last_event));
}

struct sample_consumer counting_consumer(struct counting *counting)
{
	const struct profile_spec *spec = &counting->profile.spec;
	struct sample_consumer consumer = {
		.context = counting,
		.begin_batch = follow_events,
		.take = take_sample,
		.take_filtered = take_filtered,
		.take_alike = spec->keep & (KEEP_THREAD_TIMES | KEEP_HIT_TIMES) ? NULL : take_alike,
		.reads = spec->keep & KEEP_STACKS ? SAMPLE_CALLCHAIN : 0,
		.reads_mapped_callers = spec->keep & KEEP_CALLS,
		.reads_parallelism = spec_has_field(spec, &field_parallelism),
	};

	vec_for_each (field, &spec->fields)
		consumer.reads |= field->recorded_as;
	/* Samples that are alike share their values, but differ in their address and mode. */
	if (consumer.reads & SAMPLE_IP)
		consumer.take_alike = NULL;
	return consumer;
}

static void merge_worker(struct counting *counting, struct count_worker *first, struct count_worker *worker)
{
	hit_table_merge(&first->hits, &worker->hits, &first->values);
	hit_table_merge(&first->chain_starts, &worker->chain_starts, &first->values);
	thread_times_merge(&first->thread_times, &worker->thread_times);
	table_for_each (const struct call_cost, call, &worker->calls)
		call_costs_add(&first->calls, call->key, call->tally);
	branch_tables_merge(&first->branches, &worker->branches, counting->profile.events, &first->values);
}

static void retire_worker(struct profile *profile, struct count_worker *worker)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		tally_add(&profile->events[i].total, worker->events.items[i].total);
		tally_add(&profile->events[i].without_callers, worker->events.items[i].without_callers);
		profile->events[i].has_callers |= worker->events.items[i].has_callers;
		profile->events[i].weight += worker->events.items[i].weight;
		profile->events[i].latency += worker->events.items[i].latency;
		profile->events[i].latency_with_callers += worker->events.items[i].latency_with_callers;
		profile->events[i].parallel_samples += worker->events.items[i].parallel_samples;
		profile->events[i].branches += worker->events.items[i].branches;
		profile->events[i].bursts += worker->events.items[i].bursts;
	}
	profile->cut_chains += worker->cut_chains;
	value_sets_deinit(&worker->values);
	hit_table_deinit(&worker->hits);
	hit_table_deinit(&worker->chain_starts);
	table_deinit(&worker->calls);
	vec_deinit(&worker->last_calls);
	branch_tables_deinit(&worker->branches);
	thread_times_deinit(&worker->thread_times);
	vec_deinit(&worker->events);
}

void counting_finish(struct counting *counting, struct profile *profile)
{
	struct count_worker *first = &counting->workers[0];

	follow_events(counting);
	*profile = counting->profile;
	profile->recording = counting->source->info;
	for (unsigned i = 1; i < counting->source->threads; i++) {
		merge_worker(counting, first, &counting->workers[i]);
		retire_worker(profile, &counting->workers[i]);
	}
	hit_table_finish(&first->chain_starts, profile);
	profile->chain_starts = profile->hits;
	profile->chain_start_count = profile->hit_count;
	hit_table_finish(&first->hits, profile);
	if (!(profile->spec.keep & KEEP_STACKS) || profile->spec.keep & KEEP_HISTORY)
		profile_order_within_addresses(profile);
	branch_tables_finish(&first->branches, profile, counting->source->threads);
	profile->calls = table_release_by_address(&first->calls, &profile->call_count);
	profile->thread_times = first->thread_times;
	first->thread_times = (struct thread_times){ 0 };
	arena_adopt(&profile->arena, &first->values.arena);
	retire_worker(profile, first);
	free(counting->workers);
	free(counting);
}

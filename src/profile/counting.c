#include "profile/counting.h"

#include "base/parallel.h"
#include "profile/branches.h"
#include "profile/stacks.h"

#define KEEP_ANY_DATA (KEEP_DATA_SOURCE | KEEP_DATA_ADDRESS | KEEP_DATA_GLOBALS | KEEP_WEIGHTS)
#define DATA_FIELDS (SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)

/* A key is hashed only up to its pointers where they are always NULL. */
#define PLAIN_KEY_SIZE offsetof(struct hit_key, data)

enum { CACHE_LINE = 64 };

struct kept_data_use {
	struct data_use key;
	const struct data_use *copy;
};

struct worker {
	unsigned number;
	struct table hits, calls, data_uses;
	struct hit queue[TABLE_BATCH]; /* on their way into `hits` */
	size_t queued;
	struct stacks stacks;
	struct branch_tables branches;
	struct locator locator;
	struct arena arena;
	VEC(struct event_profile) events;
	uint64_t unreadable_samples, chains_seen;
	char apart[CACHE_LINE]; /* keeps the next worker's hot members off this one's cache line */
};

struct counting {
	struct timeline *timeline;
	const struct header *header; /* of the recording that is being read */
	const struct header *first_header; /* whose events are the profile's */
	struct count_options options;
	bool has_details, filters_tasks;
	struct profile profile;
	const struct chunk *chunks;
	struct worker *workers;
};

static struct table hit_table(const struct counting *counting)
{
	struct table table = TABLE_OF(struct hit, key);

	if (!counting->has_details)
		table.key_size = PLAIN_KEY_SIZE;
	return table;
}

/* A pipe may announce more events as it goes. */
static void follow_events(struct counting *counting)
{
	struct profile *profile = &counting->profile;
	size_t known = profile->event_count, count = counting->first_header->events.count;

	profile->events = xreallocarray(profile->events, count, sizeof *profile->events);
	memset(profile->events + known, 0, (count - known) * sizeof *profile->events);
	profile->event_count = count;
	for (unsigned i = 0; i < counting->options.threads; i++)
		while (counting->workers[i].events.count < count)
			vec_push(&counting->workers[i].events, (struct event_profile){ 0 });
}

struct counting *counting_create(struct timeline *timeline, const struct count_options *options,
				 struct warnings *warnings)
{
	struct counting *counting = xmalloc(sizeof *counting);
	const struct filter *filter = options->filter;

	*counting = (struct counting){
		.timeline = timeline,
		.header = &timeline->recording->header,
		.first_header = &timeline->recording->header,
		.options = *options,
		.has_details = options->keep & (KEEP_STACKS | KEEP_ANY_DATA),
		.filters_tasks =
			filter->pids.ranges.count || filter->tids.ranges.count || filter->comms.names.count,
		.workers = xcalloc(options->threads, sizeof(struct worker)),
	};
	for (unsigned i = 0; i < options->threads; i++) {
		struct worker *worker = &counting->workers[i];

		worker->number = i;
		worker->hits = hit_table(counting);
		worker->calls = TABLE_OF(struct call_cost, key);
		worker->data_uses = TABLE_OF(struct kept_data_use, key);
		stacks_init(&worker->stacks, options->max_stack ? options->max_stack : DEFAULT_MAX_STACK,
			    options->keep & KEEP_HISTORY);
		branch_tables_init(&worker->branches);
	}
	follow_events(counting);
	if (options->keep & KEEP_RUNS)
		branch_counters_describe(&counting->profile, counting->header, warnings);
	return counting;
}

static inline struct origin origin_of(const struct sample *sample, uint32_t comm, unsigned keep)
{
	struct origin origin = { .event = sample->event->counted_as, .is_exact = sample->is_exact };

	if (keep & KEEP_COMM)
		origin.comm = comm;
	if (keep & KEEP_THREAD)
		origin.pid = sample->pid;
	if (keep & KEEP_THREAD || (keep & KEEP_COMM && comm == COMM_UNNAMED))
		origin.tid = sample->tid;
	if (keep & KEEP_CPU)
		origin.cpu = sample->cpu;
	return origin;
}

static const struct data_use *keep_data_use(struct worker *worker, const struct data_use *use)
{
	struct kept_data_use *kept = table_insert(&worker->data_uses, use, NULL);

	if (!kept->copy)
		kept->copy = arena_copy(&worker->arena, use, sizeof *use);
	return kept->copy;
}

static const struct data_use *data_use_of(struct worker *worker, const struct sample *sample, unsigned keep)
{
	struct data_use use = { 0 };
	int64_t distance = (int64_t)(sample->address - sample->ip);

	if (keep & KEEP_DATA_ADDRESS) {
		use.place = locator_data(&worker->locator, sample->address);
		use.address = sample->address;
	}
	if (keep & (KEEP_DATA_ADDRESS | KEEP_DATA_GLOBALS) && sample->address &&
	    distance == (int32_t)distance)
		use.from_code = distance;
	if (keep & KEEP_DATA_SOURCE)
		use.source = sample->data_source;
	if (keep & KEEP_WEIGHTS) {
		use.weight = sample->weight;
		use.instruction_latency = sample->instruction_latency;
	}
	return keep_data_use(worker, &use);
}

static void count_calls(struct worker *worker, const struct sample *sample)
{
	worker->chains_seen++;
	for (size_t i = 1; i < worker->stacks.frames.count; i++) {
		struct call_key key = { worker->stacks.frames.items[i], sample->event->counted_as };

		if (key.place.module == MODULE_UNKNOWN)
			continue;
		struct call_cost *call = table_insert(&worker->calls, &key, NULL);
		if (call->last_sample != worker->chains_seen)
			tally_add(&call->tally, (struct tally){ 1, sample->period });
		call->last_sample = worker->chains_seen;
	}
}

static void add_details(struct counting *counting, struct worker *worker, const struct sample *sample,
			struct hit_key *key)
{
	const struct count_options *options = &counting->options;
	struct words unwound = { 0 };

	if (options->keep & KEEP_ANY_DATA && sample->event->sample_type & DATA_FIELDS)
		key->data = data_use_of(worker, sample, options->keep);
	if (!(options->keep & KEEP_STACKS) &&
	    (!(options->keep & KEEP_CALLS) || chain_is_garbage(sample, &worker->locator)))
		return;
	if (options->hooks.unwind && sample->user_stack.size)
		unwound = options->hooks.unwind(options->hooks.unwinder, worker->number, sample,
						&worker->locator);
	if (!stacks_build(&worker->stacks, sample, key->place, unwound, &worker->locator))
		return;
	if (options->keep & KEEP_CALLS)
		count_calls(worker, sample);
	if (options->keep & KEEP_STACKS)
		key->stack = stacks_keep(&worker->stacks, key, &worker->arena);
}

static void count_branches(struct counting *counting, struct worker *worker, const struct sample *sample,
			   bool is_wanted)
{
	unsigned keep = counting->options.keep;
	uint32_t event = sample->event->counted_as;
	struct branch_job job = {
		.keep = is_wanted ? keep : 0,
		.origin = origin_of(sample, worker->locator.comm, keep),
		.counters = counting->profile.events[event].counters,
	};

	job.origin.is_exact = false;
	worker->events.items[event].branches +=
		branch_tables_add(&worker->branches, sample, &job, &worker->locator, &worker->arena);
}

static void add_hits(struct table *table, const struct hit *hits, size_t count)
{
	void *entries[TABLE_BATCH];

	if (table->key_size == PLAIN_KEY_SIZE)
		table_insert_batch(table, hits, PLAIN_KEY_SIZE, sizeof *hits, count, entries);
	else
		table_insert_batch(table, hits, sizeof hits->key, sizeof *hits, count, entries);
	for (size_t i = 0; i < count; i++) {
		tally_add(&((struct hit *)entries[i])->tally, hits[i].tally);
		((struct hit *)entries[i])->weight += hits[i].weight;
	}
}

static void flush_hits(struct worker *worker)
{
	add_hits(&worker->hits, worker->queue, worker->queued);
	worker->queued = 0;
}

/* The place for one more hit, which is counted by the next flush. */
static inline struct hit *queue_hit(struct worker *worker)
{
	if (worker->queued == TABLE_BATCH)
		flush_hits(worker);
	return &worker->queue[worker->queued++];
}

static inline __attribute__((always_inline)) void count_hit(struct counting *counting, struct worker *worker,
							    const struct sample *sample, bool is_wanted)
{
	const struct count_options *options = &counting->options;
	struct event_profile *event = &worker->events.items[sample->event->counted_as];
	struct tally one = { 1, sample->period };

	tally_add(&event->total, one);
	event->weight += sample->weight;
	if (!is_wanted)
		return;
	struct hit *hit = queue_hit(worker);
	*hit = (struct hit){
		.key.place = locator_code(&worker->locator, sample->ip, sample->mode),
		.key.origin = origin_of(sample, worker->locator.comm, options->keep),
		.tally = one,
		.weight = sample->weight,
	};
	if (options->hooks.observe)
		options->hooks.observe(options->hooks.context, worker->number, sample, hit->key.place,
				       &worker->locator);
	if (counting->has_details || options->keep & KEEP_CALLS)
		add_details(counting, worker, sample, &hit->key);
}

/* With leader sampling, every event of the group that advanced has a sample here. */
static void count_group(struct counting *counting, struct worker *worker, const struct sample *sample,
			bool is_wanted)
{
	struct sample member = *sample;

	for (uint32_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter(sample, counting->header, i);

		member.event = counter.event;
		member.period = counter.value;
		if (counter.event && counter.value)
			count_hit(counting, worker, &member, is_wanted);
	}
}

static void count_chunk(struct counting *counting, struct worker *worker, const struct chunk *chunk)
{
	const struct header *header = counting->header;
	const struct filter *filter = counting->options.filter;
	struct locator *locator = &worker->locator;
	struct sample sample = { 0 };

	*locator = locator_of(counting->timeline->machine);
	chunk_for_each (record, chunk, header->swap) {
		chunk_prefetch(chunk->records, record.data);
		if (record.type != RECORD_SAMPLE)
			continue;
		if (!sample_parse_next(&sample, header, record)) {
			worker->unreadable_samples++;
			continue;
		}
		if (!filter_admits_moment(filter, &sample))
			continue;
		locator_enter(locator, sample.pid, sample.tid,
			      header->is_timed ? sample.time : record_stamp(header, chunk, record));
		bool is_wanted =
			!counting->filters_tasks ||
			filter_admits_task(filter, locator->machine, sample.pid, sample.tid, locator->comm);
		if (sample.counters.count)
			count_group(counting, worker, &sample, is_wanted);
		else
			count_hit(counting, worker, &sample, is_wanted);
		if (sample.branches.count && counting->options.keep & (KEEP_EDGES | KEEP_RUNS) &&
		    event_has_branches(sample.event))
			count_branches(counting, worker, &sample, is_wanted);
	}
	flush_hits(worker);
}

/* The first job reads the next batch while the others count this one. */
static void run_job(void *context, size_t index, unsigned worker)
{
	struct counting *counting = context;

	if (index == 0)
		timeline_read_ahead(counting->timeline);
	else if (counting->chunks[index - 1].records.size)
		count_chunk(counting, &counting->workers[worker], &counting->chunks[index - 1]);
}

void counting_continue(struct counting *counting, struct timeline *timeline)
{
	counting->timeline = timeline;
	counting->header = &timeline->recording->header;
}

bool counting_step(struct counting *counting)
{
	const struct count_hooks *hooks = &counting->options.hooks;
	size_t count;

	if (!timeline_next(counting->timeline, &counting->chunks, &count))
		return false;
	follow_events(counting);
	if (hooks->follow_modules)
		hooks->follow_modules(hooks->program);
	parallel_for(counting->options.threads, count + 1, run_job, counting);
	return true;
}

static void merge_worker(struct counting *counting, struct worker *first, struct worker *worker)
{
	table_for_each (const struct hit, hit, &worker->hits) {
		struct hit *copy = queue_hit(first);
		struct hit_key *key = &copy->key;

		*copy = *hit;
		if (key->data)
			key->data = keep_data_use(first, key->data);
		if (key->stack)
			key->stack = stacks_adopt(&first->stacks, key, &first->arena);
	}
	flush_hits(first);
	table_for_each (const struct call_cost, call, &worker->calls)
		tally_add(&((struct call_cost *)table_insert(&first->calls, &call->key, NULL))->tally,
			  call->tally);
	branch_tables_merge(&first->branches, &worker->branches, counting->profile.events, &first->arena);
}

static void retire_worker(struct profile *profile, struct worker *worker)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		tally_add(&profile->events[i].total, worker->events.items[i].total);
		profile->events[i].weight += worker->events.items[i].weight;
		profile->events[i].branches += worker->events.items[i].branches;
	}
	profile->unreadable_samples += worker->unreadable_samples;
	arena_deinit(&worker->arena);
	table_deinit(&worker->hits);
	table_deinit(&worker->calls);
	table_deinit(&worker->data_uses);
	stacks_deinit(&worker->stacks);
	branch_tables_deinit(&worker->branches);
	vec_deinit(&worker->events);
}

void counting_finish(struct counting *counting, struct profile *profile)
{
	struct worker *first = &counting->workers[0];

	follow_events(counting);
	*profile = counting->profile;
	for (unsigned i = 1; i < counting->options.threads; i++) {
		merge_worker(counting, first, &counting->workers[i]);
		retire_worker(profile, &counting->workers[i]);
	}
	profile->hits = table_release(&first->hits, &profile->hit_count);
	profile->edges = table_release(&first->branches.edges, &profile->edge_count);
	profile->runs = table_release(&first->branches.runs, &profile->run_count);
	profile->calls = table_release(&first->calls, &profile->call_count);
	arena_adopt(&profile->arena, &first->arena);
	profile->branch_faults = first->branches.faults;
	retire_worker(profile, first);
	profile_sort(profile);
	free(counting->workers);
	free(counting);
}

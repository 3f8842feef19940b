#include "profile/count/counting.h"

#include "base/threads/parallel.h"
#include "profile/count/branches.h"
#include "profile/count/hits.h"

#define KEEP_ANY_DATA (KEEP_DATA_SOURCE | KEEP_DATA_ADDRESS | KEEP_DATA_GLOBALS | KEEP_WEIGHTS)
#define DATA_FIELDS (SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)

struct recent_call {
	struct code_address frame;
	uint32_t event, entry;
};

enum { SMALLEST_PAGE = 4096 };

struct worker {
	unsigned number;
	struct hit_table hits;
	struct table calls;
	VEC(struct recent_call) last_calls; /* at each depth, from the outermost in */
	struct hit_table chain_starts;
	struct branch_tables branches;
	struct locator locator;
	VEC(struct event_profile) events;
	uint64_t unreadable_samples, chains_seen, cut_chains;
	char apart[HOST_CACHE_LINE]; /* keeps the next worker's hot members off this one's cache line */
};

struct counting {
	struct record_batches *batches;
	const struct header *header; /* of the recording that is being read */
	const struct header *first_header; /* whose events are the profile's */
	struct count_options options;
	bool filters_tasks;
	bool needs_only_places; /* of a sample that has no mapped caller */
	struct profile profile;
	const struct chunk *chunks;
	struct worker *workers;
};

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

struct counting *counting_create(struct record_batches *batches, const struct count_options *options,
				 struct warnings *warnings)
{
	struct counting *counting = xmalloc(sizeof *counting);
	const struct filter *filter = options->filter;

	*counting = (struct counting){
		.batches = batches,
		.header = &batches->recording->header,
		.first_header = &batches->recording->header,
		.options = *options,
		.needs_only_places = !(options->keep & KEEP_STACKS) && !options->hooks.observe &&
				     !filter->times.ranges.count,
		.filters_tasks =
			filter->pids.ranges.count || filter->tids.ranges.count || filter->comms.names.count,
		.workers = xcalloc(options->threads, sizeof(struct worker)),
	};
	for (unsigned i = 0; i < options->threads; i++) {
		struct worker *worker = &counting->workers[i];

		worker->number = i;
		hit_table_init(&worker->hits, count_max_stack(options), options->keep);
		hit_table_init(&worker->chain_starts, 0, 0);
		worker->calls = TABLE_OF(struct call_cost, key);
		branch_tables_init(&worker->branches);
	}
	follow_events(counting);
	if (options->keep & KEEP_RUNS)
		branch_counters_describe(&counting->profile, counting->header, warnings);
	return counting;
}

static inline struct sample_context origin_of(const struct sample *sample, uint32_t comm, unsigned keep)
{
	struct sample_context context = { .event = sample->event->counted_as, .is_exact = sample->is_exact };

	if (keep & KEEP_COMM)
		context.comm = comm;
	if (keep & KEEP_THREAD)
		context.pid = sample->pid;
	if (keep & KEEP_THREAD || (keep & KEEP_COMM && comm == COMM_UNNAMED))
		context.tid = sample->tid;
	if (keep & KEEP_CPU)
		context.cpu = sample->cpu;
	return context;
}

static const struct data_use *data_use_of(struct worker *worker, const struct sample *sample, unsigned keep)
{
	struct data_use use = { 0 };
	int64_t distance = (int64_t)(sample->address - sample->ip);

	if (keep & KEEP_DATA_ADDRESS) {
		use.ip = locator_data(&worker->locator, sample->address);
		use.address = sample->address;
	}
	if (keep & (KEEP_DATA_ADDRESS | KEEP_DATA_GLOBALS) && sample->address &&
	    distance == (int32_t)distance) {
		use.from_code = (int32_t)distance;
		use.is_near_code = true;
	}
	/* Some processors give a fault only its page. */
	if (keep & (KEEP_DATA_ADDRESS | KEEP_DATA_GLOBALS) && sample->address % SMALLEST_PAGE) {
		use.remainder = sample->address % DATA_ALIGNMENT;
		use.has_remainder = true;
	}
	if (keep & KEEP_DATA_SOURCE)
		use.source = sample->data_source;
	if (keep & KEEP_WEIGHTS) {
		use.weight = sample->weight;
		use.instruction_latency = sample->instruction_latency;
	}
	return hit_table_keep_data(&worker->hits, &use);
}

/* A chain's outer frames are mostly those of the one before, and their entries are then known. */
static void count_calls(struct worker *worker, const struct sample *sample)
{
	const struct code_address *frames = worker->hits.stacks.frames.items;
	size_t count = worker->hits.stacks.frames.count - 1;
	uint32_t event = sample->event->counted_as;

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
			tally_add(&call->tally, (struct tally){ 1, sample->period });
		call->last_sample = worker->chains_seen;
	}
}

/* Calls are counted as they were recorded. This keeps enough of the chain to correct them afterwards. */
static void add_chain_start(struct worker *worker, const struct sample *sample, struct code_address ip)
{
	struct hit_key start = { .context.event = sample->event->counted_as };

	if (!stacks_cut_to_start(&worker->hits.stacks))
		return;
	start.stack = stacks_keep(&worker->hits.stacks, &start, &worker->chain_starts.arena);
	hit_table_add(&worker->chain_starts, ip, hit_table_context(&worker->chain_starts, &start),
		      sample->period, 0);
}

static void add_stack(struct counting *counting, struct worker *worker, const struct sample *sample,
		      const struct sample *taken, struct code_address ip, struct hit_key *context)
{
	const struct count_options *options = &counting->options;
	struct hit_table *hits = &worker->hits;
	struct words unwound = { 0 };

	if (options->hooks.unwind && sample->user_stack.size)
		unwound = options->hooks.unwind(options->hooks.unwinder, worker->number, taken,
						&worker->locator);
	if (!stacks_build(&hits->stacks, taken, ip, unwound, &worker->locator))
		return;
	if (sample->event == taken->event)
		worker->cut_chains += chain_is_cut(taken, &worker->locator);
	if (options->keep & KEEP_CALLS)
		count_calls(worker, sample);
	if (hits->stacks.unmapped.count)
		hit_table_add_unmapped(hits, context->context, sample->period);
	if (options->keep & KEEP_HISTORY)
		context->ip = ip;
	if (options->keep & KEEP_STACKS)
		context->stack = stacks_keep(&hits->stacks, context, &hits->arena);
	else
		add_chain_start(worker, sample, ip);
}

static void count_branches(struct counting *counting, struct worker *worker, const struct sample *sample,
			   bool is_wanted)
{
	unsigned keep = counting->options.keep;
	uint32_t event = sample->event->counted_as;
	struct branch_job job = {
		.keep = is_wanted ? keep : 0,
		.context = origin_of(sample, worker->locator.comm, keep),
		.counters = counting->profile.events[event].counters,
	};

	job.context.is_exact = false;
	worker->events.items[event].branches +=
		branch_tables_add(&worker->branches, sample, &job, &worker->locator);
}

/*
 * Returns the number of the sample's context, if it is wanted. `taken` is the sample itself, or the leader's
 * that it was read with, whose event says how its callers were recorded.
 */
static uint32_t count_hit(struct counting *counting, struct worker *worker, const struct sample *sample,
			  const struct sample *taken, bool is_wanted)
{
	const struct count_options *options = &counting->options;
	struct event_profile *event = &worker->events.items[sample->event->counted_as];
	bool has_callers = event_has_call_chains(taken->event);

	tally_add(&event->total, (struct tally){ 1, sample->period });
	event->weight += sample->weight;
	event->has_callers |= has_callers;
	if (!has_callers)
		tally_add(&event->without_callers, (struct tally){ 1, sample->period });
	if (!is_wanted)
		return 0;
	struct hit_key context = { .context = origin_of(sample, worker->locator.comm, options->keep) };
	struct code_address ip = locator_code(&worker->locator, sample->ip, sample->mode);

	context.context.lacks_callers = !has_callers && options->keep & KEEP_STACKS;
	if (options->hooks.observe)
		options->hooks.observe(options->hooks.context, worker->number, sample, ip, &worker->locator);
	if (options->keep & KEEP_ANY_DATA && sample->event->sample_type & DATA_FIELDS)
		context.data = data_use_of(worker, sample, options->keep);
	if (options->keep & (KEEP_STACKS | KEEP_CALLS))
		add_stack(counting, worker, sample, taken, ip, &context);
	uint32_t number = hit_table_context(&worker->hits, &context);
	hit_table_add(&worker->hits, ip, number, sample->period, sample->weight);
	return number;
}

/* Whether count_alike() can follow up a sample of this event. */
static bool is_simple(const struct counting *counting, const struct event *event)
{
	uint64_t fields = event->sample_type;

	return counting->needs_only_places && counting->header->is_timed && !counting->header->swap &&
	       !(counting->options.keep & KEEP_CALLS && event->signs_return_addresses) && event->ip_at &&
	       event->tid_at && event->time_at &&
	       !(fields & ~(uint64_t)(SAMPLE_FIXED_FIELDS | SAMPLE_CALLCHAIN)) &&
	       !(counting->options.keep & KEEP_ANY_DATA && fields & DATA_FIELDS);
}

/*
 * Most samples differ from the one before only in their address, time and period. This counts all such that
 * come right after `model`, with no more work than that takes, and returns where they end.
 */
static const uint8_t *count_alike(struct worker *worker, struct span records, struct record model,
				  const struct event *of, uint32_t context, bool with_calls)
{
	const struct event event = *of;
	const uint8_t *at = model.data + model.size, *end = records.data + records.size;
	struct locator *locator = &worker->locator;
	bool has_chain = event.sample_type & SAMPLE_CALLCHAIN;
	struct tally total = { 0 };

	for (struct record record; at < end; at += record.size) {
		record = record_at(at, false);
		if (record.type != RECORD_SAMPLE || (record.misc ^ model.misc) & MISC_EXACT_IP ||
		    record.size < event.fixed_size + has_chain * sizeof(uint64_t) ||
		    memcmp(at + event.tid_at, model.data + event.tid_at, 2 * sizeof(uint32_t)) != 0 ||
		    memcmp(at + event.cpu_at, model.data + event.cpu_at, sizeof(uint32_t)) != 0 ||
		    (event.id_at &&
		     memcmp(at + event.id_at, model.data + event.id_at, sizeof(uint64_t)) != 0))
			break;
		chunk_prefetch(records, at);
		locator->stamp = load_u64(at + event.time_at, false);
		if (!range_contains(locator->stamps, locator->stamp))
			break;
		enum cpu_mode mode = record.misc & MODE_MASK;
		if (has_chain) {
			const uint8_t *chain = at + event.fixed_size;
			uint64_t count = load_u64(chain, false);

			if (count >= (record.size - event.fixed_size) / sizeof count ||
			    (with_calls &&
			     !(mode == MODE_USER && chain_is_garbage(chain + sizeof count, count, locator))))
				break;
		}
		uint64_t period = event.period_at ? load_u64(at + event.period_at, false) : event.period;
		tally_add(&total, (struct tally){ 1, period });
		hit_table_add(&worker->hits, locator_code(locator, load_u64(at + event.ip_at, false), mode),
			      context, period, 0);
	}
	tally_add(&worker->events.items[event.counted_as].total, total);
	if (!has_chain)
		tally_add(&worker->events.items[event.counted_as].without_callers, total);
	return at;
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
			count_hit(counting, worker, &member, sample, is_wanted);
	}
}

/* Returns where the next record to count begins. */
static const uint8_t *count_sample(struct counting *counting, struct worker *worker,
				   const struct chunk *chunk, struct record record, struct sample *sample)
{
	const struct header *header = counting->header;
	const struct count_options *options = &counting->options;
	struct locator *locator = &worker->locator;
	uint64_t stamp = header->is_timed ? sample->time : record_stamp(header, chunk, record);

	if (sample->event->is_off_cpu)
		locator_settle_waiter(locator->machine, sample, stamp);
	locator_enter(locator, sample->pid, sample->tid, stamp);
	bool is_wanted =
		!counting->filters_tasks || filter_admits_task(options->filter, locator->machine, sample->pid,
							       sample->tid, locator->comm);

	if (sample->branches.count && options->keep & (KEEP_EDGES | KEEP_RUNS) &&
	    event_has_branches(sample->event))
		count_branches(counting, worker, sample, is_wanted);
	if (sample->counters.count) {
		count_group(counting, worker, sample, is_wanted);
	} else {
		uint32_t context = count_hit(counting, worker, sample, sample, is_wanted);

		if (is_wanted && is_simple(counting, sample->event))
			return count_alike(worker, chunk->records, record, sample->event, context,
					   options->keep & KEEP_CALLS);
	}
	return record.data + record.size;
}

static void count_chunk(struct counting *counting, struct worker *worker, const struct chunk *chunk)
{
	const struct header *header = counting->header;
	struct sample sample = { 0 };

	worker->locator = locator_of(counting->batches->machine);
	for (const uint8_t *at = chunk->records.data; at < chunk->records.data + chunk->records.size;) {
		struct record record = record_at(at, header->swap);

		chunk_prefetch_whole(chunk->records, record);
		at += record.size;
		if (record.type != RECORD_SAMPLE)
			continue;
		if (!sample_parse_next(&sample, header, record))
			worker->unreadable_samples++;
		else if (filter_admits_moment(counting->options.filter, &sample))
			at = count_sample(counting, worker, chunk, record, &sample);
	}
}

/* The first job reads the next batch while the others count this one. */
static void run_job(void *context, size_t index, unsigned worker)
{
	struct counting *counting = context;

	if (index == 0)
		batches_read_ahead(counting->batches);
	else if (counting->chunks[index - 1].records.size)
		count_chunk(counting, &counting->workers[worker], &counting->chunks[index - 1]);
}

void counting_continue(struct counting *counting, struct record_batches *batches)
{
	counting->batches = batches;
	counting->header = &batches->recording->header;
}

bool counting_step(struct counting *counting)
{
	const struct count_hooks *hooks = &counting->options.hooks;
	size_t count;

	if (!batches_next(counting->batches, &counting->chunks, &count))
		return false;
	follow_events(counting);
	if (hooks->follow_modules)
		hooks->follow_modules(hooks->program);
	parallel_for(counting->options.threads, count + 1, run_job, counting);
	return true;
}

static void merge_worker(struct counting *counting, struct worker *first, struct worker *worker)
{
	hit_table_merge(&first->hits, &worker->hits);
	hit_table_merge(&first->chain_starts, &worker->chain_starts);
	table_for_each (const struct call_cost, call, &worker->calls)
		tally_add(&((struct call_cost *)table_insert(&first->calls, &call->key, NULL))->tally,
			  call->tally);
	branch_tables_merge(&first->branches, &worker->branches, counting->profile.events);
}

static void retire_worker(struct profile *profile, struct worker *worker)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		tally_add(&profile->events[i].total, worker->events.items[i].total);
		tally_add(&profile->events[i].without_callers, worker->events.items[i].without_callers);
		profile->events[i].has_callers |= worker->events.items[i].has_callers;
		profile->events[i].weight += worker->events.items[i].weight;
		profile->events[i].branches += worker->events.items[i].branches;
	}
	profile->unreadable_samples += worker->unreadable_samples;
	profile->cut_chains += worker->cut_chains;
	hit_table_deinit(&worker->hits);
	hit_table_deinit(&worker->chain_starts);
	table_deinit(&worker->calls);
	vec_deinit(&worker->last_calls);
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
	hit_table_finish(&first->chain_starts, profile);
	profile->chain_starts = profile->hits;
	profile->chain_start_count = profile->hit_count;
	hit_table_finish(&first->hits, profile);
	if (!(counting->options.keep & KEEP_STACKS) || counting->options.keep & KEEP_HISTORY)
		profile_order_within_addresses(profile);
	branch_tables_finish(&first->branches, profile, counting->options.threads);
	profile->calls = table_release(&first->calls, &profile->call_count);
	profile->calls = sorted_by_address(profile->calls, profile->call_count, sizeof *profile->calls);
	retire_worker(profile, first);
	free(counting->workers);
	free(counting);
}

#include "profile/count/branches.h"

#include "perfdata/records/burst.h"

enum {
	LONGEST_RUN = 64 << 10, /* in bytes; a longer one means that a record is missing */
	EDGES_IN_A_JOB = 1 << 14,
	EDGES_AHEAD = 16,
};

/* An edge in half the room. It starts as the code address of its source does. */
struct edge_count {
	struct packed_edge {
		uint64_t from;
		uint32_t from_module, to_module;
		uint64_t to;
		uint32_t context;
		uint16_t cycles;
		uint8_t flags, mode;
	} key;
	uint64_t count;
};

void branch_tables_init(struct branch_tables *tables)
{
	*tables = (struct branch_tables){ .runs = TABLE_OF(struct run, key),
					  .edge_counts = TABLE_OF(struct edge_count, key),
					  .traced_accesses = TABLE_OF(struct traced_access, ip),
					  .contexts = TABLE_OF_KEYS(struct sample_context) };
}

void branch_tables_deinit(struct branch_tables *tables)
{
	table_deinit(&tables->runs);
	table_deinit(&tables->edge_counts);
	table_deinit(&tables->traced_accesses);
	table_deinit(&tables->contexts);
	arena_deinit(&tables->arena);
}

/* The keys of some of a sample's records, to be inserted together. */
struct batch {
	struct packed_edge edges[TABLE_BATCH];
	struct run_key runs[TABLE_BATCH];
	uint32_t indices[TABLE_BATCH];
	size_t count;
};

static struct packed_edge pack_edge(const struct branch *branch, struct code_address from,
				    struct code_address to, uint32_t context, unsigned keep)
{
	return (struct packed_edge){
		from.offset,
		from.module,
		to.module,
		to.offset,
		context,
		.cycles = keep & KEEP_EDGE_CYCLES ? branch->cycles : 0,
		.flags = branch->mispredicted * EDGE_MISPREDICTED | branch->predicted * EDGE_PREDICTED |
			 branch->in_transaction * EDGE_IN_TRANSACTION | branch->aborted * EDGE_ABORTED,
		.mode = from.mode,
	};
}

static void add_counters(struct run *run, uint64_t packed, struct counter_layout layout, struct arena *arena)
{
	uint64_t full = BIT(layout.width) - 1;

	if (!run->counters)
		run->counters = arena_array(arena, struct counter_sum, layout.count);
	for (uint32_t i = 0; i < layout.count; i++, packed >>= layout.width) {
		run->counters[i].sum += packed & full;
		run->counters[i].is_saturated |= (packed & full) == full;
	}
}

static bool can_run_straight(struct code_address first, struct code_address last)
{
	return first.module == last.module && last.offset - first.offset <= LONGEST_RUN;
}

/* Some processors report their newest branch twice. Only a loop can really take one twice in a row. */
static bool is_repeated_top(const struct sample *sample, struct code_address from, struct code_address to)
{
	if (sample_branch_count(sample) < 2 || !event_has_all_branches(sample->event) ||
	    sample->event->is_traced)
		return false;
	struct branch top = sample_branch(sample, 0), next = sample_branch(sample, 1);
	return branch_was_executed(&next) && top.from == next.from && top.to == next.to &&
	       !can_run_straight(to, from);
}

static bool is_trusted(struct branch_faults *faults, const struct sample *sample, uint32_t index,
		       struct code_address from, struct code_address to)
{
	if (from.mode != to.mode)
		faults->crossing++;
	else if (from.module == MODULE_UNKNOWN || to.module == MODULE_UNKNOWN)
		faults->unmapped++;
	else if (index == 0 && is_repeated_top(sample, from, to))
		faults->repeated++;
	else
		return true;
	return false;
}

static void note_burst(const struct branch_tables *tables, struct run *run)
{
	run->bursts += run->last_burst != tables->bursts;
	run->last_burst = tables->bursts;
}

static void flush(struct branch_tables *tables, struct batch *batch, const struct sample *sample,
		  const struct branch_job *job)
{
	void *entries[TABLE_BATCH];

	if (job->keep & KEEP_EDGES) {
		table_insert_batch(&tables->edge_counts, batch->edges, sizeof *batch->edges,
				   sizeof *batch->edges, batch->count, entries);
		for (size_t i = 0; i < batch->count; i++)
			((struct edge_count *)entries[i])->count++;
	}
	if (job->keep & KEEP_RUNS) {
		table_insert_batch(&tables->runs, batch->runs, sizeof *batch->runs, sizeof *batch->runs,
				   batch->count, entries);
		for (size_t i = 0; i < batch->count; i++) {
			uint16_t cycles = sample_branch(sample, batch->indices[i]).cycles;
			struct run *run = entries[i];

			run->count++;
			if (sample->event->is_traced)
				note_burst(tables, run);
			else
				run_add_timing(run, cycles != 0, cycles, cycles, cycles);
			if (sample->branch_counters.count && job->counters.count)
				add_counters(run, words_at(sample->branch_counters, batch->indices[i]),
					     job->counters, &tables->arena);
		}
	}
	batch->count = 0;
}

/* Most branches stay in one mapping, and `last` is the caller's own copy of what is known of that. */
static ALWAYS_INLINE struct code_address locate_end(struct locator *locator, struct cached_range *last,
						    uint64_t address)
{
	if (address - last->start >= last->size)
		*last = *locator_range(locator, address, MODE_UNKNOWN);
	return cached_range_address(last, address);
}

static void add_burst_run(struct branch_tables *tables, const struct branch_job *job, enum run_kind kind,
			  uint64_t first, struct code_address last)
{
	if (!(job->keep & KEEP_RUNS) || last.module == MODULE_UNKNOWN)
		return;
	struct run *run = table_insert(&tables->runs,
				       &((struct run_key){ last, first, job->context.event, kind }), NULL);

	run->count++;
	note_burst(tables, run);
}

static void add_traced_accesses(struct branch_tables *tables, struct burst_reader *reader,
				struct locator *locator)
{
	struct cached_range cached = { 0 };

	for (struct burst_fact fact; burst_next_fact(reader, &fact);) {
		struct code_address ip = locate_end(locator, &cached, fact.ip);

		if (fact.kind == FACT_ADDRESS && ip.module != MODULE_UNKNOWN)
			((struct traced_access *)table_insert(&tables->traced_accesses, &ip, NULL))
				->by_remainder[fact.value % DATA_ALIGNMENT]++;
	}
}

/* Returns where its first run starts, which is in no module if the raw data do not tell. */
static struct code_address begin_burst(struct branch_tables *tables, const struct sample *sample,
				       const struct branch_job *job, struct locator *locator)
{
	uint32_t count = sample_branch_count(sample);
	struct burst_reader reader;
	bool has_head = burst_open(&reader, sample->raw);
	uint64_t known_from = has_head ? reader.head.start
			      : count  ? sample_branch(sample, count - 1).to
				       : sample->ip;
	struct code_address start = locator_code(locator, known_from, MODE_UNKNOWN);

	tables->bursts++;
	tables->faults.unread_bursts += !has_head;
	add_burst_run(tables, job, RUN_BURST_START, RUN_START_UNKNOWN, start);
	if (has_head && job->keep & KEEP_TRACED_ACCESSES)
		add_traced_accesses(tables, &reader, locator);
	return has_head ? start : (struct code_address){ .module = MODULE_UNKNOWN };
}

static void end_burst(struct branch_tables *tables, const struct branch_job *job, struct code_address landed,
		      struct code_address stop)
{
	add_burst_run(tables, job, RUN_BURST_STOP, RUN_START_UNKNOWN, stop);
	if (!can_run_straight(landed, stop) || landed.offset == stop.offset)
		return;
	stop.offset--;
	add_burst_run(tables, job, RUN_TO_STOP, landed.offset, stop);
}

uint32_t branch_tables_add(struct branch_tables *tables, const struct sample *sample,
			   const struct branch_job *job, struct locator *locator)
{
	struct code_address landed = sample->event->is_traced
					     ? begin_burst(tables, sample, job, locator)
					     : (struct code_address){ .module = MODULE_UNKNOWN };
	bool knows_starts = event_has_all_branches(sample->event);
	uint32_t context = table_number(&tables->contexts, &job->context), trusted = 0;
	struct cached_range cached = { 0 };
	struct batch batch;

	batch.count = 0;
	for (uint32_t i = sample_branch_count(sample); i--;) {
		struct branch branch = sample_branch(sample, i);

		/* Slots that the processor never filled are zero. */
		if ((!branch.from && !branch.to) || !branch_was_executed(&branch))
			continue;
		struct code_address from = locate_end(locator, &cached, branch.from);
		struct code_address to = locate_end(locator, &cached, branch.to);
		if (!is_trusted(&tables->faults, sample, i, from, to)) {
			landed.module = MODULE_UNKNOWN;
			continue;
		}
		bool has_start = knows_starts && can_run_straight(landed, from);
		if (job->keep & KEEP_EDGES)
			batch.edges[batch.count] = pack_edge(&branch, from, to, context, job->keep);
		batch.runs[batch.count] =
			(struct run_key){ from, has_start ? landed.offset : RUN_START_UNKNOWN,
					  job->context.event, RUN_TO_BRANCH };
		batch.indices[batch.count++] = i;
		if (batch.count == TABLE_BATCH)
			flush(tables, &batch, sample, job);
		landed = to;
		trusted++;
	}
	flush(tables, &batch, sample, job);
	if (sample->event->is_traced)
		end_burst(tables, job, landed, locate_end(locator, &cached, sample->ip));
	return trusted;
}

static void merge_edges(struct branch_tables *into, struct branch_tables *from, struct value_sets *values)
{
	uint32_t *numbers = contexts_merge(&into->contexts, &from->contexts, values);

	table_for_each (struct edge_count, edge, &from->edge_counts)
		edge->key.context = numbers[edge->key.context];
	free(numbers);
	for (size_t first = 0; first < from->edge_counts.count; first += TABLE_BATCH) {
		const struct edge_count *edges = table_at(&from->edge_counts, first);
		size_t count = MIN(from->edge_counts.count - first, TABLE_BATCH);
		void *entries[TABLE_BATCH];

		table_insert_batch(&into->edge_counts, edges, sizeof edges->key, sizeof *edges, count,
				   entries);
		for (size_t i = 0; i < count; i++)
			((struct edge_count *)entries[i])->count += edges[i].count;
	}
}

void branch_tables_merge(struct branch_tables *into, struct branch_tables *from,
			 const struct event_profile *events, struct value_sets *values)
{
	merge_edges(into, from, values);
	table_for_each (const struct run, run, &from->runs)
		run_add(table_insert(&into->runs, &run->key, NULL), run,
			events[run->key.event].counters.count, &into->arena);
	table_for_each (const struct traced_access, access, &from->traced_accesses) {
		struct traced_access *sum = table_insert(&into->traced_accesses, &access->ip, NULL);

		for (size_t i = 0; i < DATA_ALIGNMENT; i++)
			sum->by_remainder[i] += access->by_remainder[i];
	}
	branch_faults_add(&into->faults, &from->faults);
}

struct unpacking {
	const struct branch_tables *tables;
	struct ordered *order;
	struct edge *edges;
};

static void unpack_edges(void *context, size_t job, UNUSED unsigned worker)
{
	const struct unpacking *unpacking = context;
	const struct edge_count *counts = unpacking->tables->edge_counts.entries;
	size_t end = MIN((job + 1) * EDGES_IN_A_JOB, unpacking->tables->edge_counts.count);

	for (size_t i = job * EDGES_IN_A_JOB; i < end; i++) {
		struct edge_count counted = counts[unpacking->order[i].index];
		const struct sample_context *sampled_in =
			table_at(&unpacking->tables->contexts, counted.key.context);
		struct packed_edge key = counted.key;

		__builtin_prefetch(&counts[unpacking->order[MIN(i + EDGES_AHEAD, end - 1)].index]);
		unpacking->edges[i] = (struct edge){ { { key.from, key.from_module, key.mode, false },
						       { key.to, key.to_module, key.mode, false },
						       *sampled_in,
						       key.flags,
						       key.cycles },
						     counted.count };
	}
}

void branch_tables_finish(struct branch_tables *tables, struct profile *profile, unsigned threads)
{
	size_t count = profile->edge_count = tables->edge_counts.count;
	struct unpacking unpacking = {
		tables, order_by_address(tables->edge_counts.entries, count, sizeof(struct edge_count)),
		xreallocarray(NULL, count, sizeof *profile->edges)
	};

	profile->edges = unpacking.edges;
	parallel_for(threads, (count + EDGES_IN_A_JOB - 1) / EDGES_IN_A_JOB, unpack_edges, &unpacking);
	free(unpacking.order);
	profile->runs = table_release_by_address(&tables->runs, &profile->run_count);
	profile->traced_accesses =
		table_release_by_address(&tables->traced_accesses, &profile->traced_access_count);
	profile->branch_faults = tables->faults;
	arena_adopt(&profile->arena, &tables->arena);
}

#include "analysis/causes/model/trace.h"

#include "perfdata/records/burst.h"

/* The recorder stops far sooner. */
enum { MOST_STEPS = 1 << 17 };

struct insn_entry {
	struct insn_key {
		uint64_t where, address; /* an image and a linked address, or a module and an offset */
	} key;
	struct traced_insn *traced;
};

void trace_init(struct trace *trace)
{
	*trace = (struct trace){ .refills = TABLE_OF(struct refill, key),
				 .by_address = TABLE_OF(struct insn_entry, key),
				 .by_offset = TABLE_OF(struct insn_entry, key) };
}

void trace_deinit(struct trace *trace)
{
	vec_deinit(&trace->steps);
	vec_deinit(&trace->insns);
	table_deinit(&trace->refills);
	table_deinit(&trace->by_address);
	table_deinit(&trace->by_offset);
	arena_deinit(&trace->arena);
}

struct traced_insn *trace_find(const struct trace *trace, const struct image *image, uint64_t address)
{
	struct insn_key key = { image->index, address };
	const struct insn_entry *entry = table_find(&trace->by_address, &key);

	return entry ? entry->traced : NULL;
}

struct traced_insn *trace_add(struct trace *trace, struct image *image, const struct insn *insn)
{
	struct insn_key key = { image->index, insn->address };
	struct insn_entry *entry = table_insert(&trace->by_address, &key, NULL);

	if (entry->traced)
		return entry->traced;
	struct traced_insn *traced = entry->traced = arena_new(&trace->arena, struct traced_insn);
	*traced = (struct traced_insn){ image, *insn, insn_work_of(image->isa, insn),
					.number = trace->insns.count };
	array_for_each (access, insn->accesses, insn->access_count)
		traced->operand_count += !(access->flags & (ACCESS_STACK | ACCESS_PREFETCH));
	vec_push(&trace->insns, traced);
	return traced;
}

static struct traced_insn *decode(struct trace *trace, struct image *image, uint64_t address)
{
	struct traced_insn *known = trace_find(trace, image, address);
	struct span code = binary_bytes(image->binary, address);
	struct insn insn;

	if (known || !image->isa || !code.size)
		return known;
	image->isa->decode(image->isa, code, address, &insn);
	return insn.flags & INSN_INVALID ? NULL : trace_add(trace, image, &insn);
}

static struct traced_insn *first_of_run(struct trace *trace, const struct code_store *code,
					const struct burst_run *run)
{
	struct insn_key key = { run->module, run->offset };
	bool is_new;
	struct insn_entry *entry = table_insert(&trace->by_offset, &key, &is_new);

	if (is_new && run->module != MODULE_UNKNOWN) {
		struct image *image = code_image(code, run->module);

		entry->traced = decode(trace, image, binary_address(image->binary, run->offset));
	}
	return entry->traced;
}

struct replay {
	struct trace *trace;
	struct burst_reader reader;
	struct burst_fact fact;
	bool has_fact, counts;
};

static bool take_fact(struct replay *replay, uint64_t ip, enum fact_kind kind, uint64_t *value)
{
	if (!replay->has_fact || replay->fact.ip != ip || replay->fact.kind != kind)
		return false;
	*value = replay->fact.value;
	replay->has_fact = burst_next_fact(&replay->reader, &replay->fact);
	return true;
}

static void count_value(struct value_record *record, unsigned index, uint64_t value)
{
	record->sums[index] += (double)value;
	if (index)
		return;
	record->first = record->count++ ? record->first : value;
	record->varies |= value != record->first;
}

static void add_step(struct replay *replay, struct traced_insn *traced, uint64_t ip, bool is_taken)
{
	struct trace_step step = { traced, .is_taken = is_taken };
	unsigned values = traced->insn.flow == FLOW_CALL ? BURST_ARGUMENTS : 1;
	uint64_t other;

	step.has_address = traced->operand_count && take_fact(replay, ip, FACT_ADDRESS, &step.address);
	for (unsigned i = 1; i < traced->operand_count; i++)
		take_fact(replay, ip, FACT_ADDRESS, &other);
	for (unsigned i = 0; i < values && take_fact(replay, ip, FACT_VALUE, &step.value); i++)
		if (replay->counts)
			count_value(&traced->values, i, step.value);

	if (replay->counts) {
		traced->bias = ip - traced->insn.address;
		traced->executed++;
		traced->branch.taken += is_taken;
	}
	vec_push(&replay->trace->steps, step);
}

static bool replay_run(struct replay *replay, struct traced_insn *traced, const struct burst_run *run,
		       bool is_last)
{
	uint64_t ip = run->address, end = ip + run->size;

	for (; traced && ip < end && replay->trace->steps.count < MOST_STEPS; traced = traced->next) {
		if (traced->insn.flow != FLOW_NEXT && !(traced->insn.flags & INSN_CONDITIONAL))
			return false;
		add_step(replay, traced, ip, false);
		ip += traced->insn.length;
		if (!traced->next)
			traced->next = decode(replay->trace, traced->image, insn_end(&traced->insn));
	}
	if (ip != end || is_last)
		return ip == end;
	if (!traced || traced->insn.flow == FLOW_NEXT)
		return false;
	add_step(replay, traced, ip, true);
	return true;
}

/* The first instruction of the run that follows the last step; NULL if its branch cannot lead there. */
static struct traced_insn *target_of(struct trace *trace, const struct code_store *code,
				     const struct burst_run *run)
{
	struct traced_insn *branch = trace->steps.count ? vec_last(&trace->steps)->traced : NULL;

	if (!branch || !insn_has_target(&branch->insn))
		return first_of_run(trace, code, run);
	if (!branch->target)
		branch->target = decode(trace, branch->image, branch->insn.target);
	return run->address - (run[-1].address + run[-1].size) == branch->insn.target - branch->insn.address
		       ? branch->target
		       : NULL;
}

bool trace_replay(struct trace *trace, const struct code_store *code, const struct burst *burst, bool counts)
{
	struct replay replay = { trace, .counts = counts };

	trace->steps.count = 0;
	replay.has_fact =
		burst_open(&replay.reader, burst->raw) && burst_next_fact(&replay.reader, &replay.fact);
	for (uint32_t i = 0; i < burst->run_count; i++)
		if (!replay_run(&replay, target_of(trace, code, &burst->runs[i]), &burst->runs[i],
				i + 1 == burst->run_count))
			return false;
	/* All facts are used, but for the number of a system call. */
	return !replay.has_fact || !burst_next_fact(&replay.reader, &replay.fact);
}

void trace_count_access(const struct trace_step *step, uint32_t stretch)
{
	struct access_record *access = &step->traced->access;
	int64_t stride = (int64_t)(step->address - access->last);

	access->span.start = access->count++ ? MIN(access->span.start, step->address) : step->address;
	access->span.end = MAX(access->span.end, step->address);
	access->last = step->address;
	if (access->last_burst != stretch) {
		access->last_burst = stretch;
		access->bursts++;
		access->last_stride = INT64_MIN;
		return;
	}
	access->repeats += stride == access->last_stride;
	access->last_stride = stride;
	if (!access->stride_lead)
		access->stride = stride;
	access->stride_lead += stride == access->stride ? 1 : UINT64_MAX;
}

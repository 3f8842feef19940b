#include "analysis/layout/addresses.h"

#include "analysis/attribution/skid.h"
#include "code/function_model.h"
#include "perfdata/records/data_source.h"

/* Where paths join, the instruction before is taken as known if it has this share. */
#define LIKELY_SHARE 0.8

/* How far to look for a store to an address that was loaded from. */
enum { STORE_DISTANCE = 8 };

/* How to get from a sample at one instruction to the access behind it. */
struct address_formula {
	struct formula_key {
		const struct image *image;
		uint64_t address;
		uint64_t has_skid;
	} key;
	struct memory_access access; /* a fixed address is given from the sampled instruction */
	int64_t distance; /* of the instruction that made it, from the sampled one */
	bool is_computable;
};

struct finder_worker {
	const struct code_store *code;
	struct table functions; /* those whose formulas are made */
	struct table formulas;
	struct observations found;
	struct arena scratch;
};

struct address_finder {
	struct code_store *code;
	struct finder_worker *workers[MAX_THREADS];
};

static bool overwrites(const struct insn *insn, uint8_t reg)
{
	return insn->writes & register_bit(reg);
}

/* A load stalls for a line that the store after it then finds at hand, so the store may draw no samples. */
static bool is_stored_soon(const struct function *function, const struct graph *graph, uint32_t at)
{
	const struct memory_access *loaded = &function->insns[at].accesses[0];
	uint32_t last = MIN(block_last(graph_block_at(graph, at)), at + STORE_DISTANCE);

	for (const struct insn *insn = &function->insns[at]; insn <= &function->insns[last]; insn++) {
		const struct memory_access *access = &insn->accesses[0];

		if (insn->access_count && access->flags & ACCESS_WRITE && access->base == loaded->base &&
		    access->index == loaded->index && access->displacement == loaded->displacement)
			return true;
		if (overwrites(insn, loaded->base) || overwrites(insn, loaded->index))
			break;
	}
	return false;
}

/* Takes back a write-back or a step of the base register. False if the address is lost. */
static bool undo_writes(const struct insn *insn, struct memory_access *access)
{
	if (overwrites(insn, access->index))
		return false;
	if (!overwrites(insn, access->base))
		return true;
	array_for_each (effect, insn->effects, insn->effect_count) {
		if (effect->to == access->base && effect->kind == EFFECT_SUM && effect->a == access->base &&
		    effect->b == REG_NONE) {
			access->displacement = (int64_t)((uint64_t)access->displacement - effect->constant);
			return true;
		}
	}
	return false;
}

static void add_formula(struct finder_worker *worker, const struct skid *skid, uint32_t sampled, uint32_t ran,
			bool has_skid)
{
	const struct function *function = skid->function;
	const struct insn *insn = &function->insns[ran];
	struct formula_key key = { function->image, function->insns[sampled].address, has_skid };
	struct memory_access access = insn->accesses[0];

	if (!insn->access_count ||
	    access.flags & (ACCESS_STACK | ACCESS_THREAD | ACCESS_PER_CPU | ACCESS_PREFETCH))
		return;
	struct address_formula *formula = table_insert(&worker->formulas, &key, NULL);
	/* Processors differ in whether an exact sample has the registers from before or after. */
	formula->is_computable = has_skid ? undo_writes(insn, &access)
					  : !overwrites(insn, access.base) && !overwrites(insn, access.index);
	if (access.flags & ACCESS_PC_RELATIVE)
		access.displacement = (int64_t)((uint64_t)access.displacement - key.address);
	if (is_stored_soon(function, skid->graph, ran))
		access.flags |= ACCESS_WRITE;
	formula->access = access;
	formula->distance = (int64_t)(insn->address - key.address);
}

static void make_formulas(struct finder_worker *worker, struct resolved_address resolved, bool has_skid)
{
	struct skid_share shares[SKID_MAX_SHARES];

	struct skid skid;

	arena_reset(&worker->scratch);
	const struct function_model *model =
		code_function(worker->code, resolved.image, resolved.symbol, &worker->scratch);
	if (!model)
		return;
	skid_init(&skid, &model->function, &model->graph, NULL, &worker->scratch);
	for (uint32_t i = 0; i < model->function.insn_count; i++) {
		if (!has_skid)
			add_formula(worker, &skid, i, i, false);
		else if (skid_shares(&skid, i, shares) && shares[0].share >= LIKELY_SHARE)
			add_formula(worker, &skid, i, shares[0].insn, true);
	}
}

static const struct address_formula *formula_for(struct finder_worker *worker,
						 struct resolved_address resolved, bool has_skid)
{
	struct formula_key key = { resolved.image, resolved.symbol->start, has_skid };

	if (table_add(&worker->functions, &key))
		make_formulas(worker, resolved, has_skid);
	key.address = resolved.address;
	return table_find(&worker->formulas, &key);
}

static bool register_value(const struct sample *sample, const struct isa *isa, uint8_t reg, uint64_t *value)
{
	int number = reg < REG_COUNT && isa->perf_register ? isa->perf_register(reg) : -1;

	*value = 0;
	if (reg == REG_NONE)
		return true;
	/* In the kernel, the user's registers are those of the system call. */
	return number >= 0 &&
	       (registers_get(&sample->interrupt_registers, number, value) ||
		(sample->mode == MODE_USER && registers_get(&sample->user_registers, number, value)));
}

static bool compute_address(const struct address_formula *formula, const struct sample *sample,
			    uint64_t *address)
{
	const struct isa *isa = formula->key.image->isa;
	const struct memory_access *access = &formula->access;
	uint64_t base, index;

	if (sample->is_exact && sample->event->has_late_registers &&
	    (access->base != REG_NONE || access->index != REG_NONE))
		return false;
	if (!formula->is_computable || !register_value(sample, isa, access->base, &base) ||
	    !register_value(sample, isa, access->index, &index))
		return false;
	*address = base + index * access->scale + access->displacement +
		   (access->flags & ACCESS_PC_RELATIVE ? sample->ip : 0);
	if (isa->pointer_size == 4)
		*address = (uint32_t)*address;
	return true;
}

static uint32_t interval_of(struct event_reading reading)
{
	const struct event *event = reading.event;
	uint64_t interval = event_is_clock(event)		   ? reading.period
			    : event->is_frequency && event->period ? SECOND / event->period
								   : 0;

	return MIN(interval, UINT32_MAX);
}

static uint8_t displacement_of(const struct memory_access *access)
{
	bool is_plain = access->base != REG_NONE && access->index == REG_NONE;

	return is_plain && (uint64_t)access->displacement <= UINT8_MAX ? access->displacement : 0;
}

static void observe(struct finder_worker *worker, const struct located_sample *located,
		    struct event_reading reading)
{
	const struct sample *sample = &located->sample;
	struct code_address ip = located->ip;
	struct resolved_address resolved = code_resolve(worker->code, ip);
	bool has_skid = !sample->is_exact;
	const struct address_formula *formula =
		resolved.symbol ? formula_for(worker, resolved, has_skid) : NULL;
	uint64_t address = sample->address;

	if (!address && !formula)
		return;
	if (!address && !compute_address(formula, sample, &address)) {
		worker->found.unknown_samples++;
		return;
	}
	worker->found.has_addresses |= sample->address != 0;
	struct address_formula unknown = { .access.size = 1 };
	formula = formula ? formula : &unknown;
	ip.offset += formula->distance;
	vec_push(&worker->found.list,
		 (struct observation){
			 .address = address,
			 .time = sample->time,
			 .period = reading.period,
			 .from_code = (int64_t)(address - sample->ip - formula->distance),
			 .ip = ip,
			 .pid = address >> 63 ? 0 : sample->pid,
			 .tid = sample->tid,
			 .comm = located->comm.comm,
			 .cpu = sample->cpu,
			 .run = located->locator->machine->restarts,
			 .interval = interval_of(reading),
			 .displacement = displacement_of(&formula->access),
			 .event = reading.event->counted_as,
			 .size = MIN(MAX(formula->access.size, 1), UINT8_MAX),
			 .writes = formula->access.flags & ACCESS_WRITE ||
				   data_source_is_store(sample->data_source),
			 .is_hitm = data_source_is_hitm(sample->data_source),
		 });
}

static void take_sample(void *context, unsigned worker, struct located_sample *located)
{
	if (located->sample.event->is_traced)
		return;
	vec_for_each (reading, &located->readings)
		observe(((struct address_finder *)context)->workers[worker], located, *reading);
}

static void follow_modules(void *context)
{
	code_store_follow(((struct address_finder *)context)->code);
}

static void retire_worker(struct finder_worker *worker, struct observations *all)
{
	vec_for_each (observation, &worker->found.list)
		vec_push(&all->list, *observation);
	all->has_addresses |= worker->found.has_addresses;
	all->unknown_samples += worker->found.unknown_samples;
	vec_deinit(&worker->found.list);
	table_deinit(&worker->functions);
	table_deinit(&worker->formulas);
	arena_deinit(&worker->scratch);
	free(worker);
}

struct error *count_with_addresses(struct profile *profile, struct observations *observations,
				   struct sample_source *source, struct code_store *code,
				   const struct profile_spec *spec, const struct sample_consumer *other)
{
	struct address_finder finder = { .code = code };
	const struct sample_consumer observer = { &finder, .begin_batch = follow_modules,
						  .take = take_sample };

	for (unsigned i = 0; i < source->threads; i++) {
		finder.workers[i] = xmalloc(sizeof *finder.workers[i]);
		*finder.workers[i] =
			(struct finder_worker){ code, TABLE_OF_KEYS(struct formula_key),
						.formulas = TABLE_OF(struct address_formula, key) };
	}
	struct error *error = count_samples(
		profile, source, code, (struct count_request){ spec, .observers = { &observer, other } });
	*observations = (struct observations){ .has_addresses = header_sample_type(source->info.header) &
								(SAMPLE_REGS_USER | SAMPLE_REGS_INTR) };
	for (unsigned i = 0; i < source->threads; i++)
		retire_worker(finder.workers[i], observations);
	return error;
}

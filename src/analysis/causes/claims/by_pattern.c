/*
 * Causes by the code and a timer's samples alone. Samples pile up on one instruction of a short loop for no
 * reason at all, so a pile proves little, and most loops are left undecided.
 */
#include "analysis/causes/claims/claims.h"

/* Shares of a loop's time. */
#define PILED_ON_LOADS 0.7
#define PILED_ON_TARGETS 0.25
#define PILED_ON_ONE 0.3

/* The other ways out of a branch must have this part of the wait that its commonest has. */
#define LEAST_OTHER_WAYS 0.2

/* Accesses that hit would leave samples to the rest of a loop, if it has this many instructions for each. */
enum { INSNS_A_SUSPECT = 6, WIDE_STRIDE = 2 * LINE_SIZE };

#define LEAST_UNDECIDED_PERCENT 5.0

static struct claim atomic_claim(const struct function_time *ft, uint32_t insn)
{
	const struct memory_access *access = ft->function->insns[insn].accesses;
	struct claim claim = { SLOW_ATOMIC, .figures.routine = function_mnemonic(ft->function, insn) };
	bool is_global = access->flags & ACCESS_PC_RELATIVE;

	claim.figures.data = is_global ? (uint64_t)access->displacement : 0;
	if (is_global && ft->is_threaded)
		claim.symptom = SHARED_DATA;
	else if (ft->may_be_threaded && access->base != ft->function->image->isa->stack_pointer)
		claim.candidates = BIT(CAUSE_SLOW_INSTRUCTION) | BIT(CAUSE_CONTENTION);
	return claim;
}

void claim_slow_instructions(struct function_time *ft)
{
	for (uint32_t i = 0; i < ft->function->insn_count; i++) {
		const struct insn *insn = &ft->function->insns[i];

		if (ft->time[i] <= 0 || ft->is_claimed[i])
			continue;
		struct insn_work work = insn_work_of(ft->function->image->isa, insn);
		struct claim claim = { slow_symptom(work),
				       .figures.routine = function_mnemonic(ft->function, i) };

		if (insn->flags & INSN_ATOMIC)
			claim = atomic_claim(ft, i);
		else if (insn->flags & INSN_REPEATED)
			claim.symptom = insn->access_count > 1 ? COPY_BYTES : COPY_FILL;
		else if (work.kind == WORK_PAUSE)
			claim.symptom = SHARED_SPIN;
		else if (!work_is_slow(work))
			continue;
		claim.percent = function_time_take(ft, ft->graph->block_of[i], ft->time[i]);
		function_time_claim(ft, i, claim);
	}
}

static bool strides_widely(const struct walked_insn *walked)
{
	const struct access_record *access = &walked->traced->access;

	return access_has_stride(access) && llabs(access->stride) >= WIDE_STRIDE;
}

/* The bytes that all copies of the access in an unrolled loop leave between them. */
static int64_t gap_of(const struct loop_walk *walk, const struct walked_insn *walked)
{
	const struct access_record *access = &walked->traced->access;
	uint64_t lines[LINE_SIZE], stride = (uint64_t)llabs(access->stride);
	size_t count = 0;

	vec_for_each (other, &walk->path) {
		uint64_t last = other->traced->access.last;
		bool is_new = other->traced->access.stride == access->stride &&
			      (uint64_t)llabs((int64_t)(last - access->last)) < stride;

		for (size_t i = 0; i < count; i++)
			is_new &= llabs((int64_t)(lines[i] - last)) >= LINE_SIZE;
		if (is_new && count < ARRAY_SIZE(lines))
			lines[count++] = last;
	}
	return access->stride / (int64_t)MAX(count, 1);
}

/* A load that the next trip waits for is as slow in a chain of hits, as far as samples show. */
static bool is_suspect(const struct loop_walk *walk, const struct walked_insn *walked)
{
	if (strides_widely(walked))
		return llabs(gap_of(walk, walked)) >= WIDE_STRIDE;
	return walked_scatters(walked) && walked->traced->insn.accesses[0].flags & ACCESS_READ;
}

static void claim_misses(struct function_time *ft, const struct loop_region *region,
			 const struct loop_walk *walk)
{
	double piled = 0, chain = 0, work = 0;
	size_t scattered = 0;

	vec_for_each (walked, &walk->path) {
		chain += walked->traced->cycles[CYCLES_CHAIN];
		work += walked->traced->cycles[CYCLES_WORK];
		if (!is_suspect(walk, walked) || ft->is_claimed[walked->index])
			continue;
		piled += ft->time[walked->index];
		scattered += !strides_widely(walked) && ft->time[walked->index] > region->time / 20;
	}
	if (piled < PILED_ON_LOADS * region->time || walk->has_call ||
	    (scattered && (chain > work / 2 || walk->path.count < INSNS_A_SUSPECT * scattered)))
		return;
	vec_for_each (walked, &walk->path) {
		if (!is_suspect(walk, walked) || ft->is_claimed[walked->index])
			continue;
		int64_t gap = strides_widely(walked) ? gap_of(walk, walked) : 0;
		struct claim claim = {
			gap ? MISS_STRIDED : MISS_SCATTERED,
			.percent = function_time_take(ft, ft->graph->block_of[walked->index],
						      ft->time[walked->index]),
			.figures = { .stalled = percent_of(piled, region->time),
				     .stride =
					     llabs(walked->traced->access.stride) < UNKNOWN_STRIDE ? gap : 0,
				     .size = walked->traced->insn.accesses[0].size }
		};

		function_time_claim(ft, walked->index, claim);
	}
}

/*
 * After a misprediction the pipeline is empty, and the first instruction on the right way retires alone. So
 * it is sampled, or the one after it, although it may be too simple to take any time.
 */
static double wait_at_start(const struct function *function, const double *sampled_at,
			    const struct block *block)
{
	const struct insn *first = &function->insns[block->first];
	bool may_be_slow = (first->access_count && first->accesses[0].flags & ACCESS_READ) ||
			   insn_work_of(function->image->isa, first).latency > 1;

	return block->count > 1 && !may_be_slow ? sampled_at[block->first + 1] : 0;
}

/* The time that the branch's targets wait; 0 unless it leads several ways within the loop. */
static double wait_after(const struct function_time *ft, const struct block *block)
{
	double sum = 0, most = 0;

	array_for_each (to, block->successors, block->successor_count) {
		const struct block *target = &ft->graph->blocks[*to];
		double wait =
			target->loop == block->loop ? wait_at_start(ft->function, ft->sampled_at, target) : 0;

		sum += wait;
		most = MAX(most, wait);
	}
	return sum - most >= LEAST_OTHER_WAYS * most ? sum : 0;
}

static void claim_mispredictions(struct function_time *ft, const struct loop_region *region,
				 const struct loop_walk *walk)
{
	const struct walked_insn *worst = NULL;
	double most = 0;

	vec_for_each (walked, &walk->path) {
		const struct block *block = graph_block_at(ft->graph, walked->index);
		double wait = walked->index == block_last(block) && walked->depends_on_data
				      ? wait_after(ft, block)
				      : 0;

		if (wait > most) {
			most = wait;
			worst = walked;
		}
	}
	/* Branch stacks would have shown it. */
	if (!worst || most < PILED_ON_TARGETS * region->time || function_has_predictions(ft) ||
	    counted_mispredictions(ft) >= 0)
		return;
	const struct block *block = graph_block_at(ft->graph, worst->index);
	double left = region_left(ft, region);
	struct claim claim = { branch_symptom(&worst->traced->insn),
			       .percent = region_take(ft, region, left > most ? most / left : 1),
			       .figures = { .stalled = percent_of(most, region->time),
					    .targets = block->successor_count > 2 ? block->successor_count
										  : 0 } };

	function_time_claim(ft, worst->index, claim);
}

void claim_by_pattern(struct function_time *ft, const struct loop_region *region,
		      const struct loop_walk *walk)
{
	claim_misses(ft, region, walk);
	claim_mispredictions(ft, region, walk);
}

unsigned loop_suspects(const struct function_time *ft, const struct loop_walk *walk)
{
	double chain = 0, work = 0;
	unsigned candidates = 0;

	vec_for_each (walked, &walk->path) {
		const struct block *block = graph_block_at(ft->graph, walked->index);
		const struct insn *insn = &walked->traced->insn;
		uint32_t ways = 0;

		chain += walked->traced->cycles[CYCLES_CHAIN];
		work += walked->traced->cycles[CYCLES_WORK];
		array_for_each (to, block->successors,
				walked->index == block_last(block) ? block->successor_count : 0)
			ways += ft->graph->blocks[*to].loop == block->loop;
		if (walked->depends_on_data &&
		    (ways > 1 || (insn->flow == FLOW_CALL && insn->flags & INSN_INDIRECT)))
			candidates |= BIT(CAUSE_MISPREDICT);
		if (walked_scatters(walked) || is_suspect(walk, walked))
			candidates |= BIT(CAUSE_CACHE_MISS);
		if (ft->may_be_threaded && insn->access_count && insn->accesses[0].flags & ACCESS_WRITE &&
		    !walked_moves(walked) &&
		    insn->accesses[0].base != ft->function->image->isa->stack_pointer)
			candidates |= BIT(CAUSE_CONTENTION);
	}
	return candidates | (chain > work ? BIT(CAUSE_DEPENDENCY_CHAIN) : 0);
}

static unsigned candidates_of_code(const struct function_time *ft, const struct loop_region *region,
				   uint32_t hottest)
{
	unsigned candidates = 0;

	if (ft->time[hottest] >= PILED_ON_ONE * region->time &&
	    delay_of(&ft->skid.delays, hottest) == DELAY_MISS)
		return BIT(CAUSE_CACHE_MISS) | (region->blocks.count > 1 ? BIT(CAUSE_MISPREDICT) : 0);
	vec_for_each (block, &region->blocks) {
		for_each_insn_of (i, &ft->graph->blocks[*block]) {
			enum delay delay = ft->time[i] > 0 ? delay_of(&ft->skid.delays, i) : DELAY_NONE;

			candidates |= delay == DELAY_MISS     ? BIT(CAUSE_CACHE_MISS)
				      : delay == DELAY_BRANCH ? BIT(CAUSE_MISPREDICT)
							      : 0;
		}
	}
	return candidates;
}

void claim_undecided(struct function_time *ft, const struct loop_region *region, const struct loop_walk *walk)
{
	double left = region_left(ft, region);

	if (left < LEAST_UNDECIDED_PERCENT || left < 0.8 * region->time)
		return;
	uint32_t hottest = region_hottest(ft, region);
	unsigned candidates = walk ? loop_suspects(ft, walk) : candidates_of_code(ft, region, hottest);

	if (candidates)
		function_time_claim(
			ft, hottest,
			(struct claim){ .candidates = candidates, .percent = region_take(ft, region, 1) });
}

/*
 * Loops that do to one element at a time what vector instructions could do to many: they go through their
 * arrays in order, and carry nothing from one trip to the next but counters and sums.
 */
#include "analysis/causes/claims/claims.h"
#include "analysis/causes/routines.h"
#include "base/patterns.h"
#include "code/flow/callees.h"
#include "code/function_model.h"

enum {
	FEWEST_TRIPS = 24,
	VECTOR_SIZE = 16,
	MOST_BRANCHES = 4,
	SMALL_FUNCTION = 24,
	HAND_UNROLLED = 3,
	LONGEST_DELAY = 8
};

/* The parts of its stride that a loop must touch, and of its time that nothing else may have claimed. */
#define LEAST_COVERED 0.7
#define LEAST_LEFT 0.65

struct scalar_loop {
	struct function_time *ft;
	const struct loop_region *region;
	const struct loop_walk *walk;
	unsigned element, stores,
		loads; /* the first is the size of the widest; the others count the accesses that move */
	bool has_wide_integers;
	const struct walked_insn *call, *exit, *branch;
	unsigned branches;
};

static bool is_dense(const struct loop_walk *walk, const struct walked_insn *walked)
{
	const struct access_record *access = &walked->traced->access;
	uint64_t stride = magnitude(access->stride), covered = 0;

	if (!access_has_stride(access) || !stride || stride > 4 * LINE_SIZE)
		return false;
	for (uint64_t byte = 0; byte < stride; byte++) {
		bool is_touched = false;

		vec_for_each (other, &walk->path) {
			uint64_t apart = access->last + byte - other->traced->access.last;

			is_touched |= other->traced->access.stride == access->stride &&
				      magnitude(apart) < 2 * stride &&
				      (apart + 2 * stride) % stride < other->traced->insn.accesses[0].size;
		}
		covered += is_touched;
	}
	return (double)covered >= LEAST_COVERED * (double)stride;
}

/* Whether a load takes what an earlier trip stored. One trip may well read back what it wrote. */
static bool carries_through_memory(const struct loop_walk *walk, const struct walked_insn *load)
{
	const struct access_record *read = &load->traced->access;

	vec_for_each (other, &walk->path)
		if (other->traced->access.count && other->traced->insn.accesses[0].flags & ACCESS_WRITE &&
		    other->traced->access.last == read->last && other < load)
			return false;
	return load->traced->forwarded != 0;
}

static bool admits_access(struct scalar_loop *loop, const struct walked_insn *walked)
{
	const struct memory_access *access = walked->traced->insn.accesses;

	if (!walked_moves(walked))
		return true;
	if (!access->size || access->size >= VECTOR_SIZE || !is_dense(loop->walk, walked) ||
	    carries_through_memory(loop->walk, walked))
		return false;
	loop->element = MAX(loop->element, access->size);
	loop->has_wide_integers |= access->size == sizeof(uint64_t) && !(access->flags & ACCESS_FLOAT);
	loop->stores += (access->flags & ACCESS_WRITE) != 0;
	loop->loads += (access->flags & ACCESS_READ) != 0;
	return true;
}

static bool is_small_and_pure(const struct function_time *ft, const struct symbol *callee)
{
	const struct function_model *model =
		code_function(ft->sampled->code, ft->function->image, callee, ft->arena);

	if (!model || model->function.insn_count > SMALL_FUNCTION || model->graph.loop_count)
		return false;
	array_for_each (insn, model->function.insns, model->function.insn_count) {
		const struct memory_access *access = insn->accesses;
		struct insn_work work = insn_work_of(ft->function->image->isa, insn);
		bool is_own = access->flags & ACCESS_STACK ||
			      access->base == ft->function->image->isa->stack_pointer ||
			      (access->flags & ACCESS_PC_RELATIVE && !(access->flags & ACCESS_WRITE));

		if (insn->flow == FLOW_CALL ||
		    (insn->flow == FLOW_JUMP &&
		     function_insn_at(&model->function, insn->target) == NO_INDEX) ||
		    (insn->access_count && !is_own) || work.flags & WORK_SCALAR_ONLY || work_is_slow(work))
			return false;
	}
	return true;
}

/* One that a vector instruction or two could stand for. */
static bool admits_call(const struct function_time *ft, const struct insn *call)
{
	static const char *const simple[] = { "fmax",	 "fmaxf",      "fmin",	  "fminf",  "floor",
					      "floorf",	 "ceil",       "ceilf",	  "trunc",  "truncf",
					      "round",	 "roundf",     "*rint",	  "*rintf", "lround",
					      "lroundf", "nearbyint*", "fabs*",	  "abs",    "fma",
					      "fmaf",	 "copysign*",  "toupper", "tolower" };
	const char *name = callee_name(ft->function->image, call);
	const struct symbol *callee = callee_symbol(ft->function->image, call);

	return (name && text_matches_any(name, simple, ARRAY_SIZE(simple))) ||
	       (callee && !callee->is_plt && is_small_and_pure(ft, callee));
}

static bool admits_flow(struct scalar_loop *loop, const struct walked_insn *walked)
{
	const struct graph *graph = loop->ft->graph;
	const struct block *block = graph_block_at(graph, walked->index);
	const struct insn *insn = &walked->traced->insn;
	uint32_t inside = 0;

	if (insn->flow == FLOW_CALL) {
		loop->call = walked;
		return admits_call(loop->ft, insn);
	}
	if (insn->flow == FLOW_NEXT || !(insn->flags & (INSN_CONDITIONAL | INSN_INDIRECT)))
		return true;
	array_for_each (to, block->successors, block->successor_count)
		inside += graph->blocks[*to].loop == block->loop;
	if (inside > 1 && !loop->branches++)
		loop->branch = walked;
	if (inside <= 1 && walked->depends_on_data && !loop->exit)
		loop->exit = walked;
	return !(insn->flags & INSN_INDIRECT) && loop->branches <= MOST_BRANCHES;
}

/* Whether some way round the loop leaves the register as it is. */
static bool may_skip_write(const struct scalar_loop *loop, uint64_t reg)
{
	const struct function_time *ft = loop->ft;
	uint32_t header = ft->graph->loops[loop->region->loop].header;
	bool *is_seen = xcalloc(ft->graph->block_count, sizeof *is_seen), may_skip = false;
	VEC(uint32_t) pending = { 0 };

	vec_push(&pending, header);
	while (pending.count && !may_skip) {
		const struct block *block = &ft->graph->blocks[pending.items[--pending.count]];
		uint64_t written = 0;

		for_each_insn_of (i, block)
			written |= ft->function->insns[i].writes;
		array_for_each (to, block->successors, written & reg ? 0 : block->successor_count) {
			may_skip |= *to == header;
			if (ft->graph->blocks[*to].loop == block->loop && !is_seen[*to])
				vec_push(&pending, *to);
			is_seen[*to] = true;
		}
	}
	vec_deinit(&pending);
	free(is_seen);
	return may_skip;
}

/* Whether the value that a register brings into a trip has a bearing on what it brings into a later one. */
static bool feeds_itself(const struct scalar_loop *loop, uint64_t reg)
{
	const struct isa *isa = loop->ft->function->image->isa;
	uint64_t reached = reg;

	for (int trip = 0; trip < LONGEST_DELAY && reached; trip++) {
		bool are_flags_reached = false;

		vec_for_each (walked, &loop->walk->path) {
			const struct insn *insn = &walked->traced->insn;
			unsigned flags = walked->traced->work.flags;
			bool is_reached =
				(insn->flow == FLOW_CALL ? isa->abi.call_clobbers : insn->reads) & reached ||
				(flags & WORK_READS_FLAGS && are_flags_reached);

			reached = is_reached ? reached | insn_changes(isa, insn)
					     : reached & ~insn_changes(isa, insn);
			are_flags_reached = flags & WORK_WRITES_FLAGS ? is_reached : are_flags_reached;
		}
		if (reached & reg)
			return true;
	}
	return reached != 0;
}

enum carried { CARRIES_COUNTER, CARRIES_SUM, CARRIES_ELEMENT, CARRIES_OTHER };

/* What the value is that a register brings into each trip. */
static enum carried carried_in(const struct scalar_loop *loop, uint64_t reg)
{
	const struct isa *isa = loop->ft->function->image->isa;
	unsigned families[REG_COUNT] = { 0 }; /* of the operations between that value and each register */
	uint64_t reached = reg, of_data = 0;
	bool is_address = false, is_stored = false;

	/* A neighbouring element, or a bound that is read again. With branches it may be a state. */
	if (!feeds_itself(loop, reg))
		return loop->branches ? CARRIES_OTHER : CARRIES_ELEMENT;

	vec_for_each (walked, &loop->walk->path) {
		const struct insn *insn = &walked->traced->insn;
		const struct memory_access *access = insn->accesses;
		uint64_t addressing =
			insn->access_count ? register_bit(access->base) | register_bit(access->index) : 0;
		uint64_t reads = insn->flow == FLOW_CALL ? isa->abi.call_clobbers
							 : insn->reads & ~(addressing & ~insn->writes);
		uint64_t changed = insn_changes(isa, insn);
		unsigned family =
			walked->traced->work.kind == WORK_MOVE ? 0 : 1U << walked->traced->work.fold;

		is_address |= (addressing & reached) != 0;
		is_stored |= reads & reached && walked_moves(walked) && access->flags & ACCESS_WRITE;
		for (uint64_t set = reads & reached; set; set &= set - 1)
			family |= families[__builtin_ctzll(set)];
		reached = reads & reached ? reached | changed : reached & ~changed;
		of_data = walked->depends_on_data && !(changed & addressing) ? of_data | changed
									     : of_data & ~changed;
		for (uint64_t set = changed; set; set &= set - 1)
			families[__builtin_ctzll(set)] = family;
	}
	unsigned family = families[__builtin_ctzll(reg)];
	if (!(reached & reg) || family & 1U << FOLD_NONE || family & (family - 1))
		return CARRIES_OTHER;
	if (!(of_data & reg) && !may_skip_write(loop, reg))
		return family == 1U << FOLD_SUM ? CARRIES_COUNTER : CARRIES_OTHER;
	return is_address || is_stored ? CARRIES_OTHER : CARRIES_SUM;
}

/* A loop with many sums side by side has been tuned by someone who knew of vectors. */
static bool admits_registers(const struct scalar_loop *loop)
{
	const struct function_time *ft = loop->ft;
	uint64_t written = 0, brought = 0, anywhere = 0;
	unsigned sums = 0;

	vec_for_each (walked, &loop->walk->path) {
		brought |= walked->traced->insn.reads & ~written;
		written |= insn_changes(ft->function->image->isa, &walked->traced->insn);
	}
	vec_for_each (block, &loop->region->blocks)
		for_each_insn_of (i, &ft->graph->blocks[*block])
			anywhere |= ft->function->insns[i].writes;
	brought &= anywhere & ~register_bit(ft->function->image->isa->stack_pointer);
	for (; brought; brought &= brought - 1) {
		uint64_t reg = brought & -brought;
		enum carried carried = carried_in(loop, reg);

		if (carried == CARRIES_OTHER)
			return false;
		sums += carried == CARRIES_SUM;
	}
	return sums < HAND_UNROLLED || loop->loads < HAND_UNROLLED;
}

static bool can_be_vectorised(struct scalar_loop *loop)
{
	bool multiplies = false;

	vec_for_each (walked, &loop->walk->path) {
		struct insn_work work = walked->traced->work;

		if (work.flags & (WORK_PACKED | WORK_SCALAR_ONLY) || !admits_access(loop, walked) ||
		    !admits_flow(loop, walked))
			return false;
		multiplies |= work.kind == WORK_MULTIPLY;
	}
	/* Two words to a vector gain only where the work on them is of the simplest. */
	return loop->element &&
	       !(loop->has_wide_integers && (multiplies || loop->exit || loop->branch || loop->call)) &&
	       admits_registers(loop);
}

/* The time in the callee is lost for the same reason. */
static double time_in_call(const struct function_time *ft, const struct insn *call)
{
	double percent = 0;

	vec_for_each (counted, &ft->sampled->counted[COUNTED_CALL])
		if (counted->call->key.event == ft->measure->event->index &&
		    counted->address + 1 == insn_end(call))
			percent += percent_of(counted->call->tally.period, ft->measure->period);
	return percent;
}

/* Without an obstacle to point at: the store or, if there is none, the load. */
static const struct walked_insn *main_access(const struct scalar_loop *loop)
{
	const struct walked_insn *found = NULL;

	vec_for_each (walked, &loop->walk->path)
		if (!found && walked_moves(walked) &&
		    (!loop->stores || walked->traced->insn.accesses[0].flags & ACCESS_WRITE))
			found = walked;
	return found;
}

bool claim_scalar_loop(struct function_time *ft, const struct loop_region *region,
		       const struct loop_walk *walk)
{
	struct scalar_loop loop = { ft, region, walk, .call = NULL };

	if (region_left(ft, region) < LEAST_LEFT * region->time || !can_be_vectorised(&loop) ||
	    !loop_is_long(ft, region, FEWEST_TRIPS) || (!ft->is_traced && loop_suspects(ft, walk)))
		return false;
	const struct walked_insn *at = loop.call     ? loop.call
				       : loop.exit   ? loop.exit
				       : loop.branch ? loop.branch
						     : main_access(&loop);
	struct claim claim = { loop.call		   ? SCALAR_CALL
			       : loop.exit		   ? SCALAR_EXIT
			       : loop.branch		   ? SCALAR_BRANCH
			       : loop.stores && loop.loads ? SCALAR_ALIASING
							   : SCALAR_PLAIN,
			       .percent = region_take(ft, region, 1),
			       .figures = { ft->is_traced ? BASIS_BURSTS : BASIS_CODE,
					    .trips = loop_trips(ft, region).trips,
					    .has_more_trips = loop_trips(ft, region).kind == TRIPS_MORE_THAN,
					    .size = loop.element } };

	vec_for_each (walked, &walk->path)
		claim.percent +=
			walked->traced->insn.flow == FLOW_CALL ? time_in_call(ft, &walked->traced->insn) : 0;
	claim.figures.routine =
		loop.call ? routine_called(ft->function->image, &loop.call->traced->insn) : NULL;
	assert(at);
	function_time_claim(ft, at->index, claim);
	return true;
}

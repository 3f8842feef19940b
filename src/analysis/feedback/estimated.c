/*
 * A function's counts from samples. A block draws samples in proportion to its runs times its cost, and as
 * much enters a block as leaves it: the likeliest flow under those two rules is taken. Stalls are discounted,
 * since they are time without executions, and a branch is not taken for one-sided on few samples.
 */
#include <math.h>

#include "analysis/attribution/attribution.h"
#include "analysis/feedback/counting.h"
#include "isa/work.h"

#define T(name, value) (getenv(name) ? atof(getenv(name)) : (value))

/* Costs, as multiples of that of a plain instruction. */
#define COST_OF_ACCESS T("ACC", 1.0)
#define COST_OF_JUMP T("JMP", 1.0)
#define COST_OF_CALL T("CALL", 3.0) /* also of a return, or of an indirect jump */
#define COST_OF_CYCLE T("CYC", 1.0) /* of latency, beyond the first */
#define COST_OF_ATOMIC 40.0
#define LEAST_COST 0.1

/* An instruction has stalled if it drew more samples than so many times its due, and so many more. */
#define STALL_RATIO T("SR", 4.0)
#define STALL_MARGIN T("SM", 2.0)

/* Each edge is credited with this share of the samples that an instruction before it is due, up to a limit.
 */
#define CREDIT_SHARE T("CS", 2.0)
#define MOST_CREDIT T("MC", 0.3)
#define LEAST_CREDIT 1e-9

/* The credit is so much less for an edge that is seldom taken, or that bursts could have shown and did not.
 */
#define SELDOM 0.01

/* What the count of a caller or of a callee is worth at most, in samples. */
#define WORTH_OF_NEIGHBOUR T("WN", 2.0)

#define ROUNDS T("RO", 8)

struct estimate {
	struct function_counting *counting;
	double *samples, *costs; /* for each instruction */
	struct arc *hints; /* for each block, and the entry: samples and cost that stand for other evidence */
	bool has_records; /* bursts have counted the function, and the estimate only adds to that */
};

static double cost_of(const struct isa *isa, const struct insn *insn, enum sample_unit unit)
{
	if (unit == SAMPLES_OF_INSTRUCTIONS)
		return 1;
	if (unit == SAMPLES_OF_BRANCHES)
		return insn->flow == FLOW_NEXT ? LEAST_COST : 1;
	if (insn->flags & (INSN_ATOMIC | INSN_SYSCALL | INSN_REPEATED))
		return COST_OF_ATOMIC;
	if (insn->flow != FLOW_NEXT)
		return insn->flow == FLOW_JUMP && insn_has_target(insn) ? COST_OF_JUMP : COST_OF_CALL;
	unsigned latency = insn_work_of(isa, insn).latency;
	return 1 + (insn->access_count ? COST_OF_ACCESS : 0) +
	       (latency > 1 ? (latency - 1) * COST_OF_CYCLE : 0);
}

/* Returns whether there were any. */
static bool gather_samples(struct estimate *estimate)
{
	const struct function_counting *counting = estimate->counting;
	const struct feedback_selection *selection = &counting->evidence->selection;
	const struct function_model *model = counting->model;
	struct skid skid;
	bool has_samples = false;

	attribution_prepare_skid(&skid, counting->sampled, &model->function, &model->graph,
				 counting->scratch);
	vec_for_each (counted, &counting->sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(&model->function, counted->address);

		if (counted->hit->key.context.event != selection->event->index || insn == NO_INDEX ||
		    counting->executed[insn])
			continue;
		double samples = selection_samples(selection, counted->hit), left = samples;
		struct skid_share shares[SKID_MAX_SHARES];
		bool is_exact = hit_precision(counted->hit, counting->evidence->profile->recording.header) ==
				PRECISION_EXACT;
		size_t count = is_exact || estimate->has_records || T("NOSKID", 0)
				       ? 0
				       : skid_shares(&skid, insn, shares);

		for (size_t i = 0; i < count; i++) {
			estimate->samples[shares[i].insn] += samples * shares[i].share;
			left -= samples * shares[i].share;
		}
		estimate->samples[insn] += MAX(left, 0);
		has_samples = true;
	}
	return has_samples;
}

static void add_hint(struct estimate *estimate, uint32_t arc, double count, double worth)
{
	if (count <= 0)
		return;
	estimate->hints[arc].samples += worth;
	estimate->hints[arc].cost += worth * estimate->counting->evidence->insns_a_sample / count;
}

/* What the function's callers and callees say of it. Returns whether they say anything. */
static bool gather_hints(struct estimate *estimate)
{
	const struct function_counting *counting = estimate->counting;
	const struct binary_evidence *evidence = counting->evidence;
	const struct function *function = &counting->model->function;
	const struct graph *graph = &counting->model->graph;
	size_t index = counting->sampled->key.symbol - function->image->symbols;
	bool has_hints = evidence->calls[index] > evidence->entries[index] * T("LB", 1);

	/* There may be callers that nothing shows, so those that are known only raise the entries. */
	if (has_hints)
		add_hint(estimate, graph->block_count, (double)evidence->calls[index], WORTH_OF_NEIGHBOUR);
	for (uint32_t i = 0; i < function->insn_count; i++) {
		size_t count;
		double seen = 0, expected = 0;

		if (function->insns[i].flow != FLOW_CALL)
			continue;
		const struct observed_call *calls =
			observed_calls_at(&evidence->observed, &function->insns[i], &count);
		array_for_each (call, calls, count) {
			seen += call->seen;
			expected += expected_calls(evidence, call);
		}
		add_hint(estimate, graph->block_of[i], expected,
			 evidence->observed.are_records ? seen : MIN(seen, WORTH_OF_NEIGHBOUR));
		has_hints |= expected > 0;
	}
	return has_hints;
}

/* Past a limit, more samples count ever less. */
static double without_stall(double samples, double due)
{
	double limit = STALL_RATIO * due + STALL_MARGIN;

	return samples > limit ? limit * (1 + T("LG", 1) * log(samples / limit)) : samples;
}

/* Sets the arcs' samples and costs; with `has_flows`, in the light of the flows so far. */
static void weigh_arcs(struct estimate *estimate, bool has_flows)
{
	const struct function_counting *counting = estimate->counting;
	const struct graph *graph = &counting->model->graph;
	struct arc *arcs = counting->network.arcs;
	bool may_stall = has_flows && counting->evidence->selection.unit != SAMPLES_OF_INSTRUCTIONS;

	for (uint32_t i = 0; i <= graph->block_count; i++) {
		arcs[i].samples = estimate->hints[i].samples + LEAST_CREDIT;
		arcs[i].cost = estimate->hints[i].cost;
	}
	for (uint32_t i = 0; i < counting->model->function.insn_count; i++) {
		struct arc *arc = &arcs[graph->block_of[i]];

		arc->cost += estimate->costs[i];
		arc->samples += may_stall && estimate->samples[i] > 0
					? without_stall(estimate->samples[i], arc->flow * estimate->costs[i])
					: estimate->samples[i];
	}
	for (uint32_t i = graph->block_count + 1; i < counting->network.arc_count; i++) {
		uint32_t from = block_of_node(arcs[i].from);

		arcs[i].samples = LEAST_CREDIT;
		arcs[i].cost = 0;
		if (from == NO_INDEX || !has_flows)
			continue;
		double share = CREDIT_SHARE / MAX(graph->blocks[from].successor_count, 1);
		double credit = MIN(share * arcs[from].flow, MOST_CREDIT);
		credit *= (arcs[i].is_preferred ? 1 : SELDOM) * (estimate->has_records ? SELDOM : 1);
		arcs[i].samples += credit;
		/* A credit moves flow between a block's edges, and must not draw more into the block. */
		arcs[from].cost += credit / arcs[from].flow;
	}
}

static void add_flows(struct function_counting *counting)
{
	const double most = 1e15;
	const struct graph *graph = &counting->model->graph;

	for (uint32_t i = 0; i < counting->network.arc_count; i++) {
		const struct arc *arc = &counting->network.arcs[i];
		uint64_t count = llround(fmin(arc->flow * counting->evidence->insns_a_sample, most));

		if (i >= graph->block_count)
			counting_add_crossings(counting, arc, count);
		for (uint32_t j = 0; i < graph->block_count && j < graph->blocks[i].count; j++)
			counting_add_executions(counting, graph->blocks[i].first + j, count);
	}
}

void count_estimated(struct function_counting *counting)
{
	const struct function *function = &counting->model->function;
	struct estimate estimate = { counting, arena_array(counting->scratch, double, function->insn_count),
				     arena_array(counting->scratch, double, function->insn_count),
				     arena_array(counting->scratch, struct arc,
						 counting->model->graph.block_count + 1),
				     .has_records = counting->runs };
	bool has_samples = gather_samples(&estimate);
	bool has_hints = !estimate.has_records && gather_hints(&estimate);

	if (!has_samples && !has_hints)
		return;
	for (uint32_t i = 0; i < function->insn_count; i++)
		estimate.costs[i] = cost_of(function->image->isa, &function->insns[i],
					    counting->evidence->selection.unit);
	for (unsigned round = 0; round < ROUNDS; round++) {
		weigh_arcs(&estimate, round > 0);
		if (!round)
			network_seed(&counting->network, counting->scratch);
		network_fit(&counting->network);
	}
	add_flows(counting);
}

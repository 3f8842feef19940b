/* A function's counts from branch stacks or bursts. */
#include "analysis/branch_paths.h"
#include "analysis/feedback/function_counting.h"

static bool is_inside(const struct function *function, struct resolved_address place)
{
	return place.image == function->image && function_insn_at(function, place.address) != NO_INDEX;
}

static void add_exit(struct function_counting *counting, const struct counted_item *counted)
{
	const struct binary_evidence *evidence = counting->evidence;
	const struct function *function = &counting->model->function;
	const struct edge *edge = counted->edge;
	uint32_t index = function_insn_at(function, counted->address);
	const struct insn *source = index == NO_INDEX ? NULL : &function->insns[index];

	/* An interrupt or an aborted transaction leaves from any instruction. */
	if (!source || (source->flow != FLOW_JUMP && source->flow != FLOW_CALL) ||
	    edge->key.flags & EDGE_ABORTED)
		return;
	struct resolved_address target = code_resolve(evidence->code, edge->key.to);
	if (insn_has_target(source) && target.image == function->image && target.address != source->target &&
	    !binary_format(target.image->binary).is_kernel) /* which patches its own code */
		return;
	/* The oldest branch of a stack ends no run that is counted. */
	counting->executed[index] = MAX(counting->executed[index], 1);
	struct transfer_key key = { source->address,
				    .to = target.image == function->image ? target.address : 0 };
	if ((source->flow == FLOW_CALL || !is_inside(function, target)) && is_function_entry(target))
		key.callee = callee_behind(evidence, target.image, target.symbol);
	count_transfer(counting, source, key, edge->count)->mispredicted +=
		edge->key.flags & EDGE_MISPREDICTED ? edge->count : 0;
}

static void add_entry(struct function_counting *counting, const struct counted_item *counted)
{
	const struct function *function = &counting->model->function;
	const struct symbol *symbol = counting->sampled->key.symbol;

	if (counted->address != symbol->start && counted->address != symbol->start + symbol->entry_offset)
		return;
	struct resolved_address source = code_resolve(counting->evidence->code, counted->edge->key.from);
	if (!is_inside(function, source) ||
	    function->insns[function_insn_at(function, source.address)].flow == FLOW_CALL)
		counting->entries += counted->edge->count;
}

static uint64_t edge_count(const struct function_counting *counting, uint32_t from, uint32_t to)
{
	struct transfer_key key = edge_transfer(counting, from, to);
	const struct transfer *transfer = table_find(&counting->transfers, &key);

	return transfer ? transfer->count : 0;
}

/* No branch record shows these: where a block runs on into the next, and where an exception lands. */
static void add_silent_edges(struct function_counting *counting, const struct paths *paths)
{
	const struct graph *graph = &counting->model->graph;

	for (uint32_t i = 1; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		const struct insn *first = &counting->model->function.insns[block->first];
		const struct insn *before = first - 1;
		const struct path_insn *counts = &paths->insns[block->first - 1];
		uint64_t ran = paths->insns[block->first].executed;
		uint64_t went_on = counts->executed - (before->flow == FLOW_CALL ? 0 : counts->taken);
		uint64_t fell = MIN(went_on, ran);

		if (block->is_landing_pad && ran)
			count_transfer(counting, NULL, (struct transfer_key){ .to = first->address }, ran);
		array_for_each (from, block->predecessors, block->predecessor_count)
			if (*from == i - 1 && fell && insn_end(before) == first->address &&
			    !block->is_landing_pad)
				count_transfer(counting, NULL, edge_transfer(counting, i - 1, i), fell);
	}
}

static void weigh_records(struct function_counting *counting)
{
	uint64_t weight = counting->evidence->record_weight;

	counting->entries *= weight;
	array_for_each (executed, counting->executed, counting->model->function.insn_count)
		*executed *= weight;
	table_for_each (struct transfer, transfer, &counting->transfers) {
		transfer->count *= weight;
		transfer->mispredicted *= weight;
	}
}

void count_recorded(struct function_counting *counting)
{
	const struct sampled_function *sampled = counting->sampled;
	const struct function *function = &counting->model->function;
	const struct block *entry = counting->model->graph.blocks;
	uint32_t event = counting->evidence->selection.event->index;
	struct paths paths;

	paths_build(&paths, sampled, function, NULL, event, counting->scratch);
	for (uint32_t i = 0; i < function->insn_count; i++) {
		counting->executed[i] = paths.insns[i].executed;
		counting->runs += paths.insns[i].taken;
	}
	vec_for_each (counted, &sampled->counted[COUNTED_EXIT])
		if (counted->edge->key.context.event == event)
			add_exit(counting, counted);
	vec_for_each (counted, &sampled->counted[COUNTED_ENTRY])
		if (counted->edge->key.context.event == event)
			add_entry(counting, counted);
	add_silent_edges(counting, &paths);
	/* The call is not recorded where it came from the kernel, or from code in no mapping. */
	if (!entry->predecessor_count)
		counting->entries = MAX(counting->entries, counting->executed[0]);
	weigh_records(counting);
}

/* For each block, one more than its last instruction that is known to have been reached. */
static uint32_t *find_reached(const struct function_counting *counting)
{
	const struct function *function = &counting->model->function;
	const struct graph *graph = &counting->model->graph;
	uint32_t *reached = arena_array(counting->scratch, uint32_t, graph->block_count);

	reached[0] = counting->entries > 0;
	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];
		size_t chains;

		if (counting->executed[i] ||
		    (insn->flow == FLOW_CALL &&
		     observed_calls_at(&counting->evidence->observed, insn, &chains)))
			reached[graph->block_of[i]] = i + 1;
	}
	vec_for_each (counted, &counting->sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(function, counted->address);

		if (insn != NO_INDEX &&
		    counted->hit->key.context.event == counting->evidence->selection.event->index)
			reached[graph->block_of[insn]] = MAX(reached[graph->block_of[insn]], insn + 1);
	}
	return reached;
}

void connect_recorded(struct function_counting *counting)
{
	const struct graph *graph = &counting->model->graph;
	struct network network = block_network_of(counting->model, NULL, counting->scratch);
	const uint32_t *reached = find_reached(counting);
	double *demands = arena_array(counting->scratch, double, network.node_count);
	double *loads = arena_array(counting->scratch, double, network.arc_count);

	for (uint32_t i = 0; i < graph->block_count; i++)
		demands[node_before(i)] = reached[i] > 0;
	array_for_each (arc, network.arcs + graph->block_count, network.arc_count - graph->block_count) {
		uint32_t from = block_of_node(arc->from), to = block_of_node(arc->to);

		arc->is_preferred = from == NO_INDEX ? to == 0 && counting->entries
						     : to != NO_INDEX && edge_count(counting, from, to);
	}
	network_route(&network, false, demands, loads, counting->scratch);
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		uint32_t end = loads[i] > 0 ? block_last(block) + 1 : reached[i];

		for (uint32_t insn = block->first; insn < end; insn++)
			if (!counting->executed[insn])
				count_executions(counting, insn, 1);
	}
	for (uint32_t i = graph->block_count; i < network.arc_count; i++)
		if (loads[i] > 0 && !network.arcs[i].is_preferred)
			count_crossings(counting, block_of_node(network.arcs[i].from),
					block_of_node(network.arcs[i].to), 1);
}

#include "analysis/feedback/function_counting.h"

#include <math.h>

#include "base/sort.h"
#include "code/flow/callees.h"

struct transfer *count_transfer(struct function_counting *counting, const struct insn *source,
				struct transfer_key key, uint64_t count)
{
	struct transfer *transfer = table_insert(&counting->transfers, &key, NULL);

	transfer->count += count;
	transfer->is_indirect = source && source->flags & INSN_INDIRECT &&
				!callee_name(counting->model->function.image, source);
	return transfer;
}

struct transfer_key edge_transfer(const struct function_counting *counting, uint32_t from, uint32_t to)
{
	const struct insn *insns = counting->model->function.insns;
	const struct block *source = &counting->model->graph.blocks[from];
	const struct block *target = &counting->model->graph.blocks[to];
	uint32_t last = block_last(source);

	/* It is the unwinder that jumps to a landing pad. */
	if (target->is_landing_pad && insns[last].flow == FLOW_CALL)
		return (struct transfer_key){ .to = insns[target->first].address };
	while (last > source->first && insns[last].flags & INSN_NOP)
		last--;
	return (struct transfer_key){ insns[last].address, .to = insns[target->first].address };
}

/* Call chains measure a callee's time, so its entries are the better guide, if all the targets have any. */
static void share_among_targets(struct function_counting *counting, const struct insn *insn, uint64_t count)
{
	const struct binary_evidence *evidence = counting->evidence;
	size_t target_count;
	const struct observed_call *targets = observed_calls_at(&evidence->observed, insn, &target_count);
	double seen = 0, expected = 0;
	bool all_are_expected = true;

	array_for_each (target, targets, target_count) {
		seen += target->seen;
		expected += expected_calls(evidence, target);
		all_are_expected &= expected_calls(evidence, target) > 0;
	}
	array_for_each (target, targets, target_count) {
		struct function_key callee = target->key.callee;
		double share =
			all_are_expected ? expected_calls(evidence, target) / expected : target->seen / seen;
		struct transfer_key key = { insn->address,
					    callee.image == evidence->selection.image ? callee.symbol->start
										      : 0,
					    callee_behind(evidence, callee.image, callee.symbol) };

		count_transfer(counting, insn, key, MAX(llround(share * (double)count), 1));
	}
}

/* For a call, or a jump out of the function. */
static void add_departures(struct function_counting *counting, const struct insn *insn, uint64_t count)
{
	struct image *image = counting->model->function.image;
	const struct symbol *symbol = callee_symbol(image, insn);

	if (!symbol) {
		if (insn->flags & INSN_INDIRECT)
			share_among_targets(counting, insn, count);
		return;
	}
	struct transfer_key key = { insn->address,
				    .to = insn_has_target(insn) ? insn->target : symbol->start };
	if (is_function_entry((struct resolved_address){ image, symbol, key.to }))
		key.callee = callee_behind(counting->evidence, image, symbol);
	count_transfer(counting, insn, key, count);
}

void count_executions(struct function_counting *counting, uint32_t insn, uint64_t count)
{
	const struct insn *decoded = &counting->model->function.insns[insn];

	counting->executed[insn] += count;
	if (count && decoded->flow == FLOW_CALL)
		add_departures(counting, decoded, count);
}

void count_crossings(struct function_counting *counting, uint32_t from, uint32_t to, uint64_t count)
{
	const struct function_model *model = counting->model;

	if (from == NO_INDEX)
		counting->entries += to == 0 ? count : 0;
	if (from == NO_INDEX || !count)
		return;
	const struct insn *last = &model->function.insns[block_last(&model->graph.blocks[from])];
	if (to != NO_INDEX)
		count_transfer(counting, last, edge_transfer(counting, from, to), count);
	else if (last->flow == FLOW_JUMP &&
		 (!insn_has_target(last) || function_insn_at(&model->function, last->target) == NO_INDEX))
		add_departures(counting, last, count);
}

static int compare_transfers(const void *left, const void *right)
{
	const struct transfer_key *a = left, *b = right;
	int order = COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);

	if (order || !a->callee.symbol || !b->callee.symbol)
		return order ?: COMPARE(!b->callee.symbol, !a->callee.symbol);
	return COMPARE(a->callee.image->index, b->callee.image->index)
		       ?: COMPARE(a->callee.symbol->start, b->callee.symbol->start);
}

/* Whether it only goes on after a call that might have thrown, to code that nothing else leads to. */
static bool is_continuation(const struct function_model *model, const struct transfer *transfer)
{
	uint32_t to = function_insn_at(&model->function, transfer->key.to);

	if (!to || to == NO_INDEX || transfer->key.callee.symbol)
		return false;
	const struct insn *before = &model->function.insns[to - 1];
	return before->flow == FLOW_CALL && before->address == transfer->key.from &&
	       graph_block_at(&model->graph, to)->predecessor_count == 1;
}

struct function_counts finish_function_counts(struct function_counting *counting, struct arena *arena)
{
	const struct function *function = &counting->model->function;
	struct function_counts counts = { counting->sampled->key.symbol, counting->entries,
					  .insns =
						  arena_array(arena, struct insn_count, function->insn_count),
					  .insn_count = function->insn_count };

	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		counts.insns[i] = (struct insn_count){ insn->address, counting->executed[i], insn->length };
		counts.executed += counting->executed[i];
	}
	if (function->part_count > 1)
		sort_by_key(counts.insns, counts.insn_count, sizeof *counts.insns);
	counts.transfers = arena_array(arena, struct transfer, counting->transfers.count);
	table_for_each (const struct transfer, transfer, &counting->transfers)
		if (!is_continuation(counting->model, transfer))
			counts.transfers[counts.transfer_count++] = *transfer;
	array_sort(counts.transfers, counts.transfer_count, compare_transfers);
	table_deinit(&counting->transfers);
	return counts;
}

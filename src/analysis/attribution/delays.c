#include "analysis/attribution/delays.h"

#include "isa/division.h"

void delays_init(struct delays *delays, const struct function *function, const struct graph *graph,
		 struct arena *arena)
{
	struct loop_effects *loops = arena_array(arena, struct loop_effects, graph->loop_count);

	*delays = (struct delays){ function, graph, loops };
	for (uint32_t i = 0; graph->loop_count && i < function->insn_count; i++) {
		uint32_t loop = graph_block_at(graph, i)->loop;

		if (loop == NO_INDEX)
			continue;
		loops[loop].changed |= insn_changes(function->image->isa, &function->insns[i]);
		loops[loop].has_call |= function->insns[i].flow == FLOW_CALL;
	}
	for (uint32_t i = graph->loop_count; i--;) {
		uint32_t parent = graph->loops[i].parent;

		if (parent == NO_INDEX)
			continue;
		loops[parent].changed |= loops[i].changed;
		loops[parent].has_call |= loops[i].has_call;
	}
	for (uint32_t i = 0; i < graph->loop_count; i++)
		loops[i].outermost =
			graph->loops[i].parent == NO_INDEX ? i : loops[graph->loops[i].parent].outermost;
}

static bool keeps_address(const struct memory_access *access, uint64_t changed)
{
	return register_is_kept(access->base, changed) && register_is_kept(access->index, changed);
}

enum delay delay_of(const struct delays *delays, uint32_t insn)
{
	const struct insn *decoded = &delays->function->insns[insn];
	const struct isa *isa = delays->function->image->isa;
	uint32_t loop = graph_block_at(delays->graph, insn)->loop;
	uint64_t changed = loop == NO_INDEX ? UINT64_MAX : delays->loops[loop].changed;

	changed &= ~register_bit(isa->stack_pointer);
	if (decoded->flow == FLOW_CALL || decoded->flags & (INSN_ATOMIC | INSN_SYSCALL) ||
	    insn_divides(isa, decoded))
		return DELAY_WORK;
	if (decoded->access_count && !keeps_address(decoded->accesses, changed))
		return DELAY_MISS;
	if (decoded->flags & (INSN_CONDITIONAL | INSN_INDIRECT))
		return DELAY_BRANCH;
	return decoded->access_count ? DELAY_CACHED : DELAY_NONE;
}

bool delays_access_stays_cached(const struct delays *delays, uint32_t insn)
{
	uint32_t loop = graph_block_at(delays->graph, insn)->loop;

	if (loop == NO_INDEX)
		return false;
	const struct loop_effects *all = &delays->loops[delays->loops[loop].outermost];

	return !all->has_call && keeps_address(delays->function->insns[insn].accesses, all->changed);
}

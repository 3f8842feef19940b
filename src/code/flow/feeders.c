#include "code/flow/feeders.h"

#include "base/vec.h"

/* Registers to look for, backwards from just before `end`. */
struct quest {
	uint32_t block, end;
	uint64_t registers;
};

void feeders_find(const struct function *function, const struct graph *graph, uint32_t insn, uint64_t *fed)
{
	const struct isa *isa = function->image->isa;
	uint64_t ignored = isa->stack_pointer < REG_COUNT ? BIT(isa->stack_pointer) : 0;
	uint64_t *sought = xcalloc(graph->block_count, sizeof *sought); /* from each block's end */
	VEC(struct quest) quests = { 0 };

	memset(fed, 0, function->insn_count * sizeof *fed);
	vec_push(&quests,
		 (struct quest){ graph->block_of[insn], insn, function->insns[insn].reads & ~ignored });
	while (quests.count) {
		struct quest quest = quests.items[--quests.count];
		const struct block *block = &graph->blocks[quest.block];

		for (uint32_t i = quest.end; quest.registers && i-- > block->first;) {
			const struct insn *before = &function->insns[i];
			uint64_t written =
				before->writes | (before->flow == FLOW_CALL ? isa->abi.call_clobbers : 0);

			fed[i] |= quest.registers & written;
			quest.registers &= ~written;
		}
		for (uint32_t i = 0; i < block->predecessor_count; i++) {
			uint32_t from = block->predecessors[i];
			uint64_t unsought = quest.registers & ~sought[from];

			sought[from] |= unsought;
			if (unsought)
				vec_push(&quests, (struct quest){ from, block_last(&graph->blocks[from]) + 1,
								  unsought });
		}
	}
	vec_deinit(&quests);
	free(sought);
}

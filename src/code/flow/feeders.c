#include "code/flow/feeders.h"

/* Registers to look for, backwards from just before `end`. */
struct register_search {
	uint32_t block, end;
	uint64_t registers;
};

void feeders_find(const struct function *function, const struct graph *graph, uint32_t insn, uint64_t *fed)
{
	const struct isa *isa = function->image->isa;
	uint64_t ignored = register_bit(isa->stack_pointer);
	uint64_t *sought = xcalloc(graph->block_count, sizeof *sought); /* from each block's end */
	VEC(struct register_search) pending = { 0 };

	memset(fed, 0, function->insn_count * sizeof *fed);
	vec_push(&pending, (struct register_search){ graph->block_of[insn], insn,
						     function->insns[insn].reads & ~ignored });
	while (pending.count) {
		struct register_search search = pending.items[--pending.count];
		const struct block *block = &graph->blocks[search.block];

		for (uint32_t i = search.end; search.registers && i-- > block->first;) {
			uint64_t written = insn_changes(isa, &function->insns[i]);

			fed[i] |= search.registers & written;
			search.registers &= ~written;
		}
		for (uint32_t i = 0; i < block->predecessor_count; i++) {
			uint32_t from = block->predecessors[i];
			uint64_t unsought = search.registers & ~sought[from];

			sought[from] |= unsought;
			if (unsought)
				vec_push(&pending,
					 (struct register_search){ from, block_last(&graph->blocks[from]) + 1,
								   unsought });
		}
	}
	vec_deinit(&pending);
	free(sought);
}

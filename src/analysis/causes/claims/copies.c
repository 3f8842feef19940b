/* A struct that is assigned or cleared becomes a row of wide moves, with no call to give it away. */
#include "analysis/causes/claims/claims.h"

enum { WIDE = 16, LEAST_BYTES = 128 };

/* Of a block's instructions, or of a row's. */
#define LEAST_MOVES 0.6

struct move_row {
	uint32_t first, end, moves;
	uint64_t loaded, stored;
};

/* Adds the instruction to the row if it moves a vector to or from memory. */
static bool add_move(const struct function_time *ft, uint32_t index, struct move_row *row)
{
	const struct insn *insn = &ft->function->insns[index];
	const struct memory_access *access = insn->accesses;

	if (!insn->access_count || access->size < WIDE ||
	    insn_work_of(ft->function->image->isa, insn).kind != WORK_MOVE)
		return false;
	*(access->flags & ACCESS_WRITE ? &row->stored : &row->loaded) += access->size;
	row->first = row->moves++ ? row->first : index;
	row->end = index + 1;
	return true;
}

static bool computes_on_vectors(const struct function_time *ft, uint32_t index)
{
	const struct insn *insn = &ft->function->insns[index];
	const struct isa *isa = ft->function->image->isa;

	return insn->reads & ~isa->integer_registers && insn_work_of(isa, insn).kind != WORK_MOVE;
}

static void claim_row(struct function_time *ft, uint32_t block, const struct move_row *row, bool is_loop)
{
	double percent = 0;

	if (!row->stored || row->loaded > row->stored + WIDE ||
	    (!is_loop && (row->stored < LEAST_BYTES || row->moves < LEAST_MOVES * (row->end - row->first))))
		return;
	for (uint32_t i = row->first; i < row->end; i++)
		percent += ft->time[i];
	struct claim claim = { 2 * row->loaded >= row->stored ? COPY_BYTES : COPY_FILL,
			       .percent = function_time_take(ft, block, is_loop ? ft->left[block] : percent),
			       .figures.size = is_loop ? 0 : row->stored };

	function_time_claim(ft, row->first, claim);
}

void claim_inline_copies(struct function_time *ft)
{
	for (uint32_t index = 0; index < ft->graph->block_count; index++) {
		const struct block *block = &ft->graph->blocks[index];
		bool is_loop = block->successor_count == 2 &&
			       (block->successors[0] == index || block->successors[1] == index);
		struct move_row row = { 0 };

		if (ft->left[index] <= 0)
			continue;
		for_each_insn_of (i, block) {
			if (add_move(ft, i, &row) ||
			    (!computes_on_vectors(ft, i) && ft->function->insns[i].flow != FLOW_CALL))
				continue;
			is_loop = false;
			claim_row(ft, index, &row, false);
			row = (struct move_row){ 0 };
		}
		/* A counter or two, a comparison and the branch. */
		claim_row(ft, index, &row, is_loop && block->count <= row.moves + 5);
	}
}

#include "code/types/values/frame.h"

enum { MAX_PASSES = 6 };

#define MADE_UP_DISTANCE (INT64_C(1) << 32)

struct follower {
	const struct typed_function *subject;
	struct frame_pointers *before; /* for each instruction */
	struct frame_pointers *after; /* for each block */
	bool *lost_frame; /* for each block: a back edge brings another frame pointer */
	bool asks_often; /* the code alone misleads: callees pop arguments, or the stack grows in a loop */
};

static bool is_made_up(int64_t offset)
{
	return offset < -MADE_UP_DISTANCE / 2;
}

static void ask_rules(const struct follower *follower, uint64_t address, struct frame_pointers *pointers)
{
	const struct isa *isa = follower->subject->isa;
	unsigned number;
	int64_t offset;

	if (!type_reader_cfa(follower->subject->reader, address, &number, &offset) ||
	    offset != (int32_t)offset)
		return;
	if (isa->register_from_dwarf(number) == isa->stack_pointer)
		pointers->stack = -offset;
	else if (isa->register_from_dwarf(number) == isa->frame_pointer)
		pointers->frame = -offset;
}

static int64_t offset_after(const struct isa *isa, const struct insn *insn,
			    const struct frame_pointers *before, uint8_t reg)
{
	array_for_each (effect, insn->effects, insn->effect_count) {
		if (effect->to != reg || effect->kind != EFFECT_SUM || effect->b != REG_NONE ||
		    effect->constant != (int32_t)effect->constant)
			continue;
		int64_t from = frame_offset_in(isa, before, effect->a);
		return from == NOT_IN_FRAME ? from : from + effect->constant;
	}
	return NOT_IN_FRAME;
}

static struct frame_pointers step(const struct follower *follower, uint32_t at, struct frame_pointers before)
{
	const struct isa *isa = follower->subject->isa;
	const struct insn *insn = &follower->subject->function->insns[at];
	struct frame_pointers after = before;

	if (insn->flow == FLOW_CALL && follower->asks_often && !is_made_up(before.stack))
		ask_rules(follower, insn_end(insn), &after);
	if (insn->flow != FLOW_NEXT)
		return after;
	if (insn->writes & register_bit(isa->frame_pointer))
		after.frame = offset_after(isa, insn, &before, isa->frame_pointer);
	if (insn->writes & BIT(isa->stack_pointer))
		after.stack = offset_after(isa, insn, &before, isa->stack_pointer);
	if (after.stack != NOT_IN_FRAME)
		return after;
	after.stack = -MADE_UP_DISTANCE * (at + 1);
	/* An epilogue restores the stack pointer from memory, and what follows it has no use for it. */
	if (!insn->access_count)
		ask_rules(follower, insn_end(insn), &after);
	return after;
}

static struct frame_pointers at_start_of(const struct follower *follower, uint32_t index)
{
	const struct typed_function *subject = follower->subject;
	const struct block *block = &subject->graph->blocks[index];
	struct frame_pointers pointers = { index ? -MADE_UP_DISTANCE * (block->first + 1)
						 : -subject->isa->abi.entry_cfa,
					   NOT_IN_FRAME };
	const struct insn *first = &subject->function->insns[block->first];
	bool is_known = index == 0;

	for (uint32_t i = 0; index && i < block->predecessor_count; i++) {
		uint32_t from = block->predecessors[i];

		if (subject->order.ranks[from].position >= subject->order.ranks[index].position ||
		    !edge_counts(&subject->order, from, index))
			continue;
		if (!is_known)
			pointers = follower->after[from];
		else if (pointers.frame != follower->after[from].frame)
			pointers.frame = NOT_IN_FRAME;
		is_known = true;
	}
	if (follower->lost_frame[index])
		pointers.frame = NOT_IN_FRAME;
	if (is_known ? follower->asks_often && index : !(first->flags & INSN_NOP))
		ask_rules(follower, first->address, &pointers);
	return pointers;
}

/* Checks the edges out of a block against what their targets assumed. */
static bool edges_agree(struct follower *follower, uint32_t from, bool *stack_differs)
{
	const struct typed_function *subject = follower->subject;
	const struct block *block = &subject->graph->blocks[from];
	const struct frame_pointers *out = &follower->after[from];
	bool agree = true;

	if (subject->function->insns[block_last(block)].flow == FLOW_RETURN)
		*stack_differs |= !is_made_up(out->stack) && out->stack != -subject->isa->abi.entry_cfa;
	for (uint32_t i = 0; i < block->successor_count; i++) {
		uint32_t to = block->successors[i];
		const struct frame_pointers *in = &follower->before[subject->graph->blocks[to].first];

		if (!edge_counts(&subject->order, from, to))
			continue;
		*stack_differs |=
			in->stack != out->stack && !is_made_up(in->stack) && !is_made_up(out->stack);
		if (in->frame != out->frame && in->frame != NOT_IN_FRAME && !follower->lost_frame[to]) {
			follower->lost_frame[to] = true;
			agree = false;
		}
	}
	return agree;
}

/* Returns whether the result is consistent, or as good as it will get. */
static bool follow_once(struct follower *follower)
{
	const struct graph *graph = follower->subject->graph;
	bool agree = true, stack_differs = false;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		uint32_t index = follower->subject->order.blocks[i];
		struct frame_pointers pointers = at_start_of(follower, index);

		for (uint32_t at = graph->blocks[index].first; at <= block_last(&graph->blocks[index]);
		     at++) {
			follower->before[at] = pointers;
			pointers = step(follower, at, pointers);
		}
		follower->after[index] = pointers;
	}
	for (uint32_t i = 0; i < graph->block_count; i++)
		agree &= edges_agree(follower, i, &stack_differs);
	agree &= follower->asks_often || !stack_differs;
	follower->asks_often |= stack_differs;
	return agree;
}

const struct frame_pointers *frame_follow(const struct typed_function *subject)
{
	struct follower follower = {
		.subject = subject,
		.before = arena_array(subject->arena, struct frame_pointers, subject->function->insn_count),
		.after = arena_array(subject->arena, struct frame_pointers, subject->graph->block_count),
		.lost_frame = arena_array(subject->arena, bool, subject->graph->block_count),
	};

	for (unsigned pass = 1; !follow_once(&follower) && pass < MAX_PASSES; pass++)
		continue;
	return follower.before;
}

/* A register as frame base means its value between prologue and epilogue: the one that most accesses see. */
int64_t frame_base_offset(const struct typed_function *subject, const struct frame_pointers *pointers)
{
	struct offset_uses {
		int64_t offset;
		uint32_t uses;
	} best = { NOT_IN_FRAME, 0 };
	struct table tallies = TABLE_OF(struct offset_uses, offset);

	if (subject->debug.frame_base_is_cfa)
		return 0;
	uint8_t reg = subject->isa->register_from_dwarf(subject->debug.frame_base_register);
	for (uint32_t i = 0; reg < REG_COUNT && i < subject->function->insn_count; i++) {
		const struct insn *insn = &subject->function->insns[i];
		int64_t offset = frame_offset_in(subject->isa, &pointers[i], reg);

		if (offset == NOT_IN_FRAME || !(insn->reads & ~insn->writes & BIT(reg)))
			continue;
		struct offset_uses *tally = table_insert(&tallies, &offset, NULL);
		if (++tally->uses > best.uses)
			best = *tally;
	}
	table_deinit(&tallies);
	return best.offset;
}

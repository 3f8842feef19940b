#include "analysis/causes/unoptimised.h"

#include "base/patterns.h"

#define LEAST_TRAFFIC 20.0

/* Of its blocks. Both arms of a ?: leave their value in a register, and so does the way to the return. */
#define MOST_WITH_VALUES 0.2

enum { FEWEST_BLOCKS = 4, FEWEST_RELOADS = 3 };

/* In optimised code without a frame pointer, that register may point anywhere. */
static bool sets_frame_pointer(const struct function *function)
{
	const struct isa *isa = function->image->isa;

	array_for_each (insn, function->insns, MIN(function->insn_count, 8))
		if (insn->writes & register_bit(isa->frame_pointer) &&
		    insn->reads == register_bit(isa->stack_pointer) && !insn->access_count)
			return true;
	return false;
}

static uint64_t frame_registers(const struct function *function)
{
	const struct isa *isa = function->image->isa;

	return register_bit(isa->stack_pointer) |
	       (sets_frame_pointer(function) ? register_bit(isa->frame_pointer) : 0);
}

static bool touches_slot(const struct insn *insn, uint64_t frame)
{
	return insn->access_count && !(insn->accesses[0].flags & ACCESS_STACK) &&
	       register_bit(insn->accesses[0].base) & frame && insn->accesses[0].index == REG_NONE;
}

static bool takes_address(const struct insn *insn, uint64_t frame)
{
	return !insn->access_count && insn->reads & frame && insn->writes & ~frame;
}

double frame_traffic(const struct function *function)
{
	uint64_t frame = frame_registers(function);
	uint32_t slots = 0, all = 0;

	array_for_each (insn, function->insns, function->insn_count) {
		slots += touches_slot(insn, frame) || takes_address(insn, frame);
		all += !(insn->flags & INSN_NOP) && insn->flow != FLOW_TRAP;
	}
	return percent_of(slots, all);
}

/* The registers that it reads before it writes them. */
static uint64_t brought_into(const struct function *function, const struct block *block)
{
	uint64_t written = 0, brought = 0;

	array_for_each (insn, function->insns + block->first, block->count) {
		/* Writing a byte of a register counts as reading the rest. */
		brought |= insn->flags & INSN_NOP ? 0
						  : insn->reads & ~written &
							    (insn->access_count ? UINT64_MAX : ~insn->writes);
		written |= insn_changes(function->image->isa, insn);
	}
	return brought;
}

/* Loads of what the same block has just stored, with no call between that could have needed the register. */
static uint32_t count_reloads(const struct function *function, const struct block *block, uint64_t frame)
{
	enum { LOOK_BACK = 8 };
	uint32_t count = 0;

	for (uint32_t i = block->first; i <= block_last(block); i++) {
		const struct insn *load = &function->insns[i];

		if (!touches_slot(load, frame) || !(load->accesses[0].flags & ACCESS_READ))
			continue;
		for (const struct insn *store = load - 1;
		     store >= function->insns + block->first && load - store <= LOOK_BACK &&
		     store->flow != FLOW_CALL;
		     store--)
			count += touches_slot(store, frame) && store->accesses[0].flags & ACCESS_WRITE &&
				 store->accesses[0].displacement == load->accesses[0].displacement;
	}
	return count;
}

/*
 * Volatile variables live in the frame however the code was built. But only an optimiser aligns loops and, on
 * x86, only it or rustc does without a frame pointer.
 */
static bool shows_optimiser(const struct function *function)
{
	static const char *const of_rust[] = { "_R*", "_ZN*17h????????????????E*" };

	array_for_each (insn, function->insns, function->insn_count - 1)
		if (insn->flags & INSN_NOP && insn->length > function->image->isa->alignment &&
		    !(insn[1].flags & INSN_NOP) && insn > function->insns)
			return true;
	return function->image->isa->link_register == REG_NONE && !sets_frame_pointer(function) &&
	       !text_matches_any(function->parts[0].symbol->raw_name, of_rust, ARRAY_SIZE(of_rust));
}

/* By the last -O among the flags, where the debug data has those. */
static bool was_built_optimised(const struct function *function)
{
	struct debuginfo *debuginfo = image_debuginfo(function->image);
	const char *last = NULL,
		   *flag = debuginfo ? debuginfo_producer_at(debuginfo, function->insns[0].address) : NULL;

	while (flag && (flag = strstr(flag, " -O")))
		last = flag += strlen(" -O");
	return last && *last != '0';
}

enum optimisation optimisation_of(const struct function_model *model)
{
	const struct function *function = &model->function;
	const struct isa *isa = function->image->isa;
	uint64_t frame = frame_registers(function);
	uint64_t ignored = frame | register_bit(isa->link_register) | register_bit(isa->table_pointer);
	uint32_t blocks = 0, with_values = 0, reloads = 0;

	if (!isa->integer_registers || shows_optimiser(function) ||
	    frame_traffic(function) < (model->graph.block_count > 1 ? LEAST_TRAFFIC : 1))
		return OPTIMISED;
	array_for_each (block, model->graph.blocks, model->graph.block_count) {
		bool follows_call = block->first && function->insns[block->first - 1].flow == FLOW_CALL;
		uint64_t expected = follows_call || block->is_landing_pad ? isa->abi.call_clobbers : 0;

		reloads += count_reloads(function, block, frame);
		if (!block->predecessor_count)
			continue;
		blocks++;
		with_values += (brought_into(function, block) & ~ignored & ~expected) != 0;
	}
	if (with_values > MOST_WITH_VALUES * blocks + (blocks < FEWEST_BLOCKS) ||
	    was_built_optimised(function))
		return OPTIMISED;
	bool is_sure = (model->graph.loop_count && !with_values) || blocks >= FEWEST_BLOCKS ||
		       (reloads >= FEWEST_RELOADS && frame_traffic(function) >= 2 * LEAST_TRAFFIC);
	return is_sure ? UNOPTIMISED : MAYBE_UNOPTIMISED;
}

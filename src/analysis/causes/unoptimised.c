#include "analysis/causes/unoptimised.h"

#include "base/patterns.h"
#include "base/text.h"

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

static bool is_rust(const struct function *function)
{
	static const char *const of_rust[] = { "_R*", "_ZN*17h????????????????E*" };

	return text_matches_any(function->parts[0].symbol->raw_name, of_rust, ARRAY_SIZE(of_rust));
}

static bool saves_registers(const struct function *function)
{
	const struct isa *isa = function->image->isa;
	uint64_t others =
		isa->abi.call_clobbers | register_bit(isa->frame_pointer) | register_bit(isa->stack_pointer);

	array_for_each (insn, function->insns, MIN(function->insn_count, 4))
		if (insn->access_count && insn->accesses[0].flags & ACCESS_STACK && insn->reads & ~others)
			return true;
	return false;
}

/* A jump to the next instruction, or a branch over nothing but a jump. An optimiser seldom leaves one. */
static bool has_idle_jump(const struct function *function)
{
	array_for_each (insn, function->insns, function->insn_count - 1) {
		if (insn->flow != FLOW_JUMP || !insn_has_target(insn))
			continue;
		if (insn->target == insn[1].address ||
		    (insn[1].flow == FLOW_JUMP && !(insn[1].flags & INSN_CONDITIONAL) &&
		     insn->flags & INSN_CONDITIONAL && insn->target == insn[1].address + insn[1].length))
			return true;
	}
	return false;
}

/*
 * Volatile variables live in the frame however the code was built. But only an optimiser aligns loops. On
 * x86, unoptimised code saves other registers only after a frame pointer, and Rust's hardly ever.
 */
static bool shows_optimiser(const struct function *function)
{
	array_for_each (insn, function->insns, function->insn_count - 1)
		if (insn->flags & INSN_NOP && insn->length > function->image->isa->alignment &&
		    !(insn[1].flags & INSN_NOP) && insn > function->insns)
			return true;
	return function->image->isa->link_register == REG_NONE &&
	       (is_rust(function) || !sets_frame_pointer(function)) && saves_registers(function);
}

/* What the flags of its unit say, where the debug data has those. */
enum unit_build {
	BUILD_UNKNOWN,
	BUILD_PLAIN,
	BUILD_OPTIMISED,
	BUILD_OPTIMISED_WITHOUT_FRAMES, /* on x86, where its functions then set no frame pointer as a rule */
};

static enum unit_build build_of(const struct function *function)
{
	struct debuginfo *debuginfo = is_rust(function) ? NULL : image_debuginfo(function->image);
	const char *producer =
		debuginfo ? debuginfo_producer_at(debuginfo, function->insns[0].address) : NULL;
	const char *last = NULL;

	for (const char *flag = producer; flag && (flag = strstr(flag, " -O"));)
		last = flag += strlen(" -O");
	if (!last || *last == '0')
		/* At link time the level may be missing, and each function has its own. */
		return last || (producer && text_starts_with(producer, "GNU C") && strstr(producer, " -g"))
			       ? BUILD_PLAIN
			       : BUILD_UNKNOWN;
	bool has_frames = function->image->isa->link_register != REG_NONE ||
			  strstr(producer, " -fno-omit-frame-pointer") || strstr(producer, " -p");
	return has_frames ? BUILD_OPTIMISED : BUILD_OPTIMISED_WITHOUT_FRAMES;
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
	if (with_values > MOST_WITH_VALUES * blocks + (blocks < FEWEST_BLOCKS))
		return OPTIMISED;
	bool has_plain_loop = model->graph.loop_count && !with_values;
	bool is_sure = has_plain_loop || blocks >= FEWEST_BLOCKS ||
		       (reloads >= FEWEST_RELOADS && frame_traffic(function) >= 2 * LEAST_TRAFFIC);
	enum unit_build build = build_of(function);

	if (build == BUILD_PLAIN || (has_plain_loop && has_idle_jump(function)))
		return UNOPTIMISED;
	/* On x86, as a rule only an optimiser or rustc does without a frame pointer. */
	if (build == BUILD_OPTIMISED ||
	    (isa->link_register == REG_NONE && !sets_frame_pointer(function) && !is_rust(function)))
		return OPTIMISED;
	/* An attribute or a pragma can exempt a function from its unit's flags. */
	return is_sure ? UNOPTIMISED : build == BUILD_UNKNOWN ? MAYBE_UNOPTIMISED : OPTIMISED;
}

enum optimisation optimisation_at(const struct code_store *code, struct function_key key)
{
	enum { FIRST_INSNS = 96 };
	struct insn insns[FIRST_INSNS];
	struct function start = { key.image, &(struct function_part){ .symbol = key.symbol }, 1, insns, 0 };
	struct arena scratch = { 0 };

	if (!function_has_code(key.image, key.symbol))
		return OPTIMISED;
	struct insn_walk walk = { key.image->isa, key.image->binary,
				  function_part_code(key.image, key.symbol), key.symbol->start, 0 };
	while (walk.code.size && start.insn_count < FIRST_INSNS)
		insn_walk_next(&walk, &insns[start.insn_count++]);
	assert(start.insn_count);
	if (shows_optimiser(&start) || (walk.code.size && frame_traffic(&start) < LEAST_TRAFFIC))
		return OPTIMISED;

	const struct function_model *model = code_function(code, key.image, key.symbol, &scratch);
	enum optimisation optimisation = model ? optimisation_of(model) : OPTIMISED;
	arena_deinit(&scratch);
	return optimisation;
}

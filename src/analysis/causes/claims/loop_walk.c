#include "analysis/causes/claims/loop_walk.h"

#include "analysis/causes/model/pipeline.h"

enum { LONGEST_PATH = 400, FEWEST_TRIPS = 16, MOST_TRIPS = 100, STEPS_WANTED = 2000, FIRST_CACHE = 32 << 10 };

/* A block with one way in is taken to be on the usual path if it is this hot beside the one before. */
#define USUAL_HEAT 0.35

struct made_value {
	uint64_t number;
	bool is_data;
};

struct made_word {
	uint64_t address;
	struct made_value value;
};

struct made_state {
	struct made_value registers[REG_COUNT], flags;
	struct table memory; /* of struct made_word */
};

static double heat_of(const struct function_time *ft, uint32_t index)
{
	const struct block *block = &ft->graph->blocks[index];
	double time = 0;

	if (ft->is_traced)
		return ft->traced[block->first] ? (double)ft->traced[block->first]->executed : 0;
	if (ft->paths)
		return (double)ft->paths->insns[block->first].executed;
	for_each_insn_of (i, block)
		time += ft->time[i];
	return time / block->count;
}

/* NO_INDEX if all its successors leave the loop or have been passed. */
static uint32_t usual_successor(const struct function_time *ft, uint32_t from, const bool *is_passed)
{
	const struct block *blocks = ft->graph->blocks;
	uint32_t best = NO_INDEX, header = ft->graph->loops[blocks[from].loop].header;
	double best_heat = -1;

	array_for_each (to, blocks[from].successors, blocks[from].successor_count) {
		double heat = blocks[*to].predecessor_count == 1
				      ? heat_of(ft, *to)
				      : MIN(heat_of(ft, *to), USUAL_HEAT * heat_of(ft, from));

		if (blocks[*to].loop == blocks[from].loop && (*to == header || !is_passed[*to]) &&
		    heat > best_heat) {
			best = *to;
			best_heat = heat;
		}
	}
	return best;
}

static bool find_path(struct loop_walk *walk, const struct function_time *ft, uint32_t header)
{
	bool *is_passed = xcalloc(ft->graph->block_count, sizeof *is_passed);
	uint32_t block = header;

	do {
		is_passed[block] = true;
		for_each_insn_of (i, &ft->graph->blocks[block]) {
			vec_push(&walk->path, (struct walked_insn){ .index = i });
			walk->has_call |= ft->function->insns[i].flow == FLOW_CALL;
		}
		block = usual_successor(ft, block, is_passed);
	} while (block != NO_INDEX && block != header && walk->path.count <= LONGEST_PATH);
	free(is_passed);
	return block == header && walk->path.count <= LONGEST_PATH;
}

static void mix(struct made_value *into, struct made_value value)
{
	into->number = hash_mix(into->number, value.number);
	into->is_data |= value.is_data;
}

static uint64_t cut_to(uint64_t number, unsigned bytes)
{
	return bytes && bytes < sizeof number ? number & (BIT(8 * bytes) - 1) : number;
}

static uint64_t operand(const struct made_state *state, uint8_t place, struct made_value loaded)
{
	return place < REG_COUNT ? state->registers[place].number : place == REG_NONE ? 0 : loaded.number;
}

/* `otherwise` stands for a result that is not worked out. */
static uint64_t result_of(const struct made_state *state, const struct effect *effect,
			  struct made_value loaded, uint64_t otherwise)
{
	uint64_t a = operand(state, effect->a, loaded), b = operand(state, effect->b, loaded);
	uint64_t constant = (uint64_t)effect->constant, second = effect->b == REG_NONE ? constant : b;

	switch (effect->kind) {
	case EFFECT_SUM:
		return a + cut_to(b, effect->b_width) * effect->scale + constant;
	case EFFECT_SUBTRACT:
		return a - b * effect->scale + constant;
	case EFFECT_MULTIPLY:
		return a * constant + b;
	case EFFECT_PRODUCT:
		return a * operand(state, effect->factor, loaded) + b;
	case EFFECT_SHIFT_RIGHT:
		return a >> constant % 64;
	case EFFECT_AND:
		return a & second;
	case EFFECT_OR:
		return a | second;
	case EFFECT_XOR:
		return a ^ second;
	case EFFECT_EXTRACT:
		return constant ? (a & constant) >> __builtin_ctzll(constant) : 0;
	default:
		return otherwise;
	}
}

static struct made_value load(struct made_state *state, const struct trace_step *step, bool moves)
{
	const struct made_word *word = table_find(&state->memory, &step->address);
	struct made_value value = { cut_to(hash_mix(step->address, 1), step->traced->insn.accesses[0].size),
				    moves };

	return word ? word->value : value;
}

static void execute(struct made_state *state, struct trace_step *step, struct walked_insn *walked,
		    const struct isa *isa)
{
	const struct insn *insn = &step->traced->insn;
	const struct memory_access *access = insn->accesses;
	struct made_value loaded = { 0 }, unknown = { insn->address, false };
	uint64_t results[INSN_MAX_EFFECTS];

	if (step->has_address) {
		step->address = operand(state, access->base, loaded) + (uint64_t)access->displacement +
				operand(state, access->index, loaded) * access->scale;
		trace_count_access(step, 1);
		loaded = access->flags & ACCESS_READ ? load(state, step, walked_moves(walked)) : loaded;
	}
	mix(&unknown, loaded);
	for (uint64_t set = insn->flow == FLOW_CALL ? isa->abi.call_clobbers : insn->reads; set;
	     set &= set - 1)
		mix(&unknown, state->registers[__builtin_ctzll(set)]);
	if (step->traced->work.flags & WORK_READS_FLAGS)
		mix(&unknown, state->flags);
	walked->depends_on_data |= unknown.is_data;
	for (size_t i = 0; i < insn->effect_count; i++)
		results[i] = cut_to(result_of(state, &insn->effects[i], loaded, unknown.number),
				    insn->effects[i].width);
	uint64_t changed = insn_changes(isa, insn) & ~register_bit(isa->stack_pointer);
	for (uint64_t set = changed; set; set &= set - 1)
		state->registers[__builtin_ctzll(set)] = unknown;
	state->flags = step->traced->work.flags & WORK_WRITES_FLAGS ? unknown : state->flags;
	struct made_value stored = unknown;
	for (size_t i = 0; i < insn->effect_count; i++) {
		if (effect_is_comparison(&insn->effects[i]))
			continue;
		if (register_bit(insn->effects[i].to) & changed)
			state->registers[insn->effects[i].to].number = results[i];
		stored.number = insn->effects[i].to == REG_MEMORY ? results[i] : stored.number;
	}
	if (step->has_address && access->flags & ACCESS_WRITE)
		((struct made_word *)table_insert(&state->memory, &step->address, NULL))->value = stored;
}

static void go_round(struct loop_walk *walk, const struct function *function)
{
	struct made_state state = { .memory = TABLE_OF(struct made_word, address) };
	size_t trips = MIN(MAX(STEPS_WANTED / walk->path.count, FEWEST_TRIPS), MOST_TRIPS);

	for (size_t i = 0; i < REG_COUNT; i++)
		state.registers[i].number = UNKNOWN_STRIDE + hash_mix(i, 1) % (UNKNOWN_STRIDE / 4);
	for (size_t i = 0; i < trips * walk->path.count; i++) {
		struct walked_insn *walked = &walk->path.items[i % walk->path.count];
		const struct insn *insn = &function->insns[walked->index];
		struct traced_insn *traced = trace_add(&walk->trace, function->image, insn);
		bool falls_through = walk->path.items[(i + 1) % walk->path.count].index == walked->index + 1;
		struct trace_step step = { traced, .has_address = traced->operand_count != 0,
					   .is_taken = insn->flow == FLOW_CALL || !falls_through };

		walked->traced = traced;
		traced->executed++;
		execute(&state, &step, walked, function->image->isa);
		vec_push(&walk->trace.steps, step);
	}
	table_deinit(&state.memory);
}

bool loop_walk_init(struct loop_walk *walk, const struct function_time *ft, const struct loop_region *region)
{
	*walk = (struct loop_walk){ 0 };
	trace_init(&walk->trace);
	if (!region->is_innermost || !find_path(walk, ft, ft->graph->loops[region->loop].header))
		return false;
	vec_for_each (walked, &walk->path)
		if (ft->function->insns[walked->index].flags & (INSN_OPAQUE | INSN_INVALID))
			return false;
	go_round(walk, ft->function);

	struct pipeline *pipeline = pipeline_create();
	pipeline_run(pipeline, &walk->trace, &walk->trace.steps);
	pipeline_destroy(pipeline);
	return true;
}

void loop_walk_deinit(struct loop_walk *walk)
{
	vec_deinit(&walk->path);
	trace_deinit(&walk->trace);
}

bool walked_scatters(const struct walked_insn *walked)
{
	const struct access_record *access = &walked->traced->access;

	return access->span.end - access->span.start > FIRST_CACHE && !access_has_stride(access);
}

#include "code/flow/graph.h"

#include "base/sort.h"
#include "code/flow/callees.h"
#include "code/flow/jump_tables.h"
#include "code/flow/loops.h"

enum {
	MAX_ROUNDS = 4, /* a table's cases may hold the way to the next table's address */
	MAX_TABLE_EDGES = 1 << 22, /* computed gotos have an edge from every jump to every label */
};

enum mark {
	STARTS_BLOCK = 1 << 0,
	IS_TARGET = 1 << 1,
	IS_PAD = 1 << 2,
	STOPS = 1 << 3, /* control does not go on to the next instruction */
	IS_PADDING = 1 << 4,
};

typedef VEC(uint32_t) index_list;

struct graph_builder {
	struct graph *graph;
	const struct function *function;
	struct arena *arena;
	uint8_t *marks; /* for each instruction, and one more */
	uint32_t *targets; /* for each instruction: where its direct jump, or its exception, goes */
	uint32_t indirect_jumps;
	index_list unreached; /* instructions that no known edge leads to */
};

static void add_target(struct graph_builder *builder, uint32_t from, uint32_t to)
{
	builder->targets[from] = to;
	builder->marks[from + 1] |= STARTS_BLOCK;
	if (to != NO_INDEX)
		builder->marks[to] |= STARTS_BLOCK | IS_TARGET;
}

static void stop_at(struct graph_builder *builder, uint32_t at)
{
	builder->marks[at] |= STOPS;
	builder->marks[at + 1] |= STARTS_BLOCK;
}

static void mark_jumps(struct graph_builder *builder)
{
	const struct function *function = builder->function;

	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		builder->targets[i] = NO_INDEX;
		if (insn->flow == FLOW_NEXT || insn->flow == FLOW_CALL)
			continue;
		add_target(builder, i,
			   insn_has_target(insn) ? function_insn_at(function, insn->target) : NO_INDEX);
		builder->indirect_jumps += insn->flow == FLOW_JUMP && !insn_has_target(insn);
		if (!(insn->flags & INSN_CONDITIONAL))
			stop_at(builder, i);
	}
}

static void mark_part(struct graph_builder *builder, const struct function_part *part)
{
	const struct function *function = builder->function;
	struct landing_pad *pads;
	size_t count = binary_landing_pads(function->image->binary, part->symbol, builder->arena, &pads);
	uint32_t end = part->first + part->count, done = part->first;

	builder->marks[part->first] |= STARTS_BLOCK | IS_TARGET;
	stop_at(builder, end - 1);
	for (size_t i = 0; i < count; i++) {
		uint32_t pad = function_insn_at(function, pads[i].pad);
		uint32_t first = function_insn_at(function, pads[i].calls.start);

		if (pad == NO_INDEX || first >= end)
			continue;
		builder->marks[pad] |= STARTS_BLOCK | IS_TARGET | IS_PAD;
		for (done = MAX(done, first); done < end && function->insns[done].address < pads[i].calls.end;
		     done++)
			if (function->insns[done].flow == FLOW_CALL)
				add_target(builder, done, pad);
	}
}

/* The first instruction from `at` on that is a target or more than padding. */
static uint32_t skip_padding(const struct graph_builder *builder, uint32_t at)
{
	const struct function *function = builder->function;

	while (at < function->insn_count && function->insns[at].flags & INSN_NOP &&
	       !(builder->marks[at] & IS_TARGET))
		at++;
	return at;
}

/* Only a call that another path joins right after is in doubt: code that it alone reaches shows a return. */
static void mark_dead_ends(struct graph_builder *builder)
{
	const struct function *function = builder->function;

	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		if (insn->flow == FLOW_CALL && !(insn->flags & INSN_CONDITIONAL) &&
		    builder->marks[skip_padding(builder, i + 1)] & IS_TARGET &&
		    !callee_returns(function->image, insn))
			stop_at(builder, i);
		if (!(builder->marks[i] & STOPS))
			continue;
		uint32_t next = skip_padding(builder, i + 1);
		if (next > i + 1 && builder->marks[next] & IS_TARGET)
			builder->marks[next - 1] |= IS_PADDING;
	}
}

static void make_blocks(struct graph_builder *builder)
{
	struct graph *graph = builder->graph;
	uint32_t insn_count = builder->function->insn_count, count = 0;

	for (uint32_t i = 0; i < insn_count; i++)
		count += builder->marks[i] & STARTS_BLOCK;
	graph->blocks = arena_array(builder->arena, struct block, count);
	graph->block_count = 0;
	for (uint32_t i = 0; i < insn_count; i++) {
		if (builder->marks[i] & STARTS_BLOCK)
			graph->blocks[graph->block_count++] = (struct block){
				.first = i, .loop = NO_INDEX, .is_landing_pad = builder->marks[i] & IS_PAD
			};
		graph->block_of[i] = graph->block_count - 1;
		graph->blocks[graph->block_count - 1].count++;
	}
}

const struct jump_table *graph_table_of(const struct graph *graph, uint32_t jump)
{
	return first_with_key(graph->tables, graph->table_count, sizeof *graph->tables, jump);
}

/* Whether the block ends in an indirect jump without a table that keeps its frame, so is no tail call. */
static bool ends_in_computed_goto(const struct graph_builder *builder, const struct block *block)
{
	const struct function *function = builder->function;
	const struct insn *last = &function->insns[block_last(block)];
	uint64_t writes = 0;

	if (last->flow != FLOW_JUMP || insn_has_target(last) ||
	    graph_table_of(builder->graph, block_last(block)))
		return false;
	for (const struct insn *insn = &function->insns[block->first]; insn < last; insn++)
		writes |= insn->flow == FLOW_CALL ? 0 : insn->writes;
	return !(writes & BIT(function->image->isa->stack_pointer));
}

/* `added_by` holds, for each block, one more than the last block that was given an edge to it. */
static void add_successors(struct graph_builder *builder, uint32_t from, uint32_t *added_by, int64_t *budget)
{
	struct graph *graph = builder->graph;
	struct block *block = &graph->blocks[from];
	uint32_t last = block_last(block), count = 2;
	const struct jump_table *table = graph_table_of(graph, last);
	const uint32_t direct[] = { builder->marks[last] & (STOPS | IS_PADDING) ? NO_INDEX : last + 1,
				    builder->targets[last] };
	const uint32_t *indirect = table ? table->targets : builder->unreached.items;

	if (table || (builder->unreached.count && ends_in_computed_goto(builder, block))) {
		uint32_t more = table ? table->count : builder->unreached.count;

		*budget -= more;
		count += *budget < 0 ? 0 : more;
	}
	uint32_t *successors = arena_array(builder->arena, uint32_t, count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t insn = i < 2 ? direct[i] : indirect[i - 2];

		if (insn == NO_INDEX || added_by[graph->block_of[insn]] == from + 1)
			continue;
		added_by[graph->block_of[insn]] = from + 1;

		successors[block->successor_count++] = graph->block_of[insn];
	}
	block->successors = successors;
}

void graph_find_predecessors(struct graph *graph, struct arena *arena)
{
	uint32_t *next = arena_array(arena, uint32_t, graph->block_count), edges = 0;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		edges += graph->blocks[i].successor_count;
		for (uint32_t j = 0; j < graph->blocks[i].successor_count; j++)
			next[graph->blocks[i].successors[j]]++;
	}
	uint32_t *predecessors = arena_array(arena, uint32_t, edges);
	for (uint32_t i = 0, at = 0; i < graph->block_count; at += graph->blocks[i++].predecessor_count) {
		graph->blocks[i].predecessors = predecessors + at;
		graph->blocks[i].predecessor_count = next[i];
		next[i] = at;
	}
	for (uint32_t i = 0; i < graph->block_count; i++)
		for (uint32_t j = 0; j < graph->blocks[i].successor_count; j++)
			predecessors[next[graph->blocks[i].successors[j]]++] = i;
}

static void connect_blocks(struct graph_builder *builder)
{
	uint32_t *added_by = arena_array(builder->arena, uint32_t, builder->graph->block_count);
	int64_t budget = MAX_TABLE_EDGES;

	for (uint32_t i = 0; i < builder->graph->block_count; i++)
		add_successors(builder, i, added_by, &budget);
	graph_find_predecessors(builder->graph, builder->arena);
}

static void rebuild(struct graph_builder *builder)
{
	const struct graph *graph = builder->graph;

	for (uint32_t i = 0; i < graph->table_count; i++) {
		const struct jump_table *table = &graph->tables[i];

		if (i && table->targets == table[-1].targets)
			continue;
		for (uint32_t j = 0; j < table->count; j++)
			if (table->targets[j] != NO_INDEX)
				builder->marks[table->targets[j]] |= STARTS_BLOCK | IS_TARGET;
	}
	for (uint32_t i = 0; i < builder->function->insn_count; i++)
		builder->marks[i] &= ~IS_PADDING;
	mark_dead_ends(builder);
	make_blocks(builder);
	connect_blocks(builder);
}

/* Threaded code keeps its labels in data of its own making. They are the code that nothing else reaches. */
static void connect_unreached(struct graph_builder *builder)
{
	const struct graph *graph = builder->graph;
	bool has_goto = false;

	for (uint32_t i = 0; i < graph->block_count; i++)
		has_goto |= ends_in_computed_goto(builder, &graph->blocks[i]);
	for (uint32_t i = 1; has_goto && i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		uint32_t start = skip_padding(builder, block->first);

		if (block->predecessor_count || block->is_landing_pad || start > block_last(block) ||
		    builder->function->insns[start].flow == FLOW_TRAP)
			continue;
		builder->marks[start] |= STARTS_BLOCK | IS_TARGET;
		vec_push(&builder->unreached, start);
	}
	if (builder->unreached.count)
		rebuild(builder);
	vec_deinit(&builder->unreached);
}

void graph_build(struct graph *graph, const struct function *function, struct arena *arena)
{
	struct graph_builder builder = {
		.graph = graph,
		.function = function,
		.arena = arena,
		.marks = arena_array(arena, uint8_t, function->insn_count + 1),
		.targets = arena_array(arena, uint32_t, function->insn_count),
	};

	*graph = (struct graph){ .block_of = arena_array(arena, uint32_t, function->insn_count) };
	mark_jumps(&builder);
	for (uint32_t i = 0; i < function->part_count; i++)
		mark_part(&builder, &function->parts[i]);
	rebuild(&builder);
	for (unsigned round = 0; round < MAX_ROUNDS && graph->table_count < builder.indirect_jumps; round++) {
		uint32_t known = graph->table_count;

		jump_tables_find(graph, function, arena);
		if (graph->table_count == known)
			break;
		rebuild(&builder);
	}
	if (graph->table_count < builder.indirect_jumps)
		connect_unreached(&builder);
	loops_find(graph, arena);
}

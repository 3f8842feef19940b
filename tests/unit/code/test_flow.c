/* Dominators, loops, factoring and skid on made-up graphs, against their definitions. */
#include "../unit.h"

#include "analysis/attribution/skid.h"
#include "code/flow/factor.h"
#include "code/flow/loops.h"
#include "code/flow/order.h"

enum { MAX_BLOCKS = 24, INSNS_IN_BLOCK = 2, TRIALS = 400 };

/* Bit j of `edges[i]` is an edge from block i to block j. */
static struct graph make_graph(const uint32_t *edges, uint32_t count, struct arena *arena)
{
	struct graph graph = { .blocks = arena_array(arena, struct block, count),
			       .block_count = count,
			       .block_of = arena_array(arena, uint32_t, count * INSNS_IN_BLOCK) };

	for (uint32_t i = 0; i < count; i++) {
		uint32_t *successors = arena_array(arena, uint32_t, count);

		graph.blocks[i] = (struct block){ .first = i * INSNS_IN_BLOCK,
						  .count = INSNS_IN_BLOCK,
						  .successors = successors };
		for (uint32_t j = 0; j < count; j++)
			if (edges[i] & BIT(j))
				successors[graph.blocks[i].successor_count++] = j;
	}
	for (uint32_t i = 0; i < count * INSNS_IN_BLOCK; i++)
		graph.block_of[i] = i / INSNS_IN_BLOCK;
	graph_find_predecessors(&graph, arena);
	loops_find(&graph, arena);
	return graph;
}

static uint32_t random_edges(uint32_t *edges, uint64_t *seed)
{
	uint32_t count = 2 + random_next(seed) % (MAX_BLOCKS - 1);

	for (uint32_t i = 0; i < count; i++) {
		edges[i] = i + 1 < count && random_next(seed) % 8 ? BIT(i + 1) : 0;
		if (random_next(seed) % 2)
			edges[i] |= BIT(random_next(seed) % count);
	}
	return count;
}

/* The blocks that `from` leads to by one edge or more, through `allowed` blocks only. */
static uint32_t reached(const uint32_t *edges, uint32_t from, uint32_t allowed)
{
	uint32_t set = edges[from] & allowed;

	for (uint32_t before = 0; before != set;) {
		before = set;
		for (uint32_t rest = set; rest; rest &= rest - 1)
			set |= edges[__builtin_ctz(rest)] & allowed;
	}
	return set;
}

static void a_dominator_is_on_every_path(UNUSED void **state)
{
	uint32_t edges[MAX_BLOCKS];
	uint64_t seed = 1;

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		struct arena arena = { 0 };
		struct graph graph = make_graph(edges, random_edges(edges, &seed), &arena);
		uint32_t live = reached(edges, 0, UINT32_MAX) | 1;
		struct block_order order;

		block_order_find(&order, &graph, &arena);
		for (uint32_t a = 0; a < graph.block_count; a++) {
			uint32_t without = a ? reached(edges, 0, ~BIT(a)) | 1 : 0;

			for (uint32_t b = 0; b < graph.block_count; b++)
				if (live & BIT(b))
					assert_int_equal(block_dominates(&order, a, b), !(without & BIT(b)));
		}
		arena_deinit(&arena);
	}
}

static uint32_t blocks_in(const struct graph *graph, uint32_t loop)
{
	uint32_t set = 0;

	for (uint32_t i = 0; i < graph->block_count; i++)
		for (uint32_t at = graph->blocks[i].loop; at != NO_INDEX; at = graph->loops[at].parent)
			set |= at == loop ? BIT(i) : 0;
	return set;
}

static void loops_are_the_cycles_irreducible_ones_too(UNUSED void **state)
{
	uint32_t edges[MAX_BLOCKS];
	uint64_t seed = 2;

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		struct arena arena = { 0 };
		struct graph graph = make_graph(edges, random_edges(edges, &seed), &arena);

		for (uint32_t i = 0; i < graph.block_count; i++)
			assert_int_equal(graph.blocks[i].loop != NO_INDEX,
					 !!(reached(edges, i, UINT32_MAX) & BIT(i)));
		for (uint32_t i = 0; i < graph.loop_count; i++) {
			const struct loop *loop = &graph.loops[i];

			assert_int_equal(reached(edges, loop->header, blocks_in(&graph, i)),
					 blocks_in(&graph, i));
			assert_int_equal(loop->depth,
					 loop->parent < i ? graph.loops[loop->parent].depth + 1 : 1);
		}
		arena_deinit(&arena);
	}
}

static void computed_gotos_share_one_jump(UNUSED void **state)
{
	struct arena arena = { 0 };
	uint32_t edges[MAX_BLOCKS];

	for (uint32_t i = 0; i < MAX_BLOCKS; i++)
		edges[i] = BIT(MAX_BLOCKS) - 2;
	struct graph graph = make_graph(edges, MAX_BLOCKS, &arena);
	const struct graph *factored = graph_factor_gotos(&graph, MAX_BLOCKS * INSNS_IN_BLOCK, &arena);
	const struct block *hub = &factored->blocks[MAX_BLOCKS];

	assert_int_equal(factored->block_count, MAX_BLOCKS + 1);
	assert_int_equal(hub->predecessor_count, MAX_BLOCKS);
	assert_int_equal(hub->successor_count, MAX_BLOCKS - 1);
	assert_int_equal(factored->block_of[hub->first], MAX_BLOCKS);
	assert_int_equal(factored->blocks[1].predecessor_count, 1);
	assert_int_equal(graph.blocks[1].predecessor_count, MAX_BLOCKS);
	arena_deinit(&arena);
}

/* Block 0 falls into block 1, a loop that ends in a fused compare and branch. Block 2 starts with a call. */
static void skid_goes_back_to_what_ran(UNUSED void **state)
{
	static const uint32_t edges[] = { BIT(1), BIT(1) | BIT(2), 0 };
	static const uint64_t samples[] = { 0, 1, 60, 39, 1, 0 };
	struct insn insns[6] = { [2].flags = INSN_FUSIBLE,
				 [3] = { .flow = FLOW_JUMP, .flags = INSN_CONDITIONAL },
				 [4].flow = FLOW_CALL };
	struct image image = { .isa = isa_for_name("x86_64") };
	struct function function = { .image = &image, .insns = insns, .insn_count = ARRAY_SIZE(insns) };
	struct arena arena = { 0 };
	struct graph graph = make_graph(edges, ARRAY_SIZE(edges), &arena);
	struct skid_share shares[SKID_MAX_SHARES];
	struct skid skid;

	skid_init(&skid, &function, &graph, samples, &arena);
	assert_int_equal(skid_shares(&skid, 0, shares), 0);
	assert_int_equal(skid_shares(&skid, 5, shares), 0);
	assert_int_equal(skid_shares(&skid, 1, shares), 1);
	assert_true(shares[0].insn == 0 && shares[0].share == 1);
	assert_int_equal(skid_shares(&skid, 2, shares), 2);
	assert_true(shares[0].insn == 2 && shares[0].share > 0.95 && shares[1].insn == 1);

	/* Branch records show the loop entered three times for each time that it went round. */
	for (size_t i = 0; i < ARRAY_SIZE(insns); i++) {
		insns[i].address = i;
		insns[i].length = 1;
	}
	insns[3].target = 2;
	struct path_insn counts[ARRAY_SIZE(insns)] = {
		[1].executed = 3, [3] = { .executed = 4, .taken = 1 }
	};
	skid.paths = &(struct paths){ counts, .function = &function };
	assert_int_equal(skid_shares(&skid, 2, shares), 2);
	assert_true(shares[0].insn == 1 && shares[0].share > 0.7 && shares[0].share < 0.76);
	arena_deinit(&arena);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dominator_is_on_every_path),
		cmocka_unit_test(loops_are_the_cycles_irreducible_ones_too),
		cmocka_unit_test(computed_gotos_share_one_jump),
		cmocka_unit_test(skid_goes_back_to_what_ran),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

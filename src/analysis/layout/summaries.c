#include "analysis/layout/summaries.h"

#include "analysis/layout/stalls.h"
#include "code/function_model.h"

/* A block is on a region's usual path if it has a sample for so many of the hottest block's. */
enum { USUAL_PATH_RATIO = 32 };

struct summary_search {
	struct code_store *code;
	const struct attribution *attribution;
	const struct layout_causes *causes;
	struct sampled_functions attributed, sampled;
	enum sample_meaning *meanings;
	struct table *summaries;
	size_t first; /* of the functions that are yet to be read */
	struct arena scratch[MAX_THREADS];
};

struct summary_reader {
	struct function_summary *summary;
	struct arena *arena;
	struct function function;
	struct graph graph;
	struct access_causes causes;
	struct stalls stalls;
	struct table calls; /* those that the function has so far */
	bool *is_usual; /* for each block */
	uint64_t *stepped; /* for each region, the registers that advance evenly in it */
};

static uint32_t region_of_loop(uint32_t loop)
{
	return loop == NO_INDEX ? 0 : loop + 1;
}

static uint32_t region_of(const struct graph *graph, uint32_t block)
{
	return region_of_loop(graph->blocks[block].loop);
}

static void add_samples(const struct summary_reader *reader, const struct sampled_function *sampled,
			uint64_t *samples)
{
	if (!sampled)
		return;
	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(&reader->function, counted->address);

		if (insn != NO_INDEX)
			samples[reader->graph.block_of[insn]] += counted->hit->tally.samples;
	}
}

/* A block that runs shows that its only predecessor and its only successor do. */
static void mark_usual(struct summary_reader *reader, uint32_t start, uint32_t *stack)
{
	size_t depth = 0;

	if (reader->is_usual[start])
		return;
	reader->is_usual[stack[depth++] = start] = true;
	while (depth) {
		const struct block *block = &reader->graph.blocks[stack[--depth]];
		const uint32_t implied[] = {
			block->predecessor_count == 1 ? block->predecessors[0] : NO_INDEX,
			block->successor_count == 1 ? block->successors[0] : NO_INDEX,
			block->loop == NO_INDEX ? 0 : reader->graph.loops[block->loop].header,
		};

		for (size_t i = 0; i < ARRAY_SIZE(implied); i++)
			if (implied[i] != NO_INDEX && !reader->is_usual[implied[i]])
				reader->is_usual[stack[depth++] = implied[i]] = true;
	}
}

/* Skid moves samples out of a block that ran as well as into one, so both places count. */
static void find_usual_blocks(struct summary_reader *reader, const struct sampled_function *attributed,
			      const struct sampled_function *sampled)
{
	const struct graph *graph = &reader->graph;
	uint64_t *samples = arena_array(reader->arena, uint64_t, graph->block_count);
	uint64_t *most = arena_array(reader->arena, uint64_t, graph->loop_count + 1);
	uint32_t *stack = arena_array(reader->arena, uint32_t, graph->block_count);

	reader->is_usual = arena_array(reader->arena, bool, graph->block_count);
	add_samples(reader, attributed, samples);
	add_samples(reader, sampled, samples);
	for (uint32_t i = 0; i < graph->block_count; i++)
		most[region_of(graph, i)] = MAX(most[region_of(graph, i)], samples[i]);
	for (uint32_t i = 0; i < graph->block_count; i++)
		if (!i || (samples[i] && samples[i] * USUAL_PATH_RATIO >= most[region_of(graph, i)]))
			mark_usual(reader, i, stack);
}

/* The registers that an instruction gives anything but a linear function of even ones. */
static uint64_t uneven_writes(const struct isa *isa, const struct insn *insn, uint64_t uneven)
{
	uint64_t writes = insn_changes(isa, insn);

	array_for_each (effect, insn->effects, insn->effect_count)
		if (effect->kind <= EFFECT_MULTIPLY && register_is_kept(effect->a, uneven) &&
		    register_is_kept(effect->b, uneven))
			writes &= ~register_bit(effect->to);
	return writes;
}

static void find_stepped_registers(struct summary_reader *reader)
{
	const struct function *function = &reader->function;
	uint64_t *uneven = arena_array(reader->arena, uint64_t, reader->graph.loop_count + 1);

	reader->stepped = arena_array(reader->arena, uint64_t, reader->graph.loop_count + 1);
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (uint32_t i = 0; i < function->insn_count; i++) {
			uint32_t region = region_of(&reader->graph, reader->graph.block_of[i]);
			uint64_t more =
				uneven_writes(function->image->isa, &function->insns[i], uneven[region]);

			has_changed |= (more & ~uneven[region]) != 0;
			uneven[region] |= more;
			reader->stepped[region] =
				(reader->stepped[region] | function->insns[i].writes) & ~uneven[region];
		}
	}
	reader->stepped[0] = 0;
}

static void add_access(struct summary_reader *reader, uint32_t insn, unsigned which,
		       struct data_access access, const struct hit *hit)
{
	const struct memory_access *memory = &reader->function.insns[insn].accesses[which];
	uint32_t block = reader->graph.block_of[insn], region = region_of(&reader->graph, block);
	uint64_t registers = register_bit(memory->base) | register_bit(memory->index);

	if (access.class != CLASS_TYPED)
		return;
	double stall = hit     ? stalls_of_hit(&reader->stalls, insn, hit)
		       : which ? 0
			       : stalls_of_code(&reader->stalls, insn);
	struct memory_time time = which ? (struct memory_time){ 0 } : access_time(&reader->causes, insn, hit);
	uint32_t number = NO_INDEX;

	time.open = stall > 0 ? time.all : 0;
	if (time.all + time.missed + time.contended > 0) {
		number = reader->summary->times.count;
		vec_push(&reader->summary->times, time);
	}
	vec_push(&reader->summary->accesses,
		 (struct summary_access){ access, region, !reader->is_usual[block],
					  (registers & reader->stepped[region]) != 0, stall, number, hit });
}

static void add_call(struct summary_reader *reader, const struct insn *insn, uint32_t region)
{
	struct image *image = reader->function.image;
	const struct symbol *callee = binary_symbol_at(image->binary, insn->target);

	if (!callee || callee->is_plt)
		return;
	struct summary_call added = { function_key_of(image, callee), region };

	if (table_add(&reader->calls, &((struct range){ added.callee.symbol->start, region })))
		vec_push(&reader->summary->calls, added);
}

static void add_regions(struct summary_reader *reader)
{
	const struct graph *graph = &reader->graph;
	const struct insn *insns = reader->function.insns;
	uint32_t *taken = arena_array(reader->arena, uint32_t, graph->loop_count + 1);

	vec_push(&reader->summary->regions, (struct summary_region){ insns[0].address, 0, 1 });
	array_for_each (loop, graph->loops, graph->loop_count)
		vec_push(&reader->summary->regions,
			 (struct summary_region){ insns[graph->blocks[loop->header].first].address, 0, 1 });

	struct summary_region *regions = reader->summary->regions.items;
	for (uint32_t i = graph->loop_count; i--;)
		regions[region_of_loop(graph->loops[i].parent)].count += regions[i + 1].count;
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		uint32_t parent = region_of_loop(graph->loops[i].parent);

		regions[i + 1].rank = regions[parent].rank + 1 + taken[parent];
		taken[parent] += regions[i + 1].count;
	}
}

static void read_code(struct summary_reader *reader, struct typing *typing)
{
	const struct graph *graph = &reader->graph;
	const struct insn *insns = reader->function.insns;

	reader->calls = TABLE_OF_KEYS(struct range);
	for (uint32_t i = 0; i < reader->function.insn_count; i++) {
		uint32_t block = graph->block_of[i];

		for (unsigned which = 0; which < insns[i].access_count; which++)
			add_access(reader, i, which, typing_access(typing, i, which), NULL);
		if (insns[i].flow == FLOW_CALL && insn_has_target(&insns[i]) && reader->is_usual[block] &&
		    region_of(graph, block))
			add_call(reader, &insns[i], region_of(graph, block));
	}
	table_deinit(&reader->calls);
}

static void read_samples(struct summary_reader *reader, const struct sampled_function *sampled,
			 const struct attribution *attribution)
{
	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		const struct hit *hit = counted->hit;
		uint32_t insn = function_insn_at(&reader->function, counted->address);

		if (insn != NO_INDEX)
			add_access(reader, insn, 0,
				   attribution->details[hit - attribution->profile.hits].access, hit);
	}
}

static void read_summary(void *context, size_t index, unsigned worker)
{
	struct summary_search *search = context;
	struct summary_reader reader = { table_at(search->summaries, search->first + index),
					 &search->scratch[worker], .is_usual = NULL };
	struct function_key key = reader.summary->key;
	const struct sampled_function *attributed =
		sampled_functions_find(&search->attributed, key.image, key.symbol);
	struct typer *typer = search->code->typer;

	arena_reset(reader.arena);
	search->code->progress->done++;
	const struct function_model *model =
		typer_has_types(typer, key.image, worker)
			? code_function(search->code, key.image, key.symbol, reader.arena)
			: NULL;
	if (!model)
		return;
	reader.function = model->function;
	reader.graph = model->graph;
	find_usual_blocks(&reader, attributed,
			  sampled_functions_find(&search->sampled, key.image, key.symbol));
	find_stepped_registers(&reader);
	add_regions(&reader);
	access_causes_init(&reader.causes, search->causes, attributed, model, reader.arena);
	stalls_init(&reader.stalls, &search->attribution->profile, search->meanings, attributed,
		    &reader.causes, reader.arena);
	read_code(&reader, typer_analyse(typer, &reader.function, &reader.graph, worker, reader.arena));
	if (attributed)
		read_samples(&reader, attributed, search->attribution);
}

static void read_new_summaries(struct summary_search *search)
{
	struct code_store *code = search->code;
	size_t count = search->summaries->count - search->first;

	progress_begin(code->progress, "following loops", count);
	parallel_for(code->threads, count, read_summary, search);
	search->first += count;
}

void summaries_build(struct table *summaries, struct code_store *code, const struct attribution *attribution,
		     const struct layout_causes *causes)
{
	struct summary_search search = {
		.code = code, .attribution = attribution, .causes = causes, .summaries = summaries
	};

	*summaries = TABLE_OF(struct function_summary, key);
	search.meanings = stalls_event_meanings(attribution->profile.recording.header);
	sampled_functions_init(&search.attributed, code, &attribution->profile);
	sampled_functions_init(&search.sampled, code, attribution->sampled);
	table_for_each (const struct sampled_function, sampled, &search.attributed.table)
		if (sampled->key.symbol && sampled->counted[COUNTED_HIT].count)
			table_insert(summaries, &sampled->key, NULL);
	read_new_summaries(&search);
	for (size_t i = 0; i < search.first; i++) {
		const struct function_summary caller = *(struct function_summary *)table_at(summaries, i);

		vec_for_each (call, &caller.calls)
			((struct function_summary *)table_insert(summaries, &call->callee, NULL))->callers++;
	}
	read_new_summaries(&search);
	for (unsigned i = 0; i < code->threads; i++)
		arena_deinit(&search.scratch[i]);
	free(search.meanings);
	sampled_functions_deinit(&search.sampled);
	sampled_functions_deinit(&search.attributed);
}

void summaries_deinit(struct table *summaries)
{
	table_for_each (struct function_summary, summary, summaries) {
		vec_deinit(&summary->regions);
		vec_deinit(&summary->accesses);
		vec_deinit(&summary->times);
		vec_deinit(&summary->calls);
	}
	table_deinit(summaries);
}

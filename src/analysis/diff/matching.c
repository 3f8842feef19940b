#include "analysis/diff/matching.h"

#include "analysis/diff/code_pair.h"
#include "analysis/sampled_functions.h"
#include "base/text.h"
#include "code/function_model.h"

/* Fewer aligned instructions in a row are chance, and say nothing of lines. */
enum { SHORTEST_TELLING_RUN = 3, JOBS_AHEAD = 64 };

struct moved_insn {
	struct moved_key {
		uint64_t image, address;
	} key;
	uint64_t old_address;
};

/* Where a function of the source is declared on each side, inlined or not. */
struct declaration {
	uint64_t name;
	struct line places[SIDES];
	bool is_ambiguous;
};

struct located_function {
	struct function function; /* without instructions if there is none */
	struct source_location *lines;
	const struct frame **frames;
};

struct aligning_job {
	struct function_key functions[SIDES]; /* either may have no symbol */
};

struct aligned_pair {
	struct located_function sides[SIDES];
	struct code_pair pair;
	VEC(struct declaration) declarations;
	struct arena arena;
};

struct aligning {
	struct matching *matching;
	enum match_depth depth;
	struct table jobs, declarations;
	struct aligned_pair results[JOBS_AHEAD];
};

void matching_init(struct matching *matching, struct matched_side old, struct matched_side new,
		   struct symbol_matcher *matcher)
{
	*matching = (struct matching){ .sides = { old, new },
				       .matcher = matcher,
				       .addresses = TABLE_OF(struct moved_insn, key) };
	line_map_init(&matching->lines);
	image_pairs_init(&matching->images, old.code, new.code, matcher);
}

void matching_deinit(struct matching *matching)
{
	image_pairs_deinit(&matching->images);
	table_deinit(&matching->addresses);
	line_map_deinit(&matching->lines);
}

const struct symbol *matching_symbol(const struct matching *matching, struct image *new,
				     const struct symbol *symbol)
{
	struct image_pair pair = image_pairs_of_new(&matching->images, new);
	const struct symbol *same =
		pair.is_same_build ? binary_symbol_at(pair.old->binary, symbol->start) : NULL;

	return same || !pair.old ? same : symbol_matcher_find(matching->matcher, new, symbol, pair.old);
}

/* With names but no bytes, as from kallsyms, a function of the same size is taken to be the same. */
static struct resolved_address address_without_code(const struct matching *matching, struct image *old,
						    struct resolved_address new)
{
	const struct symbol *symbol = new.symbol && !binary_bytes(new.image->binary, new.address).size
					      ? matching_symbol(matching, new.image, new.symbol)
					      : NULL;

	if (!symbol || symbol->end - symbol->start != new.symbol->end - new.symbol->start)
		return (struct resolved_address){ 0 };
	return (struct resolved_address){ old, symbol, symbol->start + (new.address - new.symbol->start) };
}

struct resolved_address matching_address(const struct matching *matching, struct resolved_address new)
{
	struct image_pair pair = image_pairs_of_new(&matching->images, new.image);
	struct moved_key key = { (uintptr_t) new.image, new.address };
	const struct moved_insn *moved = table_find(&matching->addresses, &key);
	uint64_t address = moved ? moved->old_address : new.address;

	if (!pair.old)
		return (struct resolved_address){ 0 };
	if (!moved && !pair.is_same_build)
		return address_without_code(matching, pair.old, new);
	return (struct resolved_address){ pair.old, binary_symbol_at(pair.old->binary, address), address };
}

static void add_job(struct aligning *aligning, struct image_pair pair, int side, const struct symbol *symbol)
{
	struct image *images[SIDES] = { pair.old, pair.new };
	const struct symbol *other =
		symbol_matcher_find(aligning->matching->matcher, images[side], symbol, images[!side]);
	struct aligning_job job = { 0 };

	job.functions[side] = function_key_of(images[side], symbol);
	if (other)
		job.functions[!side] = function_key_of(images[!side], other);
	table_insert(&aligning->jobs, &job, NULL);
}

static void add_function(struct aligning *aligning, int side, struct function_key function)
{
	const struct image_pairs *pairs = &aligning->matching->images;
	struct image_pair of_new = image_pairs_of_new(pairs, function.image);
	const struct image_pair *pair =
		side == NEW ? &of_new : image_pairs_of_old(pairs, function.image).pairs;

	for (; pair && function.symbol; pair = side == OLD ? pair->next_of_old : NULL)
		if (pair->old && !pair->is_same_build)
			add_job(aligning, *pair, side, function.symbol);
}

static void add_callers(struct aligning *aligning, int side)
{
	struct matched_side own = aligning->matching->sides[side];
	struct table addresses = TABLE_OF_KEYS(struct code_address),
		     functions = TABLE_OF_KEYS(struct function_key);

	array_for_each (hit, own.profile->hits, own.profile->hit_count) {
		const struct stack *stack = hit->key.stack;

		for (uint32_t i = 0; stack && !stack->history && i < stack->depth; i++) {
			if (!table_add(&addresses, &stack->frames[i]))
				continue;
			struct resolved_address at = code_resolve(own.code, stack->frames[i]);
			struct function_key function = function_key_of(at.image, at.symbol);

			if (table_add(&functions, &function))
				add_function(aligning, side, function);
		}
	}
	table_deinit(&addresses);
	table_deinit(&functions);
}

static void add_jobs(struct aligning *aligning, int side)
{
	struct sampled_functions functions;

	sampled_functions_init(&functions, aligning->matching->sides[side].code,
			       aligning->matching->sides[side].profile);
	table_for_each (const struct sampled_function, sampled, &functions.table)
		add_function(aligning, side, sampled->key);
	sampled_functions_deinit(&functions);
	add_callers(aligning, side);
}

static struct line line_of(struct source_location place)
{
	return (struct line){ place.file ? place.file->path : NULL, place.line };
}

static void locate(struct aligned_pair *result, int side)
{
	struct located_function *own = &result->sides[side];
	const struct function *function = &own->function;
	struct debuginfo *debuginfo = image_debuginfo(function->image);
	struct table seen = TABLE_OF_KEYS(struct frame *);

	own->lines = arena_array(&result->arena, struct source_location, function->insn_count);
	own->frames = arena_array(&result->arena, const struct frame *, function->insn_count);
	function_locate(function, own->lines, own->frames, &result->arena);
	for (uint32_t i = 0; i < function->insn_count; i++) {
		for (const struct frame *frame = own->frames[i]; frame; frame = frame->caller) {
			const char *name = frame->linkage_name ? frame->linkage_name : frame->name;

			if (!table_add(&seen, &frame))
				break;
			struct declaration *declaration = vec_add(&result->declarations);
			declaration->name = text_hash(name);
			declaration->places[side] =
				line_of(debuginfo_frame_definition(debuginfo, frame).place);
		}
	}
	table_deinit(&seen);
}

static void align_one(void *context, size_t index, UNUSED unsigned worker)
{
	struct aligning *aligning = context;
	const struct aligning_job *job = table_at(&aligning->jobs, index);
	struct aligned_pair *result = &aligning->results[index % JOBS_AHEAD];

	for (int side = OLD; side < SIDES; side++) {
		struct function_key key = job->functions[side];
		const struct function_model *model = code_function(aligning->matching->sides[side].code,
								   key.image, key.symbol, &result->arena);

		result->sides[side] = (struct located_function){ 0 };
		if (model)
			result->sides[side].function = model->function;
		if (model && aligning->depth >= MATCH_LINES)
			locate(result, side);
	}
	code_pair_align(&result->pair, &result->sides[OLD].function, &result->sides[NEW].function,
			&result->arena);
}

static void add_old_calls(struct line_map *lines, const struct located_function *old)
{
	struct table seen = TABLE_OF_KEYS(struct frame *);

	for (uint32_t i = 0; i < old->function.insn_count; i++)
		for (const struct frame *frame = old->frames[i]; frame && table_add(&seen, &frame);
		     frame = frame->caller)
			line_map_add_old(lines, line_of(frame->call));
	table_deinit(&seen);
}

/* Aligned instructions that were inlined by way of the same functions vote for the lines of those calls. */
static void vote_by_calls(struct line_map *lines, const struct frame *old, const struct frame *new,
			  unsigned weight)
{
	for (; old && new && old->caller &&text_equal(old->name, new->name);
	     old = old->caller, new = new->caller)
		line_map_vote(lines, line_of(old->call), line_of(new->call), weight);
}

/* The longer a run of aligned instructions, the surer each one's vote. */
static void vote_by_code(struct line_map *lines, const struct aligned_pair *result, bool with_calls)
{
	const struct located_function *old = &result->sides[OLD], *new = &result->sides[NEW];
	const uint32_t *partners = result->pair.partners;
	uint32_t count = new->function.insn_count;

	for (uint32_t i = 0; i < old->function.insn_count; i++)
		line_map_add_old(lines, line_of(old->lines[i]));
	if (with_calls)
		add_old_calls(lines, old);
	for (uint32_t first = 0, end = 1; first < count; first = end++) {
		if (partners[first] == UNALIGNED)
			continue;
		while (end < count && partners[end] == partners[end - 1] + 1)
			end++;
		for (uint32_t i = first; end - first >= MIN(SHORTEST_TELLING_RUN, count) && i < end; i++) {
			unsigned weight =
				MIN(end - first, SURE_VOTE) / (code_pair_is_equal(&result->pair, i) ? 1 : 2);

			line_map_vote(lines, line_of(old->lines[partners[i]]), line_of(new->lines[i]),
				      weight);
			if (with_calls && (i == first || new->frames[i] != new->frames[i - 1]))
				vote_by_calls(lines, old->frames[partners[i]], new->frames[i], weight);
		}
	}
}

static void add_declaration(struct table *declarations, const struct declaration *found)
{
	struct declaration *known = table_insert(declarations, &found->name, NULL);

	for (int side = OLD; side < SIDES; side++) {
		struct line *place = &known->places[side];

		if (!found->places[side].path)
			continue;
		known->is_ambiguous |= place->path && (place->number != found->places[side].number ||
						       !text_equal(place->path, found->places[side].path));
		*place = found->places[side];
	}
}

static bool gather_one(void *context, size_t index)
{
	struct aligning *aligning = context;
	struct matching *matching = aligning->matching;
	struct aligned_pair *result = &aligning->results[index % JOBS_AHEAD];
	const struct function *old = &result->sides[OLD].function, *new = &result->sides[NEW].function;

	for (uint32_t i = 0; i < new->insn_count; i++) {
		struct moved_key key = { (uintptr_t) new->image, new->insns[i].address };
		bool is_new;

		if (result->pair.partners[i] == UNALIGNED)
			continue;
		struct moved_insn *moved = table_insert(&matching->addresses, &key, &is_new);
		if (is_new)
			moved->old_address = old->insns[result->pair.partners[i]].address;
	}
	if (aligning->depth >= MATCH_LINES)
		vote_by_code(&matching->lines, result, aligning->depth == MATCH_INLINED_CALLS);
	vec_for_each (declaration, &result->declarations)
		add_declaration(&aligning->declarations, declaration);
	vec_deinit(&result->declarations);
	arena_deinit(&result->arena);
	matching->sides[NEW].code->progress->done++;
	return true;
}

void matching_align(struct matching *matching, enum match_depth depth)
{
	struct code_store *code = matching->sides[NEW].code;
	struct aligning aligning = {
		.matching = matching,
		.depth = depth,
		.jobs = TABLE_OF(struct aligning_job, functions),
		.declarations = TABLE_OF(struct declaration, name),
	};

	add_jobs(&aligning, NEW);
	add_jobs(&aligning, OLD);
	progress_begin(code->progress, "aligning functions", aligning.jobs.count);
	parallel_ordered(code->threads, aligning.jobs.count, JOBS_AHEAD, align_one, gather_one, &aligning);
	table_for_each (const struct declaration, declaration, &aligning.declarations)
		if (!declaration->is_ambiguous)
			line_map_declare(&matching->lines, declaration->places[OLD],
					 declaration->places[NEW]);
	line_map_settle(&matching->lines);
	table_deinit(&aligning.jobs);
	table_deinit(&aligning.declarations);
}

#include "analysis/causes/details.h"

#include "analysis/data/callers.h"
#include "code/function_model.h"

/* A loop that is left more often than this is hardly one. */
#define MOST_EXITS 45.0

static void find_loop_exit(struct finding *finding, const struct graph *graph, uint32_t insn)
{
	const struct block *block = graph_block_at(graph, insn);

	array_for_each (to, block->successors,
			block->loop != NO_INDEX && finding->figures.taken > 0 ? block->successor_count : 0) {
		const struct block *target = &graph->blocks[*to];
		double exits =
			target->first == insn + 1 ? 100 - finding->figures.taken : finding->figures.taken;

		if ((target->loop == NO_INDEX ||
		     graph->loops[target->loop].depth < graph->loops[block->loop].depth) &&
		    exits > 0 && exits <= MOST_EXITS) {
			finding->symptom = BRANCH_LOOP_EXIT;
			finding->figures.trips = 100 / exits;
		}
	}
}

/* The global that holds all the addresses that were seen; no root if there is none. */
static struct data_path path_of_global(struct data_follower *follower, struct image *image,
				       struct range touched)
{
	const struct symbol *object = touched.start ? binary_object_at(image->binary, touched.start) : NULL;

	return object && touched.end < object->end
		       ? origin_of_global(&follower->origins, image, touched.start, 0)
		       : path_of_kind(ROOT_NONE);
}

static const char *name_of_data(struct code_store *code, const struct finding *finding,
				const struct function_model *model, uint32_t insn, struct arena *scratch,
				struct arena *arena)
{
	struct typing *typing = typer_analyse(code->typer, &model->function, &model->graph, 0, scratch);
	struct data_access access = typing_access(typing, insn, 0);
	struct data_follower follower;

	data_follower_init(&follower, code, 0);
	struct data_path path = path_of_global(&follower, finding->at.image, finding->figures.data);
	if (!path.root && access_may_have_origin(&access))
		path = data_follow_access(&follower, &model->function, origins_prepare(typing), insn);
	/* The layout of a struct is easier to look up than where some variable's array of them came from. */
	bool says_less = path.kind <= ROOT_VARIABLE && access.class == CLASS_TYPED && access.path &&
			 !type_is_of_library(typer_layout(access.type));
	const char *name = says_less ? NULL : path_text(&path, DETAIL_BRIEF, arena);

	data_follower_deinit(&follower);
	if (name || access.class != CLASS_TYPED)
		return name;
	const char *type = type_name_without_keyword(access.type->name);
	return access.path ? arena_printf(arena, "%s.%s", type, access.path)
			   : arena_printf(arena, "%s[]", type);
}

void finding_add_details(struct finding *finding, struct code_store *code, bool names_data,
			 struct arena *arena)
{
	enum symptom symptom = finding->symptom;
	bool is_about_data = cause_of(symptom) == CAUSE_CACHE_MISS || symptom == SHARED_DATA ||
			     symptom == SHARED_LINE || symptom == SLOW_ATOMIC || symptom == CHAIN_LOADS ||
			     symptom == CHAIN_STORES;
	struct arena scratch = { 0 };

	if (symptom != BRANCH_TWO_WAY && !(is_about_data && names_data))
		return;
	const struct function_model *model =
		code_function(code, finding->at.image, finding->at.symbol, &scratch);
	uint32_t insn = model ? function_insn_at(&model->function, finding->at.address) : NO_INDEX;

	if (insn != NO_INDEX && symptom == BRANCH_TWO_WAY) {
		find_loop_exit(finding, &model->graph, insn);
	} else if (insn != NO_INDEX && model->function.insns[insn].access_count) {
		finding->data = name_of_data(code, finding, model, insn, &scratch, arena);
	}
	arena_deinit(&scratch);
}

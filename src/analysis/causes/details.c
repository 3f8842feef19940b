#include "analysis/causes/details.h"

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

static const char *name_of_global(struct code_store *code, struct image *image, struct range touched,
				  struct arena *arena)
{
	const char *variable = NULL;
	const struct symbol *object = binary_object_at(image->binary, touched.start);

	if (!object || touched.end >= object->end)
		return NULL;
	struct data_access access = typer_global_at(code->typer, image, 0, touched.start, 0, &variable);

	if (access.class != CLASS_TYPED || !variable)
		return binary_symbol_name(image->binary, object);
	bool is_array = object->end - object->start > access.type->size;
	return access.path ? arena_printf(arena, "%s%s.%s", variable, is_array ? "[]" : "", access.path)
			   : variable;
}

static const char *name_of_access(struct code_store *code, const struct function_model *model, uint32_t insn,
				  struct arena *scratch, struct arena *arena)
{
	struct data_access access = typing_access(
		typer_analyse(code->typer, &model->function, &model->graph, 0, scratch), insn, 0);

	if (access.class != CLASS_TYPED)
		return NULL;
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
		if (finding->figures.data.start)
			finding->data = name_of_global(code, finding->at.image, finding->figures.data, arena);
		if (!finding->data)
			finding->data = name_of_access(code, model, insn, &scratch, arena);
	}
	arena_deinit(&scratch);
}

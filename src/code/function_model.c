#include "code/function_model.h"

#include "code/store.h"

static const struct function_model *make_model(struct image *image, const struct symbol *symbol,
					       struct arena *arena)
{
	struct function_model *model = arena_new(arena, struct function_model);

	if (!function_decode(&model->function, image, symbol, arena))
		return NULL;
	graph_build(&model->graph, &model->function, arena);
	return model;
}

/* NULL if there is no room for another. */
static struct kept_function *place_to_keep(struct image *image, const struct symbol *symbol)
{
	const struct symbol *body = function_key_of(image, symbol).symbol;

	pthread_mutex_lock(&image->lock);
	struct kept_entry *entry = table_insert(&image->functions, &body, NULL);
	if (!entry->kept && image->kept_code_size < KEPT_CODE_SIZE) {
		image->kept_code_size += body->end - body->start;
		entry->kept = xcalloc(1, sizeof *entry->kept);
	}
	struct kept_function *kept = entry->kept;
	pthread_mutex_unlock(&image->lock);
	return kept;
}

const struct function_model *code_function(const struct code_store *code, struct image *image,
					   const struct symbol *symbol, struct arena *scratch)
{
	if (!function_has_code(image, symbol))
		return NULL;
	struct kept_function *kept = code->keeps_functions ? place_to_keep(image, symbol) : NULL;
	if (!kept)
		return make_model(image, symbol, scratch);
	if (once_begin(&kept->made)) {
		kept->model = make_model(image, symbol, &kept->arena);
		once_end(&kept->made);
	}
	return kept->model;
}

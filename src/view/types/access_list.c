#include "view/types/access_list.h"

#include "code/symbol_names.h"
#include "view/listing/notes.h"

/* Neighbours share a unit's types, and some disassemblers are costly to start. */
enum { FUNCTIONS_IN_A_JOB = 16 };

struct access_search {
	struct lister *lister;
	const atomic_bool *is_called_off;
	VEC(struct function_key) functions;
	struct access_list found[MAX_THREADS];
};

static void add_accesses(struct access_list *list, const struct listing *listing)
{
	struct buffer text = { 0 };

	for (uint32_t i = 0; i < listing->function.insn_count; i++) {
		const struct listing_line *line = &listing->lines[i];

		if (!line->access || line->access->class != CLASS_TYPED)
			continue;
		note_instruction(&text, listing, i, true);
		struct listed_access access = {
			.resolved = { listing->function.image, listing->function.parts[line->part].symbol,
				      line->insn->address },
			.access = *line->access,
			.function =
				symbol_shown_name(listing->function.image, listing->function.parts->symbol),
			.instruction = buffer_drain(&text, &list->arena),
		};
		if (line->source && line->source->place.file) {
			access.file = arena_strdup(&list->arena, line->source->file_label);
			access.line = line->source->place.line;
			access.source = line->source->text;
		}
		vec_push(&list->items, access);
	}
	buffer_deinit(&text);
}

static void read_some(void *context, size_t job, unsigned worker)
{
	struct access_search *reading = context;
	const struct function_key *keys = reading->functions.items + job * FUNCTIONS_IN_A_JOB;
	size_t most = MIN(FUNCTIONS_IN_A_JOB, reading->functions.count - job * FUNCTIONS_IN_A_JOB), count = 0;
	struct listing listings[FUNCTIONS_IN_A_JOB];
	struct arena arena = { 0 };

	for (; count < most && !*reading->is_called_off; count++)
		listing_decode(&listings[count], reading->lister, keys[count].image, keys[count].symbol,
			       worker, &arena);
	listings_add_text(listings, count, worker, &arena);
	for (size_t i = 0; i < count; i++)
		add_accesses(&reading->found[worker], &listings[i]);
	arena_deinit(&arena);
	reading->lister->code->progress->done++;
}

void access_list_extend(struct access_list *list, struct lister *lister, struct table *seen,
			const atomic_bool *is_called_off)
{
	struct code_store *code = lister->code;
	struct access_search reading = { .lister = lister, .is_called_off = is_called_off };
	bool *modules = code_module_set(code);

	table_for_each (const struct sampled_function, sampled, &lister->functions.table) {
		struct function_key key = sampled->key;

		if (!sampled->counted[COUNTED_HIT].count || !function_has_code(key.image, key.symbol) ||
		    !typer_has_types(lister->code->typer, key.image, 0) || !table_add(seen, &key))
			continue;
		modules[key.image->index] = true;

		vec_push(&reading.functions, key);
	}
	code_prepare(code, modules, lister_needs(lister));

	size_t jobs = (reading.functions.count + FUNCTIONS_IN_A_JOB - 1) / FUNCTIONS_IN_A_JOB;
	progress_begin(code->progress, "listing every access", jobs);
	parallel_for(code->threads, jobs, read_some, &reading);
	for (unsigned i = 0; i < code->threads; i++)
		access_list_adopt(list, &reading.found[i]);
	vec_deinit(&reading.functions);
	free(modules);
}

void access_list_adopt(struct access_list *list, struct access_list *from)
{
	vec_for_each (access, &from->items)
		vec_push(&list->items, *access);
	arena_adopt(&list->arena, &from->arena);
	vec_deinit(&from->items);
}

void access_list_deinit(struct access_list *list)
{
	vec_deinit(&list->items);
	arena_deinit(&list->arena);
}

#include "view/feedback/branch_view.h"

#include "analysis/feedback/controls.h"

struct local_symbol {
	const char *name;
	uint64_t address;
};

struct branch_namer {
	const struct image *image;
	VEC(struct local_symbol) locals; /* of code and data, by name and address */
	uint32_t *ranks; /* for each of the image's symbols; 0 until it is needed */
};

static void add_local(void *context, const char *raw_name, uint64_t address)
{
	vec_push(&((struct branch_namer *)context)->locals, (struct local_symbol){ raw_name, address });
}

static int compare_locals(const void *left, const void *right)
{
	const struct local_symbol *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->address, b->address);
}

static size_t count_locals_before(const struct branch_namer *namer, struct local_symbol local)
{
	return count_while(i, namer->locals.count, compare_locals(&namer->locals.items[i], &local) < 0);
}

static uint32_t rank_of(struct branch_namer *namer, const struct symbol *symbol)
{
	uint32_t *rank = &namer->ranks[symbol - namer->image->symbols];

	if (!*rank && symbol->is_local && !symbol->is_plt)
		*rank = 1 +
			count_locals_before(namer, (struct local_symbol){ symbol->raw_name, symbol->start }) -
			count_locals_before(namer, (struct local_symbol){ symbol->raw_name, 0 });
	return *rank;
}

static bool can_be_named(const struct symbol *symbol)
{
	return symbol && !symbol->is_nameless && !has_controls(symbol->raw_name);
}

static struct branch_end end_at(struct branch_namer *namer, uint64_t address)
{
	const struct symbol *symbol = address ? binary_symbol_at(namer->image->binary, address) : NULL;

	return can_be_named(symbol)
		       ? (struct branch_end){ symbol, address - symbol->start, rank_of(namer, symbol) }
		       : (struct branch_end){ 0 };
}

/* Its rows, with the calls that no other function's rows will show. */
static void add_function(struct branch_view *view, struct branch_namer *namer,
			 const struct function_counts *function, uint64_t direct_calls)
{
	if (function->entries > direct_calls)
		vec_push(&view->rows, (struct branch_row){ .to = end_at(namer, function->symbol->start),
							   .count = function->entries - direct_calls });
	array_for_each (transfer, function->transfers, function->transfer_count) {
		struct branch_row row = { end_at(namer, transfer->key.from), end_at(namer, transfer->key.to),
					  transfer->mispredicted, transfer->count };

		if (row.from.symbol || row.to.symbol)
			vec_push(&view->rows, row);
	}
}

/* For each function, the calls that lead to it from one that has a name, and not by way of the PLT. */
static uint64_t *count_direct_calls(const struct executions *executions)
{
	uint64_t *calls = xcalloc(executions->functions.count, sizeof *calls);

	vec_for_each (function, &executions->functions) {
		array_for_each (transfer, function->transfers,
				can_be_named(function->symbol) ? function->transfer_count : 0) {
			const struct function_counts *callee =
				executions_find(executions, transfer->key.callee);

			if (callee && transfer->key.to == callee->symbol->start)
				calls[callee - executions->functions.items] += transfer->count;
		}
	}
	return calls;
}

struct error *branch_view_build(struct branch_view *view, const struct executions *executions)
{
	struct image *image = executions->image;
	struct omission unnamed = {
		.why = "its functions have no names that BOLT can read. Record a build that is not stripped"
	};

	*view = (struct branch_view){ 0 };
	if (binary_has_section(image->binary, ".note.bolt_info"))
		return error_create(
			"%s was made by BOLT, which optimises only the linker's output. Record that",
			image->request.path);
	struct branch_namer namer = { image, .ranks = xcalloc(image->symbol_count, sizeof *namer.ranks) };
	uint64_t *direct_calls = count_direct_calls(executions);

	binary_visit_locals(image->binary, add_local, &namer);
	vec_sort(&namer.locals, compare_locals);
	vec_for_each (function, &executions->functions) {
		if (can_be_named(function->symbol))
			add_function(view, &namer, function,
				     direct_calls[function - executions->functions.items]);
		else
			unnamed.executed += function->executed;
	}
	free(direct_calls);
	free(namer.ranks);
	vec_deinit(&namer.locals);
	return executions_report_omissions(executions, &unnamed, 1);
}

void branch_view_deinit(struct branch_view *view)
{
	vec_deinit(&view->rows);
}

#include "view/feedback/order_view.h"

#include <ctype.h>

#include "analysis/feedback/call_clusters.h"
#include "analysis/feedback/controls.h"
#include "base/sort.h"

/* The linker reads a name from each line, less the spaces around it, and takes "#" for a comment. */
static bool fits_a_line(const char *name, size_t length)
{
	return length && !has_controls(name) && name[0] != '#' && !isspace((unsigned char)name[0]) &&
	       !isspace((unsigned char)name[length - 1]);
}

/* False if it has no name that the file can hold. A version is no part of the name. */
static bool add_symbol(struct order_view *view, const struct symbol *symbol)
{
	size_t length = strcspn(symbol->raw_name, "@"), known = view->names.by_hash.count;

	if (symbol->is_nameless || !fits_a_line(symbol->raw_name, length))
		return false;
	const char *name = names_intern_sized(&view->names, symbol->raw_name, length);
	if (view->names.by_hash.count > known)
		vec_push(&view->symbols, name);
	return true;
}

static bool has_run(const struct function_counts *function, const struct symbol *part)
{
	size_t at = count_below(function->insns, function->insn_count, sizeof *function->insns, part->start);

	for (; at < function->insn_count && function->insns[at].address < part->end; at++)
		if (function->insns[at].count)
			return true;
	return false;
}

static void add_cold_parts(struct order_view *view, struct image *image,
			   const struct function_counts *function)
{
	const struct symbol *parts[FUNCTION_MAX_PARTS];
	size_t count = binary_function_parts(image->binary, function->symbol, parts, ARRAY_SIZE(parts));

	for (size_t i = 1; i < count; i++)
		if (has_run(function, parts[i]))
			add_symbol(view, parts[i]);
}

struct error *order_view_build(struct order_view *view, const struct executions *executions)
{
	const struct function_counts *functions = executions->functions.items;
	uint32_t *order = call_clusters_order(executions);
	struct omission unnamed = { .why = "its functions have no names that a linker can read. Record a "
					   "build that is not stripped" };

	*view = (struct order_view){ 0 };
	array_for_each (index, order, executions->functions.count)
		if (!add_symbol(view, functions[*index].symbol))
			unnamed.executed += functions[*index].executed;
	array_for_each (index, order, executions->functions.count)
		add_cold_parts(view, executions->image, &functions[*index]);
	free(order);
	return executions_report_omissions(executions, &unnamed, 1);
}

void order_view_deinit(struct order_view *view)
{
	vec_deinit(&view->symbols);
	names_deinit(&view->names);
}

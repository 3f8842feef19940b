#include "browser/report/rows.h"

#include "base/text.h"

struct fold {
	uint64_t identity;
	bool is_open;
};

struct row_tree {
	const struct report_row *row;
	const struct call_node *root;
	struct call_path *paths; /* with -g flat or folded */
	size_t path_count;
};

void report_rows_init(struct report_rows *rows)
{
	*rows = (struct report_rows){ .folds = TABLE_OF(struct fold, identity),
				      .trees = TABLE_OF(struct row_tree, row) };
}

void report_rows_deinit(struct report_rows *rows)
{
	vec_for_each (zoom, &rows->zooms)
		free(zoom->text);
	vec_deinit(&rows->zooms);
	vec_deinit(&rows->shown);
	table_deinit(&rows->folds);
	table_deinit(&rows->trees);
	arena_deinit(&rows->arena);
}

void report_rows_set_table(struct report_rows *rows, struct report *report, const struct report_table *table)
{
	rows->report = report;
	rows->table = table;
	table_clear(&rows->trees);
	arena_reset(&rows->arena);
}

static uint64_t with_text(uint64_t identity, const char *text)
{
	return hash_mix(identity, text_hash(text));
}

static const struct row_tree *tree_of(struct report_rows *rows, const struct report_row *row)
{
	const struct chain_options *options = &rows->report->plan->chains;
	struct row_tree *tree = table_insert(&rows->trees, &row, NULL);

	if (tree->root)
		return tree;
	tree->root = call_tree_build(rows->report, rows->table, row, options, &rows->arena);
	if (chains_are_paths(options))
		tree->path_count =
			call_tree_paths(tree->root, report_graph_total(rows->report, rows->table, row),
					options, &tree->paths, &rows->arena);
	return tree;
}

static bool has_graph(const struct report_rows *rows, const struct report_row *row)
{
	return row->occurrences.count && rows->report->plan->chains.style != CHAIN_NONE;
}

static bool is_open(const struct report_rows *rows, uint64_t identity)
{
	const struct fold *fold = table_find(&rows->folds, &identity);

	return fold ? fold->is_open : rows->opens_all;
}

/* Frames that always follow each other stand in one column and fold as one. No deeper than a stack. */
static void add_branches(struct report_rows *rows, struct shown_row parent, const struct call_node *node)
{
	for (uint32_t i = 0; i < chains_shown(&rows->report->plan->chains, node->child_count); i++) {
		const struct call_node *child = &node->children[i];
		struct shown_row shown = {
			parent.row,	      child, with_text(parent.identity, child->text),
			parent.depth + 1,     true,  .can_open = child->child_count,
			.index = parent.index
		};

		shown.is_open = shown.can_open &&
				(is_open(rows, shown.identity) || (!parent.node && node->child_count == 1));
		shown.can_open &= parent.node || node->child_count > 1;
		vec_push(&rows->shown, shown);
		if (!shown.is_open)
			continue;
		while (call_node_sole_child(child)) {
			child = child->children;
			shown = (struct shown_row){ parent.row, child, with_text(shown.identity, child->text),
						    .depth = shown.depth, .index = parent.index };
			vec_push(&rows->shown, shown);
		}
		add_branches(rows, shown, child);
	}
}

/* A folded chain is one row, and a flat one has a row for each frame. */
static void add_paths(struct report_rows *rows, struct shown_row parent, const struct row_tree *tree)
{
	bool is_flat = rows->report->plan->chains.style == CHAIN_FLAT;

	array_for_each (path, tree->paths, tree->path_count) {
		uint64_t identity = parent.identity;

		for (uint32_t j = 0; j < path->depth; j++)
			identity = with_text(identity, path->nodes[j]->text);
		for (uint32_t j = 0; j < path->depth && (is_flat || !j); j++)
			vec_push(&rows->shown, (struct shown_row){ parent.row, path->nodes[j], identity + j,
								   parent.depth + 1, .path = j ? NULL : path,
								   .index = parent.index });
	}
}

static bool is_in_image(const struct code_location *location, const struct image *image)
{
	return location && location->resolved.image == image;
}

static bool passes(const struct zoom *zoom, const struct report_row *row, uint32_t key_count)
{
	if (zoom->kind == ZOOM_COLUMN)
		return text_equal(row->cells[zoom->key], zoom->text);
	if (zoom->kind == ZOOM_BINARY)
		return is_in_image(row->item.location, zoom->image) ||
		       is_in_image(row->item.source, zoom->image);
	if (zoom->kind == ZOOM_KERNEL)
		return row->item.location->ip.mode == MODE_KERNEL;
	for (uint32_t i = 0; i < key_count; i++)
		if (strcasestr(row->cells[i], zoom->text))
			return true;
	return false;
}

static bool passes_zooms(const struct report_rows *rows, const struct report_row *row)
{
	vec_for_each (zoom, &rows->zooms)
		if (!passes(zoom, row, rows->report->plan->keys.count))
			return false;
	return true;
}

/* An upper row of a hierarchy passes the zooms with any of the last rows below it. */
static bool is_wanted(const struct report_rows *rows, size_t index)
{
	struct report_row *const *row = &rows->table->rows.items[index];

	if (report_row_percent(rows->report, rows->table, *row) < rows->percent_limit)
		return false;
	for (size_t i = 0; i <= (*row)->below_count; i++)
		if (report_row_is_leaf(rows->table, row[i]) && passes_zooms(rows, row[i]))
			return true;
	return !rows->zooms.count;
}

static uint64_t identity_of(const struct report_rows *rows, const struct report_row *row)
{
	uint64_t identity = row->level;

	for (uint32_t key = 0; key < rows->report->plan->keys.count; key++)
		identity = with_text(identity, row->cells[key]);
	return identity;
}

/* Returns whether it is open. */
static bool add_row(struct report_rows *rows, size_t index)
{
	const struct report_row *row = rows->table->rows.items[index];
	struct shown_row shown = { .row = row,
				   .identity = identity_of(rows, row),
				   .depth = row->level,
				   .can_open = has_graph(rows, row) || row->below_count,
				   .index = index };

	shown.is_open = shown.can_open && is_open(rows, shown.identity);
	vec_push(&rows->shown, shown);
	if (!shown.is_open || row->below_count)
		return shown.is_open;
	if (chains_are_paths(&rows->report->plan->chains))
		add_paths(rows, shown, tree_of(rows, row));
	else
		add_branches(rows, shown, tree_of(rows, row)->root);
	return true;
}

void report_rows_arrange(struct report_rows *rows)
{
	const struct report_table *table = rows->table;
	size_t folded_until = 0;

	rows->shown.count = rows->row_count = 0;
	rows->unfiltered_count = table ? table->hidden_rows : 0;
	rows->percent = 0;
	for (size_t i = 0; table && i < table->rows.count; i++) {
		const struct report_row *row = table->rows.items[i];

		rows->unfiltered_count += report_row_is_leaf(table, row);
		if (!is_wanted(rows, i))
			continue;
		if (report_row_is_leaf(table, row)) {
			rows->row_count++;
			rows->percent +=
				report_measure(rows->report, table, row, COLUMN_OVERHEAD, table->main_column);
		}
		if (i >= folded_until && !add_row(rows, i))
			folded_until = i + 1 + row->below_count;
	}
}

static void set_folds(struct report_rows *rows, uint64_t identity, const struct call_node *below, bool opens)
{
	((struct fold *)table_insert(&rows->folds, &identity, NULL))->is_open = opens;
	for (uint32_t i = 0; below && i < below->child_count; i++)
		set_folds(rows, with_text(identity, below->children[i].text), &below->children[i], opens);
}

void report_rows_fold(struct report_rows *rows, const struct shown_row *shown, bool opens, bool is_deep)
{
	if (shown->node || !is_deep) {
		set_folds(rows, shown->identity, is_deep ? shown->node : NULL, opens);
		return;
	}
	for (size_t i = 0; i <= shown->row->below_count; i++) {
		const struct report_row *row = rows->table->rows.items[shown->index + i];

		set_folds(rows, identity_of(rows, row),
			  has_graph(rows, row) ? tree_of(rows, row)->root : NULL, opens);
	}
}

void report_rows_fold_all(struct report_rows *rows, bool opens)
{
	table_clear(&rows->folds);
	rows->opens_all = opens;
}

bool report_rows_unzoom(struct report_rows *rows, enum zoom_kind kind)
{
	size_t count = rows->zooms.count;

	rows->zooms.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (rows->zooms.items[i].kind == kind)
			free(rows->zooms.items[i].text);
		else
			rows->zooms.items[rows->zooms.count++] = rows->zooms.items[i];
	}
	return rows->zooms.count < count;
}

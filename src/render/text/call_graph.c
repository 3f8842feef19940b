#include "render/text/call_graph.h"

#include "render/escape.h"
#include "render/text/colour.h"
#include "view/report/call_tree.h"

#define MARGIN "            "
#define OPEN_BRANCH "|          "
#define CLOSED_BRANCH "           "

struct graph_printer {
	struct buffer *out;
	const struct chain_options *options;
	struct buffer margin; /* what stands before each line at this depth */
	bool uses_colour;
};

static void write_value(const struct graph_printer *printer, struct tally tally, double percent)
{
	colour_begin(printer->out, printer->uses_colour, colour_of_percent(percent));
	if (printer->options->value == CHAIN_PERCENT) {
		buffer_hundredths(printer->out, percent, 0);
		buffer_char(printer->out, '%');
	} else {
		buffer_decimal(printer->out,
			       printer->options->value == CHAIN_COUNT ? tally.samples : tally.period, 0);
	}
	colour_end(printer->out, printer->uses_colour, colour_of_percent(percent));
}

static void write_frame(const struct graph_printer *printer, const struct call_node *node)
{
	escape_text(printer->out, node->text);
	if (node->history)
		buffer_printf(printer->out, " (%s)", node->history);
}

static void begin_line(const struct graph_printer *printer, const char *text)
{
	buffer_add(printer->out, printer->margin.data, printer->margin.size);
	buffer_text(printer->out, text);
}

static bool has_only_heir(const struct call_node *node)
{
	return node->child_count == 1 && node->children->total.period == node->total.period;
}

static void write_branches(struct graph_printer *printer, const struct call_node *node);

/* A frame, those that always follow it, and then where the chains part. */
static void write_stem(struct graph_printer *printer, const struct call_node *node, const char *indent)
{
	size_t outer = printer->margin.size;

	buffer_text(&printer->margin, indent);
	for (;; node = node->children) {
		write_frame(printer, node);
		buffer_char(printer->out, '\n');
		if (!has_only_heir(node))
			break;
		begin_line(printer, "");
	}
	write_branches(printer, node);
	printer->margin.size = outer;
}

static void write_branches(struct graph_printer *printer, const struct call_node *node)
{
	unsigned limit = printer->options->print_limit;
	uint32_t count = limit ? MIN(limit, node->child_count) : node->child_count;

	for (uint32_t i = 0; i < count; i++) {
		const struct call_node *child = &node->children[i];

		begin_line(printer, "|\n");
		begin_line(printer, i + 1 < count ? "|--" : " --");
		write_value(printer, child->total, child->percent);
		buffer_text(printer->out, "--");
		write_stem(printer, child, i + 1 < count ? OPEN_BRANCH : CLOSED_BRANCH);
	}
}

static void write_graph(struct graph_printer *printer, const struct call_node *root)
{
	buffer_text(&printer->margin, MARGIN);
	if (has_only_heir(root)) {
		begin_line(printer, "|\n");
		begin_line(printer, "---");
		write_stem(printer, root->children, "   ");
	} else {
		write_branches(printer, root);
	}
	buffer_char(printer->out, '\n');
}

static void write_path(const struct graph_printer *printer, const struct call_path *path)
{
	bool is_folded = printer->options->style == CHAIN_FOLDED;

	buffer_text(printer->out, is_folded ? "" : "           ");
	write_value(printer, path->tally, path->percent);
	for (uint32_t i = 0; i < path->depth; i++) {
		buffer_text(printer->out, !is_folded ? "\n                " : i ? ";" : " ");
		write_frame(printer, path->nodes[i]);
	}
	buffer_text(printer->out, is_folded ? "\n" : "\n\n");
}

void render_call_graph(struct buffer *out, struct report *report, const struct report_table *table,
		       const struct report_row *row, bool uses_colour)
{
	const struct chain_options *options = &report->plan->chains;
	struct graph_printer printer = { out, options, { 0 }, uses_colour };
	struct arena arena = { 0 };
	const struct call_node *root = call_tree_build(report, table, row, options, &arena);

	if (root->child_count && row->graph_column != table->main_column) {
		buffer_text(out, "# Call graph of ");
		escape_text(out, table->events.events[row->graph_column]->name);
		buffer_char(out, '\n');
	}
	if (options->style == CHAIN_FLAT || options->style == CHAIN_FOLDED) {
		struct call_path *paths;
		size_t count = call_tree_paths(root, report_graph_total(report, table, row), options, &paths,
					       &arena);

		for (size_t i = 0; i < count && (!options->print_limit || i < options->print_limit); i++)
			write_path(&printer, &paths[i]);
	} else if (root->child_count) {
		write_graph(&printer, root);
	}
	buffer_deinit(&printer.margin);
	arena_deinit(&arena);
}

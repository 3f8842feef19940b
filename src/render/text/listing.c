/* Listings. Instructions have perf's layout. */
#include <inttypes.h>

#include "render/text/views.h"
#include "view/listing/stream.h"

enum {
	WIDEST_PLACE = 26, /* a longer one pushes its own row's text out, not everyone's */
	DEEPEST_BARS = 6,
	RULE_WIDTH = 100,
	JUMPS_WIDTH = 3,
};

struct listing_printer {
	struct listing_style style;
	struct row_options rows;
	bool uses_colour;

	/* Of one listing. */
	struct buffer *out;
	const struct listing_costs *costs;
	int gutter_width, bytes_width, bars_width;
	struct cells cells;
	struct buffer no_figures[2]; /* what most rows begin with, by whether they are instructions */
};

static void flush_cells(struct listing_printer *printer)
{
	print_cells(printer->out, &printer->cells, printer->uses_colour);
}

static void print_figures(struct listing_printer *printer, const struct listing_row *row)
{
	struct buffer *out = printer->out;
	struct buffer *known = listing_row_has_figures(printer->costs, row)
				       ? NULL
				       : &printer->no_figures[row->kind == ROW_LINE];
	size_t start = out->size;

	if (known && known->size) {
		buffer_add(out, known->data, known->size);
		return;
	}
	listing_figure_cells(&printer->cells, printer->costs, row, &printer->style);
	flush_cells(printer);
	buffer_text(out, printer->style.has_labels ? " " : ": ");
	if (known)
		buffer_add(known, out->data + start, out->size - start);
}

/* A source line's place, or an instruction's address or label. */
static void print_gutter(struct listing_printer *printer, const struct listing_row *row)
{
	const struct listing *listing = printer->costs->listing;
	bool is_line = row->kind == ROW_LINE;
	bool hides_place =
		printer->style.line_numbers == CHOICE_NO && row->kind == ROW_SOURCE && row->source->text.size;

	if (printer->style.counts_jumps)
		buffer_printf(printer->out, "%*.0u", JUMPS_WIDTH,
			      is_line ? listing->lines[row->index].jumps_here : 0);
	if (is_line && !style_uses_offsets(&printer->style)) {
		buffer_hex(printer->out, listing->lines[row->index].insn->address, printer->gutter_width - 1);
		buffer_text(printer->out, ":  ");
	} else if (is_line && line_shows_address(&listing->lines[row->index], &printer->style)) {
		listing_label(cell_add(&printer->cells, CELL_NUMBER, .width = printer->gutter_width - 1),
			      listing, row->index);
		flush_cells(printer);
		buffer_text(printer->out, ":  ");
	} else if (row->kind == ROW_SOURCE && !hides_place) {
		note_source_place(cell_add(&printer->cells, CELL_TEXT, STYLE_SOURCE,
					   .gap = printer->gutter_width - source_place_width(row->source)),
				  row->source);
		flush_cells(printer);
		buffer_text(printer->out, "  ");
	} else {
		buffer_repeat(printer->out, ' ', printer->gutter_width + 2);
	}
}

/* What stands between the gutter and the words: bytes, a bar for each loop, and an arrow. */
static void print_lead(struct listing_printer *printer, const struct listing_row *row)
{
	static const char *const arrows[] = { [ARROW_NONE] = "  ",
					      [ARROW_UP] = "↑ ",
					      [ARROW_DOWN] = "↓ ",
					      [ARROW_OUT] = "→ ",
					      [ARROW_BACK] = "← " };
	const struct listing *listing = printer->costs->listing;
	struct buffer *out = printer->out;
	size_t start = out->size;

	if (printer->bytes_width && row->kind == ROW_LINE)
		buffer_bytes(out, listing->lines[row->index].bytes, " ");
	if (printer->bytes_width)
		buffer_repeat(out, ' ', printer->bytes_width - (ptrdiff_t)(out->size - start));
	if (!printer->style.has_labels || printer->style.by_source)
		return;
	int depth = MIN(listing_row_depth(listing, row), printer->bars_width);
	for (int i = 1; i <= depth; i++)
		buffer_text(out, i < depth		     ? "│"
				 : row->kind == ROW_LOOP     ? "┌"
				 : row->kind == ROW_LOOP_END ? "└"
							     : "│");
	buffer_repeat(out, ' ', printer->bars_width - depth);
	buffer_text(out, arrows[row->kind == ROW_LINE ? line_arrow_of(listing, row->index) : ARROW_NONE]);
}

static void print_explanation(struct listing_printer *printer, uint32_t line)
{
	const struct listing_row blank = { ROW_SOURCE, .index = line };

	for (const char *step = printer->costs->listing->lines[line].explanation, *end;
	     step && (end = strchr(step, '\n')); step = end + 1) {
		print_figures(printer, &blank);
		print_gutter(printer, &(struct listing_row){ .kind = ROW_FOLD });
		print_lead(printer, &blank);
		buffer_printf(cell_add(&printer->cells, CELL_TEXT, STYLE_FAINT), "    # %.*s",
			      (int)(end - step), step);
		flush_cells(printer);
		print_line_end(printer->out);
	}
}

static void print_row(struct listing_printer *printer, const struct listing_row *row)
{
	print_figures(printer, row);
	if (row->kind != ROW_PART) {
		print_gutter(printer, row);
		print_lead(printer, row);
	}
	listing_word_cells(&printer->cells, printer->costs, row, &printer->style);
	flush_cells(printer);
	print_line_end(printer->out);
	if (row->kind == ROW_LINE)
		print_explanation(printer, row->index);
}

static void print_column_titles(struct listing_printer *printer)
{
	listing_figure_cells(&printer->cells, printer->costs, &(struct listing_row){ 0 }, &printer->style);
	print_cells(printer->out, cells_to_titles(&printer->cells), false);
}

static void print_unoptimised(struct listing_printer *printer)
{
	if (printer->costs->listing->is_unoptimised)
		print_line(printer->out, "# " UNOPTIMISED_WORDS ". " UNOPTIMISED_REMEDY ".");
}

static void print_heading(struct listing_printer *printer, struct arena *arena)
{
	const struct listing_costs *costs = printer->costs;
	const struct image *image = costs->listing->function.image;
	const char *events = events_title(costs->events.events, costs->events.count, arena),
		   *percent = percent_type_name(printer->style.percent);
	struct tally total = costs->of_function[costs->samples_column];
	struct buffer *out = printer->out;

	if (printer->style.has_labels) {
		print_line(out,
			   "Samples: %" PRIu64 "  of event%s '%s', Event count (approx.): %" PRIu64
			   ", [percent: %s%s]",
			   total.samples, plural(costs->events.count), events, total.period, percent,
			   costs->counts_branch_ends ? ", of branch ends" : "");
		print_line(out, "%s() %s", costs->listing->name, image->request.path);
		listing_title_cells(&printer->cells, costs, &printer->style);
		print_cell_line(out, &printer->cells, printer->uses_colour);
		print_unoptimised(printer);
		print_column_titles(printer);
		print_line_end(out);
		return;
	}
	print_column_titles(printer);
	buffer_text(out, "|\t");
	print_line(out, "Source code & Disassembly of %s for %s (%" PRIu64 " %s, percent: %s)",
		   costs->listing->lister->options.full_paths ? image->request.path : image->name, events,
		   total.samples, costs->counts_branch_ends ? "branch ends" : "samples", percent);
	print_rule(out, '-', RULE_WIDTH);
	print_figures(printer, &(struct listing_row){ 0 });
	listing_title_cells(&printer->cells, costs, &printer->style);
	print_cell_line(out, &printer->cells, printer->uses_colour);
	print_unoptimised(printer);
}

static void print_hot_lines(struct listing_printer *printer, struct listing_rows rows)
{
	print_line(printer->out, "Sorted summary for file %s",
		   printer->costs->listing->function.image->request.path);
	buffer_text(printer->out, "----------------------------------------------\n\n");
	array_for_each (row, rows.items, rows.count) {
		listing_cost_cells(&printer->cells, printer->costs, row->tallies, false, &printer->style);
		note_source_place(cell_add(&printer->cells, CELL_TEXT, STYLE_SOURCE), row->source);
		print_cell_line(printer->out, &printer->cells, printer->uses_colour);
	}
	buffer_char(printer->out, '\n');
}

static void print_listing(const void *context, struct buffer *out, UNUSED size_t index,
			  const struct listing_costs *costs, struct arena *arena)
{
	struct listing_printer printer = *(const struct listing_printer *)context;
	const struct listing *listing = costs->listing;

	printer.style.by_source &= listing->source_count > 0; /* code without lines has no source to go by */
	struct listing_rows rows =
		(printer.style.by_source ? listing_source_rows : listing_rows)(costs, printer.rows, arena);
	struct listing_widths widths = listing_widths_of(listing, rows, &printer.style);
	printer.out = out;
	printer.costs = costs;
	printer.gutter_width =
		MAX(printer.style.by_source ? 0 : widths.address + 3,
		    listing->lister->options.full_paths ? widths.place : MIN(widths.place, WIDEST_PLACE));
	printer.bytes_width = widths.bytes;
	printer.bars_width = MIN(widths.loops, DEEPEST_BARS);
	if (printer.style.shows_places)
		print_hot_lines(&printer, listing_hot_lines(costs, arena));
	print_heading(&printer, arena);
	for (size_t i = 0; i < rows.count; i++)
		print_row(&printer, &rows.items[i]);
	buffer_char(out, '\n');
	cells_deinit(&printer.cells);
	buffer_deinit(&printer.no_figures[false]);
	buffer_deinit(&printer.no_figures[true]);
}

static void print_left_out(struct buffer *out, const struct selection *selection, uint64_t samples,
			   const char *why)
{
	if (samples)
		print_line(out, "# Not listed: %" PRIu64 " samples (%.2f%%) %s.", samples,
			   selection_share(selection, samples), why);
}

void render_listings(struct output *output, struct lister *lister, const struct selection *selection,
		     struct row_options rows, const struct listing_style *style)
{
	const struct listing_printer printer = { *style, rows, .uses_colour = output->uses_colour };

	render_counter_legend(&output->text, lister->profile);
	if (lister->skid_note)
		print_line(&output->text, "# Skid: %s", lister->skid_note);
	listings_stream(lister, selection, print_listing, &printer, output_sink(output));
	print_left_out(&output->text, selection, selection->unlisted_samples,
		       "in code that has no symbol, or was not found");
	print_left_out(&output->text, selection, selection->hidden_samples,
		       "in functions under the percent limit");
}

#include "render/text/types.h"

#include <inttypes.h>

#include "render/escape.h"
#include "render/text/colour.h"

enum { CELL_WIDTH = 8, PERIOD_WIDTH = 13, PLACE_WIDTH = 9, INDENT = 4, RULE_WIDTH = 78, USES_SHOWN = 5 };

struct types_printer {
	struct buffer *out;
	const struct types_style *style;
	bool uses_colour;
	unsigned cache_line;
	const struct type_section *section;
	const struct hot_type *type;
	uint64_t line; /* the cache line that the last row began in */
};

static int cell_width(const struct types_printer *page)
{
	return page->style->shows_period ? PERIOD_WIDTH : CELL_WIDTH;
}

static void write_cell(struct types_printer *page, struct tally part, double percent, enum colour colour)
{
	buffer_char(page->out, ' ');
	colour_begin(page->out, page->uses_colour, colour);
	if (page->style->shows_period || page->style->shows_samples)
		buffer_decimal(page->out, page->style->shows_period ? part.period : part.samples,
			       cell_width(page) - 1);
	else
		buffer_hundredths(page->out, percent, cell_width(page) - 1);
	colour_end(page->out, page->uses_colour, colour);
}

static void write_part(struct types_printer *page, uint32_t event, struct tally part)
{
	if (part.samples)
		write_cell(page, part, hot_type_percent(page->type, event, part), COLOUR_NONE);
	else
		buffer_repeat(page->out, ' ', cell_width(page));
}

static void write_costs(struct types_printer *page, const struct data_cost *costs)
{
	for (uint32_t i = 0; i < page->section->events.count; i++) {
		double percent = hot_type_percent(page->type, i, costs[i].all);

		write_cell(page, costs[i].all, percent, colour_of_percent(percent));
		write_part(page, i, costs[i].reads);
		write_part(page, i, costs[i].writes);
		if (page->section->has_weights && costs[i].weight)
			buffer_printf(page->out, " %*.1f", cell_width(page) - 1,
				      (double)costs[i].weight / (double)costs[i].all.samples);
		else if (page->section->has_weights)
			buffer_repeat(page->out, ' ', cell_width(page));
	}
}

static ptrdiff_t costs_width(const struct types_printer *page)
{
	return (ptrdiff_t)page->section->events.count * (3 + page->section->has_weights) * cell_width(page);
}

/* Up to the text of a line that has no numbers. */
static void write_margin(struct types_printer *page, uint32_t depth)
{
	buffer_repeat(page->out, ' ', costs_width(page) + 2 * PLACE_WIDTH + 2 + INDENT * depth);
}

static void write_place(struct types_printer *page, const struct outline_row *row)
{
	buffer_printf(page->out, " %#*" PRIx64 " %#*" PRIx64 "  ", PLACE_WIDTH - 1, row->offset,
		      PLACE_WIDTH - 1, row->size);
	buffer_repeat(page->out, ' ', INDENT * row->depth);
}

static void write_boundary(struct types_printer *page, const struct outline_row *row)
{
	uint64_t line = row->offset / page->cache_line, past = row->offset % page->cache_line;

	if (line == page->line)
		return;
	page->line = line;
	write_margin(page, row->depth);
	colour_begin(page->out, page->uses_colour, COLOUR_FAINT);
	buffer_printf(page->out, "/* --- cache line %" PRIu64, line);
	if (past)
		buffer_printf(page->out, ", from %" PRIu64 " byte%s back", past, past == 1 ? "" : "s");
	buffer_text(page->out, " --- */");
	colour_end(page->out, page->uses_colour, COLOUR_FAINT);
	buffer_char(page->out, '\n');
}

static void write_hole(struct types_printer *page, const struct outline_row *row)
{
	buffer_repeat(page->out, ' ', costs_width(page));
	write_place(page, row);
	colour_begin(page->out, page->uses_colour, COLOUR_FAINT);
	buffer_text(page->out, row->kind == OUTLINE_HOLE ? "/* hole */" : "/* padding */");
	colour_end(page->out, page->uses_colour, COLOUR_FAINT);
	buffer_char(page->out, '\n');
}

static double largest_percent(const struct types_printer *page, const struct data_cost *costs)
{
	double largest = 0;

	for (uint32_t i = 0; i < page->section->events.count; i++)
		largest = MAX(largest, hot_type_percent(page->type, i, costs[i].all));
	return largest;
}

static void write_use(struct types_printer *page, const struct member_use *use)
{
	struct buffer *out = page->out;

	for (uint32_t i = 0; i < page->section->events.count; i++) {
		struct tally all = use->costs[i].all;

		if (page->style->shows_period || page->style->shows_samples)
			buffer_printf(out, "%" PRIu64 " ",
				      page->style->shows_period ? all.period : all.samples);
		else
			buffer_printf(out, "%.2f%% ", hot_type_percent(page->type, i, all));
	}
	buffer_text(out, "in ");
	escape_name(out, use->function);
	if (use->file) {
		buffer_text(out, " at ");
		escape_text(out, use->file);
		buffer_printf(out, ":%u", use->line.line);
	}
	if (use->inlined) {
		buffer_text(out, " (inlined ");
		escape_name(out, use->inlined);
		buffer_char(out, ')');
	}
}

static void begin_remark(struct types_printer *page, uint32_t depth)
{
	write_margin(page, depth + 1);
	colour_begin(page->out, page->uses_colour, COLOUR_SOURCE);
	buffer_text(page->out, "// ");
}

static void end_remark(struct types_printer *page)
{
	colour_end(page->out, page->uses_colour, COLOUR_SOURCE);
	buffer_char(page->out, '\n');
}

static void write_levels(struct types_printer *page, const struct member_costs *member)
{
	uint64_t samples = 0;

	for (uint32_t i = 0; i < member->level_count; i++)
		samples += member->levels[i].samples;
	for (uint32_t i = 0; i < member->level_count; i++)
		buffer_printf(page->out, "%s%s %.1f%%", i ? ", " : "", member->levels[i].name,
			      percent_of((double)member->levels[i].samples, (double)samples));
}

static void write_remarks(struct types_printer *page, const struct member_costs *member, uint32_t depth)
{
	uint32_t shown = 0;

	if (largest_percent(page, member->costs) < WARM_PERCENT)
		return;
	if (member->level_count) {
		begin_remark(page, depth);
		write_levels(page, member);
		end_remark(page);
	}
	for (; shown < MIN(member->use_count, USES_SHOWN); shown++) {
		if (shown && largest_percent(page, member->uses[shown].costs) < WARM_PERCENT)
			break;
		begin_remark(page, depth);
		write_use(page, &member->uses[shown]);
		end_remark(page);
	}
	if (shown < member->use_count) {
		begin_remark(page, depth);
		buffer_printf(page->out, "and %u more", member->use_count - shown);
		end_remark(page);
	}
}

static void write_row(struct types_printer *page, uint32_t index)
{
	const struct outline_row *rows = page->type->outline.rows, *row = &rows[index];
	const struct member_costs *member = &page->type->members[index];
	bool is_open = row->end > index + 1;

	if (page->style->skips_empty && !member_is_sampled(page->section, member))
		return;
	write_boundary(page, row);
	if (!row->type) {
		write_hole(page, row);
		return;
	}
	write_costs(page, member->costs);
	write_place(page, row);
	buffer_text(page->out, row->kind == OUTLINE_BASE ? "/* base */ " : "");
	escape_text(page->out, row->declaration);
	buffer_text(page->out, is_open ? " {\n" : ";\n");
	write_remarks(page, member, row->depth);
	for (uint32_t inner = index + 1; inner < row->end; inner = rows[inner].end)
		write_row(page, inner);
	if (is_open) {
		write_margin(page, row->depth);
		buffer_text(page->out, "};\n");
	}
}

static void write_titles(struct types_printer *page)
{
	const char *measure = page->style->shows_period	   ? "Period"
			      : page->style->shows_samples ? "Samples"
							   : "Percent";
	const char *const titles[] = { measure, "Reads", "Writes", "Latency" };

	for (uint32_t i = 0; i < page->section->events.count; i++)
		for (int title = 0; title < 3 + page->section->has_weights; title++)
			buffer_printf(page->out, "%*s", cell_width(page), titles[title]);
	buffer_printf(page->out, "%*s%*s  field\n", PLACE_WIDTH, "offset", PLACE_WIDTH, "size");
}

static void write_shares(struct types_printer *page, uint32_t event, struct tally part)
{
	buffer_printf(page->out, "%s%.2f%%", event ? " / " : "",
		      percent_of((double)part.period, (double)page->section->totals[event].period));
}

static void write_type(struct types_printer *page)
{
	const struct hot_type *type = page->type;
	struct buffer *out = page->out;
	uint64_t samples = 0;

	for (uint32_t i = 0; i < page->section->events.count; i++)
		samples += type->members[0].costs[i].all.samples;
	buffer_text(out, "Annotate type: '");
	escape_text(out, type->type->name);
	buffer_text(out, "' in ");
	escape_text(out, type->image->request.path);
	buffer_printf(out, " (%" PRIu64 " samples, ", samples);
	for (uint32_t i = 0; i < page->section->events.count; i++)
		write_shares(page, i, type->members[0].costs[i].all);
	buffer_text(out, "):\n");
	for (uint32_t i = 0; page->section->events.count > 1 && i < page->section->events.count; i++) {
		buffer_printf(out, " event[%u] = ", i);
		escape_text(out, page->section->events.events[i]->name);
		buffer_char(out, '\n');
	}
	buffer_repeat(out, '=', RULE_WIDTH);
	buffer_char(out, '\n');
	write_titles(page);
	page->line = 0;
	write_row(page, 0);
	buffer_char(out, '\n');
}

static void write_preamble(struct types_printer *page, const char *skid_note)
{
	const struct type_section *section = page->section;
	struct buffer *out = page->out;

	buffer_text(out, "# Samples of '");
	escape_text(out, section->title);
	buffer_text(out, "':\n");
	for (enum access_class each = 0; each < CLASS_COUNT; each++) {
		uint64_t samples = 0;

		for (uint32_t i = 0; i < section->events.count; i++)
			samples += section->classes[each][i].samples;
		if (!samples && each != CLASS_TYPED)
			continue;
		buffer_printf(out, "#   %-20s",
			      each == CLASS_TYPED
				      ? "with a type"
				      : data_access_type_name(&(struct data_access){ .class = each }));
		for (uint32_t i = 0; i < section->events.count; i++)
			write_shares(page, i, section->classes[each][i]);
		buffer_char(out, '\n');
	}
	if (skid_note)
		buffer_printf(out, "# Skid: %s\n", skid_note);
	if (section->hidden_types)
		buffer_printf(out, "# Types under --percent-limit, not shown: %zu\n", section->hidden_types);
	buffer_char(out, '\n');
}

void render_types(struct output *output, const struct type_view *view, const struct types_style *style)
{
	struct types_printer page = { &output->text, style, output->uses_colour, view->cache_line,
				      .line = 0 };

	for (size_t i = 0; i < view->section_count; i++) {
		page.section = &view->sections[i];
		if (!style->is_quiet)
			write_preamble(&page, view->skid_note);
		for (size_t type = 0; type < page.section->type_count && output_trickle(output); type++) {
			page.type = &page.section->types[type];
			write_type(&page);
		}
	}
}

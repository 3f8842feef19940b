#include "view/types/cells.h"

#include <inttypes.h>

enum { COST_WIDTH = 7, PERIOD_WIDTH = 12, PLACE_WIDTH = 8, INDENT = 4, CLASS_WIDTH = 20, USES_SHOWN = 5 };

static void word_part(struct buffer *out, const struct types_style *style, struct tally part, double percent,
		      int width)
{
	if (style->shows_period || style->shows_samples)
		buffer_decimal(out, style->shows_period ? part.period : part.samples, width);
	else
		buffer_hundredths(out, percent, width);
}

void member_cost_cells(struct cells *cells, const struct shown_type *type, const struct data_cost *costs)
{
	const struct types_style *style = &type->style;
	const char *const titles[] = { style->shows_period    ? "Period"
				       : style->shows_samples ? "Samples"
							      : "Percent",
				       "Reads", "Writes" };
	int width = style->shows_period ? PERIOD_WIDTH : COST_WIDTH;

	for (uint32_t event = 0; event < (type->section ? type->section->events.count : 1); event++) {
		struct data_cost cost = costs ? costs[event] : (struct data_cost){ 0 };
		const struct tally parts[] = { cost.all, cost.reads, cost.writes };

		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			double percent = costs ? hot_type_percent(type->hot, event, parts[i]) : 0;
			struct buffer *text = cell_add(cells, i ? CELL_NUMBER : CELL_SHARE,
						       i ? STYLE_PLAIN : style_of_percent(percent), titles[i],
						       width, 1, percent);

			if (costs && (!i || parts[i].samples))
				word_part(text, style, parts[i], percent, width);
		}
		if (type->section && type->section->has_weights)
			cell_add(cells, CELL_NUMBER, .title = "Latency", width, 1);
		if (cost.weight)
			buffer_printf(&cells->text, "%.1f",
				      (double)cost.weight / (double)MAX(cost.all.samples, 1));
	}
}

/* Blank if `row` is NULL. Returns the buffer for what follows. */
static struct buffer *add_place_cells(struct cells *cells, const struct outline_row *row, uint32_t depth,
				      enum style style)
{
	const char *format = row ? "%#" PRIx64 : "";

	buffer_printf(cell_add(cells, CELL_NUMBER, .title = "offset", PLACE_WIDTH, 1), format,
		      row ? row->offset : 0);
	buffer_printf(cell_add(cells, CELL_NUMBER, .title = "size", PLACE_WIDTH, 1), format,
		      row ? row->size : 0);
	return cell_add(cells, CELL_TEXT, style, "field", .gap = 2 + INDENT * (int)depth);
}

void member_cells(struct cells *cells, const struct shown_type *type, uint32_t index)
{
	const struct outline_row *row = &type->outline->rows[index];

	assert(!type->hot || type->hot->outline.count == type->outline->count);
	member_cost_cells(cells, type, type->hot && row->type ? type->hot->members[index].costs : NULL);
	struct buffer *text = add_place_cells(cells, row, row->depth, row->type ? STYLE_PLAIN : STYLE_FAINT);
	buffer_text(text, row->kind == OUTLINE_BASE ? "/* base */ " : "");
	buffer_text(text, row->type		      ? row->declaration
			  : row->kind == OUTLINE_HOLE ? "/* hole */"
						      : "/* padding */");
}

struct buffer *member_remark_cells(struct cells *cells, const struct shown_type *type, uint32_t depth,
				   enum style style)
{
	member_cost_cells(cells, type, NULL);
	return add_place_cells(cells, NULL, depth, style);
}

void cache_line_cells(struct cells *cells, const struct shown_type *type, uint32_t index, unsigned cache_line)
{
	const struct outline_row *row = &type->outline->rows[index];
	struct buffer *text = member_remark_cells(cells, type, row->depth, STYLE_FAINT);
	uint64_t past = row->offset % cache_line;

	buffer_printf(text, "/* --- cache line %" PRIu64, row->offset / cache_line);
	if (past)
		buffer_printf(text, ", from %" PRIu64 " byte%s back", past, plural(past));
	buffer_text(text, " --- */");
}

void word_use_place(struct buffer *out, const struct member_use *use)
{
	buffer_text(out, "in ");
	word_name(out, use->function);
	if (use->file)
		buffer_printf(out, " at %s:%u", use->file, use->line.line);
	if (use->inlined) {
		buffer_text(out, " (inlined ");
		word_name(out, use->inlined);
		buffer_char(out, ')');
	}
}

static bool is_cold(const struct shown_type *type, const struct data_cost *costs)
{
	for (uint32_t i = 0; i < type->section->events.count; i++)
		if (hot_type_percent(type->hot, i, costs[i].all) >= WARM_PERCENT)
			return false;
	return true;
}

static void word_levels(struct buffer *out, const struct member_costs *member)
{
	uint64_t samples = 0;

	vec_for_each (level, &member->levels)
		samples += level->samples;
	vec_for_each (level, &member->levels)
		buffer_printf(out, "%s%s %.1f%%", level > member->levels.items ? ", " : "", level->name,
			      percent_of(level->samples, samples));
}

void member_note_cells(struct cells *cells, const struct shown_type *type, uint32_t index)
{
	const struct member_costs *member = &type->hot->members[index];
	const struct types_style *style = &type->style;
	uint32_t shown = 0;

	if (is_cold(type, member->costs))
		return;
	if (member->levels.count)
		word_levels(cell_add(cells, CELL_TEXT, STYLE_SOURCE), member);
	for (; shown < MIN(member->use_count, USES_SHOWN) &&
	       !(shown && is_cold(type, member->uses[shown].costs));
	     shown++) {
		const struct member_use *use = &member->uses[shown];
		struct buffer *text = cell_add(cells, CELL_TEXT, STYLE_SOURCE);

		for (uint32_t i = 0; i < type->section->events.count; i++) {
			word_part(text, style, use->costs[i].all,
				  hot_type_percent(type->hot, i, use->costs[i].all), 0);
			buffer_text(text, style->shows_period || style->shows_samples ? " " : "% ");
		}
		word_use_place(text, use);
	}
	if (shown < member->use_count)
		buffer_printf(cell_add(cells, CELL_TEXT, STYLE_SOURCE), "and %u more",
			      member->use_count - shown);
}

void word_type_cost_with(struct buffer *out, const struct type_section *section, const struct hot_type *type,
			 const char *between)
{
	const struct data_cost *costs = type->members->costs;
	uint64_t samples = 0;

	for (uint32_t i = 0; i < section->events.count; i++)
		samples += costs[i].all.samples;
	buffer_printf(out, "%" PRIu64 " samples", samples);
	for (uint32_t i = 0; i < section->events.count; i++)
		buffer_printf(out, "%s%.2f%%", i ? " / " : between,
			      section_percent(section, i, costs[i].all));
}

void access_class_cells(struct cells *cells, const struct type_section *section, bool with_typed)
{
	for (enum access_class each = 0; each < CLASS_COUNT; each++) {
		const struct tally *tallies = section->classes[each];
		bool is_shown = each == CLASS_TYPED;

		for (uint32_t i = 0; i < section->events.count; i++)
			is_shown |= tallies[i].samples > 0;
		if (!is_shown || (each == CLASS_TYPED && !with_typed))
			continue;
		buffer_text(cell_add(cells, CELL_TEXT, .width = CLASS_WIDTH),
			    each == CLASS_TYPED
				    ? "with a type"
				    : data_access_type_name(&(struct data_access){ .class = each }));
		struct buffer *text =
			cell_add(cells, CELL_SHARE, .percent = section_percent(section, 0, *tallies));
		for (uint32_t i = 0; i < section->events.count; i++)
			buffer_printf(text, "%s%.2f%%", i ? " / " : "",
				      section_percent(section, i, tallies[i]));
	}
}

void hot_type_cells(struct cells *cells, const struct type_section *section, const struct hot_type *type)
{
	const struct data_cost *cost = type ? type->members->costs : NULL;
	double percent = cost ? section_percent(section, 0, cost->all) : 0;

	word_percent(cell_add(cells, CELL_SHARE, style_of_percent(percent), "Overhead", .percent = percent),
		     percent);
	word_percent(cell_add(cells, CELL_NUMBER, .title = "Reads"),
		     cost ? section_percent(section, 0, cost->reads) : 0);
	word_percent(cell_add(cells, CELL_NUMBER, .title = "Writes"),
		     cost ? section_percent(section, 0, cost->writes) : 0);
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "Size"), type ? type->type->size : 0, 0);
	buffer_text(cell_add(cells, CELL_NAME, .title = "Type"), type ? type->type->name : "");
	buffer_text(cell_add(cells, CELL_PATH, .title = "Shared Object"), type ? type->image->name : "");
}

#include "render/text/layout.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/escape.h"
#include "render/text/colour.h"

enum { TEXT_WIDTH = 100, REGIONS_SHOWN = 8, NAMES_SHOWN = 8, PARTIES_SHOWN = 16, DECLARATION_WIDTH = 40 };

/* A large program has many hot structs; only the first few get all their members listed. */
enum { ORDERS_SHOWN = 3 };

struct layout_printer {
	struct buffer *out;
	unsigned cache_line;
	bool uses_colour;
};

static void write_paragraph(const struct layout_printer *page, const char *text, enum colour colour)
{
	while (*text) {
		size_t length = strlen(text);

		for (size_t at = TEXT_WIDTH; length > TEXT_WIDTH && at; at--)
			length = text[at] == ' ' ? at : length;
		buffer_text(page->out, "  ");
		colour_begin(page->out, page->uses_colour, colour);
		escape_sized(page->out, text, length);
		colour_end(page->out, page->uses_colour, colour);
		buffer_char(page->out, '\n');
		text += length + (text[length] == ' ');
	}
}

static void write_title(const struct layout_printer *page, const char *title, double percent,
			uint64_t samples)
{
	colour_begin(page->out, page->uses_colour, COLOUR_BOLD);
	escape_text(page->out, title);
	colour_end(page->out, page->uses_colour, COLOUR_BOLD);
	buffer_printf(page->out, ": %.2f%%, %" PRIu64 " sample%s", percent, samples, samples == 1 ? "" : "s");
}

static void write_place(struct buffer *out, const char *before, struct source_location place)
{
	if (!place.file)
		return;
	buffer_text(out, before);
	escape_text(out, path_base(place.file->path));
	buffer_printf(out, ":%u", place.line);
}

static void write_region(struct buffer *out, const struct layout_region *region, bool has_changed)
{
	buffer_printf(out, "  %6.2f%%  %4.0f (%4.1f)", region->percent, region->before.aligned,
		      region->before.average);
	if (has_changed)
		buffer_printf(out, "  %4.0f (%4.1f)", region->after.aligned, region->after.average);
	buffer_text(out, "  ");
	escape_name(out, region->code.function);
	if (region->is_loop) {
		buffer_text(out, ", loop");
		write_place(out, " at ", region->code.line);
	}
	buffer_text(out, region->has_callees ? ", with its callees:" : ":");
	for (uint32_t i = 0; i < MIN(region->members.count, NAMES_SHOWN); i++) {
		buffer_text(out, i ? ", " : " ");
		escape_text(out, region->members.names[i]);
	}
	if (region->members.count > NAMES_SHOWN)
		buffer_printf(out, " and %u more", region->members.count - NAMES_SHOWN);
	buffer_char(out, '\n');
}

static void write_regions(struct buffer *out, const struct layout_type *type, bool has_changed)
{
	buffer_printf(out, "\n  %7s  %11s%s  Code, and the members that it uses\n", "Cost", "Lines today",
		      has_changed ? "  Lines after" : "");
	for (size_t i = 0; i < MIN(type->regions.count, REGIONS_SHOWN); i++)
		write_region(out, &type->regions.items[i], has_changed);
	if (type->regions.count > REGIONS_SHOWN)
		buffer_printf(out, "  and %zu more\n", type->regions.count - REGIONS_SHOWN);
}

static void write_member(const struct layout_printer *page, const struct layout_member *member)
{
	struct buffer *out = page->out;
	enum colour colour = member->is_hot ? COLOUR_HOT : COLOUR_NONE;

	buffer_printf(out, "  %7" PRIu64 " %7" PRIu64 " %6" PRIu64 "  ", member->offset, member->old_offset,
		      member->size);
	colour_begin(out, page->uses_colour, colour);
	ptrdiff_t width = (ptrdiff_t)escape_text(out, member->declaration);
	colour_end(out, page->uses_colour, colour);
	if (member->is_hot || member->held || member->alignment)
		buffer_repeat(out, ' ', DECLARATION_WIDTH - width);
	buffer_text(out, member->is_hot ? "  hot" : "");
	if (member->alignment)
		buffer_printf(out, "  alignas(%u)", member->alignment);
	if (member->held)
		buffer_printf(out, "  stays: %s", member->held);
	buffer_char(out, '\n');
}

static void write_members(const struct layout_printer *page, const struct layout_type *type)
{
	uint64_t line = 0;

	buffer_printf(page->out, "\n  %7s %7s %6s  Member\n", "Offset", "Today", "Size");
	vec_for_each (member, &type->members) {
		if (member->offset / page->cache_line != line) {
			line = member->offset / page->cache_line;
			colour_begin(page->out, page->uses_colour, COLOUR_FAINT);
			buffer_printf(page->out, "%26s--- cache line %" PRIu64 " ---", "", line);
			colour_end(page->out, page->uses_colour, COLOUR_FAINT);
			buffer_char(page->out, '\n');
		}
		write_member(page, member);
	}
	buffer_printf(page->out,
		      "  Size %" PRIu64 " -> %" PRIu64 " bytes, holes %" PRIu64 " -> %" PRIu64 " bytes\n",
		      type->before.size, type->after.size, type->before.holes, type->after.holes);
}

static void write_type(const struct layout_printer *page, const struct layout_type *type, bool with_members)
{
	bool has_changed = verdict_changes_layout(type->verdict);

	write_title(page, type->name, type->percent, type->samples);
	buffer_printf(page->out, "; %" PRIu64 " bytes, %" PRIu64 " in holes", type->before.size,
		      type->before.holes);
	write_place(page->out, "; ", type->declaration.place);
	buffer_char(page->out, '\n');
	write_paragraph(page, type->summary, has_changed ? COLOUR_NOTE : COLOUR_NONE);
	if (type->regions.count && type->verdict != VERDICT_TOO_FEW_SAMPLES)
		write_regions(page->out, type, has_changed);
	if (has_changed && with_members)
		write_members(page, type);
	else if (has_changed)
		buffer_text(page->out, "\n  Name the type to see its new order.\n");
	vec_for_each (note, &type->notes) {
		buffer_char(page->out, '\n');
		write_paragraph(page, note->text, COLOUR_NONE);
	}
	buffer_char(page->out, '\n');
}

static void write_party(struct buffer *out, const struct layout_party *row, const struct shared_line *line)
{
	const struct party *party = row->party;

	buffer_printf(out, "  %6.2f%% %7" PRIu64 "  %-6s  %-5s", party->heat, party->address - line->address,
		      party->writes ? "writes" : "reads", party->is_truly_shared ? "true" : "false");
	if (line->hitm_samples)
		buffer_printf(out, " %6" PRIu64, party->hitm_samples);
	buffer_printf(out, " %8u  ", party->tid);
	escape_text(out, row->data);
	buffer_text(out, ", by ");
	escape_text(out, row->thread);
	buffer_text(out, " in ");
	escape_name(out, row->code.function);
	write_place(out, " at ", row->code.line);
	buffer_char(out, '\n');
}

static void write_line(const struct layout_printer *page, const struct layout_line *row)
{
	const struct shared_line *line = row->line;
	struct buffer *out = page->out;

	write_title(page, row->title, line->heat, line->samples);
	if (line->hitm_samples)
		buffer_printf(out, ", %" PRIu64 " HITM", line->hitm_samples);
	buffer_printf(out, "; the cache line at %#" PRIx64, line->address);
	if (line->line_count > 1)
		buffer_printf(out, " and %u like it", line->line_count - 1);
	buffer_char(out, '\n');
	write_paragraph(page, row->remedy, COLOUR_NOTE);
	buffer_printf(out, "\n  %7s %7s  Access  Kind %s %8s  Data and code\n", "Cost", "Offset",
		      line->hitm_samples ? "   HITM" : "", "Thread");
	for (size_t i = 0; i < MIN(line->parties.count, PARTIES_SHOWN); i++)
		write_party(out, &row->parties[i], line);
	if (line->parties.count > PARTIES_SHOWN)
		buffer_printf(out, "  and %zu more\n", line->parties.count - PARTIES_SHOWN);
	buffer_char(out, '\n');
}

void render_layout(struct buffer *out, const struct layout_view *view, bool uses_colour)
{
	const struct layout_printer page = { out, view->cache_line, uses_colour };
	unsigned orders = 0;

	vec_for_each (line, &view->lines)
		write_line(&page, line);
	vec_for_each (type, &view->types)
		write_type(&page, type, (orders += verdict_changes_layout(type->verdict)) <= ORDERS_SHOWN);
	if (view->types.count)
		buffer_printf(out,
			      "# Lines are cache lines of %u bytes, of one object that starts on a line (and "
			      "of one that lies anywhere).\n",
			      view->cache_line);
	else if (!view->hidden_types)
		buffer_text(out, "# No struct has samples.\n");
	if (view->hidden_types || view->hidden_lines)
		buffer_printf(out, "# Under --percent-limit, not shown: %zu structs, %zu contended lines.\n",
			      view->hidden_types, view->hidden_lines);
	if (view->sharing_note)
		buffer_printf(out, "# %s\n", view->sharing_note);
}

void render_declaration(struct buffer *out, const char *text, bool keeps_bytes)
{
	while (*text) {
		size_t length = strcspn(text, "\t\r\n");

		if (keeps_bytes)
			escape_controls(out, text, length);
		else
			escape_sized(out, text, length);
		if (text[length] && text[length] != '\r')
			buffer_char(out, text[length]);
		text += length + (text[length] != '\0');
	}
	buffer_char(out, '\n');
}

#include <inttypes.h>

#include "render/escape.h"
#include "render/tui/listing_page.h"
#include "render/tui/type_page.h"
#include "view/listing/notes.h"

enum { BAR_WIDTH = 4, INSTRUCTION_WIDTH = 30, WIDEST_FUNCTION = 32 };

struct use_row {
	struct spot spot; /* a copy, which outlives a refresh */
	const struct member_instruction *instruction;
	const struct member_use *use;
	uint32_t member;
};

struct uses_page {
	struct page page;
	const struct data_type *type;
	uint32_t member;
	const struct hot_type *hot; /* NULL once its samples have faded */
	VEC(struct use_row) rows;
	int function_width;
};

static int hottest_first(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;
	uint64_t first = a->instruction->tallies->period, second = b->instruction->tallies->period;

	if (first != second)
		return COMPARE(second, first);
	return a->spot.address != b->spot.address ? COMPARE(a->spot.address, b->spot.address)
						  : COMPARE(a->member, b->member);
}

static void add_member(struct uses_page *self, uint32_t index)
{
	const struct member_costs *member = &self->hot->members[index];

	for (uint32_t i = 0; i < member->use_count; i++) {
		const struct member_use *use = &member->uses[i];

		for (uint32_t j = 0; j < use->instruction_count; j++)
			vec_push(&self->rows, (struct use_row){ use->instructions[j].spot,
								&use->instructions[j], use, index });
		self->function_width =
			MAX(self->function_width, (int)MIN(escaped_width(use->function), WIDEST_FUNCTION));
	}
}

static void recount(struct page *page)
{
	struct uses_page *self = (struct uses_page *)page;
	struct spot selected = page->selected ? self->rows.items[page->selected].spot : (struct spot){ 0 };

	self->hot = browser_hot_type(page->browser, self->type);
	self->rows.count = page->selected = 0;
	for (uint32_t i = self->member; self->hot && i < self->hot->outline.rows[self->member].end; i++)
		add_member(self, i);
	vec_sort(&self->rows, hottest_first);
	page->row_count = self->rows.count;
	vec_for_each (row, &self->rows)
		if (row->spot.image == selected.image && row->spot.address == selected.address)
			page->selected = (size_t)(row - self->rows.items);
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct uses_page *self = (struct uses_page *)page;
	const char *path = self->hot ? self->hot->outline.rows[self->member].path : NULL;

	pen_printf(pen, STYLE_PLAIN, "%zu sampled instruction%s ", page->row_count,
		   page->row_count == 1 ? " touches" : "s touch");
	if (path && *path) {
		pen_text(pen, STYLE_BOLD, path);
		pen_text(pen, STYLE_PLAIN, " of ");
	}
	pen_text(pen, STYLE_BOLD, self->type->name);
}

static void write_heading(struct page *page, struct pen *pen)
{
	pen_printf(pen, STYLE_BOLD, "Percent %*s     %-*s  %-*s  Source", BAR_WIDTH, "",
		   ((struct uses_page *)page)->function_width, "Function", INSTRUCTION_WIDTH, "Instruction");
}

/* Only the functions of rows that are drawn are decoded. */
static const struct listing_line *add_instruction(struct explorer *explorer, struct spot spot,
						  struct buffer *text)
{
	const struct listing *listing;
	struct error *error = explorer_listing(explorer, spot, &listing);
	uint32_t line = error ? NO_INDEX : function_insn_at(&listing->function, spot.address);

	error_destroy(error);
	if (line == NO_INDEX)
		return NULL;
	note_instruction(text, listing, line, true);
	return &listing->lines[line];
}

static void write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct uses_page *self = (struct uses_page *)page;
	const struct use_row *row = &self->rows.items[index];
	double percent = hot_type_percent(self->hot, 0, *row->instruction->tallies);
	struct buffer text = { 0 };
	const struct listing_line *line = add_instruction(page->browser->explorer, row->spot, &text);

	pen_printf(pen, style_of_percent(percent), "%7.2f ", percent);
	pen_bar(pen, BAR_WIDTH,
		percent_of(percent, hot_type_percent(self->hot, 0, *self->rows.items->instruction->tallies)) /
			100);
	pen_printf(pen, STYLE_NOTE, " %c%c  ", row->instruction->reads ? 'R' : ' ',
		   row->instruction->writes ? 'W' : ' ');
	pen_cell(pen, STYLE_BOLD, self->function_width, row->use->function);
	pen_printf(pen, STYLE_PLAIN, "  %-*s  ", INSTRUCTION_WIDTH, buffer_string(&text));
	if (row->member != self->member && self->hot->outline.rows[row->member].path)
		pen_printf(pen, STYLE_NOTE, "(%s) ", self->hot->outline.rows[row->member].path);
	if (row->use->file)
		pen_printf(pen, STYLE_FAINT, "%s:%u ", row->use->file, row->use->line.line);
	if (line && line->source)
		pen_source(pen, STYLE_SOURCE, without_indent(line->source->text));
	buffer_deinit(&text);
}

static void deinit(struct page *page)
{
	vec_deinit(&((struct uses_page *)page)->rows);
}

static void annotate(struct page *page, UNUSED int key)
{
	if (page->row_count)
		listing_page_open(page->browser, ((struct uses_page *)page)->rows.items[page->selected].spot,
				  true);
}

static const struct binding bindings[] = {
	{ { '\n', 'a', KEY_RIGHT },
	  "Enter a",
	  "annotate",
	  "annotate the function, at this instruction",
	  annotate },
	PAGE_SEARCH_BINDING(page_search),
	PAGE_EVENT_BINDING(page_switch_event),
	{ .act = NULL },
};

static const struct page_kind kind = { "Among a member's instructions",
				       bindings,
				       write_title,
				       write_row,
				       write_heading,
				       .recount = recount,
				       .deinit = deinit };

void uses_page_open(struct browser *browser, const struct data_type *type, uint32_t row)
{
	struct uses_page *self = browser_push(browser, &kind, sizeof *self);

	self->type = type;
	self->member = row;
	self->function_width = (int)strlen("Function");
}

#include "browser/listing/page.h"
#include "browser/types/type_page.h"
#include "render/escape.h"

enum { BAR_WIDTH = 4, WIDEST_INSTRUCTION = 40, WIDEST_FUNCTION = 32 };

/* A row may be known from its samples, from the list of all accesses, or from both. */
struct use_row {
	struct use_key {
		uint32_t image, member;
		uint64_t address;
	} key;
	struct listed_access listed;
	const char *function;
	struct tally tally;
};

struct uses_page {
	struct page page;
	const struct data_type *type;
	const struct outline *outline;
	uint32_t member;
	const struct hot_type *hot; /* NULL if it has no samples */
	VEC(struct use_row) rows;
	size_t sampled_count;
	bool has_all; /* the rows without samples too */
	int function_width, instruction_width;
};

static int hottest_first(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;

	if (a->tally.period != b->tally.period)
		return COMPARE(b->tally.period, a->tally.period);
	if (a->key.image != b->key.image)
		return COMPARE(a->key.image, b->key.image);
	return a->key.address != b->key.address ? COMPARE(a->key.address, b->key.address)
						: COMPARE(a->key.member, b->key.member);
}

static struct use_row *row_for(struct table *rows, struct resolved_address resolved, uint32_t member)
{
	struct use_key key = { resolved.image->index, member, resolved.address };

	return table_insert(rows, &key, NULL);
}

static void add_sampled(struct table *rows, const struct member_costs *costs, uint32_t member)
{
	for (const struct member_use *use = costs->uses; use && use < costs->uses + costs->use_count; use++) {
		for (uint32_t i = 0; i < use->instruction_count; i++) {
			const struct member_instruction *each = &use->instructions[i];
			struct use_row *row = row_for(rows, each->resolved, member);

			row->listed = (struct listed_access){
				each->resolved, .access = { .reads = each->reads, .writes = each->writes },
				.instruction = "", .file = use->file, .line = use->line.line
			};
			row->function = use->function;
			row->tally = *each->tallies;
		}
	}
}

static void add_listed(const struct uses_page *self, struct table *rows, const struct access_list *list)
{
	vec_for_each (listed, &list->items) {
		if (listed->access.type->identity != self->type->identity)
			continue;
		uint32_t member = outline_find(self->outline, &listed->access);
		if (member < self->member || member >= self->outline->rows[self->member].end)
			continue;
		struct use_row *row = row_for(rows, listed->resolved, member);
		row->listed = *listed;
		row->function = listed->function;
	}
}

static void gather(struct uses_page *self)
{
	struct browser *browser = self->page.browser;
	struct table rows = TABLE_OF(struct use_row, key);

	self->hot = browser_hot_type(browser, self->type, self->outline);
	for (uint32_t i = self->member; self->hot && i < self->outline->rows[self->member].end; i++)
		add_sampled(&rows, &self->hot->members[i], i);
	self->sampled_count = rows.count;
	const struct access_list *list = background_accesses(&browser->views->background);
	if (list)
		add_listed(self, &rows, list);
	self->has_all = list;
	vec_deinit(&self->rows);
	self->rows.items = table_release(&rows, &self->rows.count);
	vec_sort(&self->rows, hottest_first);
}

static int widened(int width, const char *text, size_t widest)
{
	int wanted = (int)MIN(escaped_width(text), widest);

	return MAX(width, wanted);
}

static void recount(struct page *page)
{
	struct uses_page *self = (struct uses_page *)page;
	struct use_key selected =
		page->selected ? self->rows.items[page->selected].key : (struct use_key){ 0 };

	gather(self);
	page->row_count = self->rows.count;
	page->selected = 0;
	vec_for_each (row, &self->rows) {
		if (memcmp(&row->key, &selected, sizeof selected) == 0)
			page->selected = (size_t)(row - self->rows.items);
		/* Long names far down the list should not push the hot rows' source out of sight. */
		if (row - self->rows.items > LINES)
			continue;
		self->function_width = widened(self->function_width, row->function, WIDEST_FUNCTION);
		self->instruction_width =
			widened(self->instruction_width, row->listed.instruction, WIDEST_INSTRUCTION);
	}
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct uses_page *self = (struct uses_page *)page;
	const char *path = self->outline->rows[self->member].path;

	if (path && *path) {
		pen_text(pen, STYLE_BOLD, path);
		pen_text(pen, STYLE_PLAIN, " of ");
	}
	pen_text(pen, STYLE_BOLD, self->type->name);
	if (self->has_all) {
		pen_printf(pen, STYLE_PLAIN, "  %zu sampled, %zu more in sampled functions",
			   self->sampled_count, page->row_count - self->sampled_count);
	} else {
		pen_text(pen, STYLE_PLAIN, "  more to come");
		browser_write_progress(page->browser, pen);
	}
}

static void write_heading(struct page *page, struct pen *pen)
{
	const struct uses_page *self = (struct uses_page *)page;

	pen_printf(pen, STYLE_BOLD, "Percent %*s     %-*s  %-*s  Source", BAR_WIDTH, "", self->function_width,
		   "Function", self->instruction_width, "Instruction");
}

static void write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct uses_page *self = (struct uses_page *)page;
	const struct use_row *row = &self->rows.items[index];
	const struct listed_access *listed = &row->listed;
	const char *path = self->outline->rows[row->key.member].path;
	double percent = row->tally.samples ? hot_type_percent(self->hot, 0, row->tally) : 0;

	pen_printf(pen, style_of_percent(percent), row->tally.samples ? "%7.2f " : "        ", percent);
	pen_bar(pen, BAR_WIDTH,
		percent_of((double)row->tally.period, (double)self->rows.items->tally.period) / 100);
	pen_printf(pen, STYLE_NOTE, " %c%c  ", listed->access.reads ? 'R' : ' ',
		   listed->access.writes ? 'W' : ' ');
	pen_name_cell(pen, row->tally.samples ? STYLE_BOLD : STYLE_PLAIN,
		      pen->copy ? widened(self->function_width, row->function, INT16_MAX)
				: self->function_width,
		      row->function);
	pen_printf(pen, STYLE_PLAIN, "  %-*s  ", self->instruction_width, listed->instruction);
	if (row->key.member != self->member && path)
		pen_printf(pen, STYLE_NOTE, "(%s) ", path);
	if (listed->file)
		pen_printf(pen, STYLE_FAINT, "%s:%u ", listed->file, listed->line);
	if (listed->source.size)
		pen_source(pen, STYLE_SOURCE, without_indent(listed->source));
}

static void deinit(struct page *page)
{
	vec_deinit(&((struct uses_page *)page)->rows);
}

static void annotate(struct page *page, UNUSED int key)
{
	const struct use_row *rows = ((struct uses_page *)page)->rows.items;

	if (page->row_count)
		listing_page_open(page->browser, rows[page->selected].listed.resolved, true);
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

void uses_page_open(struct browser *browser, const struct data_type *type, const struct outline *outline,
		    uint32_t row)
{
	struct uses_page *self = browser_push(browser, &kind, sizeof *self);

	self->type = type;
	self->outline = outline;
	self->member = row;
	self->function_width = (int)strlen("Function");
	self->instruction_width = (int)strlen("Instruction");
}

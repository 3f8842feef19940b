#include "browser/types/type_page.h"

#include <inttypes.h>

#include "perfdata/header/features.h"
#include "view/types/cells.h"

enum { BAR_WIDTH = 4, MAP_LINES = 4, MAP_FROM_HEIGHT = 16 };

/* A member, or the rule before the one that a cache line begins with. */
struct type_row {
	uint32_t index; /* in the outline */
	bool is_rule;
};

struct type_page {
	struct page page;
	const struct data_type *type;
	struct outline outline;
	struct shown_type shown;
	VEC(struct type_row) rows;
	enum choice *opens; /* for each of the outline's rows; unless chosen, the hot ones are open */
	bool skips_cold;
	unsigned cache_line;
	struct arena arena;
};

static struct data_cost cost_of(const struct type_page *self, uint32_t index)
{
	return self->shown.hot ? *self->shown.hot->members[index].costs : (struct data_cost){ 0 };
}

static double percent_in(const struct type_page *self, struct tally part)
{
	return self->shown.hot ? hot_type_percent(self->shown.hot, 0, part) : 0;
}

static bool is_open(const struct type_page *self, uint32_t index)
{
	return choice_or(self->opens[index], !index || cost_of(self, index).all.samples);
}

static uint32_t selected_member(const struct type_page *self)
{
	return self->rows.count ? self->rows.items[self->page.selected].index : 0;
}

/* The cursor goes to `member`, or to what hides it. */
static void arrange(struct type_page *self, uint32_t member)
{
	uint64_t line = 0;

	self->rows.count = 0;
	for (uint32_t i = 0; i < self->outline.count;
	     i = is_open(self, i) ? i + 1 : MAX(self->outline.rows[i].end, i + 1)) {
		if (i && self->skips_cold && !cost_of(self, i).all.samples)
			continue;
		if (self->outline.rows[i].offset / self->cache_line != line)
			vec_push(&self->rows, (struct type_row){ i, true });
		line = self->outline.rows[i].offset / self->cache_line;
		if (i <= member)
			self->page.selected = self->rows.count;
		vec_push(&self->rows, (struct type_row){ i, false });
	}
	self->page.row_count = self->rows.count;
}

static void recount(struct page *page)
{
	struct type_page *self = (struct type_page *)page;

	self->shown.section = browser_types(page->browser);
	self->shown.hot = browser_hot_type(page->browser, self->type, &self->outline);
	arrange(self, selected_member(self));
	page->is_stale = false;
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct type_page *self = (struct type_page *)page;

	pen_text(pen, STYLE_BOLD, self->type->name);
	pen_printf(pen, STYLE_PLAIN, "  %" PRIu64 " bytes  ", self->type->size);
	if (browser_awaits_types(page->browser)) {
		pen_text(pen, STYLE_PLAIN, "no counts yet");
		browser_write_progress(page->browser, pen);
	} else if (self->shown.hot) {
		word_type_cost(cell_add(cells_clear(&page->cells), CELL_TEXT), self->shown.section,
			       self->shown.hot);
		pen_cells(pen, &page->cells);
		pen_printf(pen, STYLE_PLAIN, " of %s", self->shown.section->title);
		if (background_types(&page->browser->views->background)->skid_note)
			pen_text(pen, STYLE_FAINT, "  corrected for skid");
	} else {
		pen_text(pen, STYLE_PLAIN, "no samples");
	}
}

/* With a bar after the first cell, and the mark of a fold before the last. */
static void write_cells(struct pen *pen, struct cells *cells, double share, const char *mark)
{
	struct cell *last = vec_last(&cells->list);

	pen_some_cells(pen, cells, 0, 1);
	pen_space(pen, 1);
	pen_bar(pen, BAR_WIDTH, share);
	pen_some_cells(pen, cells, 1, cells->list.count - 1);
	pen_printf(pen, STYLE_ACCENT, "%*s ", last->gap, mark);
	last->gap = 0;
	pen_some_cells(pen, cells, cells->list.count - 1, cells->list.count);
}

static void write_heading(struct page *page, struct pen *pen)
{
	member_cells(cells_clear(&page->cells), &((struct type_page *)page)->shown, 0);
	write_cells(pen, cells_to_heading(&page->cells), 0, "");
}

static void write_row(struct page *page, struct pen *pen, size_t number)
{
	const struct type_page *self = (struct type_page *)page;
	struct type_row row = self->rows.items[number];
	struct cells *cells = cells_clear(&page->cells);
	bool is_parent = outline_has_members(&self->outline, row.index),
	     shows_members = is_parent && is_open(self, row.index);

	if (row.is_rule) {
		cache_line_cells(cells, &self->shown, row.index, self->cache_line);
		write_cells(pen, cells, 0, "");
		return;
	}
	member_cells(cells, &self->shown, row.index);
	write_cells(pen, cells, shows_members ? 0 : cells->list.items->percent / 100,
		    shows_members ? "-"
		    : is_parent	  ? "+"
				  : "");
	const struct member_costs *member = self->shown.hot ? &self->shown.hot->members[row.index] : NULL;
	if (member && member->use_count)
		pen_printf(pen, STYLE_SOURCE, member->use_count > 1 ? "  %s and %u more" : "  %s",
			   member->uses->function, member->use_count - 1);
}

/* A cell for each byte, as hot as the hottest member on it. The selected member is shaded. */
static void draw_cache_line(const struct type_page *self, struct pen *pen, uint64_t line, double hottest)
{
	const struct outline_row *rows = self->outline.rows, *selected = &rows[selected_member(self)];
	uint64_t start = line * self->cache_line;

	pen_printf(pen, STYLE_FAINT, " line %-3" PRIu64 " ", line);
	for (uint64_t byte = start; byte < MIN(start + self->cache_line, self->type->size) && pen_room(pen);
	     byte++) {
		bool is_hole = false;
		double percent = 0;

		for (uint32_t i = 0; i < self->outline.count; i++) {
			if (outline_has_members(&self->outline, i) || byte - rows[i].offset >= rows[i].size)
				continue;
			is_hole |= !rows[i].type;
			percent = MAX(percent, percent_in(self, cost_of(self, i).all));
		}
		pen->shade = selected != rows && byte - selected->offset < selected->size ? SHADE_SELECTED
											  : SHADE_NONE;
		if (percent > 0)
			pen_heat(pen, percent / hottest);
		else
			pen_glyph(pen, STYLE_FAINT, is_hole ? GLYPH_SPACE : GLYPH_DOT);
	}
	pen->shade = SHADE_NONE;
	if (selected->name && selected->offset / self->cache_line == line) {
		pen_space(pen, 1);
		pen_glyph(pen, STYLE_ACCENT, GLYPH_BACK);
		pen_printf(pen, STYLE_ACCENT, " %s", selected->name);
	}
}

static void draw(struct page *page, struct area area)
{
	const struct type_page *self = (struct type_page *)page;
	uint64_t count = self->type->size / self->cache_line + (self->type->size % self->cache_line != 0);
	int height = area.height >= MAP_FROM_HEIGHT
			     ? (int)MIN(count, MAX(MAP_LINES, (uint64_t)area.height / 5))
			     : 0;
	uint64_t line = self->outline.rows[selected_member(self)].offset / self->cache_line;
	uint64_t first = MIN(line - MIN(line, (uint64_t)height / 2), count - (uint64_t)height);
	double hottest = 0;

	for (uint32_t i = 0; i < self->outline.count; i++)
		if (!outline_has_members(&self->outline, i))
			hottest = MAX(hottest, percent_in(self, cost_of(self, i).all));
	for (int row = 0; row < height; row++) {
		struct pen pen = pen_on_row(&page->browser->terminal, area, row + 1, SHADE_NONE);

		draw_cache_line(self, &pen, first + (uint64_t)row, hottest);
	}
	height += height ? 2 : 0;
	page_draw_rows(page, (struct area){ area.top + height, area.left, area.height - height, area.width });
}

static void deinit(struct page *page)
{
	struct type_page *self = (struct type_page *)page;

	vec_deinit(&self->rows);
	arena_deinit(&self->arena);
}

static void open_uses(struct page *page, UNUSED int key)
{
	const struct type_page *self = (struct type_page *)page;

	uses_page_open(page->browser, self->type, &self->outline, selected_member(self));
}

static void fold(struct page *page, int key)
{
	struct type_page *self = (struct type_page *)page;
	uint32_t member = selected_member(self);

	if (key == 'u')
		self->skips_cold = !self->skips_cold;
	else
		self->opens[member] = is_open(self, member) ? CHOICE_NO : CHOICE_YES;
	arrange(self, member);
}

static void reveal(struct type_page *self, uint32_t member)
{
	for (uint32_t outer = member; outer;) {
		outer = self->outline.rows[outer].parent;
		self->opens[outer] = CHOICE_YES;
	}
	arrange(self, member);
	page_select(&self->page, self->page.selected);
}

static void go_to_hottest(struct page *page, UNUSED int key)
{
	struct type_page *self = (struct type_page *)page;
	uint32_t best = 0;

	for (uint32_t i = 1; i < self->outline.count; i++)
		if (!outline_has_members(&self->outline, i) &&
		    cost_of(self, i).all.period > (best ? cost_of(self, best).all.period : 0))
			best = i;
	reveal(self, best);
}

static void advise(struct page *page, UNUSED int key)
{
	layout_page_open(page->browser, ((struct type_page *)page)->type);
}

static void save(struct page *page, UNUSED int key)
{
	page_save_annotation(page, ((struct type_page *)page)->type->name);
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a', KEY_RIGHT), "Enter a", "instructions",
	  "list the instructions that touch this member", open_uses },
	{ KEYS('L'), "L", "layout", "advise on the order of its members, and look for false sharing",
	  advise },
	{ KEYS('+', '-', 'e'), "+ - e", "fold", "open or close a nested struct", fold },
	{ KEYS('u'), "u", "cold", "leave out the members without samples, or show them", fold },
	{ KEYS('H'), "H", "hottest", "go to the hottest member", go_to_hottest },
	PAGE_SEARCH_BINDING(page_search),
	PAGE_EVENT_BINDING(page_switch_event),
	{ KEYS('P'), "P", NULL, "write these rows to NAME.annotation", save },
	{ .act = NULL },
};

static const char *full_name(struct page *page)
{
	const struct type_page *self = (struct type_page *)page;

	return self->outline.rows[selected_member(self)].full_declaration;
}

static const struct page_kind kind = { "In a type", bindings,	      write_title,
				       write_row,   write_heading,    draw,
				       recount,	    .deinit = deinit, .full_name = full_name };

static void open_page(struct type_page *self, const struct data_type *type, struct outline outline)
{
	self->type = type;
	self->outline = outline;
	self->shown.outline = &self->outline;
	self->opens = arena_array(&self->arena, enum choice, outline.count);
	self->cache_line = feature_cache_line(self->page.browser->views->profile->recording.header);
	recount(&self->page);
}

void type_page_open(struct browser *browser, const struct data_access *access)
{
	struct type_page *self = browser_push(browser, &kind, sizeof *self);

	open_page(self, access->type, outline_of(access->type, &self->arena));
	reveal(self, outline_find(&self->outline, access));
}

static const char *copy_text(const char *text, struct arena *arena)
{
	return text ? arena_strdup(arena, text) : NULL;
}

/* An outline goes with its view, and only the background job may make another of its type. */
static struct outline copy_outline(struct outline outline, struct arena *arena)
{
	struct outline_row *rows = arena_copy(arena, outline.rows, outline.count * sizeof *rows);

	array_for_each (row, rows, outline.count) {
		row->name = copy_text(row->name, arena);
		row->path = copy_text(row->path, arena);
		row->declaration = copy_text(row->declaration, arena);
		row->full_declaration = copy_text(row->full_declaration, arena);
		if (row->member_rows)
			row->member_rows =
				arena_copy(arena, row->member_rows,
					   type_element(row->type)->member_count * sizeof *row->member_rows);
	}
	return (struct outline){ rows, outline.count };
}

void type_page_open_hot(struct browser *browser, const struct hot_type *type)
{
	struct type_page *self = browser_push(browser, &kind, sizeof *self);

	open_page(self, type->type, copy_outline(type->outline, &self->arena));
	go_to_hottest(&self->page, 0);
}

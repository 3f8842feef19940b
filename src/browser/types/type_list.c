#include "browser/table_page.h"
#include "browser/types/type_page.h"
#include "view/types/cells.h"
#include "view/types/choice.h"

struct type_list {
	struct table_page list;
	const char *name; /* may be NULL */
	const struct type_section *section;
	VEC(const struct hot_type *) types;
	VEC(const struct data_type *) identities; /* of `types`; these outlive a refresh */
};

const struct type_section *browser_types(struct browser *browser)
{
	const struct type_view *view = background_types(&browser->views->background);

	for (size_t i = 0; view && i < view->section_count; i++)
		if (view->sections[i].events.events[0]->index == browser->event)
			return &view->sections[i];
	return NULL;
}

const struct hot_type *browser_hot_type(struct browser *browser, const struct data_type *type,
					const struct outline *outline)
{
	const struct type_section *section = browser_types(browser);

	for (size_t i = 0; section && i < section->type_count; i++)
		if (section->types[i].type->identity == type->identity &&
		    section->types[i].outline.count == outline->count)
			return &section->types[i];
	return NULL;
}

static void fill_row(struct cells *cells, const struct cell_table *table, size_t row)
{
	const struct type_list *self = table->view;

	hot_type_cells(cells, self->section, row < table->count ? self->types.items[row] : NULL);
}

static void recount(struct page *page)
{
	struct type_list *self = (struct type_list *)page;
	const struct data_type *selected =
		page->selected && page->row_count ? self->identities.items[page->selected] : NULL;

	self->section = browser_types(page->browser);
	self->types.count = self->identities.count = page->selected = 0;
	for (size_t i = 0; self->section && i < self->section->type_count; i++) {
		const struct hot_type *type = &self->section->types[i];

		if (self->name && !type_answers_to(type->type, self->name))
			continue;
		if (type->type == selected)
			page->selected = self->types.count;
		vec_push(&self->types, type);
		vec_push(&self->identities, type->type);
	}
	table_page_show(&self->list, (struct cell_table){ fill_row, self->types.count, self, NULL },
			SIZE_MAX);
	page->is_stale = false;
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct type_section *section = ((struct type_list *)page)->section;

	pen_text(pen, STYLE_BOLD, "Types");
	if (browser_awaits_types(page->browser))
		browser_write_progress(page->browser, pen);
	else if (!page->row_count)
		pen_text(pen, STYLE_PLAIN, "  No sample has one. That takes a binary that was built with -g");
	else
		pen_printf(pen, STYLE_PLAIN, "  %s  %.2f%% typed, %.2f%% unknown, %.2f%% touch no memory",
			   section->title, section_percent(section, 0, *section->classes[CLASS_TYPED]),
			   section_percent(section, 0, *section->classes[CLASS_UNKNOWN]),
			   section_percent(section, 0, *section->classes[CLASS_NO_ACCESS]));
}

static void deinit(struct page *page)
{
	struct type_list *self = (struct type_list *)page;

	vec_deinit(&self->types);
	vec_deinit(&self->identities);
	table_page_deinit(page);
}

static void open_type(struct page *page, UNUSED int key)
{
	if (page->row_count)
		type_page_open_hot(page->browser, ((struct type_list *)page)->types.items[page->selected]);
}

static void advise(struct page *page, UNUSED int key)
{
	layout_page_open(page->browser, NULL);
}

static const struct binding bindings[] = {
	{ KEYS('\n', 'a', KEY_RIGHT), "Enter a", "open", "show the type's members", open_type },
	{ KEYS('L'), "L", "layout", "advise on the order of members, and look for false sharing", advise },
	PAGE_SEARCH_BINDING(page_search),
	PAGE_EVENT_BINDING(page_switch_event),
	{ KEYS('P'), "P", NULL, "write these rows to perf.types", page_save },
	{ .act = NULL },
};

static const char *full_name(struct page *page)
{
	return page->row_count ? ((struct type_list *)page)->identities.items[page->selected]->full_name
			       : NULL;
}

static const struct page_kind kind = { "Among the types", bindings, write_title,  TABLE_PAGE_DRAWING,
				       recount,		  deinit,   "perf.types", full_name };

void type_list_open(struct browser *browser, const char *name)
{
	struct type_list *self = browser_push(browser, &kind, sizeof *self);

	self->name = name;
	recount(&self->list.page);
	if (name && self->types.count == 1)
		open_type(&self->list.page, 0);
}

#include "browser/text_page.h"

#include "render/escape.h"

enum { HANGING_INDENT = 2 };

struct text_row {
	const char *term; /* "" on the rows after an entry's first; NULL if it has none */
	struct span text;
	int indent; /* of the rows after the first, where there is no term */
};

struct text_page {
	struct page page;
	const char *title;
	text_source *source; /* NULL if the text is fixed */
	const void *subject;
	VEC(struct text_row) entries, rows;
	int term_width;
	bool has_terms, is_waiting;
	struct arena arena;
};

static void write_title(struct page *page, struct pen *pen)
{
	const struct text_page *self = (struct text_page *)page;

	pen_text(pen, STYLE_BOLD, self->title);
	if (self->is_waiting)
		browser_write_progress(page->browser, pen);
}

static void write_row(struct page *page, struct pen *pen, size_t index)
{
	const struct text_page *self = (struct text_page *)page;
	const struct text_row *row = &self->rows.items[index];

	if (row->term)
		pen_padded(pen, STYLE_ACCENT, self->term_width, row->term);
	pen_space(pen, row->indent);
	pen_source(pen, STYLE_PLAIN, row->text);
}

static void draw(struct page *page, struct area area)
{
	struct text_page *self = (struct text_page *)page;

	self->rows.count = 0;
	vec_for_each (entry, &self->entries) {
		struct text_row row = *entry;
		int spaces = (int)strspn((const char *)row.text.data, " ");
		int width = area.width - 2 - (row.term ? self->term_width : 0);

		do {
			row.text.size = wrapped_length((const char *)row.text.data, width - row.indent);
			vec_push(&self->rows, row);
			row.text.data += row.text.size;
			row.term = row.term ? "" : NULL;
			row.indent = row.term ? 0 : MIN(spaces + HANGING_INDENT, width / 2);
		} while (*row.text.data);
	}
	page->row_count = self->rows.count;
	page_draw_rows(page, area);
}

static void set_text(struct text_page *self, const char *text)
{
	char *rest = arena_strdup(&self->arena, text);

	while (rest && *rest) {
		char *line = strsep(&rest, "\n");
		const char *term = self->has_terms && strchr(line, '\t') ? strsep(&line, "\t") : NULL;

		vec_push(&self->entries, (struct text_row){ term, { (const uint8_t *)line, 0 }, 0 });
		if (term)
			self->term_width = MAX(self->term_width, (int)escaped_width(term) + 2);
	}
}

static void recount(struct page *page)
{
	struct text_page *self = (struct text_page *)page;

	if (!self->source)
		return;
	const char *text = self->source(page->browser, self->subject);
	self->is_waiting = !text;
	self->entries.count = self->rows.count = 0;
	if (text)
		set_text(self, text);
}

static void deinit(struct page *page)
{
	struct text_page *self = (struct text_page *)page;

	vec_deinit(&self->entries);
	vec_deinit(&self->rows);
	arena_deinit(&self->arena);
}

static void close_page(struct page *page, UNUSED int key)
{
	browser_pop(page->browser);
}

static const struct binding bindings[] = {
	{ KEYS('q', '\n', 'h', 'W'), "q", "close", "close this page", close_page },
	PAGE_SEARCH_BINDING(page_search),
	{ KEYS('P'), "P", NULL, "write this text to perf.txt", page_save },
	{ .act = NULL },
};

static const struct page_kind kind = { "text",	  bindings, write_title,
				       write_row, NULL,	    draw,
				       recount,	  deinit,   .file_name = "perf.txt" };

void text_page_open_later(struct browser *browser, const char *title, text_source *source,
			  const void *subject)
{
	struct text_page *self = browser_push(browser, &kind, sizeof *self);

	self->title = arena_strdup(&self->arena, title);
	self->source = source;
	self->subject = subject;
}

void text_page_open(struct browser *browser, const char *title, const char *text)
{
	text_page_open_later(browser, title, NULL, NULL);
	struct text_page *self = (struct text_page *)*vec_last(&browser->pages);
	self->has_terms = true;
	set_text(self, text);
}

static void open_buffer(struct browser *browser, const char *title, struct buffer *text)
{
	text_page_open(browser, title, buffer_string(text));
	buffer_deinit(text);
}

static void add_bindings(struct buffer *text, const char *where, const struct binding *list)
{
	buffer_printf(text, "%s\n", where);
	for (const struct binding *binding = list; binding->act; binding++)
		buffer_printf(text, "  %s\t%s\n", binding->label, binding->help);
	buffer_char(text, '\n');
}

void text_page_open_help(struct page *page, UNUSED int key)
{
	struct buffer text = { 0 };

	add_bindings(&text, page->kind->name, page->kind->bindings);
	add_bindings(&text, "Everywhere", page_bindings);
	if (page->browser->is_live)
		add_bindings(&text, "In a live profile", live_bindings);
	open_buffer(page->browser, "Keys", &text);
}

/* They stay in the list, to be printed when the browser has gone. */
void text_page_open_warnings(struct page *page, UNUSED int key)
{
	struct browser *browser = page->browser;
	struct warnings *warnings = browser->views->code->warnings;
	struct buffer text = { 0 };

	pthread_mutex_lock(&warnings->lock);
	vec_for_each (warning, &warnings->list)
		buffer_printf(&text, "*\t%s\n\n", *warning);
	browser->warnings_seen = warnings->list.count;
	pthread_mutex_unlock(&warnings->lock);
	if (text.size)
		open_buffer(browser, "Warnings", &text);
	else
		browser_tell(browser, "There are no warnings");
}

void text_page_open_header(struct browser *browser)
{
	struct buffer text = { 0 };
	struct about about;

	about_init(&about, &browser->views->profile->recording);
	vec_for_each (fact, &about.facts)
		buffer_printf(&text, "%s\t%s\n", fact->name, fact->value);
	about_deinit(&about);
	open_buffer(browser, "The recording", &text);
}

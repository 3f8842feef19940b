#include "browser/report/samples_page.h"

#include "browser/table_page.h"

enum { MOST_AROUND = 1000 };

struct samples_page {
	struct table_page list;
	struct single_samples samples;
	uint64_t reach; /* 0 for the samples of a row */
};

static void recount(struct page *page)
{
	struct samples_page *self = (struct samples_page *)page;

	table_page_show(&self->list, single_sample_cells(&self->samples), SIZE_MAX);
}

static void deinit(struct page *page)
{
	single_samples_deinit(&((struct samples_page *)page)->samples);
	table_page_deinit(page);
}

static void write_title(struct page *page, struct pen *pen)
{
	const struct samples_page *self = (struct samples_page *)page;
	struct buffer reach = { 0 };

	pen_printf(pen, STYLE_BOLD, "%zu sample%s", page->row_count, plural(page->row_count));
	word_exact_time(&reach, self->reach);
	if (self->reach)
		pen_printf(pen, STYLE_PLAIN, "  of the thread, %swithin %s",
			   page->row_count == MOST_AROUND ? "the nearest " : "", buffer_string(&reach));
	else
		pen_text(pen, STYLE_PLAIN, "  of the row, picked at random");
	buffer_deinit(&reach);
}

static void open_context(struct page *page, UNUSED int key)
{
	const struct view_cache *views = page->browser->views;
	const struct picked_samples *picked = &((struct samples_page *)page)->samples.picked;

	if (page->selected < picked->count)
		samples_page_open(page->browser,
				  &(struct sample_wish){ MOST_AROUND, &views->profile->spec,
							 .around = &picked->items[page->selected],
							 .reach = views->options.sample_context });
}

static const struct binding bindings[] = {
	{ KEYS('\n', KEY_RIGHT), "Enter", "context", "list the thread's samples around this one",
	  open_context },
	{ KEYS('a'), "a", "annotate", "annotate the function, at this sample", table_page_annotate },
	PAGE_SEARCH_BINDING(page_search),
	{ KEYS('P'), "P", NULL, "write these rows to perf.samples", page_save },
	{ .act = NULL },
};

static const struct page_kind kind = { "Among the samples",	   bindings, write_title,
				       TABLE_PAGE_DRAWING,	   recount,  deinit,
				       .file_name = "perf.samples" };

void samples_page_open(struct browser *browser, const struct sample_wish *wish)
{
	struct browser_host *host = browser->host;
	struct picked_samples picked = { 0 };

	browser_tell_busy(browser, "Reading");
	if (!browser_check(browser, host->check_rereading(host->context, "a list of samples", "perf record")
					    ?: host->pick_samples(host->context, wish, &picked))) {
		vec_deinit(&picked);
		return;
	}
	struct samples_page *self = browser_push(browser, &kind, sizeof *self);
	single_samples_init(&self->samples, picked, browser->views->code, browser->views->profile->machine);
	self->reach = wish->reach;
	recount(&self->list.page);
	for (size_t i = picked.count; wish->around && i--;)
		if (!picked.items[i].rank)
			page_select(&self->list.page, i);
}

#include "browser/listing/page.h"

#include "browser/listing/state.h"
#include "browser/text_page.h"
#include "browser/types/type_page.h"
#include "browser/why_page.h"
#include "render/text/views.h"

static uint32_t cursor_line(const struct listing_page *self)
{
	return listing_page_line_of(self, self->page.selected);
}

static void go_hot(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;
	uint32_t line =
		listing_page_next_hot(self, key == 'H' ? NO_INDEX : cursor_line(self), key == KEY_BTAB);

	if (line == NO_INDEX)
		line = listing_page_next_hot(self, NO_INDEX, key == KEY_BTAB);
	if (line == NO_INDEX)
		browser_tell(page->browser, "This function has no samples");
	else
		listing_page_show(self, line);
}

static void jump_to(struct listing_page *self, uint32_t line)
{
	vec_push(&self->trail, cursor_line(self));
	listing_page_show(self, line);
}

static void go_back(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;

	if (key == KEY_LEFT && page->shift)
		page_shift(page, '<');
	else if (self->trail.count)
		listing_page_show(self, self->trail.items[--self->trail.count]);
	else
		browser_pop(page->browser);
}

static void go_to_address(struct listing_page *self, struct resolved_address resolved, bool is_call)
{
	bool is_here = resolved.image == self->listing->function.image;
	uint32_t line = is_here ? listing_line_at(self->listing, resolved.address) : NO_INDEX;

	if (line != NO_INDEX)
		jump_to(self, line);
	else
		listing_page_open(self->page.browser, resolved,
				  !is_call && resolved.symbol && resolved.address != resolved.symbol->start);
}

/* False if nothing is known of where it goes. */
static bool follow_indirect(struct listing_page *self, uint32_t line)
{
	struct arena arena = { 0 };
	struct cells targets = { 0 };

	line_destination_cells(&targets, &self->costs, line, &arena);
	const struct cell *chosen = browser_choose(self->page.browser, "Go to", &targets);
	bool is_known = targets.list.count;
	if (chosen)
		go_to_address(self, *chosen->code, self->listing->lines[line].insn->flow == FLOW_CALL);
	cells_deinit(&targets);
	arena_deinit(&arena);
	return is_known;
}

/* False if it had them. */
static bool add_types(struct listing_page *self)
{
	struct browser *browser = self->page.browser;

	if (view_cache_has_typed(browser->views, self->listing))
		return false;
	browser_tell_busy(browser, "Finding this function's types");
	view_cache_type_listing(browser->views, self->listing);
	browser_outdate_pages(browser);
	listing_page_recount(&self->page);
	return true;
}

static void switch_types(struct page *page, UNUSED int key)
{
	bool *hides_types = &page->browser->listing.style.hides_types;

	*hides_types = !add_types((struct listing_page *)page) && !*hides_types;
}

/* The selected instruction or, if it only took the samples for the access before it, that one. */
static const struct listing_line *selected_access(struct listing_page *self)
{
	add_types(self);
	const struct listing_line *line = listing_page_selected(self);
	uint32_t index = cursor_line(self);

	return line && !line->access && index && line_probably_stalled(&self->costs, index - 1) ? line - 1
												: line;
}

static void open_type(struct page *page, UNUSED int key)
{
	const struct listing_line *line = selected_access((struct listing_page *)page);
	const struct data_access *access = line ? line->access : NULL;

	if (access && access->class == CLASS_TYPED)
		type_page_open(page->browser, access);
	else if (access && access->class == CLASS_UNKNOWN)
		browser_tell(page->browser, "Its type is unknown: %s", unknown_reason_text(access->reason));
	else if (access)
		browser_tell(page->browser, "This touches no variable: %s", data_access_type_name(access));
	else
		browser_tell(page->browser, line && line->insn->access_count
						    ? "This binary has no types. Build with -g"
						    : "This touches no memory");
}

static void follow(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_line *line = listing_page_selected(self);

	if (!line) {
		listing_page_fold(page, key);
		return;
	}
	bool is_call = line->insn->flow == FLOW_CALL, is_branch = is_call || line->insn->flow == FLOW_JUMP;
	const struct reference *reference = &line->reference;
	struct resolved_address imported =
		is_branch && reference->name ? view_cache_imported(page->browser->views, reference->name)
					     : (struct resolved_address){ 0 };
	if (imported.symbol)
		go_to_address(self, imported, true);
	else if (insn_has_target(line->insn))
		go_to_address(self,
			      (struct resolved_address){ self->listing->function.image, reference->function,
							 line->insn->target },
			      is_call);
	else if (line->insn->flow == FLOW_RETURN)
		browser_pop(page->browser);
	else if (!is_branch && line->insn->access_count)
		open_type(page, key);
	else if (!is_branch)
		browser_tell(page->browser, "There is no jump, call or memory access here");
	else if (!follow_indirect(self, cursor_line(self)))
		browser_tell(page->browser, "Where this goes is not known. Record with `perf record -b`");
}

static void explain(struct page *page, int key)
{
	const struct listing_line *line = selected_access((struct listing_page *)page);

	if (line && line->explanation)
		text_page_open(page->browser, "The evidence for this access's type", line->explanation);
	else
		open_type(page, key);
}

static bool line_matches(struct listing_page *self, uint32_t index, const char *wanted)
{
	const struct listing_settings *settings = &self->page.browser->listing;
	const struct listing_line *line = &self->listing->lines[index];
	struct buffer *text = &self->text;

	text->size = 0;
	note_line_address(text, self->listing, index, settings->style.has_labels);
	buffer_char(text, ' ');
	note_instruction(text, self->listing, index, settings->style.has_labels);
	buffer_char(text, '\n');
	note_line(text, &self->costs, index, TYPE_NOTE_LABELLED);
	/* A source line is found once, at the first of its instructions in a row. */
	for (const struct listing_source *source = line->source;
	     source && !settings->hides_source && !(index && line_comes_from(line - 1, source));
	     source = source->caller) {
		buffer_printf(text, "\n%s ", source->inlined ? source->inlined : "");
		note_source_place(text, source);
		buffer_char(text, ' ');
		buffer_add(text, source->text.data, source->text.size);
	}
	return strcasestr(buffer_string(text), wanted);
}

/* By instruction and not by row, so that folded code is found too. */
static void search(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;
	int direction = page_ask_search(page, key);
	uint32_t count = self->listing->function.insn_count, line = cursor_line(self);
	const char *wanted = buffer_string(&page->browser->search);

	/* The instruction under a heading comes after the cursor. */
	if (direction > 0 && !listing_page_selected(self))
		line += count - 1;
	for (uint32_t tried = 0; direction && tried < count; tried++) {
		line = (line + count + direction) % count;
		if (line_matches(self, line, wanted)) {
			listing_page_show(self, line);
			return;
		}
	}
	if (direction)
		browser_tell(page->browser, "Not found: %s", wanted);
}

#define SETTING(member) offsetof(struct listing_settings, member)

static void toggle(struct page *page, int key)
{
	static const struct {
		char key;
		size_t offset;
	} flags[] = {
		{ 's', SETTING(hides_source) },
		{ 'k', SETTING(style.shows_places) },
		{ 'o', SETTING(style.has_labels) },
		{ 'O', SETTING(shows_offsets) },
		{ 'x', SETTING(style.shows_bytes) },
		{ 'j', SETTING(hides_arrows) },
		{ 'J', SETTING(shows_jump_counts) },
		{ 'c', SETTING(style.hides_extremes) },
		{ 'p', SETTING(style.percent.is_global) },
		{ 'b', SETTING(style.percent.by_hits) },
	};
	struct listing_page *self = (struct listing_page *)page;
	struct listing_settings *settings = &page->browser->listing;
	struct listing_style *style = &settings->style;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].key == key)
			*(bool *)((char *)settings + flags[i].offset) ^= true;
	if (key == 't') {
		bool showed_percent = !style->shows_period && !style->shows_samples;

		style->shows_samples = style->shows_period;
		style->shows_period = showed_percent;
	} else if (key == 'v') {
		settings->is_split = self->is_split ? CHOICE_NO : CHOICE_YES;
		settings->hides_source = false;
	}
	if (key == 'c' && !self->costs.paths)
		browser_tell(page->browser, "Cycles need branch stacks. Record with `perf record -b`");
	else if (key == 'c' && costs_are_traced(&self->costs))
		browser_tell(page->browser,
			     "Traced bursts " BURSTS_HAVE_NO_CYCLES ". Record with `perf record -b`");
	else if (strchr("skv", key) && !self->listing->source_count)
		browser_tell(page->browser, "This function has no source lines. Build with -g");
	vec_for_each (other, &page->browser->pages)
		(*other)->is_stale |= (*other)->kind == page->kind;
}

static void switch_counting(struct page *page, UNUSED int key)
{
	page->browser->views->lister.options.counts_branch_ends ^= true;
	browser_outdate_pages(page->browser);
	if (!((struct listing_page *)page)->costs.paths)
		browser_tell(page->browser, "There are only samples to count. Record with `perf record -b`");
}

static void show_counters(struct page *page, UNUSED int key)
{
	struct buffer text = { 0 };

	render_counter_legend(&text, page->browser->views->profile);
	if (text.size)
		text_page_open(page->browser, "Branch counters", buffer_string(&text));
	else
		browser_tell(page->browser,
			     "There are no branch counters. Record with `perf record -j any,counter`");
	buffer_deinit(&text);
}

static void switch_event(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;

	/* The events of a group are all on show, and share one turn. */
	page->browser->event = self->costs.events.events[self->costs.events.count - 1]->index;
	page_switch_event(page, key);
}

static void save(struct page *page, UNUSED int key)
{
	struct listing_page *self = (struct listing_page *)page;

	/* The pane beside the code is not written, so the source goes between the instructions. */
	self->is_split = false;
	listing_page_arrange(self);
	page_save_annotation(page, self->listing->part_names[0]);
}

static const struct binding bindings[] = {
	{ KEYS('\n', KEY_RIGHT), "Enter Right", "follow",
	  "follow a jump or call; open the struct that is touched; open a fold", follow },
	{ KEYS(KEY_LEFT, KEY_ESCAPE, KEY_BACKSPACE), "Left Esc", "back", "return from the last jump or call",
	  go_back },
	{ KEYS('\t', KEY_BTAB, 'H'), "Tab Shift-Tab H", "hot",
	  "go to the next hot instruction, the one before, or the hottest", go_hot },
	{ KEYS('S'), "S", "source", "move through the source, with its instructions marked",
	  listing_page_enter_source },
	{ KEYS('u'), "u", "cold", "fold the cold stretches, or unfold them", listing_page_fold_all },
	{ KEYS('i'), "i", "inlined", "fold all inlined code, or unfold it", listing_page_fold_all },
	{ KEYS('+', '-'), "+ -", NULL, "fold this inlined call, source line, loop or part, or unfold it",
	  listing_page_fold },
	{ KEYS('T'), "T", "types", "the field that each instruction touches", switch_types },
	{ KEYS('d'), "d", NULL, "open the struct that this instruction touches", open_type },
	{ KEYS('e'), "e", NULL, "show the evidence for that", explain },
	PAGE_SEARCH_BINDING(search),
	{ KEYS('v'), "v", "split", "source and assembly side by side", toggle },
	{ KEYS('s', 'k'), "s k", NULL, "source; its file names and line numbers", toggle },
	{ KEYS('o', 'O', 'x'), "o O x", NULL, "raw addresses; every offset; the bytes", toggle },
	{ KEYS('j', 'J'), "j J", NULL, "the selected jump's arrow; how many jumps come to each label",
	  toggle },
	{ KEYS('p', 'b'), "p b", NULL, "percentages: local or global; of periods or of hits", toggle },
	{ KEYS('t'), "t", NULL, "percentages, periods or numbers of samples", toggle },
	{ KEYS('c'), "c", NULL, "the fewest and the most cycles", toggle },
	{ KEYS('m'), "m", NULL, "with branch stacks: count the ends of branches, or the samples",
	  switch_counting },
	{ KEYS('B'), "B", NULL, "what the branch counters' letters stand for", show_counters },
	{ KEYS('E'), "E", NULL, "show the next event", switch_event },
	{ KEYS('P'), "P", NULL, "write the listing to NAME.annotation", save },
	{ .act = NULL },
};

static const char *full_name(struct page *page)
{
	const struct listing_line *line = selected_access((struct listing_page *)page);

	return line && line->access && line->access->class == CLASS_TYPED ? line->access->type->full_name
									  : NULL;
}

static const struct page_kind kind = {
	"In a listing",
	bindings,
	listing_page_write_title,
	listing_page_write_row,
	listing_page_write_heading,
	listing_page_draw,
	listing_page_recount,
	.deinit = listing_page_deinit,
	.full_name = full_name,
};

static struct listing_page *open_page(struct browser *browser, struct resolved_address resolved,
				      const char *inlined)
{
	const struct listing *listing;

	browser_tell_busy(browser, "Reading the function");
	if (!browser_check(browser, view_cache_listing(browser->views, resolved, &listing)))
		return NULL;
	struct listing_page *self = browser_push(browser, &kind, sizeof *self);
	self->listing = listing;
	self->only_inlined = inlined;
	self->options = (struct row_options){ .folds_cold = browser->listing.folds_cold };
	self->choices = xcalloc(listing->function.insn_count, sizeof *self->choices);
	self->inputs = xcalloc(listing->function.insn_count, sizeof *self->inputs);
	self->inputs_of = NO_INDEX;
	self->source_pane.browser = browser;
	listing_page_recount(&self->page);
	if (browser->host->explains_listings)
		browser_seek_findings(browser);
	return self;
}

/* The hottest line that is on show, if there is one. */
static void start_at_hottest(struct listing_page *self)
{
	uint32_t best = NO_INDEX;

	for (uint32_t i = 0; i < self->listing->function.insn_count; i++)
		if (self->rows.items[self->row_of[i]].kind == ROW_LINE &&
		    listing_page_cost(self, i).period >
			    (best == NO_INDEX ? 0 : listing_page_cost(self, best).period))
			best = i;
	page_select(&self->page, best == NO_INDEX ? 0 : self->row_of[best]);
}

void listing_page_open(struct browser *browser, struct resolved_address resolved, bool is_exact)
{
	struct listing_page *self = open_page(browser, resolved, NULL);
	uint32_t line = self && is_exact ? listing_line_at(self->listing, resolved.address) : NO_INDEX;

	if (line != NO_INDEX)
		listing_page_show(self, line);
	else if (self)
		start_at_hottest(self);
}

void listing_page_open_inlined(struct browser *browser, struct resolved_address resolved, const char *inlined)
{
	struct listing_page *self = open_page(browser, resolved, inlined);

	if (self)
		start_at_hottest(self);
}

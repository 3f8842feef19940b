/* The keys that fold and unfold a listing's lines. */
#include "browser/listing/state.h"

static void choose(struct listing_page *self, uint32_t first, uint32_t count, enum choice choice)
{
	for (uint32_t i = first; i < first + count; i++)
		self->choices[i] = choice;
}

void listing_page_fold(struct page *page, UNUSED int key)
{
	struct listing_page *self = (struct listing_page *)page;
	const struct listing_row *row = &self->rows.items[page->selected];
	size_t before = self->rows.count;

	if (row->kind == ROW_FOLD)
		choose(self, row->index, row->count, CHOICE_YES);
	for (uint32_t i = 0; row->kind != ROW_FOLD && i < self->listing->function.insn_count; i++)
		if (row_folds_line(self->listing, row, &self->listing->lines[i]))
			self->choices[i] = CHOICE_NO;
	listing_page_arrange(self);
	page->selected = self->row_of[listing_page_line_of(self, page->selected)];
	if (self->rows.count == before)
		browser_tell(page->browser, "Nothing to fold here. Try a loop's heading, or inlined code");
}

void listing_page_fold_all(struct page *page, int key)
{
	struct listing_page *self = (struct listing_page *)page;
	uint32_t count = self->listing->function.insn_count;

	if (key == 'i')
		self->folds_inlined = !self->folds_inlined;
	else
		self->options.folds_cold = !self->options.folds_cold && !self->only_inlined;
	self->only_inlined = NULL;
	for (uint32_t i = 0; i < count; i++) {
		const struct listing_source *source = self->listing->lines[i].source;

		self->choices[i] =
			self->folds_inlined && source && source->caller ? CHOICE_NO : CHOICE_UNMADE;
	}
	listing_page_recount(page);
}

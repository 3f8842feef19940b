#include "render/layout_text.h"
#include "render/tui/text_page.h"
#include "render/tui/type_page.h"

#define PERCENT_LIMIT 1.0

/*
 * The advice needs every sample's thread, time and address. To keep those just in case would slow down the
 * first screen for everyone, so the recording is read a second time.
 */
static struct error *add_advice(struct buffer *text, struct study *first,
				const struct layout_options *options)
{
	struct layout_view view = { 0 };
	struct study study;
	struct error *error = study_require_one_recording(first, "layout advice");

	if (error)
		return error;
	if (!first->recording.size)
		return error_create(
			"layout advice needs a recording in a file. Make one with `hotlens run --memory`");
	if (!(error = study_open(&study, &first->options, first->program.warnings,
				 first->program.progress)) &&
	    !(error = layout_view_count(&view, &study, options)))
		render_layout(text, &view, false);
	layout_view_deinit(&view);
	study_close(&study);
	return error;
}

void layout_page_open(struct browser *browser, const struct data_type *type)
{
	const struct layout_options options = { .name = type ? type->name : NULL,
						.percent_limit = type ? 0 : PERCENT_LIMIT,
						.sources = browser->explorer->lister.options.sources };
	struct buffer text = { 0 };

	browser_tell_busy(browser, "Working out a better layout");
	if (browser_check(browser, add_advice(&text, browser->explorer->study, &options)))
		text_page_open_laid_out(browser, "Layout advice", buffer_string(&text));
	buffer_deinit(&text);
}

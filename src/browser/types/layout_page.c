#include "browser/text_page.h"
#include "browser/types/type_page.h"
#include "render/text/layout.h"

#define PERCENT_LIMIT 1.0

/*
 * The advice needs every sample's thread, time and address. To keep those just in case would slow down the
 * first screen for everyone, so the recording is read a second time.
 */
static void advise(void *context)
{
	struct advising *advice = context;
	const struct layout_options options = { .name = advice->type ? advice->type->name : NULL,
						.percent_limit = advice->type ? 0 : PERCENT_LIMIT,
						.sources = advice->sources };
	struct layout_view view = { 0 };
	struct study study;
	struct error *error;

	advice->text.size = 0;
	if ((error = study_open(&study, &advice->options, advice->warnings, &advice->progress)) ||
	    (error = layout_view_count(&view, &study, &options)))
		buffer_text(&advice->text, error->message);
	else
		render_layout(&advice->text, &view, false);
	error_destroy(error);
	layout_view_deinit(&view);
	study_close(&study);
}

/* Advice that was asked for earlier, by a page that has since been closed, is finished first. */
static const char *ask_for_advice(struct browser *browser, const void *type)
{
	struct advising *advice = &browser->advice;
	const struct study *study = browser->views->study;

	if (advice->job.is_pending)
		return NULL;
	if (advice->warnings && advice->type == type)
		return buffer_string(&advice->text);
	advice->type = type;
	advice->options = study->options;
	advice->sources = browser->views->lister.options.sources;
	advice->warnings = study->code.warnings;
	progress_begin(&advice->progress, "reading the recording", 0);
	background_job_start(&advice->job, advise, advice);
	return NULL;
}

void layout_page_open(struct browser *browser, const struct data_type *type)
{
	const struct study *study = browser->views->study;

	if (!study->recording.size)
		browser_tell(
			browser,
			"layout advice needs a recording in a file. Make one with `hotlens run --memory`");
	else if (browser_check(browser, study_require_one_recording(study, "layout advice")))
		text_page_open_later(browser, "Layout advice", ask_for_advice, type);
}

#include "browser/text_page.h"
#include "browser/types/type_page.h"

#define PERCENT_LIMIT 1.0

/*
 * The advice needs every sample's thread, time and address. To keep those just in case would slow down the
 * first screen for everyone, so the recording is read a second time.
 */
static void advise(void *context)
{
	struct browser *browser = context;
	struct advising *advice = &browser->advice;
	const struct layout_options options = { .name = advice->type ? advice->type->full_name : NULL,
						.percent_limit = advice->type ? 0 : PERCENT_LIMIT,
						.sources = browser->views->lister.options.sources };

	advice->text.size = 0;
	browser->host->advise(browser->host->context, &options, &advice->progress, &advice->text);
}

/* Advice that was asked for earlier, by a page that has since been closed, is finished first. */
static const char *ask_for_advice(struct browser *browser, const void *type)
{
	struct advising *advice = &browser->advice;

	if (advice->job.is_pending)
		return NULL;
	if (advice->was_asked_for && advice->type == type)
		return buffer_string(&advice->text);
	advice->type = type;
	advice->was_asked_for = true;
	progress_begin(&advice->progress, "reading the recording", 0);
	background_job_start(&advice->job, advise, browser);
	return NULL;
}

void layout_page_open(struct browser *browser, const struct data_type *type)
{
	if (browser_check(browser, browser->host->check_rereading(browser->host->context, "layout advice",
								  "hotlens run --memory")))
		text_page_open_later(browser, "Layout advice", ask_for_advice, type);
}

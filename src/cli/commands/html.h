/* What `html` does once its options are read, for a command that writes the same page. */
#pragma once

#include "cli/session.h"
#include "view/page/page.h"

struct html_settings {
	struct page_options page;
	const char *output;
	double code_megabytes;
};

enum { USUAL_CODE_MEGABYTES = 3 };

MUST_USE struct error *html_write(struct session *session, struct html_settings *settings);

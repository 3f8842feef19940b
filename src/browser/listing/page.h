/* A function's source and assembly, with a cost on each line. */
#pragma once

#include "browser/browser.h"

/* At the address's instruction or, unless `is_exact`, at the hottest. Says why if it cannot. */
void listing_page_open(struct browser *browser, struct resolved_address resolved, bool is_exact);

/* With all but the copies of one inlined function folded. `inlined` may be NULL, and outlives the page. */
void listing_page_open_inlined(struct browser *browser, struct resolved_address resolved,
			       const char *inlined);

/* Single samples: some of a row's, and those around one of them. */
#pragma once

#include "browser/browser.h"
#include "view/report/single_samples.h"

/* It reads the recording again, and waits for that. */
void samples_page_open(struct browser *browser, const struct sample_wish *wish);

/* The report's rows, with their call graphs folded under them; and the blocks of --total-cycles. */
#pragma once

#include "browser/browser.h"

void report_page_open(struct browser *browser);

MUST_USE struct error *blocks_page_open(struct browser *browser);

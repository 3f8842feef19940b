/* The threads through time. A range, threads and states are chosen here for all other pages. */
#pragma once

#include "browser/browser.h"

/* The action of a key. */
void timeline_page_open(struct page *page, int key);

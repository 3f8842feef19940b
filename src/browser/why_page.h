/* The findings of `hotlens why`, each of which leads to its listing. */
#pragma once

#include "browser/browser.h"

/* An action for any page. */
void why_page_open(struct page *page, int key);

/* Starts the search in the background, unless that was done before. Listings get their notes when it ends. */
void browser_seek_findings(struct browser *browser);

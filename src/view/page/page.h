/*
 * All the views of one profile together, from one count, with the links between them. Each event stands by
 * itself. Listings are numbered at first, and then as many are made as there is room for.
 */
#pragma once

#include "view/layout/layout_view.h"
#include "view/listing/stream.h"
#include "view/page/hit_times.h"
#include "view/page/source_tables.h"
#include "view/types/type_view.h"
#include "view/why/why_view.h"

struct page_options {
	struct listing_options listing;
	double percent_limit;
	bool without_timeline;
	const char *first_view, *first_event; /* what it opens on; NULL for the usual */

	/* For the command that the page gives for a selection. */
	const struct number_list *times; /* what --time lets through */
	bool refuses_wall; /* --no-wall */
};

/* All call chains of an event as one tree. */
struct flame {
	const struct call_node *root; /* NULL if there are no chains */
	double threshold; /* in percent: narrower nodes are not to be shown */
};

struct page_event {
	const struct report_table *table; /* by binary and function */
	struct source_table by_source[SOURCE_TABLES];
	struct flame from_callers, from_samples;
	const struct type_section *types; /* may be NULL */
	const struct row_peak *peaks; /* of the table's rows; NULL without a timeline */

	/* Set by page_make_listings(). The last three have a cell for each sentence on what is left out. */
	VEC(const struct report_row *) functions;
	struct cells omitted_functions, omitted_code, omitted_types;
};

/* It holds pointers into itself, so it stays where it was built. */
struct html_page {
	struct code_store *code;
	const struct profile *profile;
	struct profile_spec spec; /* what that has to be counted with, by count_with_addresses() */
	struct report report;
	struct lister lister;
	struct selection selection; /* of all events together, the largest share first */
	struct type_view types;
	struct layout_view layout; /* of all events together */
	struct why_view why;
	const char *why_problem; /* why the recording says nothing of causes; NULL if it does */
	VEC(struct page_event) events;
	uint32_t *event_places; /* for each of the recording's events, its index in those, or NO_INDEX */
	struct timeline timeline; /* these two are zeroed `without_timeline` */
	struct hit_times hit_times;
	uint32_t listing_count; /* how many of the selection are in the page; NO_INDEX until that is known */

	/* Private. */
	struct report_plan plan;
	struct source_tables by_source;
	struct cause_sites causes;
	struct table listing_numbers;
	struct row_peak *peaks;
	struct arena arena;
	const struct page_options *options;
};

/* Checks the options, which outlive the page. Deinitialise it whether or not either of these fails. */
MUST_USE struct error *page_init(struct html_page *page, struct code_store *code,
				 const struct recording_info *recording, const struct page_options *options);
MUST_USE struct error *page_build(struct html_page *page, const struct profile *profile,
				  struct observations *observations, const struct evidence *evidence);
void page_deinit(struct html_page *page);

/* Makes listings, the hottest first, until the sink (if any) is full, and settles what is left out. */
void page_make_listings(struct html_page *page, listing_formatter *format, const struct text_sink *sink);

/* The number of the listing that holds `resolved`; NO_INDEX if it is known to have none. */
uint32_t page_listing_at(const struct html_page *page, const struct event *event,
			 struct resolved_address resolved);

/* Where a finding's link leads: to the user's own line or, if the page lacks that, to the instruction. */
struct resolved_address page_place_of(const struct html_page *page, const struct finding *finding);

const struct page_event *page_event_of(const struct html_page *page, const struct event *event);
struct cell_table page_function_table(const struct html_page *page, const struct page_event *event);

/*
 * All the views of one profile together, from one count, with the links between them. Each event stands by
 * itself. Listings are only chosen and numbered here: whoever shows them makes as many as there is room for.
 */
#pragma once

#include "view/layout/layout_view.h"
#include "view/listing/selection.h"
#include "view/report/call_tree.h"
#include "view/types/type_view.h"

struct page_options {
	struct listing_options listing;
	double percent_limit;
};

/* All call chains of an event as one tree. */
struct flame {
	const struct call_node *root; /* NULL if there are no chains */
	double threshold; /* in percent: narrower nodes are not to be shown */
};

struct page_event {
	const struct report_table *table; /* by binary and function */
	struct flame from_callers, from_samples;
	const struct type_section *types; /* may be NULL */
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
	VEC(struct page_event) events;

	/* Private. */
	struct report_plan plan;
	struct table listing_numbers;
	struct arena arena;
	const struct page_options *options;
};

/* Checks the options, which outlive the page. Deinitialise it whether or not either of these fails. */
MUST_USE struct error *page_init(struct html_page *page, struct code_store *code,
				 const struct recording_info *recording, const struct page_options *options);
MUST_USE struct error *page_build(struct html_page *page, const struct profile *profile,
				  struct observations *observations);
void page_deinit(struct html_page *page);

/* Where in the selection the function around `resolved` is, or NO_INDEX. */
uint32_t page_listing_at(const struct html_page *page, const struct event *event,
			 struct resolved_address resolved);

const struct page_event *page_event_of(const struct html_page *page, const struct event *event);

/* A function's share of its event, in percent. */
double page_share_of(const struct html_page *page, const struct chosen *function);

/*
 * Writes the listings of many functions. They are made in batches, side by side, and written in order, so
 * memory holds a few batches however many functions there are.
 */
#pragma once

#include "render/json/json.h"
#include "render/output.h"
#include "render/text/listing.h"
#include "view/listing/selection.h"

void render_listings(struct output *output, struct lister *lister, const struct selection *selection,
		     struct row_options rows, const struct listing_style *style);

/* As members of an open document, which `json` writes to the output's text. */
void render_listings_json(struct json *json, struct output *output, struct lister *lister,
			  const struct selection *selection, struct percent_type percent);

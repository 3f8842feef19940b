/* The listings of many functions, each made, counted and written while it is in the processor's cache. */
#pragma once

#include "view/batches.h"
#include "view/listing/costs.h"
#include "view/listing/selection.h"

/* Adds the text of the selection's function number `index`. It is called on all threads at once. */
typedef void listing_formatter(const void *context, struct buffer *out, size_t index,
			       const struct listing_costs *costs, struct arena *arena);

/* In the order of the selection. Returns how many the sink took. */
size_t listings_stream(struct lister *lister, const struct selection *selection, listing_formatter *format,
		       const void *context, struct text_sink sink);

/* The part of `annotate` that shows types in place of code: --data-type, --type-stat and --insn-stat. */
#pragma once

#include "analysis/attribution/attribution.h"
#include "cli/session.h"

struct data_type_settings {
	/* What data_type_options fill. */
	const char *type; /* "" for every type */
	bool shows_type_stat, shows_insn_stat, skips_empty;

	/* Flags that `annotate` shares with its listings. */
	bool is_json;
	const struct listing_style *style;
	const struct listing_options *listing;
	double percent_limit;
	struct words_given functions; /* only their samples, if there are any */
};

extern const struct option data_type_options[];

static inline bool data_types_wanted(const struct data_type_settings *settings)
{
	return settings->type || settings->shows_type_stat || settings->shows_insn_stat;
}

/* The session is open, and nothing has been counted. */
MUST_USE struct error *data_types_show(struct session *session, const struct data_type_settings *settings);

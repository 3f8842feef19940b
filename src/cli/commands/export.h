/* What `export` does once its options are read, for a command that writes the same files. */
#pragma once

#include "analysis/attribution/attribution.h"
#include "cli/session.h"

struct export_settings {
	const char *format, *output, *event;
	enum skid_mode skid;
	enum choice inlining;
	unsigned max_stack;
	bool without_types, counts_samples;
	const char *user_colour, *kernel_colour; /* for firefox; may be NULL */
};

MUST_USE struct error *export_write(struct session *session, const struct export_settings *settings);

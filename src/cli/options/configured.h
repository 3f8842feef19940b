/* What the settings of perf's configuration mean to each command. The command line overrides them. */
#pragma once

#include "cli/options/options.h"
#include "cli/options/perfconfig.h"

struct listing_style;
struct palette;

/* Sets the options that they stand for, and warns of those that bear on the command and are not followed. */
MUST_USE struct error *configured_options(struct perfconfig *config, const struct command_line *line,
					  struct warnings *warnings);

/* buildid.dir, or NULL. */
const char *configured_cache(struct perfconfig *config);

/* The call-graph section as a value of -g; "" if there is none. */
const char *configured_call_graph(struct perfconfig *config);

/* top.call-graph, as a value of `perf record --call-graph`; NULL if there is none. */
const char *configured_top_unwinding(struct perfconfig *config);

/* What `pager.COMMAND` says. */
enum choice configured_paging(struct perfconfig *config, const char *command);

/* Sets what stands before the instructions of a listing with labels, for which there are no options. */
void configured_margin(const struct perfconfig *config, struct listing_style *style);

/* Chooses samples or periods in place of percentages, unless the command line has. */
void configured_costs(const struct perfconfig *config, struct listing_style *style);

void configured_palette(const struct perfconfig *config, struct palette *palette);

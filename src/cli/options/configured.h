/* What the settings of perf's configuration mean to each command. The command line overrides them. */
#pragma once

#include "cli/options/options.h"
#include "cli/options/perfconfig.h"

/* Sets the options that they stand for, and warns of those that bear on the command and are not followed. */
MUST_USE struct error *configured_options(struct perfconfig *config, const struct command_line *line,
					  struct warnings *warnings);

/* buildid.dir, or NULL. */
const char *configured_cache(struct perfconfig *config);

/* The call-graph section as a value of -g; "" if there is none. */
const char *configured_call_graph(struct perfconfig *config);

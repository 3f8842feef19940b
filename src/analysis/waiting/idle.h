/*
 * Tells the waits that hold a program up from those of threads that have nothing to do. A wait is idle if the
 * thread waits for work, or for other recorded threads whose own time is then the cause. docs/waiting.md has
 * the rules.
 */
#pragma once

#include "analysis/waiting/usage.h"

/* Sets `is_idle` in a table of struct wait_site, whose locks have their names. */
void find_idle_waits(struct table *sites, const struct wait_usage *usage);

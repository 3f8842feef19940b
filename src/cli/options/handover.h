/*
 * What is left to the real perf: the commands that record or that hotlens lacks, and a few options of those
 * that it has. Whoever meets one returns an error_for_perf(), before anything is read or printed, and main()
 * hands the whole command line over.
 */
#pragma once

#include "base/error.h"

/* The message names what only perf can do, in case there is no perf. */
NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_for_perf(const char *format, ...);
bool error_is_for_perf(const struct error *error);

bool is_command_of_perf(const char *name);

/* `command` is "" for the options before any. `word` is "-x", or "--name" in its first `length` bytes. */
bool is_option_of_perf(const char *command, const char *word, size_t length);

/* For a command that takes no operands here. */
bool is_operand_of_perf(const char *command);

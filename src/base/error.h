/*
 * Errors are values: a function that can fail returns NULL or an error, which its caller passes on or
 * destroys. By the time a user sees it, the message names the file, the cause and the remedy.
 */
#pragma once

#include "base/memory.h"

/* The program's exit codes. */
enum status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_USAGE_OF_PERF = 129,
	STATUS_FAILURE_OF_PERF = 255,
};

struct error {
	char *message;
	enum status status;
};

NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_create(const char *format, ...);

/* A mistake on the command line. */
NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_usage(const char *format, ...);

/* The message, a colon, and what errno means. */
NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_errno(const char *format, ...);

/* These add words before and after the message. Both pass NULL through. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_prepend(struct error *error, const char *format, ...);
MUST_USE PRINTF_LIKE(2, 3) struct error *error_append(struct error *error, const char *format, ...);

void error_destroy(struct error *error);

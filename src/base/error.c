#include "base/error.h"

#include <string.h>

static struct error *error_from(enum status status, char *message)
{
	struct error *error = xmalloc(sizeof *error);

	error->message = message;
	error->status = status;
	return error;
}

static struct error *join(struct error *error, char *words, bool before)
{
	if (error) {
		char *old = error->message;

		error->message = xasprintf("%s%s", before ? words : old, before ? old : words);
		free(old);
	}
	free(words);
	return error;
}

struct error *error_create(const char *format, ...)
{
	FORMAT_ARGUMENTS(message, format);
	return error_from(STATUS_FAILED, message);
}

struct error *error_usage(const char *format, ...)
{
	FORMAT_ARGUMENTS(message, format);
	return error_from(STATUS_USAGE, message);
}

struct error *error_errno(const char *format, ...)
{
	const char *cause = strerror(errno);

	FORMAT_ARGUMENTS(what, format);
	struct error *error = error_create("%s: %s", what, cause);
	free(what);
	return error;
}

struct error *error_prepend(struct error *error, const char *format, ...)
{
	FORMAT_ARGUMENTS(words, format);
	return join(error, words, true);
}

struct error *error_append(struct error *error, const char *format, ...)
{
	FORMAT_ARGUMENTS(words, format);
	return join(error, words, false);
}

void error_destroy(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

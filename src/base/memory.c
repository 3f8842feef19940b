#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Noreturn void memory_exhausted(void)
{
	fputs("hotlens: error: out of memory. Narrow the job with --dsos, --symbols or --time, or raise the "
	      "memory limit.\n",
	      stderr);
	_exit(1);
}

static void *checked(void *block)
{
	if (!block)
		memory_exhausted();
	return block;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *block, size_t count, size_t size)
{
	return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

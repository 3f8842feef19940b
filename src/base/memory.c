#include "base/memory.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/halt.h"

_Noreturn void memory_exhausted(void)
{
	halt("out of memory. Narrow the job with --dsos, --symbols or --time, or raise the memory limit");
}

void memory_tune(void)
{
	enum { LARGEST_KEPT_BLOCK = 32 << 20, MOST_KEPT = 128 << 20, GROWTH = 4 << 20 };

	mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
	mallopt(M_TRIM_THRESHOLD, MOST_KEPT);
	mallopt(M_TOP_PAD, GROWTH);
}

uint64_t memory_of_machine(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void *checked(void *block)
{
	if (!block)
		memory_exhausted();
	return block;
}

/*
 * Large blocks are mostly tables that are read at random, where huge pages save most misses of the TLB. The
 * advice reaches past the block, since malloc will touch the heap there before it hands out the next.
 */
static void advise_huge_pages(void *block, size_t size)
{
	enum { LARGE_BLOCK = 1 << 20, HUGE_PAGE = 2 << 20 };
	size_t lead = (uintptr_t)block % HUGE_PAGE;

	if (size >= LARGE_BLOCK)
		madvise((char *)block - lead, align_up(lead + size, HUGE_PAGE) + HUGE_PAGE, MADV_HUGEPAGE);
}

static void *checked_sized(void *block, size_t size)
{
	advise_huge_pages(checked(block), size);
	return block;
}

void memory_widen_heap(void)
{
	enum { WIDE = 24 << 20 };
	void *block = malloc(WIDE);

	if (block)
		advise_huge_pages(block, WIDE);
	free(block);
}

void *xmalloc(size_t size)
{
	return checked_sized(malloc(size ? size : 1), size);
}

void *xcalloc(size_t count, size_t size)
{
	return checked_sized(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xreallocarray(void *block, size_t count, size_t size)
{
	return checked_sized(reallocarray(block, count ? count : 1, size ? size : 1), count * size);
}

void *xrealloc(void *block, size_t size)
{
	return xreallocarray(block, size, 1);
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
	FORMAT_ARGUMENTS(text, format);
	return text;
}

/*
 * A library to preload, which makes something go wrong at an exact moment:
 *
 *   MISHAP_ALLOCATIONS=N   memory runs out after N allocations, the libraries' among them
 *   MISHAP_PAGES=N         the machine says that it has N pages of memory
 *   MISHAP_THREADS=none    no thread can be started
 *   MISHAP_TRUNCATE=PATH   the file is emptied as soon as it has been mapped
 *   MISHAP_TMPFILE=none    the file system has no nameless files
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Declares `next` as the function that this one hides. */
#define NEXT(name) \
	static __typeof__(name) *next; \
	if (!next) \
	next = (__typeof__(next))dlsym(RTLD_NEXT, #name)

static bool counts_allocations;
static _Atomic long allocations_left;

__attribute__((constructor)) static void start(void)
{
	const char *allowed = getenv("MISHAP_ALLOCATIONS");

	counts_allocations = allowed;
	allocations_left = allowed ? atol(allowed) : 0;
}

static bool is_exhausted(void)
{
	if (!counts_allocations || allocations_left-- > 0)
		return false;
	errno = ENOMEM;
	return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved
void *malloc(size_t size)
{
	NEXT(malloc);
	return is_exhausted() ? NULL : next(size);
}

void *calloc(size_t count, size_t size)
{
	NEXT(calloc);
	return is_exhausted() ? NULL : next(count, size);
}

void *realloc(void *block, size_t size)
{
	NEXT(realloc);
	return is_exhausted() ? NULL : next(block, size);
}

long sysconf(int name)
{
	NEXT(sysconf);
	const char *pages = name == _SC_PHYS_PAGES ? getenv("MISHAP_PAGES") : NULL;

	return pages ? atol(pages) : next(name);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	NEXT(pthread_create);
	return getenv("MISHAP_THREADS") ? EAGAIN : next(thread, attributes, run, argument);
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	NEXT(mmap64);
	const char *path = getenv("MISHAP_TRUNCATE");
	void *mapping = next(address, size, protection, flags, fd, offset);
	struct stat mapped, named;

	if (path && fstat(fd, &mapped) == 0 && stat(path, &named) == 0 && mapped.st_ino == named.st_ino &&
	    mapped.st_dev == named.st_dev && truncate(path, 0) != 0)
		abort();
	return mapping;
}

int open64(const char *path, int flags, ...)
{
	NEXT(open64);
	bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
	va_list rest;

	va_start(rest, flags);
	mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if (is_nameless && getenv("MISHAP_TMPFILE")) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return next(path, flags, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* Files from the servers in DEBUGINFOD_URLS. The library is slow to load, so it is loaded only if asked. */
#include <dlfcn.h>
#include <unistd.h>

#include "binary/search/search.h"

#define LIBRARY "libdebuginfod.so.1"

struct debuginfod {
	pthread_mutex_t lock; /* a client serves one thread at a time */
	void *client;
	void (*end)(void *client);
	int (*find_executable)(void *client, const uint8_t *id, int size, char **path);
	int (*find_debuginfo)(void *client, const uint8_t *id, int size, char **path);
	int (*find_source)(void *client, const uint8_t *id, int size, const char *source, char **path);
};

bool debuginfod_is_configured(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && *urls;
}

/* The library is never unloaded: those that it loads in turn leave handlers to be run at exit. */
static struct debuginfod *load(struct warnings *warnings)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	void *client = begin ? begin() : NULL;

	if (!client) {
		warnings_add(warnings, "DEBUGINFOD_URLS is set, but " LIBRARY
				       " cannot be loaded; install it (libdebuginfod1 on Debian)");
		return NULL;
	}
	struct debuginfod *debuginfod = xcalloc(1, sizeof *debuginfod);
	debuginfod->client = client;
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->find_executable = dlsym(library, "debuginfod_find_executable");
	debuginfod->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->find_source = dlsym(library, "debuginfod_find_source");
	return debuginfod;
}

char *debuginfod_fetch(struct binary_finder *finder, enum fetch what, struct span build_id,
		       const char *source)
{
	char *path = NULL;
	int fd, size = (int)build_id.size;

	if (!size || finder->search->stays_offline || !debuginfod_is_configured())
		return NULL;
	if (once_begin(&finder->debuginfod_loaded)) {
		finder->debuginfod = load(finder->warnings);
		once_end(&finder->debuginfod_loaded);
	}
	struct debuginfod *server = finder->debuginfod;
	if (!server)
		return NULL;
	pthread_mutex_lock(&server->lock);
	if (what == FETCH_SOURCE)
		fd = server->find_source(server->client, build_id.data, size, source, &path);
	else if (what == FETCH_CODE)
		fd = server->find_executable(server->client, build_id.data, size, &path);
	else
		fd = server->find_debuginfo(server->client, build_id.data, size, &path);
	pthread_mutex_unlock(&server->lock);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

void debuginfod_destroy(struct debuginfod *debuginfod)
{
	if (debuginfod)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

#include "record/request.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

struct error *call_graph_parse(const char *text, struct call_graph *call_graph)
{
	enum { MOST_COPIED = UINT16_MAX / 8 * 8 }; /* the kernel's limit */
	uint64_t size = 0;

	if (text_starts_with(text, "dwarf,")) {
		if (!text_to_u64(text + strlen("dwarf,"), 0, &size) || !size || size > MOST_COPIED)
			return error_usage("--call-graph %s: write the bytes of stack to copy, from 1 to %d",
					   text, MOST_COPIED);
	} else if (!text_has_word("fp dwarf", text)) {
		return error_usage("--call-graph %s: write fp, dwarf or dwarf,SIZE. For other modes, use "
				   "`perf record` itself",
				   text);
	}
	*call_graph = (struct call_graph){ text_equal(text, "fp") ? CALL_GRAPH_FP : CALL_GRAPH_DWARF, size };
	return NULL;
}

static bool is_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || access(path, X_OK) != 0)
		return false;
	errno = EISDIR;
	return S_ISREG(status.st_mode);
}

static bool is_in_path(const char *name)
{
	const char *folders = getenv("PATH");
	bool is_found = false;

	for (const char *at = folders ? folders : "/bin:/usr/bin"; at && !is_found;) {
		int length = (int)strcspn(at, ":");
		char *path = xasprintf("%.*s%s%s", length, at, length ? "/" : "", name);

		is_found = is_program(path);
		free(path);
		at = at[length] ? at + length + 1 : NULL;
	}
	return is_found;
}

struct error *record_command_check(const char *name)
{
	if (strchr(name, '/'))
		return is_program(name) ? NULL : error_errno("cannot run %s", name);
	if (is_in_path(name))
		return NULL;
	struct error *error = error_create("cannot run %s: it is not in PATH", name);
	return is_program(name) ? error_append(error, ". Write ./%s for the one in this folder", name)
				: error;
}

struct error *record_request_check(const struct record_request *request)
{
	struct stat status;

	if (text_equal(request->output, "-") ||
	    (stat(request->output, &status) == 0 && !S_ISREG(status.st_mode)))
		return error_usage("-o %s: name a regular file for the recording", request->output);
	return record_command_check(request->command[0]);
}

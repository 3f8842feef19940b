#include "record/request.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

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

struct error *record_request_check(const struct record_request *request)
{
	const char *name = request->command[0];
	struct stat status;

	if (text_equal(request->output, "-") ||
	    (stat(request->output, &status) == 0 && !S_ISREG(status.st_mode)))
		return error_usage("-o %s: name a regular file for the recording", request->output);
	if (strchr(name, '/'))
		return is_program(name) ? NULL : error_errno("cannot run %s", name);
	if (is_in_path(name))
		return NULL;
	struct error *error = error_create("cannot run %s: it is not in PATH", name);
	return is_program(name) ? error_append(error, ". Write ./%s for the one in this folder", name)
				: error;
}

static sigset_t held_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

sigset_t signals_hold(void)
{
	sigset_t held = held_signals(), before;

	/* Whoever started hotlens may have left it ignored, and no child could then be waited for. */
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	return before;
}

/* A Ctrl-C that ended the command may still be pending, and must not end hotlens too. */
void signals_release(const sigset_t *before)
{
	sigset_t held = held_signals();

	while (sigtimedwait(&held, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* The terminal signals the child as well, except that its hangup goes only to the session's leader. */
int signals_await(pid_t child, const struct timespec *timeout)
{
	sigset_t held = held_signals();
	siginfo_t about;
	int number = sigtimedwait(&held, &about, timeout);

	if (number <= 0 || number == SIGCHLD)
		return 0;
	if (about.si_code == SI_KERNEL)
		return number == SIGHUP && getsid(0) == getpid() ? number : 0;
	return about.si_pid == child ? 0 : number;
}

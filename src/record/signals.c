#include "record/signals.h"

#include <unistd.h>

#include "base/util.h"

static sigset_t all_held(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

void signals_hold(struct held_signals *held)
{
	sigset_t all = all_held();

	/* Whoever started hotlens may have left it ignored, and no child could then be waited for. */
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &all, &held->before);
	held->received = 0;
}

/* A blocked signal is queued even if it is ignored, as SIGHUP is under nohup. */
static void note(struct held_signals *held, int number)
{
	struct sigaction action;

	if (number != SIGCHLD && sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
		held->received = number;
}

int signals_received(struct held_signals *held)
{
	sigset_t all = all_held();

	for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){ 0 })) > 0;)
		note(held, number);
	return held->received;
}

/* A Ctrl-C that ended the command may still be pending, and must not end hotlens too. */
void signals_release(struct held_signals *held)
{
	signals_received(held);
	pthread_sigmask(SIG_SETMASK, &held->before, NULL);
}

/* The terminal signals the child as well, except that its hangup goes only to the session's leader. */
int signals_await(struct held_signals *held, pid_t child, const struct timespec *timeout)
{
	sigset_t all = all_held();
	siginfo_t about;
	int number = sigtimedwait(&all, &about, timeout);

	if (number <= 0 || number == SIGCHLD)
		return 0;
	note(held, number);
	if (about.si_code == SI_KERNEL)
		return number == SIGHUP && getsid(0) == getpid() ? number : 0;
	return about.si_pid == child ? 0 : number;
}

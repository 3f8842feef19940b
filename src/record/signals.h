/*
 * While a command runs, the signals that would end hotlens are for the command, and the recording is still
 * finished. They are blocked, with SIGCHLD, and waited for.
 */
#pragma once

#include <signal.h>

struct held_signals {
	sigset_t before; /* the mask to go back to */
	int received; /* the last of them that came, but for SIGCHLD; or 0 */
};

void signals_hold(struct held_signals *held);
void signals_release(struct held_signals *held);

/*
 * Waits for one of those signals, or for `timeout` unless that is NULL. Returns the signal if `child` has
 * missed it, so that it is to be passed on, and otherwise 0.
 */
int signals_await(struct held_signals *held, pid_t child, const struct timespec *timeout);

/* Takes those that are pending, and returns `received`. */
int signals_received(struct held_signals *held);

/* Makes errors of the faults that the kernel would answer with a signal. */
#pragma once

#include <signal.h>

/* What the user's shell had set. */
struct inherited_signals {
	struct sigaction pipe, file_size, bus;
};

/* For the start of the program. */
void signals_init(struct inherited_signals *inherited);

/* For a program that takes this one's place. */
void signals_restore(const struct inherited_signals *inherited);

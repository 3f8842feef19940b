/*
 * The end of the program, from any thread, where there is no caller to hand an error to: memory has run out,
 * or a mapped file has gone. No half-written file is left, since those have no name yet (see atomic_file.h).
 */
#pragma once

#include <signal.h>

/* Raised first, and ignored unless it is handled. Whoever has taken over the terminal gives it back. */
enum { SIGNAL_BEFORE_HALT = SIGURG };

/* Shows `message` as an error, and exits as a command that failed. It allocates nothing. */
_Noreturn void halt(const char *message);

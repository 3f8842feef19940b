/*
 * Seeing `perf record` to its end. perf finishes its file on SIGINT and SIGTERM, but dies of SIGHUP and
 * SIGQUIT, which a terminal sends to the whole job. It cannot be started with those ignored, since the
 * command would inherit that. So perf, and perf alone, is traced, and those two signals are kept from it.
 */
#pragma once

#include "record/signals.h"

/*
 * Call it with the signals held. `output` is the descriptor of the file that perf writes. Returns perf's exit
 * code, as child_wait() does. Should perf die, this still waits for the command.
 */
int perf_wait(pid_t perf, int output, struct held_signals *held);

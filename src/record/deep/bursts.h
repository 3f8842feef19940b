/*
 * When bursts are taken, and which are kept. They come in rounds: at one tick, one of each thread that runs,
 * so that threads can be compared. Rounds start close together, for the sake of short programs. Whenever
 * there are too many bursts, or they cost too much, every other round is withdrawn and the interval doubles.
 * Those that remain are thus spread evenly over the run, however long it is.
 */
#pragma once

#include "base/warnings.h"
#include "record/ptrace/mappings.h"

enum { BURSTS_IN_A_ROUND = 8 }; /* at most: all their threads wait until the last is done */

struct bursts;

/* For the tracer's thread. Where this machine gives none, it warns and returns NULL. */
struct bursts *bursts_create(struct mappings *mappings, struct warnings *warnings);
void bursts_destroy(struct bursts *bursts);

/* At each tick: the number of the round that starts now, or 0. `used` is the command's CPU time so far. */
uint64_t bursts_start_round(struct bursts *bursts, uint64_t time, uint64_t used);

/* Writes a burst of a stopped thread, if it can have one now. */
void bursts_take(struct bursts *bursts, uint64_t round, struct sample_id id, const char *thread_name);

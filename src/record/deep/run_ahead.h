/*
 * Makes a burst by running ahead of a stopped thread, inside hotlens, on a copy of its registers and memory.
 * Nothing is written to the thread, which then does the same again itself. Other threads go on meanwhile; the
 * copy has what each block of memory held when it was first used.
 */
#pragma once

#include "perfdata/writer.h"
#include "record/deep/host.h"

/*
 * In instructions. Many short bursts give truer rates than a few long ones. Bursts start where the time goes,
 * so those in slow code should be shorter: each page that one touches counts as some instructions.
 */
enum { LONGEST_BURST = 4500, PAGE_WEIGHT = 8 };

struct run_ahead;

/* It serves the calling thread, which must be the tracer. The error says why this machine gives no bursts. */
MUST_USE struct error *run_ahead_create(struct run_ahead **ahead);
void run_ahead_destroy(struct run_ahead *ahead);

enum ahead_result { AHEAD_DONE, AHEAD_NOT_NOW, AHEAD_NOT_64_BIT, AHEAD_UNREADABLE };

/* Runs up to `most` instructions, counted as above. What `burst` points to is good until the next call. */
enum ahead_result run_ahead(struct run_ahead *ahead, pid_t tid, uint64_t most, struct written_burst *burst);

/* Those of the copy, where the last burst ended. */
const struct x86_registers *run_ahead_registers(const struct run_ahead *ahead);

"""C functions that use the processor until a sampler has surely seen them, however busy the machine is."""

import re
from typing import NamedTuple

# A timer samples by CPU time, so it is enough to use some. A tracer has to be given a processor, so under
# one the function goes on until it has been stopped in several rounds. Each stop is a voluntary switch.
BURN = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
static long long used(void) {
    struct timespec t; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); return t.tv_sec * 1000000000LL + t.tv_nsec;
}
static long stops(void) { struct rusage r; getrusage(RUSAGE_THREAD, &r); return r.ru_nvcsw; }
static int is_traced(void) {
    FILE *status = fopen("/proc/thread-self/status", "r");
    char line[256];
    int tracer = 0;
    while (fgets(line, sizeof line, status)) sscanf(line, "TracerPid: %d", &tracer);
    fclose(status);
    return tracer;
}
#define SPIN(turns) for (volatile int i = 0; i < (turns); i++) {}
__attribute__((noipa)) static void tell(const char *name, long long start) {
    dprintf(2, "burnt %s %d %lld %lld\n", name, gettid(), start, used());
}
#define BURNER(name) __attribute__((noipa)) void name(void) { \
    long long start = used(); \
    int traced = is_traced(), seen = 0; \
    while (traced ? seen < 12 : used() - start < 150000000) { \
        long before = stops(); \
        SPIN(5000000) \
        seen += stops() != before; \
    } \
    tell(#name, start); \
    __asm__ volatile(""); }
"""


class Burn(NamedTuple):
    """One call, between two readings of its thread's CPU clock, in nanoseconds."""
    tid: int
    start: int
    end: int


def burns(stderr):
    """What each burner has told of itself, by its name."""
    rows = re.findall(r"^burnt (\w+) (\d+) (\d+) (\d+)$", stderr, re.M)
    return {name: Burn(*map(int, numbers)) for name, *numbers in rows}

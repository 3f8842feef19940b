"""Written recordings of threads that run and wait, as perf makes them of context switches."""

import struct

from .perfdata import Event, Recording
from .perfdata.sample import CONTEXT_USER

MS = 10**6
START = 10**9
SWITCH, OUT, PREEMPTED = 14, 1 << 13, 1 << 14

# Functions that are named as the C library's are, and callers of theirs. No test runs this.
WAITER = """
#include <pthread.h>
#define KEPT __attribute__((noipa))
struct bank { long total; pthread_mutex_t lock; };
struct pool { pthread_mutex_t mutex; pthread_cond_t has_work; pthread_cond_t has_room; int jobs; };
volatile int sink;
KEPT int pthread_mutex_lock(pthread_mutex_t *mutex) { return sink; }
KEPT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) { return sink + 1; }
KEPT int pthread_join(pthread_t thread, void **result) { return sink + 2; }
KEPT int usleep(unsigned length) { return sink + 3; }
KEPT long read(int file, void *bytes, unsigned long size) { return sink + 4; }
KEPT int epoll_wait(int file, void *events, int count, int timeout) { return sink + 5; }
pthread_mutex_t ledger_lock;
KEPT void compute(void) { sink = sink * sink; }
KEPT void prepare(void) { sink = sink * 7; }
KEPT void post(void) { pthread_mutex_lock(&ledger_lock); sink++; }
KEPT void transfer(struct bank *bank) { pthread_mutex_lock(&bank->lock); bank->total++; }
KEPT void take_job(struct pool *pool) { pthread_cond_wait(&pool->has_work, &pool->mutex); pool->jobs--; }
KEPT void borrow(struct pool *pool) { pthread_cond_wait(&pool->has_room, &pool->mutex); pool->jobs++; }
KEPT void handle(struct pool *pool) { borrow(pool); sink++; }
KEPT void nap(void) { usleep(1000); sink++; }
KEPT void fetch(void) { char byte; read(0, &byte, 1); sink++; }
KEPT void serve(void) { epoll_wait(0, 0, 1, -1); sink++; }
KEPT void finish(void) { pthread_join(0, 0); sink++; }
int main(void) { return 0; }
"""
ROUTINES = {"post": "pthread_mutex_lock", "transfer": "pthread_mutex_lock", "take_job": "pthread_cond_wait",
            "borrow": "pthread_cond_wait", "nap": "usleep", "fetch": "read", "serve": "epoll_wait",
            "finish": "pthread_join"}


def milliseconds(hotlens, data, keys, *options):
    """The elapsed time of each row of a report, in the report's order."""
    rows = hotlens.report(data, "--wall", "-s", keys, "--show-total-period", "--no-children", "-g", "none",
                          *options)
    return {" ".join(cell.removeprefix("[.] ") for cell in list(row.values())[2:]): int(row["Period"]) / MS
            for row in rows}


def ptrace_wait(kind, futex=0, goes_on=False, holder=0, holder_chain=()):
    """The raw data of a wait that the ptrace sampler writes."""
    return struct.pack(f"<BBBxQII{len(holder_chain)}Q", 1, kind, goes_on, futex, holder, len(holder_chain),
                       *holder_chain)


class Schedule:
    """
    A recording of WAITER, or of another program, with a timer, a sample of each switch and SWITCH records.
    Times are in milliseconds from the exec. With `named_as_run` it passes for one of `hotlens run --wall`.

        schedule = Schedule(lab.compile(WAITER))
        schedule.thread(101, start=1).runs(10, "compute").waits(30, "post").preempted(5).exits()
    """

    def __init__(self, program, named_as_run=False, pid=100):
        fields = "ip tid time cpu period callchain"
        self.timer = Event("cpu-clock", fields, period=MS,
                           flags="mmap comm task sample_id_all context_switch")
        self.leaving = Event("waits" if named_as_run else "context-switches", fields, type=1, config=3,
                             period=1)
        self.recording = Recording(self.timer, self.leaving, pid=pid)
        self.program, self.steps = program, []
        self.recording.comm("waiter", exec=True, time=START)
        self.base = self.recording.load(program, comm=False, time=START)

    def thread(self, tid=None, start=0, pid=None, parent=None):
        """The main thread, another of its process, or with `pid` one of a process that `parent` forked."""
        return Life(self, pid or self.recording.pid, tid or pid or self.recording.pid, start, parent)

    def after_call(self, function, callee):
        code = self.program.instructions(function)
        return self.base + next(after.address for each, after in zip(code, code[1:])
                                if each.text.startswith("call") and f"<{callee}>" in each.text)

    def chain(self, *functions):
        """Innermost first; each calls the one before. One of ROUTINES starts in the routine that it calls."""
        functions = (ROUTINES[functions[0]], *functions) if functions[0] in ROUTINES else functions
        return [self.base + self.program.address(functions[0]),
                *(self.after_call(caller, callee) for callee, caller in zip(functions, functions[1:]))]

    def write(self, path, **form):
        for _, _, step in sorted(self.steps, key=lambda step: step[:2]):
            step()
        self.steps = []
        return self.recording.write(path, **form)


class Life:
    """What one thread does, step by step. It starts on a processor."""

    def __init__(self, schedule, pid, tid, start, parent):
        self.schedule, self.recording = schedule, schedule.recording
        self.who, self.time = {"pid": pid, "tid": tid}, START + round(start * MS)
        if tid != self.recording.pid:
            self._add(self.recording.fork, **({"parent": parent or self.recording.pid} if pid == tid else {}))
            self._switch(0)

    def _add(self, method, *arguments, **fields):
        fields |= self.who | {"time": self.time}
        self.schedule.steps.append((self.time, len(self.schedule.steps),
                                    lambda: method(*arguments, **fields)))

    def _switch(self, misc):
        self._add(self.recording.kernel_record, SWITCH, b"", misc)

    def _sample(self, event, functions):
        chain = self.schedule.chain(*functions)
        self._add(self.recording.sample, chain[0], event, callchain=[CONTEXT_USER, *chain])

    def _leaves(self, length, functions, misc):
        if functions:
            self._sample(self.schedule.leaving, functions)
        self._switch(misc)
        self.time += round(length * MS)
        self._switch(0)
        return self

    def runs(self, length, *functions):
        """With a sample at the start of each millisecond."""
        end = self.time + round(length * MS)
        for self.time in range(self.time, end, MS):
            self._sample(self.schedule.timer, functions or ["compute"])
        self.time = end
        return self

    def waits(self, length, *functions):
        """Without a function, nothing tells where."""
        return self._leaves(length, functions, OUT)

    def preempted(self, length, *functions):
        return self._leaves(length, functions or ["compute"], OUT | PREEMPTED)

    def exits(self):
        self._add(self.recording.exit)
        return self

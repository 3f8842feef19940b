/* programs KIND [THREADS]: the loads that `run --deep` is timed on. Each takes two or three seconds. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { NODES = 1 << 25, MOST_THREADS = 64, TRAPS = 100000 };

static volatile uint64_t sink;

static uint64_t next_random(uint64_t x)
{
	return x * 6364136223846793005U + 1442695040888963407U;
}

static APART void compute(long rounds)
{
	uint64_t x = sink, sum = 0;

	for (long i = 0; i < rounds; i++) {
		x = next_random(x);
		sum += x >> (x & 31);
	}
	sink = sum;
}

static APART void mispredict(long rounds)
{
	uint64_t x = sink;

	for (long i = 0; i < rounds; i++)
		if ((x = next_random(x)) >> 63)
			sink = x;
}

/* One cycle through all of 128 MB, in no order that a prefetcher knows. */
static APART uint32_t *link_nodes(void)
{
	uint32_t *nodes = malloc(NODES * sizeof *nodes);

	for (uint32_t i = 0; i < NODES; i++)
		nodes[i] = next_random(i) % NODES;
	return nodes;
}

static APART uint32_t chase(const uint32_t *nodes, uint32_t at, long rounds)
{
	for (long i = 0; i < rounds; i++)
		at = nodes[at];
	return sink = at;
}

static void *work(void *rounds)
{
	compute(*(long *)rounds);
	return NULL;
}

static void run_threads(long count)
{
	long rounds = 1500000000L * (count > 1 ? 2 : 1) / count;
	pthread_t threads[MOST_THREADS];

	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, &rounds);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void run_chases(long others)
{
	uint32_t *nodes = link_nodes(), at = 0;

	for (int i = 0; i < (others ? 300 : 500); i++) {
		at = chase(nodes, at, 25000);
		compute(others * 2000000);
		mispredict(others * 400000);
	}
	free(nodes);
}

static void run_calls(void)
{
	int null = open("/dev/null", O_WRONLY);

	for (long i = 0; i < 4000000; i++)
		sink = write(null, "x", 1);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void on_trap(int number)
{
	sink = number;
}

/* Prints the nanoseconds for a single step, or for a trap that a tracer takes or a handler does. */
static void time_traps(const char *kind)
{
	double start = now();
	pid_t child = fork();
	int status;

	if (!child) {
		if (!strcmp(kind, "handled-trap"))
			signal(SIGTRAP, on_trap);
		else
			ptrace(PTRACE_TRACEME, 0, 0L, 0L);
		for (long i = 0; i < TRAPS; i++)
			__asm__ volatile("int3" : : : "memory");
		_exit(0);
	}
	for (long i = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); i++) {
		if (i == TRAPS)
			kill(child, SIGKILL);
		ptrace(strcmp(kind, "step") ? PTRACE_CONT : PTRACE_SINGLESTEP, child, 0L, 0L);
	}
	printf("%.0f\n", (now() - start) / TRAPS);
}

int main(int count, char **words)
{
	const char *kind = count > 1 ? words[1] : "";
	long threads = count > 2 ? strtol(words[2], NULL, 10) : 1;

	if (!strcmp(kind, "compute") && threads > 0 && threads <= MOST_THREADS)
		run_threads(threads);
	else if (!strcmp(kind, "chase") || !strcmp(kind, "mixed"))
		run_chases(!strcmp(kind, "mixed"));
	else if (!strcmp(kind, "calls"))
		run_calls();
	else if (!strcmp(kind, "step") || !strcmp(kind, "trap") || !strcmp(kind, "handled-trap"))
		time_traps(kind);
	else
		return 2;
	return 0;
}

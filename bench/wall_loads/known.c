/*
 * known THREADS HOLD PHASE ORDER: for two seconds, threads go through phases of PHASE microseconds, in each
 * of which they wait in one way. ORDER has a letter for each: they sleep, read a pipe, contend for a global
 * or a member mutex, which they hold for HOLD microseconds, or compute. It prints, for each kind of phase,
 * the nanoseconds that passed, that were run, and that were spent in the queue for a processor.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SLEEPING, READING, GLOBAL, MEMBER, COMPUTING, FEEDING, JOINING, KINDS };

struct times {
	long long passed, run, queued;
};

struct bank {
	long balance;
	pthread_mutex_t lock;
};

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static struct bank *the_bank;
static struct times totals[KINDS];
static long long start, end, hold, phase;
static const char *order;
static int ends[2];

static long long clock_of(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long read_queued(int schedstat)
{
	char text[96] = "";
	long long queued = 0;

	if (pread(schedstat, text, sizeof text - 1, 0) > 0)
		sscanf(text, "%*s %lld", &queued);
	return queued;
}

/* Reading a thread's CPU clock often ends its time slice. */
static struct times read_times(int schedstat)
{
	struct times now;

	do {
		now.queued = read_queued(schedstat);
		now.run = clock_of(CLOCK_THREAD_CPUTIME_ID);
		now.passed = clock_of(CLOCK_MONOTONIC);
	} while (read_queued(schedstat) != now.queued);
	return now;
}

static void account(int kind, int schedstat, struct times *last)
{
	struct times now = read_times(schedstat);

	__atomic_add_fetch(&totals[kind].passed, now.passed - last->passed, __ATOMIC_RELAXED);
	__atomic_add_fetch(&totals[kind].run, now.run - last->run, __ATOMIC_RELAXED);
	__atomic_add_fetch(&totals[kind].queued, now.queued - last->queued, __ATOMIC_RELAXED);
	*last = now;
}

__attribute__((noinline)) static void compute(long long nanoseconds)
{
	for (long long until = clock_of(CLOCK_MONOTONIC) + nanoseconds; clock_of(CLOCK_MONOTONIC) < until;) {
	}
}

__attribute__((noinline)) static void post(void)
{
	pthread_mutex_lock(&ledger_lock);
	compute(hold);
	pthread_mutex_unlock(&ledger_lock);
	compute(hold / 4);
}

__attribute__((noinline)) static void deposit(struct bank *bank)
{
	pthread_mutex_lock(&bank->lock);
	compute(2 * hold);
	bank->balance++;
	pthread_mutex_unlock(&bank->lock);
	compute(hold / 4);
}

static int kind_of_phase(long long number)
{
	static const char letters[] = "srgmc";

	return (int)(strchr(letters, order[number % (long long)strlen(order)]) - letters);
}

static void *work(void *unused)
{
	int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	char byte;

	for (struct times last = read_times(schedstat); last.passed < end;) {
		long long number = (last.passed - start) / phase, until = start + (number + 1) * phase;
		int kind = kind_of_phase(number);

		do {
			if (kind == SLEEPING)
				usleep((useconds_t)(phase / 4000));
			else if (kind == READING && read(ends[0], &byte, 1) != 1)
				break;
			else if (kind == GLOBAL)
				post();
			else if (kind == MEMBER)
				deposit(the_bank);
			else
				compute(10000);
		} while (clock_of(CLOCK_MONOTONIC) < until);
		account(kind, schedstat, &last);
	}
	return unused;
}

int main(int count, char **words)
{
	static const char *const names[KINDS] = { "sleeping",  "reading", "global", "member",
						  "computing", "feeding", "joining" };
	int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	struct times last = read_times(schedstat);
	pthread_t threads[64];

	if (count != 5 || pipe(ends) != 0)
		return 2;
	int thread_count = atoi(words[1]);
	hold = (long long)(atof(words[2]) * 1e3);
	phase = (long long)(atof(words[3]) * 1e3);
	order = words[4];
	start = last.passed;
	end = start + 2000000000;
	the_bank = calloc(1, sizeof *the_bank);
	for (int i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	/* Each reader gets a byte as its phase ends. */
	for (long long number = 0, due; (due = start + (number + 1) * phase) < end; number++) {
		if (kind_of_phase(number) != READING)
			continue;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / 1000000000, due % 1000000000 }, NULL);
		if (write(ends[1], threads, (size_t)thread_count) < 0)
			return 1;
	}
	close(ends[1]);
	account(FEEDING, schedstat, &last);
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	account(JOINING, schedstat, &last);
	for (int kind = 0; kind < KINDS; kind++)
		printf("%s %lld %lld %lld\n", names[kind], totals[kind].passed, totals[kind].run,
		       totals[kind].queued);
	return 0;
}

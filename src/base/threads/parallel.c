#include "base/threads/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

struct loop_worker {
	pthread_t thread;
	unsigned number;
	void (*run)(void *loop, unsigned worker);
	void *loop;
	const cpu_set_t *allowed; /* what to go back to once it runs; may be NULL */
};

struct plain_loop {
	parallel_job *job;
	void *context;
	size_t count;
	atomic_size_t next;
};

struct ordered_loop {
	parallel_job *job;
	bool (*finish)(void *context, size_t index);
	void *context;
	size_t count, window;
	pthread_mutex_t lock;
	pthread_cond_t advanced;
	size_t started, finished;
	bool *ready; /* by index modulo `window` */
	bool finishing, stopped;
};

unsigned parallel_threads(unsigned asked)
{
	cpu_set_t allowed;

	if (!asked)
		asked = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
	return MIN(asked, MAX_THREADS);
}

static void *worker_main(void *argument)
{
	struct loop_worker *worker = argument;

	if (worker->allowed)
		sched_setaffinity(0, sizeof *worker->allowed, worker->allowed);
	memory_widen_heap();
	worker->run(worker->loop, worker->number);
	return NULL;
}

/*
 * The scheduler often queues a new thread behind its creator for milliseconds, which is as long as many loops
 * last. This makes it start on any other processor. False if there is none.
 */
static bool start_elsewhere(pthread_attr_t *attributes, cpu_set_t *allowed)
{
	int own = sched_getcpu();

	if (own < 0 || sched_getaffinity(0, sizeof *allowed, allowed) || CPU_COUNT(allowed) < 2)
		return false;
	cpu_set_t others = *allowed;
	CPU_CLR(own, &others);
	return pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
}

/* A thread that cannot be started leaves its share to the others. */
static void run_workers(unsigned threads, size_t jobs, void (*run)(void *, unsigned), void *loop)
{
	struct loop_worker workers[MAX_THREADS];
	unsigned started = 1;
	pthread_attr_t attributes;
	cpu_set_t allowed;

	pthread_attr_init(&attributes);
	bool is_steered = threads > 1 && jobs > 1 && start_elsewhere(&attributes, &allowed);
	for (; started < threads && started < jobs && started < MAX_THREADS; started++) {
		workers[started] = (struct loop_worker){
			.number = started, .run = run, .loop = loop, .allowed = is_steered ? &allowed : NULL
		};
		if (pthread_create(&workers[started].thread, &attributes, worker_main, &workers[started]))
			break;
	}
	pthread_attr_destroy(&attributes);
	memory_widen_heap();
	run(loop, 0);
	for (unsigned i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
}

static void run_plain(void *argument, unsigned worker)
{
	struct plain_loop *loop = argument;

	for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
		loop->job(loop->context, index, worker);
}

void parallel_for(unsigned threads, size_t count, parallel_job *job, void *context)
{
	struct plain_loop loop = { .job = job, .context = context, .count = count };

	run_workers(threads, count, run_plain, &loop);
}

/* Called with the lock held. */
static void finish_ready(struct ordered_loop *loop)
{
	if (loop->finishing)
		return;
	loop->finishing = true;
	while (!loop->stopped && loop->ready[loop->finished % loop->window]) {
		size_t index = loop->finished;

		pthread_mutex_unlock(&loop->lock);
		bool go_on = loop->finish(loop->context, index);
		pthread_mutex_lock(&loop->lock);
		loop->ready[index % loop->window] = false;
		loop->finished++;
		loop->stopped = !go_on;
		pthread_cond_broadcast(&loop->advanced);
	}
	loop->finishing = false;
}

static void run_ordered(void *argument, unsigned worker)
{
	struct ordered_loop *loop = argument;

	pthread_mutex_lock(&loop->lock);
	while (!loop->stopped && loop->started < loop->count) {
		if (loop->started - loop->finished == loop->window) {
			pthread_cond_wait(&loop->advanced, &loop->lock);
			continue;
		}
		size_t index = loop->started++;
		pthread_mutex_unlock(&loop->lock);
		loop->job(loop->context, index, worker);
		pthread_mutex_lock(&loop->lock);
		loop->ready[index % loop->window] = true;
		finish_ready(loop);
	}
	pthread_mutex_unlock(&loop->lock);
}

void parallel_ordered(unsigned threads, size_t count, size_t window, parallel_job *job,
		      bool (*finish)(void *context, size_t index), void *context)
{
	struct ordered_loop loop = {
		.job = job,
		.finish = finish,
		.context = context,
		.count = count,
		.window = window,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.advanced = PTHREAD_COND_INITIALIZER,
		.ready = xcalloc(window, sizeof(bool)),
	};

	assert(window || !count);
	run_workers(threads, count, run_ordered, &loop);
	free(loop.ready);
}

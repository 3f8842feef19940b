#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "stuck.h"

/* These are external so that compilers keep them, with the usual ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define KEPT __attribute__((noinline))

struct bank {
	long total;
	pthread_mutex_t lock;
	pthread_rwlock_t rates;
	pthread_mutex_t by_branch[4];
	sem_t tellers;
	int word;
};

struct queue {
	pthread_mutex_t first;
	pthread_cond_t has_work;
	pthread_mutex_t guard;
};

typedef struct {
	pthread_mutex_t mutex;
} app_lock;

typedef struct {
	int id;
	app_lock turn;
	pthread_mutex_t helped, jumped;
	pthread_mutex_t *shared;
	struct queue inbox;
} server;

pthread_mutex_t ledger_lock;
static pthread_mutex_t stripes[8];
static pthread_mutex_t *made_lock;
struct queue jobs;
static pthread_rwlock_t table_lock;
static pthread_barrier_t start_line;
volatile int sink = 2;

static void *global(void *unused)
{
	pthread_mutex_lock(&ledger_lock); // ledger_lock
	return unused;
}

static void *global_array(void *unused)
{
	pthread_mutex_lock(&stripes[sink]); // stripes[]
	return unused;
}

static void *global_pointer(void *unused)
{
	pthread_mutex_lock(made_lock); // made_lock
	return unused;
}

static void *global_member(void *unused)
{
	pthread_mutex_lock(&jobs.guard);
	pthread_cond_wait(&jobs.has_work, &jobs.guard); // jobs.has_work
	return unused;
}

static void *global_by_pointer(void *lock)
{
	pthread_rwlock_rdlock(lock); // table_lock
	return NULL;
}

static void *barrier(void *unused)
{
	pthread_barrier_wait(&start_line); // start_line
	return unused;
}

static void *member(void *data)
{
	struct bank *bank = data;

	pthread_mutex_lock(&bank->lock); // struct bank.lock
	bank->total++;
	return NULL;
}

static void *writer(void *data)
{
	struct bank *bank = data;

	pthread_rwlock_wrlock(&bank->rates); // struct bank.rates
	bank->total++;
	return NULL;
}

static void *member_array(void *data)
{
	struct bank *bank = data;

	pthread_mutex_lock(&bank->by_branch[sink]); // struct bank.by_branch[]
	bank->total++;
	return NULL;
}

static void *semaphore(void *data)
{
	struct bank *bank = data;

	sem_wait(&bank->tellers); // struct bank.tellers
	bank->total++;
	return NULL;
}

static void *own_futex(void *data)
{
	struct bank *bank = data;

	syscall(SYS_futex, &bank->word, 128, 0, NULL); // struct bank.word
	bank->total++;
	return NULL;
}

static void *first_member(void *data)
{
	server *all = data;

	pthread_mutex_lock(&all->inbox.first); // struct queue.first
	all->id++;
	return NULL;
}

static void *condition(void *data)
{
	server *all = data;

	pthread_mutex_lock(&all->inbox.guard);
	pthread_cond_wait(&all->inbox.has_work, &all->inbox.guard); // struct queue.has_work
	all->id++;
	return NULL;
}

static void *pointer_member(void *data)
{
	server *all = data;

	pthread_mutex_lock(all->shared); // server.shared
	all->id++;
	return NULL;
}

KEPT void take(app_lock *lock)
{
	if (pthread_mutex_lock(&lock->mutex)) // server.turn
		abort();
}

static void *wrapped(void *data)
{
	server *all = data;

	take(&all->turn);
	all->id++;
	return NULL;
}

KEPT void lock_or_die(pthread_mutex_t *mutex)
{
	if (pthread_mutex_lock(mutex)) // server.helped
		exit(1);
}

static void *helped(void *data)
{
	server *all = data;

	lock_or_die(&all->helped);
	all->id++;
	return NULL;
}

KEPT void lock_server(server *all)
{
	pthread_mutex_lock(&all->jumped); // server.jumped
}

static void *tail_call(void *data)
{
	lock_server(data); // server.jumped
	return NULL;
}

static void *nameless(void *lock)
{
	pthread_mutex_lock(lock); // (mutex in nameless)
	return NULL;
}

static void *named_by_another(void *lock)
{
	pthread_mutex_lock(lock); // struct bank.lock
	return lock;
}

static pthread_mutex_t *new_held_mutex(void)
{
	pthread_mutex_t *mutex = calloc(1, sizeof *mutex);

	pthread_mutex_lock(mutex);
	return mutex;
}

int main(void)
{
	struct bank *bank = calloc(1, sizeof *bank);
	server *all = calloc(1, sizeof *all);
	pthread_mutex_t *held[] = { &ledger_lock,     &stripes[sink], &bank->lock,  &bank->by_branch[sink],
				    &all->turn.mutex, &all->helped,   &all->jumped, &all->inbox.first };
	const struct {
		void *(*run)(void *);
		void *data;
	} cases[] = {
		{ global, NULL },
		{ global_array, NULL },
		{ global_pointer, NULL },
		{ global_member, NULL },
		{ global_by_pointer, &table_lock },
		{ barrier, NULL },
		{ member, bank },
		{ writer, bank },
		{ member_array, bank },
		{ semaphore, bank },
		{ own_futex, bank },
		{ first_member, all },
		{ condition, all },
		{ pointer_member, all },
		{ wrapped, all },
		{ helped, all },
		{ tail_call, all },
		{ nameless, new_held_mutex() },
		{ named_by_another, &bank->lock },
	};
	pthread_t thread;

	for (size_t i = 0; i < sizeof held / sizeof *held; i++)
		pthread_mutex_lock(held[i]);
	made_lock = new_held_mutex();
	all->shared = new_held_mutex();
	pthread_rwlock_wrlock(&table_lock);
	pthread_rwlock_rdlock(&bank->rates);
	pthread_barrier_init(&start_line, NULL, 2);
	sem_init(&bank->tellers, 0, 0);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		pthread_create(&thread, NULL, cases[i].run, cases[i].data);
	end_when_all_are_stuck();
}

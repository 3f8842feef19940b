/* The threads that are traced. */
#pragma once

#include "base/table.h"
#include "record/ptrace/cut_calls.h"
#include "record/wall/lifetime.h"

enum { RECENT_WAITS = 4 };

struct recent_wait {
	uint64_t key; /* a hash of the pc, the stack pointer and the first argument */
	address_chain chain;
};

/* What wall/waits.h knows of a thread. */
struct watched_thread {
	struct lifetime life;
	uint64_t blockings, slices_at_stop; /* as of its last stop */
	uint64_t asked_at; /* when it was told to stop */
	bool was_stopped; /* at the last reading of its `life` */
	bool is_job_stopped, is_leaving;
	uint64_t ended_at; /* if that is dated back; or 0 */
	address_chain place; /* where it was last seen */
	uint64_t place_slices; /* it is still there while it has had so many */
	struct system_call call; /* that it was last seen blocked in */
	struct recent_wait recent[RECENT_WAITS]; /* the latest first */
	pid_t awaited_holder; /* of its lock, whose next stop will tell where that is held */
	bool is_awaited_holder;
};

struct traced_thread {
	struct proc_task task;
	bool is_stopping; /* for a sample */
	struct cut_call cut;
	struct watched_thread watched;

	/* The accounting's. */
	struct task_state state; /* when it last was found to have run */
	struct task_usage usage; /* at the last look */
	uint64_t ran_at;
	bool is_idle;
	bool has_woken; /* it has been idle before, and may well wake again */
	bool has_run; /* since the last tick, and it is not known to be blocked now */
	uint64_t accounted; /* how much of its CPU time is in samples, or came before the command */
	uint64_t accounted_in_kernel; /* how much of that is in samples inside system calls and page faults */
	uint64_t page_faults; /* as known at its last stop */
	uint64_t round; /* of bursts, that it is stopping for; or 0 */
};

/* A pointer to a thread is good until one is added or removed. */
struct traced_threads {
	VEC(struct traced_thread) all;
	struct table indices; /* private */
};

void threads_init(struct traced_threads *threads);
void threads_deinit(struct traced_threads *threads);

struct traced_thread *threads_find(const struct traced_threads *threads, pid_t tid);
struct traced_thread *threads_add(struct traced_threads *threads, pid_t tid);
void threads_remove(struct traced_threads *threads, struct traced_thread *thread);

/* For a record of now, or of the thread's end. */
struct sample_id thread_sample_id(const struct traced_thread *thread);

/* Reads `state` again, and writes the thread's name if that has changed. */
void thread_read_state(struct traced_thread *thread, struct recording_writer *writer);

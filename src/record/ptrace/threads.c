#include "record/ptrace/threads.h"

#include "base/clock.h"
#include "base/text.h"

/* Where a thread was last put. Another is there, or none, once it has been removed. */
struct thread_index {
	pid_t tid;
	uint32_t index;
};

void threads_init(struct traced_threads *threads)
{
	*threads = (struct traced_threads){ .indices = TABLE_OF(struct thread_index, tid) };
}

static void thread_deinit(struct traced_thread *thread)
{
	task_deinit(&thread->task);
	lifetime_deinit(&thread->watched.life);
	vec_deinit(&thread->watched.place);
	array_for_each (known, thread->watched.recent, RECENT_WAITS)
		vec_deinit(&known->chain);
}

void threads_deinit(struct traced_threads *threads)
{
	vec_for_each (thread, &threads->all)
		thread_deinit(thread);
	vec_deinit(&threads->all);
	table_deinit(&threads->indices);
}

struct traced_thread *threads_find(const struct traced_threads *threads, pid_t tid)
{
	const struct thread_index *at = table_find(&threads->indices, &tid);

	return at && at->index < threads->all.count && threads->all.items[at->index].task.tid == tid
		       ? &threads->all.items[at->index]
		       : NULL;
}

static void note_index(struct traced_threads *threads, const struct traced_thread *thread)
{
	struct thread_index *at = table_insert(&threads->indices, &thread->task.tid, NULL);

	at->index = thread - threads->all.items;
}

struct traced_thread *threads_add(struct traced_threads *threads, pid_t tid)
{
	struct traced_thread *thread = vec_add(&threads->all);

	task_init(&thread->task, tid);
	note_index(threads, thread);
	return thread;
}

void threads_remove(struct traced_threads *threads, struct traced_thread *thread)
{
	thread_deinit(thread);
	*thread = threads->all.items[--threads->all.count];
	note_index(threads, thread);
}

struct sample_id thread_sample_id(const struct traced_thread *thread)
{
	return (struct sample_id){ thread->task.pid, thread->task.tid,
				   thread->watched.ended_at ?: clock_now(), thread->state.processor };
}

void thread_read_state(struct traced_thread *thread, struct recording_writer *writer)
{
	struct task_state state = task_read_state(&thread->task);

	thread->state.is_runnable = false;
	if (!state.is_there)
		return;
	if (!text_equal(state.name, thread->state.name))
		writer_name(writer, thread_sample_id(thread), state.name, false);
	thread->state = state;
}

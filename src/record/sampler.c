#include "record/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/text.h"
#include "record/cpu.h"
#include "record/mappings.h"
#include "record/task.h"

enum { SECOND = 1000 * 1000 * 1000, CANNOT_RUN = 127 };
enum { REST_FACTOR = 8 }; /* between ticks the sampler rests at least this many times as long as one took */

struct thread {
	struct task task;
	char name[TASK_NAME_SIZE]; /* as last written */
	bool is_stopping; /* for a sample */
	uint64_t turns; /* on a processor, when it was last told to stop or did stop */
	uint64_t charged; /* how much of its CPU time is in samples, or came before the command */
};

struct sampler {
	const struct record_request *request;
	struct writer writer;
	struct mappings mappings;
	VEC(struct thread) threads;
	uint64_t interval;
	pid_t command;
	int channel; /* to the command, until it has started */
	bool has_started, has_ended;
	int exit_code;
	struct error *error;
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static struct origin origin_of(const struct thread *thread)
{
	return (struct origin){ thread->task.pid, thread->task.tid, now() };
}

static struct thread *find_thread(struct sampler *sampler, pid_t tid)
{
	vec_for_each (thread, &sampler->threads)
		if (thread->task.tid == tid)
			return thread;
	return NULL;
}

/* A new thread's first stop may be reported before its parent's, so it is /proc that tells whose it is. */
static struct thread *add_thread(struct sampler *sampler, pid_t tid)
{
	struct thread *thread = vec_add(&sampler->threads);

	task_init(&thread->task, tid);
	if (tid != sampler->command)
		writer_fork(&sampler->writer, origin_of(thread), thread->task.parent);
	return thread;
}

static void remove_thread(struct sampler *sampler, pid_t tid)
{
	struct thread *thread = find_thread(sampler, tid);

	if (!thread)
		return;
	writer_exit(&sampler->writer, origin_of(thread));
	if (thread->task.pid == tid)
		mappings_forget(&sampler->mappings, tid);
	task_deinit(&thread->task);
	*thread = sampler->threads.items[--sampler->threads.count];
}

static void note_name(struct sampler *sampler, struct thread *thread, const char *name, bool is_exec)
{
	if (!is_exec && text_equal(name, thread->name))
		return;
	memcpy(thread->name, name, TASK_NAME_SIZE);
	writer_name(&sampler->writer, origin_of(thread), name, is_exec);
}

/* Whichever thread calls exec takes over the id of the process. */
static void note_exec(struct sampler *sampler, struct thread *thread)
{
	unsigned long former = thread->task.tid;

	note_name(sampler, thread, task_read_state(&thread->task).name, true);
	mappings_forget(&sampler->mappings, thread->task.pid);
	thread->charged = task_read_usage(&thread->task).nanoseconds;
	sampler->has_started = true;
	ptrace(PTRACE_GETEVENTMSG, thread->task.tid, 0L, &former);
	if ((pid_t)former != thread->task.tid)
		remove_thread(sampler, (pid_t)former);
}

static void take_sample(struct sampler *sampler, struct thread *thread)
{
	struct task_usage usage = task_read_usage(&thread->task);
	struct cpu_state cpu;
	uint64_t chain[MAX_CHAIN],
		period = usage.turns ? usage.nanoseconds - thread->charged : sampler->interval;
	bool was_waiting = usage.turns != thread->turns;

	thread->turns = usage.turns;
	if (period < sampler->interval / 2 || !cpu_read(thread->task.tid, &cpu))
		return;
	/* It had been woken and was still waiting for a processor: the call that it slept in cost nothing. */
	if (cpu.is_in_system_call && was_waiting)
		return;
	struct origin origin = origin_of(thread);
	struct written_sample sample = { cpu.pc, period, chain, 0, cpu.registers, cpu.is_32_bit };
	if (sampler->request->wants_call_chains)
		sample.depth = cpu_walk_frames(thread->task.tid, &cpu, chain);
	mappings_update(&sampler->mappings, origin, cpu.pc);
	writer_sample(&sampler->writer, origin, &sample);
	thread->charged = usage.nanoseconds;
}

static void handle_stop(struct sampler *sampler, pid_t tid, int status)
{
	struct thread *known = find_thread(sampler, tid), *thread = known ? known : add_thread(sampler, tid);
	int event = status >> 16, signal = WSTOPSIG(status);
	bool was_asked_for = thread->is_stopping;

	/* Any stop uses up the request for one. */
	thread->is_stopping = false;
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, 0L, 0L); /* job control: it stays stopped until SIGCONT */
		return;
	}
	if (event == PTRACE_EVENT_EXEC)
		note_exec(sampler, thread);
	else if (event == PTRACE_EVENT_STOP && was_asked_for)
		take_sample(sampler, thread);
	if (!event || event == PTRACE_EVENT_STOP)
		cpu_restart_system_call(tid);
	ptrace(PTRACE_CONT, tid, 0L, event ? 0L : (long)signal);
}

/* False if there was nothing to handle. */
static bool handle_event(struct sampler *sampler)
{
	int status;
	pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);

	if (tid <= 0)
		return false;
	if (WIFSTOPPED(status)) {
		handle_stop(sampler, tid, status);
		return true;
	}
	remove_thread(sampler, tid);
	if (tid == sampler->command) {
		sampler->has_ended = true;
		sampler->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return true;
}

static void stop_if_running(struct sampler *sampler, struct thread *thread)
{
	struct task_state state = task_read_state(&thread->task);

	if (thread->is_stopping || !state.is_runnable)
		return;
	/* One that has not run since its last stop would be kept from ever going back to sleep. */
	uint64_t turns = task_read_usage(&thread->task).turns;
	if (turns && turns == thread->turns)
		return;
	note_name(sampler, thread, state.name, false);
	thread->turns = turns;
	thread->is_stopping = ptrace(PTRACE_INTERRUPT, thread->task.tid, 0L, 0L) == 0;
}

/* Returns the time of the next. They are uneven, or they would keep step with a program that has a rhythm. */
static uint64_t tick(struct sampler *sampler)
{
	uint64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);

	for (size_t i = 0; sampler->has_started && i < sampler->threads.count; i++)
		stop_if_running(sampler, &sampler->threads.items[i]);
	uint64_t time = now(), cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
	uint64_t rest = MAX(sampler->interval, REST_FACTOR * cost);
	return time + rest * 3 / 4 + hash_mix(0, time) % (rest / 2);
}

/* Threads that are stopped come before any tick. */
static void follow(struct sampler *sampler)
{
	for (uint64_t due = 0; !sampler->has_ended;) {
		if (handle_event(sampler))
			continue;
		uint64_t time = now(), left = due > time ? due - time : 0;
		signals_await(sampler->command,
			      &(struct timespec){ (time_t)(left / SECOND), (long)(left % SECOND) });
		if (now() >= due)
			due = tick(sampler);
	}
}

/* This has a thread to itself, because the end of a tracer lets go of all that it still traces. */
static void *trace(void *context)
{
	const long options =
		PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
	struct sampler *sampler = context;

	if (ptrace(PTRACE_SEIZE, sampler->command, 0L, options) != 0 || write(sampler->channel, "", 1) != 1) {
		sampler->error = error_append(
			error_errno("cannot sample %s through ptrace", sampler->request->command[0]),
			". Allow ptrace (kernel.yama.ptrace_scope at most 1, and no debugger on "
			"hotlens) or perf_event_open (kernel.perf_event_paranoid at most 2)");
		return NULL;
	}
	follow(sampler);
	return NULL;
}

/* Waits until it is traced. Should exec fail, the reason goes back through the channel. */
static _Noreturn void become_command(const char *const *command, int channel, const sigset_t *mask)
{
	char go;

	if (read(channel, &go, 1) == 1) {
		signal(SIGPIPE, SIG_DFL);
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], (char *const *)command);
		send(channel, &errno, sizeof errno, 0);
	}
	_exit(CANNOT_RUN);
}

static struct error *run_traced(struct sampler *sampler, const sigset_t *mask)
{
	const char *const *command = sampler->request->command;
	pthread_t tracer = { 0 };
	int ends[2], cause;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno("cannot run %s", command[0]);
	sampler->channel = ends[0];
	sampler->command = fork();
	if (sampler->command == 0) {
		close(ends[0]);
		become_command(command, ends[1], mask);
	}
	cause = sampler->command < 0 ? errno : pthread_create(&tracer, NULL, trace, sampler);
	close(ends[1]);
	if (!cause) {
		pthread_join(tracer, NULL);
		recv(ends[0], &cause, sizeof cause, MSG_DONTWAIT);
	}
	close(ends[0]);
	if (sampler->command > 0 && !sampler->has_ended)
		child_wait(sampler->command);
	errno = cause;
	return cause ? error_errno("cannot run %s", command[0]) : sampler->error;
}

struct error *sampler_record(const struct record_request *request, int *exit_code)
{
	struct written_event event = { request->frequency ? request->frequency : SAMPLER_FREQUENCY,
				       request->wants_call_chains,
				       request->wants_memory ? cpu_register_mask() : 0 };
	struct sampler sampler = { request, .interval = SECOND / event.frequency };
	struct error *error;

	if (!cpu_register_mask())
		return error_create("sampling through ptrace works on x86-64, arm64 and riscv64 only; here "
				    "it takes perf");
	if (event.frequency > SAMPLER_MAX_FREQUENCY)
		return error_usage("-F %u: ptrace takes at most %d samples a second", event.frequency,
				   SAMPLER_MAX_FREQUENCY);
	if ((error = writer_open(&sampler.writer, request->output, event)))
		return error;
	mappings_init(&sampler.mappings, &sampler.writer, request->wants_memory);
	sigset_t before = signals_hold();
	if (!(error = run_traced(&sampler, &before)))
		recording_make_way(&sampler.writer.file);
	error = writer_close(&sampler.writer, request->command, error);
	signals_release(&before);
	*exit_code = sampler.exit_code;
	mappings_deinit(&sampler.mappings);
	vec_for_each (thread, &sampler.threads)
		task_deinit(&thread->task);
	vec_deinit(&sampler.threads);
	return error;
}

#include "record/ptrace/sampler.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/command.h"
#include "record/deep/counters.h"
#include "record/destination.h"
#include "record/ptrace/accounting.h"
#include "record/ptrace/cpu.h"

struct sampler {
	const struct record_request *request;
	struct warnings *warnings;
	struct accounting accounting;
	struct miss_counters *counters; /* may be NULL */
	struct proc_task self;
	uint64_t due; /* the next tick */
	struct waiting_command command;
	struct record_outcome *outcome;
	struct error *error;
};

/* A burst or a deep stack takes long, so the next tick waits as long as the thread did. */
static void take_sample(struct sampler *sampler, struct traced_thread *thread)
{
	uint64_t start = clock_now();

	accounting_sample(&sampler->accounting, thread);
	if (sampler->accounting.unwinder)
		sampler->due += clock_now() - start;
}

static enum stop_cause cause_of(int status)
{
	enum { IS_OF_CALL = 0x80 };
	int event = status >> 16, signal = WSTOPSIG(status);

	if (event == PTRACE_EVENT_STOP)
		return signal == SIGTRAP ? STOP_INTERRUPT : STOP_JOB_CONTROL;
	return event ? STOP_EVENT : signal == (SIGTRAP | IS_OF_CALL) ? STOP_SYSTEM_CALL : STOP_SIGNAL;
}

static void handle_stop(struct sampler *sampler, pid_t tid, int status)
{
	struct accounting *accounting = &sampler->accounting;
	int event = status >> 16;
	unsigned long former;

	if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, tid, 0L, &former) == 0)
		accounting_note_exec(accounting, tid, (pid_t)former);

	struct traced_thread *thread = accounting_thread(accounting, tid);
	if (event == PTRACE_EVENT_EXIT && waits_date_end_back(&accounting->watcher, thread)) {
		accounting_note_exit(accounting, tid);
		ptrace(PTRACE_CONT, tid, 0L, 0L);
		return;
	}
	struct thread_stop stop = { cause_of(status), WSTOPSIG(status),
				    .was_asked_for = thread->is_stopping };

	/* Any stop uses up the request for one. */
	thread->is_stopping = false;
	thread->watched.is_job_stopped = stop.cause == STOP_JOB_CONTROL;
	if (accounting_has_waits(accounting))
		stop.blocked_since = waits_note_stop(&accounting->watcher, thread, stop.was_asked_for);
	if (event == PTRACE_EVENT_EXIT)
		accounting_note_leaving(thread);
	else if (stop.was_asked_for && (stop.cause == STOP_INTERRUPT || stop.cause == STOP_SYSTEM_CALL))
		take_sample(sampler, thread);
	cut_call_mend(&thread->cut, tid, &stop);
	if (accounting_has_waits(accounting))
		waits_note_resuming(thread);
	if (stop.cause == STOP_JOB_CONTROL)
		ptrace(PTRACE_LISTEN, tid, 0L, 0L); /* it stays stopped until SIGCONT */
	else
		ptrace(thread->cut.is_finishing ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0L,
		       stop.cause == STOP_SIGNAL ? (long)stop.signal : 0L);
}

/*
 * Handles one stop or exit; false if there is none. An exit is looked at before the thread is reaped, which
 * takes it out of /proc.
 */
static bool handle_event(struct sampler *sampler)
{
	siginfo_t about = { 0 };
	struct rusage usage = { 0 };
	int status;

	if (waitid(P_ALL, 0, &about, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !about.si_pid)
		return false;
	pid_t tid = about.si_pid;
	miss_counters_drain(sampler->counters); /* while the process still has its mappings */
	bool has_ended = about.si_code != CLD_TRAPPED && about.si_code != CLD_STOPPED;
	if (has_ended)
		accounting_note_exit(&sampler->accounting, tid);
	/* To add up the usage, the kernel goes through all threads of the process. */
	if (wait4(tid, &status, __WALL | WNOHANG, tid == sampler->command.pid && has_ended ? &usage : NULL) !=
	    tid)
		return true;
	if (WIFSTOPPED(status)) {
		handle_stop(sampler, tid, status);
	} else if (tid == sampler->command.pid) {
		command_note_end(&sampler->command, status, &usage, sampler->outcome);
	}
	return true;
}

/* It is woken some time before it runs, if it has to wait for a processor. */
static void sleep_until_due(struct sampler *sampler)
{
	bool has_waits = accounting_has_waits(&sampler->accounting);
	uint64_t queued = has_waits ? task_read_usage(&sampler->self).queued : 0;
	uint64_t time = clock_now(), left = sampler->due - MIN(sampler->due, time);
	int missed = signals_await(sampler->request->signals, sampler->command.pid,
				   &(struct timespec){ (time_t)(left / SECOND), (long)(left % SECOND) });

	if (has_waits)
		sampler->accounting.watcher.woken_at =
			clock_now() - (task_read_usage(&sampler->self).queued - queued);
	if (missed)
		kill(sampler->command.pid, missed);
}

static void follow(struct sampler *sampler)
{
	while (!sampler->command.has_ended) {
		if (clock_now() >= sampler->due) {
			miss_counters_drain(sampler->counters);
			accounting_flush(&sampler->accounting, false);
			sampler->due = accounting_tick(&sampler->accounting);
		}
		if (handle_event(sampler))
			continue;
		/* The best moment, since no thread waits for it. */
		accounting_flush(&sampler->accounting, true);
		sleep_until_due(sampler);
	}
}

/* A thread that is let go must have the registers of its own system call. */
static void give_up_calls(struct sampler *sampler)
{
	const struct traced_threads *threads = &sampler->accounting.threads;

	for (size_t i = 0; i < threads->all.count; i++) {
		pid_t tid = threads->all.items[i].task.tid;
		int status;

		threads->all.items[i].cut.is_given_up = true;
		while (i < threads->all.count && threads->all.items[i].cut.is_finishing &&
		       ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) == 0 && waitpid(tid, &status, __WALL) == tid &&
		       WIFSTOPPED(status))
			handle_stop(sampler, tid, status);
	}
}

static void begin_extras(struct sampler *sampler)
{
	struct accounting *accounting = &sampler->accounting;

	if (accounting->writer.event.has_unwound_chains)
		accounting->watcher.unwinder = accounting->unwinder =
			live_unwinder_create(&accounting->mappings);
	if (!sampler->request->is_deep)
		return;
	accounting->bursts = bursts_create(&accounting->mappings, sampler->warnings);
	sampler->counters =
		miss_counters_open(sampler->command.pid, &accounting->mappings, sampler->warnings);
}

/* It does nothing after a plain recording. */
static void end_extras(struct sampler *sampler)
{
	miss_counters_close(sampler->counters);
	bursts_destroy(sampler->accounting.bursts);
	live_unwinder_finish(sampler->accounting.unwinder, sampler->request->output, sampler->warnings);
}

/*
 * Asks the scheduler for short time slices. The sampler then runs as soon as it wakes, and finds the command
 * anywhere, not just where that yields. Linux before 6.12 ignores this.
 */
static void ask_for_short_slices(void)
{
	enum { KEEP_POLICY = 0x08 };
	/* The kernel's sched_attr, whose header clashes with the C library's. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} wish = { sizeof wish, .flags = KEEP_POLICY, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime = MILLISECOND / 10 };

	syscall(SYS_sched_setattr, 0, &wish, 0);
}

/* This has a thread to itself, because the end of a tracer lets go of all that it still traces. */
static void *trace(void *context)
{
	const long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
			     PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
	struct sampler *sampler = context;

	begin_extras(sampler);
	if (ptrace(PTRACE_SEIZE, sampler->command.pid, 0L, options) != 0 ||
	    !command_release(&sampler->command)) {
		sampler->error = error_append(
			error_errno("cannot sample %s through ptrace", sampler->request->command[0]),
			". Allow ptrace (kernel.yama.ptrace_scope at most 1, and no debugger on hotlens) or "
			"perf_event_open (kernel.perf_event_paranoid at most 2)");
	} else {
		ask_for_short_slices();
		/* With slack, ticks would fall together with the ends of the command's sleeps. */
		prctl(PR_SET_TIMERSLACK, 1L);
		task_init(&sampler->self, gettid());
		follow(sampler);
		give_up_calls(sampler);
		task_deinit(&sampler->self);
	}
	end_extras(sampler);
	return NULL;
}

static struct error *run_traced(struct sampler *sampler)
{
	struct error *error = command_fork(&sampler->command, sampler->request);
	pthread_t tracer;

	if (error)
		return error;
	if ((errno = pthread_create(&tracer, NULL, trace, sampler)))
		sampler->error = error_errno("cannot run %s", sampler->request->command[0]);
	else
		pthread_join(tracer, NULL);
	return command_close(&sampler->command, sampler->request, sampler->error);
}

static bool kernel_counts_slices(void)
{
	struct proc_task self;

	task_init(&self, gettid());
	bool counts = task_read_usage(&self).slices;
	task_deinit(&self);
	return counts;
}

struct error *sampler_record(const struct record_request *request, struct warnings *warnings,
			     struct record_outcome *outcome)
{
	bool unwinds =
		request->call_graph.mode == CALL_GRAPH_DWARF || request->is_deep || request->wants_waits;
	/* Bursts are taken at ticks, and need as many. */
	unsigned usual =
		request->wants_waits && !request->is_deep ? SAMPLER_FREQUENCY_WITH_WAITS : SAMPLER_FREQUENCY;
	struct written_event event = { .frequency = request->frequency ?: usual,
				       .has_call_chains = request->call_graph.mode || unwinds,
				       .registers = request->wants_memory ? cpu_register_mask() : 0,
				       .is_deep = request->is_deep,
				       .has_unwound_chains = unwinds,
				       .has_waits = request->wants_waits };
	struct sampler sampler = { .request = request, .warnings = warnings, .outcome = outcome };
	struct error *error;

	if (!cpu_register_mask())
		return error_create("sampling through ptrace works on x86-64, arm64 and riscv64 only; here "
				    "it takes perf");
	if (request->wants_waits && !kernel_counts_slices())
		return error_create(
			"recording waits through ptrace takes /proc/PID/schedstat, which this kernel "
			"lacks. Use one with CONFIG_SCHED_INFO, or perf");
	if (event.frequency > SAMPLER_MAX_FREQUENCY)
		return error_usage("-F %u: ptrace takes at most %d samples a second", event.frequency,
				   SAMPLER_MAX_FREQUENCY);
	if ((error = accounting_open(&sampler.accounting, request->output, event)))
		return error;
	error = run_traced(&sampler);
	accounting_finish(&sampler.accounting);
	struct error *unwritten = writer_finish(&sampler.accounting.writer, request->command);
	if (error)
		error_destroy(unwritten);
	return destination_close(request, &sampler.accounting.writer.file, error ? error : unwritten);
}

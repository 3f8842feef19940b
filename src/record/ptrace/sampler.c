#include "record/ptrace/sampler.h"

#include <pthread.h>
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

static void handle_stop(struct sampler *sampler, pid_t tid, int status)
{
	struct accounting *accounting = &sampler->accounting;
	struct traced_thread *thread = accounting_thread(accounting, tid);
	int event = status >> 16, signal = WSTOPSIG(status);
	bool was_asked_for = thread->is_stopping;
	unsigned long former;

	/* Any stop uses up the request for one. */
	thread->is_stopping = false;
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, 0L, 0L); /* job control: it stays stopped until SIGCONT */
		return;
	}
	if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, tid, 0L, &former) == 0)
		accounting_note_exec(accounting, tid, (pid_t)former);
	else if (event == PTRACE_EVENT_EXIT)
		accounting_note_leaving(thread);
	else if (event == PTRACE_EVENT_STOP && was_asked_for)
		take_sample(sampler, thread);
	if (!event || event == PTRACE_EVENT_STOP)
		cpu_restart_system_call(tid);
	ptrace(PTRACE_CONT, tid, 0L, event ? 0L : (long)signal);
}

/*
 * Handles one stop or exit; false if there is none. An exit is looked at before the thread is reaped, which
 * takes it out of /proc.
 */
static bool handle_event(struct sampler *sampler)
{
	siginfo_t about = { 0 };
	struct rusage usage;
	int status;

	if (waitid(P_ALL, 0, &about, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !about.si_pid)
		return false;
	pid_t tid = about.si_pid;
	miss_counters_drain(sampler->counters); /* while the process still has its mappings */
	if (about.si_code != CLD_TRAPPED && about.si_code != CLD_STOPPED)
		accounting_note_exit(&sampler->accounting, tid);
	if (wait4(tid, &status, __WALL | WNOHANG, &usage) != tid)
		return true;
	if (WIFSTOPPED(status)) {
		handle_stop(sampler, tid, status);
	} else if (tid == sampler->command.pid) {
		command_note_end(&sampler->command, status, &usage, sampler->outcome);
	}
	return true;
}

static void follow(struct sampler *sampler)
{
	while (!sampler->command.has_ended) {
		if (clock_now() >= sampler->due) {
			miss_counters_drain(sampler->counters);
			writer_flush_if_due(&sampler->accounting.writer);
			sampler->due = accounting_tick(&sampler->accounting);
		}
		if (handle_event(sampler))
			continue;
		/* The best moment, since no thread waits for it. */
		writer_flush_if_due(&sampler->accounting.writer);
		uint64_t time = clock_now(), left = sampler->due - MIN(sampler->due, time);
		int missed =
			signals_await(sampler->request->signals, sampler->command.pid,
				      &(struct timespec){ (time_t)(left / SECOND), (long)(left % SECOND) });
		if (missed)
			kill(sampler->command.pid, missed);
	}
}

static void begin_extras(struct sampler *sampler)
{
	struct accounting *accounting = &sampler->accounting;

	if (accounting->writer.event.has_unwound_chains)
		accounting->unwinder = live_unwinder_create(&accounting->mappings);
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
			     PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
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
		follow(sampler);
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

struct error *sampler_record(const struct record_request *request, struct warnings *warnings,
			     struct record_outcome *outcome)
{
	struct written_event event = { request->frequency ? request->frequency : SAMPLER_FREQUENCY,
				       request->call_graph.mode || request->is_deep,
				       request->wants_memory ? cpu_register_mask() : 0, request->is_deep,
				       request->call_graph.mode == CALL_GRAPH_DWARF || request->is_deep };
	struct sampler sampler = { .request = request, .warnings = warnings, .outcome = outcome };
	struct error *error;

	if (!cpu_register_mask())
		return error_create("sampling through ptrace works on x86-64, arm64 and riscv64 only; here "
				    "it takes perf");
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

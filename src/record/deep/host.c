#include "record/deep/host.h"

#if defined(__x86_64__) && defined(__LP64__)

#include <cpuid.h>
#include <elf.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/reader.h"

enum {
	STATE_ROOM = 2 * 4096, /* before the stubs: a store near code that runs would stall the processor */
	STUBS_ROOM = 8 << 20,
	SIGNAL_STACK_SIZE = (128 << 10) + 16, /* odd enough for the handler to know its own stack by */
	CODE_SEGMENT_64 = 0x33,
	FIRST_RESTART_ERROR = 512,
	LAST_RESTART_ERROR = 516,
};

/* The layout that XSAVE writes, whose start is that of FXSAVE. */
enum { XSAVE_XMM = 160, XSAVE_LEGACY_SIZE = 512, XSAVE_ROOM = 4096 };
enum xsave_part { XSAVE_YMM = 2, XSAVE_MASKS = 5, XSAVE_ZMM = 6, XSAVE_MORE_ZMM = 7, XSAVE_PARTS };

static const int caught_signals[] = { SIGILL, SIGFPE, SIGSEGV };

struct stub_host {
	uint8_t signal_stack[SIGNAL_STACK_SIZE]; /* first, so that the handler finds the rest */
	_Alignas(16) uint8_t saved[XSAVE_ROOM];
	_Alignas(16) uint8_t own_saved[XSAVE_LEGACY_SIZE];
	uint32_t offsets[XSAVE_PARTS];
	uint8_t *mapping;
	sigjmp_buf escape;
	struct sigaction actions_before[ARRAY_SIZE(caught_signals)];
	stack_t stack_before;
	sigset_t mask_before;
};

static void restore_actions(const struct stub_host *host)
{
	for (size_t i = 0; i < ARRAY_SIZE(caught_signals); i++)
		sigaction(caught_signals[i], &host->actions_before[i], NULL);
}

/* A signal that no stub raised takes its usual course. */
static void on_signal(int number, siginfo_t *about, void *context)
{
	const ucontext_t *interrupted = context;
	struct stub_host *host = interrupted->uc_stack.ss_sp;

	if (interrupted->uc_stack.ss_size != SIGNAL_STACK_SIZE)
		signal(number, SIG_DFL);
	else if (about->si_code > 0 &&
		 (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP] - (uintptr_t)host->mapping <
			 STATE_ROOM + STUBS_ROOM)
		siglongjmp(host->escape, 1);
	else
		restore_actions(host);
	if (about->si_code <= 0)
		raise(number);
}

/* A stub may have the recorded thread's stack pointer, so no handler may run on the stack. */
static void catch_signals(struct stub_host *host)
{
	const struct sigaction action = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };
	sigset_t blocked;

	sigaltstack(&(stack_t){ .ss_sp = host->signal_stack, .ss_size = SIGNAL_STACK_SIZE },
		    &host->stack_before);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS); /* no stub raises it, but a mapped file that is cut short does */
	for (size_t i = 0; i < ARRAY_SIZE(caught_signals); i++) {
		sigaction(caught_signals[i], &action, &host->actions_before[i]);
		sigdelset(&blocked, caught_signals[i]);
	}
	pthread_sigmask(SIG_SETMASK, &blocked, &host->mask_before);
}

struct error *stub_host_create(struct stub_host **host, struct x86_stubs *stubs)
{
	static_assert(sizeof(struct x86_state) <= STATE_ROOM / 2,
		      "a page lies between the state and the stubs");
	uint8_t *mapping = mmap(NULL, STATE_ROOM + STUBS_ROOM, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned size, unused;

	if (mapping == MAP_FAILED)
		memory_exhausted();
	if (mprotect(mapping + STATE_ROOM, STUBS_ROOM, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
		struct error *error = error_errno("hotlens may not make executable memory");

		munmap(mapping, STATE_ROOM + STUBS_ROOM);
		return error_append(error,
				    ". Allow it (SELinux's execmem, systemd's MemoryDenyWriteExecute)");
	}
	*host = xcalloc(1, sizeof **host);
	(*host)->mapping = mapping;
	for (unsigned part = XSAVE_YMM; part < XSAVE_PARTS; part++)
		__get_cpuid_count(0xd, part, &size, &(*host)->offsets[part], &unused, &unused);
	catch_signals(*host);
	x86_stubs_init(stubs, (struct x86_state *)mapping, mapping + STATE_ROOM, STUBS_ROOM);
	return NULL;
}

void stub_host_destroy(struct stub_host *host)
{
	restore_actions(host);
	sigaltstack(&host->stack_before, NULL);
	pthread_sigmask(SIG_SETMASK, &host->mask_before, NULL);
	munmap(host->mapping, STATE_ROOM + STUBS_ROOM);
	free(host);
}

/* Spreads `count` pieces of `size` bytes, a vector apart. A part that was not saved is all zeros. */
static void spread_part(const struct stub_host *host, struct span saved, enum xsave_part part, uint8_t *to,
			size_t count, size_t size)
{
	struct span pieces;

	if (saved.size <= XSAVE_LEGACY_SIZE ||
	    !(load_u64(saved.data + XSAVE_LEGACY_SIZE, false) & BIT(part)) ||
	    !span_slice(saved, host->offsets[part], count * size, &pieces))
		return;
	for (size_t i = 0; i < count; i++)
		memcpy(to + i * ZMM_SIZE, pieces.data + i * size, size);
}

static bool copy_vectors(struct stub_host *host, pid_t tid, struct x86_registers *registers)
{
	struct iovec filled = { host->saved, sizeof host->saved };
	uint8_t *vectors = (uint8_t *)registers->vectors;

	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_X86_XSTATE, &filled) != 0 &&
	    ptrace(PTRACE_GETREGSET, tid, (long)NT_PRFPREG, &filled) != 0)
		return false;
	struct span saved = { host->saved, filled.iov_len };
	for (size_t i = 0; i < 16; i++)
		memcpy(registers->vectors[i], host->saved + XSAVE_XMM + i * XMM_SIZE, XMM_SIZE);
	spread_part(host, saved, XSAVE_YMM, vectors + XMM_SIZE, 16, XMM_SIZE);
	spread_part(host, saved, XSAVE_ZMM, vectors + YMM_SIZE, 16, YMM_SIZE);
	spread_part(host, saved, XSAVE_MORE_ZMM, vectors + 16 * ZMM_SIZE, 16, ZMM_SIZE);
	spread_part(host, saved, XSAVE_MASKS, (uint8_t *)registers->masks, 1, sizeof registers->masks);
	return true;
}

/* See also ptrace/cut_calls.h. */
static bool will_restart(const struct user_regs_struct *words)
{
	int64_t error = (int64_t)-words->rax;

	return (int64_t)words->orig_rax >= 0 &&
	       (error == EINTR || (error >= FIRST_RESTART_ERROR && error <= LAST_RESTART_ERROR));
}

enum copy_result stub_host_copy_thread(struct stub_host *host, pid_t tid, uint64_t *pc)
{
	struct x86_registers *registers = &((struct x86_state *)host->mapping)->registers;
	struct user_regs_struct words;

	if (ptrace(PTRACE_GETREGS, tid, 0L, &words) != 0)
		return COPY_NOT_NOW;
	if (words.cs != CODE_SEGMENT_64)
		return COPY_NOT_64_BIT;
	*registers = (struct x86_registers){
		.integers = { words.rax, words.rcx, words.rdx, words.rbx, words.rsp, words.rbp, words.rsi,
			      words.rdi, words.r8, words.r9, words.r10, words.r11, words.r12, words.r13,
			      words.r14, words.r15, 0, words.fs_base, words.gs_base },
		.flags = words.eflags & FLAGS_ARITHMETIC,
		.is_downward = (words.eflags & FLAG_DIRECTION) != 0,
	};
	*pc = words.rip;
	return !will_restart(&words) && copy_vectors(host, tid, registers) ? COPY_MADE : COPY_NOT_NOW;
}

/* A function of its own, which callers expect to change every xmm register. */
static __attribute__((noinline)) void restore_floating_point(const uint8_t *saved)
{
	__asm__ volatile("fxrstor64 (%0)"
			 :
			 : "r"(saved)
			 : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
			   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

bool stub_host_run(struct stub_host *host, void (*run)(void *context), void *context)
{
	__asm__ volatile("fxsave64 %0" : "=m"(host->own_saved));
	if (sigsetjmp(host->escape, false)) {
		restore_floating_point(host->own_saved);
		return false;
	}
	restore_floating_point(host->saved);
	run(context);
	restore_floating_point(host->own_saved);
	return true;
}

#else

/* No host is ever made here, so the rest is never called. */
struct error *stub_host_create(UNUSED struct stub_host **host, UNUSED struct x86_stubs *stubs)
{
	return error_create("hotlens can trace only on x86-64. Where the processor records branches, use "
			    "`perf record -j any`");
}

void stub_host_destroy(UNUSED struct stub_host *host)
{
}

enum copy_result stub_host_copy_thread(UNUSED struct stub_host *host, UNUSED pid_t tid, UNUSED uint64_t *pc)
{
	return COPY_NOT_NOW;
}

bool stub_host_run(UNUSED struct stub_host *host, UNUSED void (*run)(void *context), UNUSED void *context)
{
	return false;
}

#endif

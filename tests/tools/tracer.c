/*
 * tracer TRACE_FILE OFFSET PROGRAM [ARGUMENT...]
 *
 * Runs an x86 program of 32 or 64 bits up to the function that lies OFFSET bytes from its entry point, and
 * single-steps that one call. The trace has a line "step ADDRESS BYTES KIND" for each instruction that ran
 * and for the one that the call returns to, and then a line "map ..." for each line of the process's maps.
 * With it, tests know what branch-recording hardware would have seen, on machines that have none.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

enum { MAX_STEPS = 1000000, CODE_SEGMENT_32 = 0x23, BREAKPOINT = 0xcc };

struct tracee {
	pid_t pid;
	int memory;
	bool is_32_bit;
	struct user_regs_struct registers;
};

static int open_proc_file(const struct tracee *tracee, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/%s", tracee->pid, name);
	int file = open(path, flags);
	if (file < 0)
		err(1, "%s", path);
	return file;
}

static void await_trap(struct tracee *tracee)
{
	int status;

	if (waitpid(tracee->pid, &status, 0) < 0 || !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
		errx(1, "the program ended or got a signal before the traced call returned");
	if (ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->registers) < 0)
		err(1, "reading registers");
}

static void resume(struct tracee *tracee, enum __ptrace_request how)
{
	if (ptrace(how, tracee->pid, NULL, NULL) < 0)
		err(1, "resuming the program");
	await_trap(tracee);
}

static struct tracee start(char **command)
{
	struct tracee tracee = { .pid = fork() };

	if (tracee.pid < 0)
		err(1, "fork");
	if (tracee.pid == 0) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execv(command[0], command);
		err(1, "%s", command[0]);
	}
	await_trap(&tracee);
	if (ptrace(PTRACE_SETOPTIONS, tracee.pid, NULL, PTRACE_O_EXITKILL) < 0)
		err(1, "setting ptrace options");
	tracee.is_32_bit = tracee.registers.cs == CODE_SEGMENT_32;
	tracee.memory = open_proc_file(&tracee, "mem", O_RDWR);
	return tracee;
}

static uint64_t entry_point(const struct tracee *tracee)
{
	int vector = open_proc_file(tracee, "auxv", O_RDONLY);
	ssize_t word = tracee->is_32_bit ? 4 : 8;
	uint64_t type = 0, value = 0;

	while (type != AT_ENTRY)
		if (read(vector, &type, word) != word || read(vector, &value, word) != word)
			errx(1, "the program has no entry point");
	close(vector);
	return value;
}

static uint8_t swap_byte(const struct tracee *tracee, uint64_t address, uint8_t byte)
{
	uint8_t old;

	if (pread(tracee->memory, &old, 1, (off_t)address) != 1 ||
	    pwrite(tracee->memory, &byte, 1, (off_t)address) != 1)
		err(1, "changing the code at %#" PRIx64, address);
	return old;
}

static void run_to(struct tracee *tracee, uint64_t address)
{
	uint8_t original = swap_byte(tracee, address, BREAKPOINT);

	resume(tracee, PTRACE_CONT);
	swap_byte(tracee, address, original);
	tracee->registers.rip = address;
	if (ptrace(PTRACE_SETREGS, tracee->pid, NULL, &tracee->registers) < 0)
		err(1, "writing registers");
}

static const char *kind_of(const ZydisDecodedInstruction *insn)
{
	bool direct = insn->raw.imm[0].is_relative;

	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return "cond";
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? "uncond" : "ind";
	case ZYDIS_CATEGORY_CALL:
		return direct ? "call" : "ind_call";
	case ZYDIS_CATEGORY_RET:
		return "ret";
	default:
		return "plain";
	}
}

static ZydisDecodedInstruction print_step(const struct tracee *tracee, FILE *trace)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ssize_t size = pread(tracee->memory, code, sizeof code, (off_t)tracee->registers.rip);
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 tracee->is_32_bit ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 tracee->is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	if (size <= 0 || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &insn)))
		errx(1, "no instruction at %#llx", tracee->registers.rip);
	fprintf(trace, "step %llx ", tracee->registers.rip);
	for (unsigned i = 0; i < insn.length; i++)
		fprintf(trace, "%02x", code[i]);
	fprintf(trace, " %s\n", kind_of(&insn));
	return insn;
}

static void trace_call(struct tracee *tracee, FILE *trace)
{
	uint64_t frame = tracee->registers.rsp;

	for (unsigned steps = 0;; steps++) {
		uint64_t address = tracee->registers.rip;
		ZydisDecodedInstruction insn = print_step(tracee, trace);

		if (tracee->registers.rsp > frame)
			return;
		if (steps == MAX_STEPS)
			errx(1, "the call takes more than %d instructions", MAX_STEPS);
		/* A string instruction traps after each repeat, but runs once. */
		do
			resume(tracee, PTRACE_SINGLESTEP);
		while (tracee->registers.rip == address && insn.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE);
	}
}

static void print_maps(const struct tracee *tracee, FILE *trace)
{
	FILE *maps = fdopen(open_proc_file(tracee, "maps", O_RDONLY), "r");
	char *line = NULL;
	size_t size = 0;

	if (!maps)
		err(1, "reading the maps");
	while (getline(&line, &size, maps) > 0)
		fprintf(trace, "map %s", line);
	free(line);
	fclose(maps);
}

int main(int count, char **arguments)
{
	if (count < 4)
		errx(2, "usage: tracer TRACE_FILE OFFSET PROGRAM [ARGUMENT...]");

	FILE *trace = fopen(arguments[1], "we");
	if (!trace)
		err(1, "%s", arguments[1]);

	struct tracee tracee = start(arguments + 3);
	run_to(&tracee, entry_point(&tracee) + strtoll(arguments[2], NULL, 0));
	trace_call(&tracee, trace);
	print_maps(&tracee, trace);
	if (fclose(trace))
		err(1, "%s", arguments[1]);
	kill(tracee.pid, SIGKILL);
	waitpid(tracee.pid, NULL, 0);
	return 0;
}

/* Checks a burst against what a child then really does, single step by single step. */
#pragma once

#include <elf.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../unit.h"
#include "isa/x86/x86.h"
#include "perfdata/records/burst.h"
#include "record/deep/run_ahead.h"

struct lockstep {
	struct run_ahead *ahead;
	pid_t child;
	struct user_regs_struct real;
	uint64_t undefined_flags;
	uint64_t instructions, endings[BURST_ENDINGS];
};

static inline bool split_64(const uint8_t *bytes, size_t size, struct x86_parts *parts)
{
	return x86_split_any(isa_for_elf(EM_X86_64, true, false), (struct span){ bytes, size }, true, parts);
}

/* Returns the signal that stopped it. */
static inline int await_stop(struct lockstep *check)
{
	int status;

	assert_int_equal(waitpid(check->child, &status, 0), check->child);
	assert_true(WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_GETREGS, check->child, 0L, &check->real), 0);
	return WSTOPSIG(status);
}

/* The child stands just before it calls `work`. It comes to an int3 afterwards. */
static inline void lockstep_start(struct lockstep *check, void (*work)(void))
{
	*check = (struct lockstep){ .child = fork() };
	if (!check->child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		ptrace(PTRACE_TRACEME, 0, 0L, 0L);
		__asm__ volatile("int3");
		work();
		__asm__ volatile("int3");
		_exit(0);
	}
	assert_int_equal(await_stop(check), SIGTRAP);
	assert_null(run_ahead_create(&check->ahead));
}

static inline void lockstep_finish(struct lockstep *check)
{
	run_ahead_destroy(check->ahead);
	kill(check->child, SIGKILL);
	waitpid(check->child, NULL, 0);
}

static inline uint64_t peek(const struct lockstep *check, uint64_t address)
{
	return (uint64_t)ptrace(PTRACE_PEEKDATA, check->child, address, 0L);
}

static inline struct x86_parts next_insn(const struct lockstep *check)
{
	uint64_t words[] = { peek(check, check->real.rip), peek(check, check->real.rip + 8) };
	struct x86_parts parts;

	assert_true(split_64((const uint8_t *)words, sizeof words, &parts));
	return parts;
}

/* A repeated string operation takes a step for each element. Returns SIGTRAP, or what it raised. */
static inline int step(struct lockstep *check, const struct x86_parts *parts)
{
	uint64_t before = check->real.rip;
	int signal;

	do {
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, check->child, 0L, 0L), 0);
		signal = await_stop(check);
	} while (signal == SIGTRAP && check->real.rip == before && x86_is_string_operation(parts));
	return signal;
}

static inline uint64_t value_of(const struct user_regs_struct *real, ZydisRegister reg)
{
	const uint64_t values[] = { real->rax, real->rcx, real->rdx, real->rbx, real->rsp, real->rbp,
				    real->rsi, real->rdi, real->r8,  real->r9,	real->r10, real->r11,
				    real->r12, real->r13, real->r14, real->r15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
		return 0;
	return values[ZydisRegisterGetId(whole)] >>
	       (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH ? 8 : 0);
}

static inline uint64_t address_in(const struct user_regs_struct *real, const struct x86_parts *parts,
				  const ZydisDecodedOperandMem *memory)
{
	uint64_t base = memory->base == ZYDIS_REGISTER_RIP ? real->rip + parts->head.length
							   : value_of(real, memory->base);
	uint64_t offset = base + value_of(real, memory->index) * memory->scale + (uint64_t)memory->disp.value;

	return (parts->head.address_width == 32 ? (uint32_t)offset : offset) +
	       (memory->segment == ZYDIS_REGISTER_FS ? real->fs_base : 0);
}

static inline uint64_t next_fact(struct burst_reader *facts, uint64_t ip, enum fact_kind kind)
{
	struct burst_fact fact;

	assert_true(burst_next_fact(facts, &fact));
	assert_int_equal(fact.ip, ip);
	assert_int_equal(fact.kind, kind);
	return fact.value;
}

/* Those of an instruction that is about to run, but for the bytes of a string operation. */
static inline void check_facts(const struct lockstep *check, const struct x86_parts *parts,
			       struct burst_reader *facts)
{
	const struct user_regs_struct *real = &check->real;
	const ZydisDecodedInstruction *head = &parts->head;
	const ZydisDecodedOperand *first = parts->operands;
	bool is_idle = head->meta.category == ZYDIS_CATEGORY_WIDENOP ||
		       head->meta.category == ZYDIS_CATEGORY_NOP ||
		       head->meta.category == ZYDIS_CATEGORY_PREFETCH;
	uint64_t address = 0;

	if (x86_is_string_operation(parts)) {
		for (ZydisRegister reg = ZYDIS_REGISTER_RDI; reg >= ZYDIS_REGISTER_RSI; reg--)
			array_for_each (operand, parts->operands, head->operand_count)
				if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == reg)
					assert_int_equal(next_fact(facts, real->rip, FACT_ADDRESS),
							 value_of(real, reg));
		return;
	}
	array_for_each (operand, parts->operands, head->operand_count_visible) {
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || is_idle)
			continue;
		address = next_fact(facts, real->rip, FACT_ADDRESS);
		if (operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
			assert_int_equal(address, address_in(real, parts, &operand->mem));
	}
	if (head->mnemonic == ZYDIS_MNEMONIC_DIV || head->mnemonic == ZYDIS_MNEMONIC_IDIV) {
		uint64_t divisor = address ? peek(check, address) : value_of(real, first->reg.value);

		assert_int_equal(next_fact(facts, real->rip, FACT_VALUE),
				 head->mnemonic == ZYDIS_MNEMONIC_IDIV
					 ? (uint64_t)sign_extend(divisor, first->size)
					 : divisor & UINT64_MAX >> (64 - first->size));
	}
	const uint64_t arguments[] = { real->rdi, real->rsi, real->rdx };
	for (size_t i = 0; head->mnemonic == ZYDIS_MNEMONIC_CALL && i < BURST_ARGUMENTS; i++)
		assert_int_equal(next_fact(facts, real->rip, FACT_VALUE),
				 arguments[i] >> 32 ? 0 : arguments[i]);
}

static inline unsigned branch_type_of(const struct x86_parts *parts)
{
	bool is_direct = parts->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	switch (parts->head.meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return is_direct ? PERF_BR_CALL : PERF_BR_IND_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is_direct ? PERF_BR_UNCOND : PERF_BR_IND;
	case ZYDIS_CATEGORY_RET:
		return PERF_BR_RET;
	default:
		return PERF_BR_COND;
	}
}

/* Runs one instruction, and takes its facts and its branch off the burst. */
static inline void check_insn(struct lockstep *check, struct written_burst *burst, struct burst_reader *facts)
{
	const struct user_regs_struct before = check->real;
	const struct x86_parts parts = next_insn(check);
	const ZydisAccessedFlags *flags = parts.head.cpu_flags;
	const struct perf_branch_entry *oldest = burst->branches + burst->branch_count - 1;

	check_facts(check, &parts, facts);
	assert_int_equal(step(check, &parts), SIGTRAP);
	if (x86_is_string_operation(&parts) &&
	    parts.head.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		assert_int_equal(next_fact(facts, before.rip, FACT_VALUE),
				 (before.rcx - check->real.rcx) * parts.operands[0].size / 8);
	if (flags)
		check->undefined_flags =
			(check->undefined_flags & ~(flags->modified | flags->set_0 | flags->set_1)) |
			flags->undefined;
	/* A branch to the next instruction looks like none. */
	if (check->real.rip == before.rip + parts.head.length &&
	    !(burst->branch_count && oldest->from == before.rip && oldest->to == check->real.rip))
		return;
	assert_true(burst->branch_count--);
	assert_int_equal(oldest->from, before.rip);
	assert_int_equal(oldest->to, check->real.rip);
	assert_int_equal(oldest->type, branch_type_of(&parts));
}

static inline void check_registers(struct lockstep *check, const struct x86_registers *expected)
{
	struct written_burst none;

	run_ahead(check->ahead, check->child, 0, &none);
	const struct x86_registers *real = run_ahead_registers(check->ahead);
	for (unsigned i = 0; i < STATE_ZERO; i++)
		assert_int_equal(expected->integers[i], value_of(&check->real, ZYDIS_REGISTER_RAX + i));
	assert_int_equal((expected->flags ^ check->real.eflags) & FLAGS_ARITHMETIC & ~check->undefined_flags,
			 0);
	assert_int_equal(expected->is_downward, (check->real.eflags & FLAG_DIRECTION) != 0);
	assert_memory_equal(expected->vectors, real->vectors, sizeof real->vectors);
	assert_memory_equal(expected->masks, real->masks, sizeof real->masks);
}

/* Takes a burst of up to `most` instructions, and has the child follow it. */
static inline struct burst_head lockstep_burst(struct lockstep *check, uint64_t most)
{
	struct written_burst burst = { 0 };
	struct burst_reader facts;
	struct burst_fact extra;

	run_ahead(check->ahead, check->child, most, &burst);
	const struct x86_registers expected = *run_ahead_registers(check->ahead);
	assert_true(burst_open(&facts, burst.raw));
	assert_true(burst.raw.size + burst.branch_count * sizeof *burst.branches <= BURST_RECORD_ROOM);
	assert_int_equal(facts.head.start, check->real.rip);
	check->undefined_flags = 0;
	for (uint64_t i = 0; i < facts.head.instructions; i++)
		check_insn(check, &burst, &facts);
	if (facts.head.ending == BURST_AT_SYSTEM_CALL)
		assert_int_equal(next_fact(&facts, check->real.rip, FACT_VALUE), check->real.rax);
	assert_false(burst_next_fact(&facts, &extra));
	assert_int_equal(burst.branch_count, 0);
	assert_int_equal(burst.end, check->real.rip);
	check_registers(check, &expected);
	check->instructions += facts.head.instructions;
	check->endings[facts.head.ending]++;
	return facts.head;
}

/* Bursts are true: each is compared with single steps through the same code. */
#include "../unit.h"

#if defined(__x86_64__) && defined(__LP64__)

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "isa/x86/ahead/plan.h"
#include "lockstep.h"

#define CLOBBERS "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory"

enum { PAGE = 4096 };

static volatile double float_sink;
static volatile uint64_t sink;

/* Follows `work` to its end, in bursts of any length. It steps over what a burst cannot run. */
static struct lockstep follow(void (*work)(void), uint64_t longest)
{
	struct lockstep check;
	uint64_t seed = 1;

	lockstep_start(&check, work);
	for (;;) {
		struct burst_head head = lockstep_burst(&check, 1 + random_next(&seed) % longest);
		struct x86_parts parts = next_insn(&check);

		if (parts.head.mnemonic == ZYDIS_MNEMONIC_INT3)
			break;
		if (head.ending != BURST_FULL || !head.instructions)
			assert_int_equal(step(&check, &parts), SIGTRAP);
	}
	lockstep_finish(&check);
	return check;
}

static int compare_words(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void use_libraries(void)
{
	static char text[3 * PAGE], copy[3 * PAGE];
	uint64_t seed = 7, words[24];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = random_next(&seed) % (i + 1000);
	qsort(words, ARRAY_SIZE(words), sizeof *words, compare_words);
	for (size_t i = 0; i < 3; i++) {
		double x = (double)words[7 * i + 3] / 7;
		size_t size = 1 + words[7 * i];

		snprintf(text, sizeof text, "%g %Lf %zu", sin(x) + exp(-x) * pow(x, 1.5),
			 logl(x + 1) + sqrtl(x), size);
		float_sink = strtod(text, NULL) + fmod(x, 3) + atanf((float)x);
		memset(text + 100, 'a' + (int)i, size);
		memmove(copy + i, text + 50, size + 100);
		sink += strlen(text + 100) + (strchr(text, '.') - text) + !strstr(text + 100, "ab") +
			(memcmp(text + 50, copy + i, size) != 0) + (strcasecmp(text, "1e") > 0);
		__atomic_fetch_add(&sink, size, __ATOMIC_SEQ_CST);
		free(calloc(size, 1));
	}
}

static void library_code_runs_as_it_really_does(UNUSED void **state)
{
	use_libraries(); /* binds the symbols, which takes many steps */
	struct lockstep check = follow(use_libraries, 3000);

	assert_true(check.instructions > 10000);
	assert_true(check.endings[BURST_AT_UNKNOWN_RESULT] < 20);
}

static void use_strings_and_the_stack(void)
{
	static char text[2 * PAGE] = "the quick brown fox jumps over the lazy dog, the quick brown cat";

	__asm__ volatile(
		"lea -128(%%rsp), %%rsp\n"
		"mov %0, %%rsi; lea 1000(%0), %%rdi; mov $70, %%ecx; rep movsb\n"
		"mov %0, %%rsi; lea 1000(%0), %%rdi; mov $90, %%ecx; repe cmpsb; setb %%r8b\n"
		"mov %0, %%rsi; lea 45(%0), %%rdi; mov $9, %%ecx; repe cmpsw; setl %%r9b\n"
		"lea 1000(%0), %%rdi; mov $'z', %%al; mov $-1, %%rcx; repne scasb; seto %%r10b\n"
		"lea 1000(%0), %%rsi; lea 1003(%0), %%rdi; mov $20, %%ecx; rep movsl\n" /* it overlaps */
		"lea 1040(%0), %%rsi; lodsq; lodsb; lodsw; mov %%rax, %%r11; lodsl\n"
		"lea 2001(%0), %%rdi; mov $150, %%ecx; rep stosq; xor -11(%%rdi), %%r11; rep stosb; stosw\n"
		"std; lea 40(%0), %%rsi; lea 44(%0), %%rdi; mov $30, %%ecx; rep movsb; movsq; cld\n"
		"add 8(%0), %%r11; add 20(%0), %%r11\n"
		"mov $5, %%ecx; 1: inc %%eax; loop 1b; jrcxz 2f; inc %%eax; 2: mov $9, %%cl\n"
		"3: cmp $4, %%ecx; loopne 3b; jecxz 3b; 4: cmp %%eax, %%eax; loope 4b\n"
		"pushq $-5; pushq (%0); push %%rsp; pop %%rax; pop %%rdx; pop %%rsi\n"
		"push %%rbp; mov %%rsp, %%rbp; sub $40, %%rsp; and $-32, %%rsp; mov %%rsp, %%rax; leave\n"
		"lea 5f(%%rip), %%rax; push %%rax; call *(%%rsp); jmp 6f; 5: ret $8; 6:\n"
		"mov %%fs:0, %%rax; lea -1(%%eax,%%edx,8), %%rcx; lea 3(%%rax), %%dx\n"
		"mov $-77, %%rax; cqo; mov $-5, %%ecx; idiv %%ecx; mov $0x0300, %%ecx; mov $100, %%ax; div "
		"%%ch\n"
		"lea 128(%%rsp), %%rsp"
		:
		: "b"(text)
		: CLOBBERS);
}

static void string_and_stack_instructions_run_as_they_really_do(UNUSED void **state)
{
	for (uint64_t longest = 1; longest <= 1000; longest *= 1000) {
		struct lockstep check = follow(use_strings_and_the_stack, longest);

		assert_true(check.instructions > 90);
		assert_int_equal(check.endings[BURST_AT_UNKNOWN_RESULT], 0);
	}
}

static void gather(void)
{
	static int32_t table[64] = { 3,	 -2, 7, 1,  0,	5,  -4, 9,  -1, -1, 5,
				     -9, -3, 8, -7, -6, 20, 21, 22, 23, 24 };

	__asm__ volatile("vmovdqu (%0), %%ymm1; vmovdqu 32(%0), %%ymm2; vmovdqa %%ymm1, %%ymm0\n"
			 "vpgatherdd %%ymm2, 40(%0,%%ymm1,4), %%ymm0\n"
			 "vmovdqu 32(%0), %%ymm2; vgatherdpd %%ymm2, 40(%0,%%xmm1,8), %%ymm3\n"
			 "vpmovsxdq %%xmm1, %%ymm4; vmovdqu 32(%0), %%ymm2; vmovdqa %%ymm1, %%ymm5\n"
			 "vpgatherqd %%xmm2, 16(%0,%%ymm4,4), %%xmm5\n"
			 "vpcmpeqd %%ymm2, %%ymm2, %%ymm2; vmovdqa %%ymm1, %%ymm6; vgatherqps %%xmm2, "
			 "16(%0,%%xmm4,4), %%xmm6\n"
			 "vzeroupper"
			 :
			 : "r"(table)
			 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "memory");
}

static void gathers_run_as_they_really_do(UNUSED void **state)
{
	if (!__builtin_cpu_supports("avx2"))
		skip();
	assert_int_equal(follow(gather, 1).endings[BURST_AT_UNKNOWN_RESULT], 0);
}

/* A random instruction of any encoding. Its operand in memory, if it has one, lies near rbx. */
static size_t random_bytes(uint64_t *seed, uint8_t *bytes)
{
	static const uint8_t prefixes[] = { 0x66, 0xf2, 0xf3, 0xf0, 0x3e };
	uint64_t choice = random_next(seed), fields = random_next(seed);
	uint8_t *at = bytes, map = 1 + fields % 3;

	for (size_t i = 0; i < 2 * LONGEST_X86_INSN; i++)
		bytes[i] = random_next(seed) >> 20;
	if (choice % 8 == 0) {
		*at++ = 0xc4;
		*at++ = (fields >> 8 & 0x80) | 0x60 | map;
		*at++ |= fields & 0x100 ? 0x78 : 0;
	} else if (choice % 8 == 1 && __builtin_cpu_supports("avx512bw")) {
		*at++ = 0x62;
		*at++ = (fields >> 8 & 0x90) | 0x60 | map;
		*at++ |= fields & 0x100 ? 0x7c : 0x04;
		at++;
	} else {
		if ((choice >> 8) % 10 < ARRAY_SIZE(prefixes))
			*at++ = prefixes[(choice >> 8) % 10];
		if (choice & 0x10000)
			*at++ = 0x40 | (fields >> 8 & 0xc);
		if (choice % 8 > 3)
			*at++ = 0x0f;
		if (choice % 8 > 3 && map > 1 && fields & 0x100)
			*at++ = map == 2 ? 0x38 : 0x3a;
	}
	at++;
	if (choice & 0x20000) {
		*at |= 0xc0;
	} else {
		at[0] = (at[0] & 0x38) | 0x40 | STATE_BX;
		at[1] &= 0xc0;
	}
	return 2 * LONGEST_X86_INSN;
}

/* It must keep rbx and rsp, leave exceptions masked, and store no address of code. */
static bool suits(const struct x86_parts *parts, const struct x86_plan *plan)
{
	static const ZydisMnemonic unsuited[] = { ZYDIS_MNEMONIC_LDMXCSR, ZYDIS_MNEMONIC_VLDMXCSR,
						  ZYDIS_MNEMONIC_FLDCW,	  ZYDIS_MNEMONIC_FLDENV,
						  ZYDIS_MNEMONIC_FRSTOR,  ZYDIS_MNEMONIC_FNSTENV,
						  ZYDIS_MNEMONIC_FNSAVE };

	if (!plan->stub && plan->action != PLAN_LEA && plan->action != PLAN_CLEAR_VECTORS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(unsuited); i++)
		if (parts->head.mnemonic == unsuited[i])
			return false;
	array_for_each (operand, parts->operands, parts->head.operand_count) {
		ZydisRegister reg =
			ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    (operand->mem.base != ZYDIS_REGISTER_RBX || operand->mem.index ||
		     operand->mem.disp.value % 64 || parts->head.raw.disp.size != 8 ||
		     operand->mem.segment != ZYDIS_REGISTER_DS))
			return false;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    (reg == ZYDIS_REGISTER_RBX || reg == ZYDIS_REGISTER_RSP))
			return false;
	}
	return true;
}

/* Ends with an int3. Flags that an instruction leaves undefined are set anew, and some are branched on. */
static void write_random_program(uint64_t *seed, uint8_t *code, size_t size)
{
	static struct x86_state unused_state;
	static uint8_t unused_stubs[LONGEST_STUB];
	struct x86_stubs stubs;

	x86_stubs_init(&stubs, &unused_state, unused_stubs, sizeof unused_stubs);
	for (const uint8_t *end = code + size - 4 * LONGEST_X86_INSN; code < end;) {
		struct span bytes = { code, random_bytes(seed, code) };
		struct x86_parts parts;
		struct x86_plan plan;

		x86_stubs_clear(&stubs);
		x86_plan(&stubs, bytes, 0, &plan);
		if (!split_64(bytes.data, bytes.size, &parts) || !suits(&parts, &plan))
			continue;
		code += plan.length;
		if (parts.head.cpu_flags && parts.head.cpu_flags->undefined)
			code = mempcpy(code, (uint8_t[]){ 0x48, 0x3b, 0x43, *seed >> 40 },
				       4); /* cmp n(%rbx), %rax */
		if (plan.flags_written)
			code = mempcpy(code, (uint8_t[]){ 0x70 | (*seed >> 50 & 15), 1, 0x90 },
				       3); /* jcc over a nop */
	}
	*code = 0xcc;
	x86_stubs_deinit(&stubs);
}

static void do_nothing(void)
{
}

/* What this processor lacks, and a division that overflows, must end the burst, and are then left out. */
static void follow_random_program(struct lockstep *check, uint64_t *seed)
{
	for (;;) {
		struct burst_head head = lockstep_burst(check, 1 + random_next(seed) % 24);
		struct x86_parts parts = next_insn(check);

		if (parts.head.mnemonic == ZYDIS_MNEMONIC_INT3)
			return;
		if (head.ending == BURST_FULL)
			continue;
		assert_int_equal(head.ending, BURST_AT_FAULT);
		assert_int_not_equal(step(check, &parts), SIGTRAP);
		check->real.rip += parts.head.length;
		assert_int_equal(ptrace(PTRACE_SETREGS, check->child, 0L, &check->real), 0);
	}
}

static void random_instructions_run_as_they_really_do(UNUSED void **state)
{
	enum { CODE_SIZE = PAGE, DATA_SIZE = 6 * PAGE };
	const char *asked = getenv("RANDOM_PROGRAMS");
	const uint64_t programs = asked ? strtoul(asked, NULL, 10) : 20;
	uint8_t *code = mmap(NULL, CODE_SIZE + DATA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct lockstep check;

	assert_true(code != MAP_FAILED);
	lockstep_start(&check, do_nothing);
	for (uint64_t program = 1; program <= programs; program++) {
		uint64_t seed = program;

		write_random_program(&seed, code, CODE_SIZE);
		for (size_t i = 0; i < DATA_SIZE; i++)
			code[CODE_SIZE + i] = random_next(&seed) >> 20;
		for (size_t i = 0; i < CODE_SIZE + DATA_SIZE; i += PAGE)
			peek(&check, (uintptr_t)code + i); /* gives the child the page */
		check.real.rip = (uintptr_t)code;
		check.real.rbx = (uintptr_t)code + CODE_SIZE + DATA_SIZE / 2;
		assert_int_equal(ptrace(PTRACE_SETREGS, check.child, 0L, &check.real), 0);
		follow_random_program(&check, &seed);
	}
	assert_true(check.instructions > 500 * programs);
	lockstep_finish(&check);
	munmap(code, CODE_SIZE + DATA_SIZE);
}

/* The head of a burst from the start of `code`, with `memory` in rdi. The child itself does not move. */
static struct burst_head burst_of(struct lockstep *check, uint8_t *page, const char *code, size_t size,
				  void *memory)
{
	struct written_burst burst;
	struct burst_reader reader;

	memcpy(page, code, size);
	peek(check, (uintptr_t)page);
	check->real.rip = (uintptr_t)page;
	check->real.rdi = (uintptr_t)memory;
	assert_int_equal(ptrace(PTRACE_SETREGS, check->child, 0L, &check->real), 0);
	run_ahead(check->ahead, check->child, LONGEST_BURST, &burst);
	assert_true(burst_open(&reader, burst.raw));
	return reader.head;
}

#define CODE(text) text, sizeof text - 1

static void bursts_end_for_their_reasons_and_leave_the_thread_alone(UNUSED void **state)
{
	enum { FRESH_SIZE = 1024 * PAGE, ANY = -1 };
	static const struct {
		const char *code;
		size_t size;
		enum burst_ending ending;
		int instructions;
	} cases[] = {
		{ CODE("\x90\x0f\x05"), BURST_AT_SYSTEM_CALL, 1 },
		{ CODE("\x90\x0f\x31"), BURST_AT_UNKNOWN_RESULT, 1 }, /* rdtsc */
		{ CODE("\x90\x0f\xa2"), BURST_AT_UNKNOWN_RESULT, 1 }, /* cpuid */
		{ CODE("\x90\x0f\xc7\xf0"), BURST_AT_UNKNOWN_RESULT, 1 }, /* rdrand */
		{ CODE("\x90\x0f\xae\x07"), BURST_AT_UNKNOWN_RESULT, 1 }, /* fxsave */
		{ CODE("\x90\x0f\x01\xef"), BURST_AT_UNKNOWN_RESULT, 1 }, /* wrpkru */
		{ CODE("\x90\x8e\xe0"), BURST_AT_UNKNOWN_RESULT, 1 }, /* mov %eax, %fs */
		{ CODE("\x90\x0f\xab\x07"), BURST_AT_UNKNOWN_RESULT, 1 }, /* bts %eax, (%rdi) */
		{ CODE("\x90\x66\x0f\xf7\xc1"), BURST_AT_UNKNOWN_RESULT, 1 }, /* maskmovdqu */
		{ CODE("\x90\xcd\x80"), BURST_AT_UNKNOWN_RESULT, 1 },
		{ CODE("\x90\xf4"), BURST_AT_FAULT, 1 }, /* hlt */
		{ CODE("\x31\xc0\x8b\x00"), BURST_AT_FAULT, 1 }, /* a load from 0 */
		{ CODE("\x31\xc0\xff\xe0"), BURST_AT_FAULT, 2 }, /* a jump there */
		{ CODE("\x31\xe4\xf7\xf4"), BURST_AT_FAULT, 1 }, /* a division by a stack pointer of 0 */
		{ CODE("\x83\x0f\xff\x0f\xae\x17"), BURST_AT_FAULT, 1 }, /* ldmxcsr of reserved bits */
		{ CODE("\xf3\x90\x8b\x07\xeb\xfa"), BURST_AT_SPIN, 3 }, /* pause */
		{ CODE("\x31\xc0\x87\x07\xeb\xfa"), BURST_AT_SPIN, 27 }, /* xchg of the same value */
		{ CODE("\xff\x07\x39\xc0\xeb\xfa"), BURST_FULL, ANY }, /* only memory changes */
		{ CODE("\xd9\xe8\xd8\xc0\xeb\xfc"), BURST_FULL, ANY }, /* only st(0) changes */
		/* A store to each fresh page. */
		{ CODE("\x89\x3f\x48\x81\xc7\x00\x10\x00\x00\xeb\xf5"), BURST_FULL, ANY },
		/* A fill of 1 MB is passed over, but not a load of what it wrote. */
		{ CODE("\xb9\x00\x00\x10\x00\xf3\xaa\x8b\x07\x8b\x47\xfc"), BURST_FULL, 3 },
		/* The second round runs a system call that the first has written over a two-byte nop. */
		{ CODE("\x66\x90\x66\xc7\x05\xf5\xff\xff\xff\x0f\x05\xeb\xf3"), BURST_AT_SYSTEM_CALL, 3 },
	};
	uint8_t *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_ANONYMOUS, -1,
			     0),
		*fresh = mmap(NULL, FRESH_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t entries[FRESH_SIZE / PAGE];
	struct lockstep check;
	char path[32];

	lockstep_start(&check, do_nothing);
	array_for_each (one, cases, ARRAY_SIZE(cases)) {
		struct burst_head head = burst_of(&check, page, one->code, one->size, fresh);

		if (head.ending != one->ending ||
		    (one->instructions == ANY ? head.instructions < 300
					      : head.instructions != (uint64_t)one->instructions))
			fail_msg("case %d ends for reason %d after %d", (int)(one - cases), (int)head.ending,
				 (int)head.instructions);
		assert_memory_equal(page, one->code, one->size);
	}
	snprintf(path, sizeof path, "/proc/%d/pagemap", check.child);
	FILE *pagemap = fopen(path, "r");
	assert_non_null(pagemap);
	assert_int_equal(pread(fileno(pagemap), entries, sizeof entries,
			       (off_t)((uintptr_t)fresh / PAGE * sizeof *entries)),
			 sizeof entries);
	fclose(pagemap);
	array_for_each (entry, entries, ARRAY_SIZE(entries))
		assert_false(*entry >> 63); /* no page has become present */
	lockstep_finish(&check);
	munmap(page, PAGE);
	munmap(fresh, FRESH_SIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(library_code_runs_as_it_really_does),
		cmocka_unit_test(string_and_stack_instructions_run_as_they_really_do),
		cmocka_unit_test(gathers_run_as_they_really_do),
		cmocka_unit_test(random_instructions_run_as_they_really_do),
		cmocka_unit_test(bursts_end_for_their_reasons_and_leave_the_thread_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
	return 77; /* skipped */
}

#endif

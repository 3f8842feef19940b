#include "record/ptrace/cpu.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/reader.h"
#include "record/ptrace/task.h"

enum { NONE = UINT8_MAX };
enum { RESUME_FLAG = 1 << 16 };

/* Where things are among the words of NT_PRSTATUS, whose size tells the layouts of one machine apart. */
struct register_layout {
	uint8_t word_size, word_count;
	uint16_t machine;
	uint8_t pc, stack_pointer, frame_pointer;
	uint8_t flags; /* x86's; elsewhere 0 */
	uint8_t call_number, call_result; /* the number is -1 outside a system call */
	uint8_t arguments[CALL_ARGUMENTS];
	int8_t frame_record; /* in words from the frame pointer: the caller's, and then the return address */
	const uint8_t *order; /* of the registers in perf's order; NULL if that is the same */
};

#if defined(__x86_64__)
/* ax bx cx dx si di bp sp ip flags cs ss, and r8 to r15 */
#define REGISTER_MASK 0xff0fff
static const uint8_t order_64[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, 9, 8, 7, 6, 3, 2, 1, 0 };
static const uint8_t order_32[] = { 6,	0,  1,	  2,	3,    4,    5,	  15,	12,   14,
				    13, 16, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE };
static const struct register_layout layouts[] = {
	{ 8, 27, EM_X86_64, .flags = 18, .pc = 16, .stack_pointer = 19, .frame_pointer = 4, .call_number = 15,
	  .call_result = 10, .arguments = { 14, 13, 12, 7, 9, 8 }, .order = order_64 },
	{ 4, 17, EM_386, .flags = 14, .pc = 12, .stack_pointer = 15, .frame_pointer = 5, .call_number = 11,
	  .call_result = 6, .arguments = { 0, 1, 2, 3, 4, 5 }, .order = order_32 },
};
#elif defined(__aarch64__)
#define REGISTER_MASK (BIT(33) - 1)
static const struct register_layout layouts[] = { { 8, 34, EM_AARCH64, .pc = 32, .stack_pointer = 31,
						    .frame_pointer = 29, .call_number = NONE,
						    .arguments = { 0, 1, 2, 3, 4, 5 } } };
#elif defined(__riscv) && __riscv_xlen == 64
#define REGISTER_MASK (BIT(32) - 1)
static const struct register_layout layouts[] = {
	{ 8, 32, EM_RISCV, .pc = 0, .stack_pointer = 2, .frame_pointer = 8, .call_number = NONE,
	  .arguments = { 10, 11, 12, 13, 14, 15 }, .frame_record = -2 }
};
#else
#define REGISTER_MASK 0
static const struct register_layout layouts[] = { { 0 } };
#endif

struct register_set {
	uint8_t bytes[MAX_REGISTERS * sizeof(uint64_t)];
	struct iovec filled;
	const struct register_layout *layout;
};

static const struct register_layout *layout_of(bool is_32_bit)
{
	return &layouts[is_32_bit ? ARRAY_SIZE(layouts) - 1 : 0];
}

static uint64_t word_at(const uint8_t *bytes, const struct register_layout *layout, size_t index)
{
	bytes += index * layout->word_size;
	return layout->word_size == sizeof(uint64_t) ? load_u64(bytes, false) : load_u32(bytes, false);
}

static uint64_t word(const struct register_set *words, uint8_t index)
{
	return index == NONE ? 0 : word_at(words->bytes, words->layout, index);
}

static int64_t signed_word(const struct register_set *words, uint8_t index)
{
	return sign_extend(word(words, index), 8 * words->layout->word_size);
}

static bool read_words(pid_t tid, struct register_set *words)
{
	*words = (struct register_set){ .filled = { words->bytes, sizeof words->bytes } };
	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &words->filled) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (words->filled.iov_len == (size_t)layouts[i].word_size * layouts[i].word_count)
			words->layout = &layouts[i];
	return words->layout;
}

static bool is_in_system_call(const struct register_set *words)
{
	return words->layout->call_number != NONE && signed_word(words, words->layout->call_number) >= 0;
}

uint64_t cpu_register_mask(void)
{
	return REGISTER_MASK;
}

bool cpu_read(pid_t tid, struct cpu_state *state)
{
	struct register_set words;

	if (!read_words(tid, &words))
		return false;
	const struct register_layout *layout = words.layout;
	*state = (struct cpu_state){ .pc = word(&words, layout->pc),
				     .stack_pointer = word(&words, layout->stack_pointer),
				     .frame_pointer = word(&words, layout->frame_pointer),
				     .machine = layout->machine,
				     .is_32_bit = layout->word_size == sizeof(uint32_t),
				     .is_in_system_call = is_in_system_call(&words),
				     .is_resuming =
					     layout->flags && word(&words, layout->flags) & RESUME_FLAG };
	for (int i = 0; i < __builtin_popcountll(REGISTER_MASK); i++)
		state->registers[i] = word(&words, layout->order ? layout->order[i] : i);
	return true;
}

/* A repeat prefix, perhaps with an operand size on either side of it, and a string operation's opcode. */
bool cpu_is_repeating(pid_t tid, const struct cpu_state *state)
{
	uint8_t code[4] = { 0 };
	bool has_prefix = false;

	task_read_memory(tid, state->pc, code, sizeof code);
	array_for_each (byte, code, sizeof code) {
		if (*byte == 0xf2 || *byte == 0xf3)
			has_prefix = true;
		else if (*byte != 0x66 && (*byte & 0xf0) != 0x40)
			return has_prefix && *byte >= 0xa4 && *byte <= 0xaf;
	}
	return false;
}

/* A caller's frame lies higher than its callee's; anything else is not a frame pointer. */
size_t cpu_walk_frames(pid_t tid, const struct cpu_state *state, uint64_t chain[MAX_CHAIN])
{
	const struct register_layout *layout = layout_of(state->is_32_bit);
	uint8_t record[2 * sizeof(uint64_t)];
	size_t depth = 0;

	chain[depth++] = state->pc;
	for (uint64_t frame = state->frame_pointer, callee = 0; frame > callee && depth < MAX_CHAIN;) {
		uintptr_t address = frame + (int64_t)layout->frame_record * layout->word_size;

		if (!task_read_memory(tid, address, record, 2 * (size_t)layout->word_size) ||
		    !word_at(record, layout, 1))
			break;
		chain[depth++] = word_at(record, layout, 1);
		callee = frame;
		frame = word_at(record, layout, 0);
	}
	return depth;
}

struct cpu_state cpu_state_in_call(const struct system_call *call)
{
	const struct register_layout *layout = layout_of(call->is_32_bit);
	struct cpu_state state = { .pc = call->pc,
				   .stack_pointer = call->stack_pointer,
				   .machine = layout->machine,
				   .is_32_bit = call->is_32_bit,
				   .is_in_system_call = call->number >= 0 };

	for (int i = 0; i < __builtin_popcountll(REGISTER_MASK); i++) {
		uint8_t index = layout->order ? layout->order[i] : i;
		const uint8_t *argument = memchr(layout->arguments, index, CALL_ARGUMENTS);

		if (index == layout->pc)
			state.registers[i] = call->pc;
		else if (index == layout->stack_pointer)
			state.registers[i] = call->stack_pointer;
		else if (argument && state.is_in_system_call)
			state.registers[i] = call->arguments[argument - layout->arguments];
		else
			state.unknown |= BIT(i);
	}
	return state;
}

bool cpu_read_call(pid_t tid, struct system_call *call)
{
	struct register_set words;

	if (!read_words(tid, &words))
		return false;
	const struct register_layout *layout = words.layout;
	*call = (struct system_call){ .number = is_in_system_call(&words)
							? signed_word(&words, layout->call_number)
							: -1,
				      .result = signed_word(&words, layout->call_result),
				      .pc = word(&words, layout->pc),
				      .stack_pointer = word(&words, layout->stack_pointer),
				      .is_32_bit = layout->word_size == sizeof(uint32_t) };
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		call->arguments[i] = word(&words, layout->arguments[i]);
	return true;
}

/* The layouts that tell of system calls are little-endian. */
static void set_word(struct register_set *words, size_t index, uint64_t value)
{
	memcpy(words->bytes + index * words->layout->word_size, &value, words->layout->word_size);
}

void cpu_write_call(pid_t tid, const struct system_call *call)
{
	struct register_set words;

	if (!read_words(tid, &words))
		return;
	set_word(&words, words.layout->call_number, call->number);
	set_word(&words, words.layout->call_result, call->result);
	set_word(&words, words.layout->pc, call->pc);
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		set_word(&words, words.layout->arguments[i], call->arguments[i]);
	ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &words.filled);
}

/* As the kernel restarts a call: the instruction is `syscall` or `int $0x80`, and takes the number in ax. */
bool cpu_repeat_call(pid_t tid, const struct system_call *call)
{
	struct system_call before = *call;
	uint8_t code[2];

	before.pc -= sizeof code;
	before.result = call->number;
	before.number = -1;
	if (!task_read_memory(tid, before.pc, code, sizeof code) ||
	    memcmp(code, call->is_32_bit ? "\xcd\x80" : "\x0f\x05", sizeof code) != 0)
		return false;
	cpu_write_call(tid, &before);
	return true;
}

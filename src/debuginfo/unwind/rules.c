#include "debuginfo/unwind/rules.h"

#include <dwarf.h>

#include "binary/debug_files.h"
#include "debuginfo/unwind/expression.h"
#include "debuginfo/unwind/tables.h"

struct rule_reader {
	struct frame_tables tables;
	struct arena arena;
};

/* Nearly every rule is an offset, from the CFA or for the CFA from a register, and has no expression. */
struct rule {
	uint64_t offset;
	struct cfi_expression expression;
	uint8_t number; /* of the register that it gives; for the CFA, of the one that it starts from */
	bool is_value; /* the result is the register's value, and not where that is saved */
};

struct frame_rules {
	struct rule cfa;
	uint8_t return_address; /* its register */
	bool is_signal, is_outermost;
	unsigned count;
	struct rule registers[]; /* those that change */
};

struct rule_reader *rule_reader_create(struct binary *binary, struct binary_format format)
{
	struct rule_reader *reader = xcalloc(1, sizeof *reader);

	reader->tables = (struct frame_tables){ binary, .format = format };
	return reader;
}

void rule_reader_destroy(struct rule_reader *reader)
{
	frame_tables_deinit(&reader->tables);
	arena_deinit(&reader->arena);
	free(reader);
}

static struct cfi_expression copy_of(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
	return (struct cfi_expression){ arena_copy(arena, operations, count * sizeof *operations), count };
}

static struct rule register_rule(unsigned number, const Dwarf_Op *operations, size_t count,
				 struct arena *arena)
{
	uint8_t last = operations[count - 1].atom;
	struct rule rule = { .number = number, .is_value = last == DW_OP_stack_value || last == DW_OP_regx };
	size_t steps = count - (last == DW_OP_stack_value);

	if (operations[0].atom == DW_OP_call_frame_cfa && steps == 2 &&
	    operations[1].atom == DW_OP_plus_uconst)
		rule.offset = operations[1].number;
	else if (operations[0].atom != DW_OP_call_frame_cfa || steps != 1)
		rule.expression = copy_of(operations, count, arena);
	return rule;
}

/* A register without a rule is taken to be unchanged: libdw calls some undefined that every callee keeps. */
static const struct frame_rules *compile(Dwarf_Frame *frame, struct arena *arena)
{
	struct frame_rules head = { 0 };
	struct rule registers[UNWOUND_REGISTERS];
	int return_address = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
	Dwarf_Op room[3], *operations;
	size_t count;

	if (return_address < 0 || return_address > UINT8_MAX ||
	    !UNLESS_EXHAUSTED(dwarf_frame_cfa(frame, &operations, &count) == 0) || !count)
		return NULL;
	head.return_address = MIN(return_address, FAR_RETURN_ADDRESS);
	if (count == 1 && operations->atom == DW_OP_bregx && operations->number < UNWOUND_REGISTERS)
		head.cfa = (struct rule){ .offset = operations->number2, .number = operations->number };
	else
		head.cfa.expression = copy_of(operations, count, arena);
	for (int number = 0; number < UNWOUND_REGISTERS; number++) {
		int described = number == head.return_address ? return_address : number;

		if (!UNLESS_EXHAUSTED(dwarf_frame_register(frame, described, room, &operations, &count) == 0))
			return NULL;
		if (count)
			registers[head.count++] = register_rule(number, operations, count, arena);
		else if (number == head.return_address)
			head.is_outermost = operations != NULL;
	}
	struct frame_rules *rules = arena_alloc(arena, 1, sizeof head + head.count * sizeof *registers);
	*rules = head;
	memcpy(rules->registers, registers, head.count * sizeof *registers);
	return rules;
}

/* Takes `frame`, which may be NULL. */
static const struct frame_rules *rules_of(struct rule_reader *reader, Dwarf_Frame *frame)
{
	const struct frame_rules *rules = frame ? compile(frame, &reader->arena) : NULL;

	free(frame);
	return rules;
}

const struct frame_rules *rules_from_eh_frame(struct rule_reader *reader, uint64_t address)
{
	return rules_of(reader, frame_tables_of_code(&reader->tables, address));
}

const struct frame_rules *rules_from_debug_frame(struct rule_reader *reader, struct debuginfo *debuginfo,
						 uint64_t address)
{
	return rules_of(reader, frame_tables_of_debug(&reader->tables, debuginfo, address));
}

bool rule_reader_has_debug_frame(const struct rule_reader *reader)
{
	return elf_file_debug_section(binary_dwarf_file(reader->tables.binary), "frame");
}

bool rules_are_of_signal(const struct frame_rules *rules)
{
	return rules->is_signal;
}

bool rules_shape(const struct frame_rules *rules, struct frame_shape *shape)
{
	*shape = (struct frame_shape){ rules->cfa.number, (int64_t)rules->cfa.offset, rules->is_outermost };
	for (unsigned i = 0; i < rules->count; i++)
		if (rules->registers[i].number == rules->return_address)
			shape->saves_return_address = !rules->registers[i].is_value;
	return !rules->cfa.expression.count;
}

static bool find_cfa(const struct rule *rule, struct thread_state *state, uint64_t *cfa)
{
	if (rule->expression.count)
		return cfi_evaluate(rule->expression, state, 0, cfa);
	if (!thread_register(state, rule->number, cfa))
		return false;
	*cfa += rule->offset;
	return true;
}

static bool recover(const struct rule *rule, struct thread_state *state, uint64_t cfa, uint64_t *value)
{
	*value = cfa + rule->offset;
	if (rule->expression.count && !cfi_evaluate(rule->expression, state, cfa, value))
		return false;
	if (rule->is_value)
		return true;
	/* In an epilogue, the rules still name the slots of registers that have been popped. */
	if (*value < state->stack_address)
		return thread_register(state, rule->number, value);
	return thread_load(state, *value, value);
}

enum step_result rules_apply(const struct frame_rules *rules, struct thread_state *state)
{
	uint64_t values[UNWOUND_REGISTERS], lost = 0, cfa;

	if (rules->is_outermost)
		return STEP_OUTERMOST;
	/* Where there is no link register, this one stands for the program counter. */
	if (!(state->known & BIT(rules->return_address)))
		thread_set_register(state, rules->return_address, state->pc);
	if (!find_cfa(&rules->cfa, state, &cfa))
		return STEP_FAILED;
	for (unsigned i = 0; i < rules->count; i++)
		if (!recover(&rules->registers[i], state, cfa, &values[i]))
			lost |= BIT(rules->registers[i].number);
	if (lost & BIT(rules->return_address))
		return STEP_FAILED;
	thread_set_register(state, state->stack_pointer, cfa - state->cfa_bias);
	for (unsigned i = 0; i < rules->count; i++)
		thread_set_register(state, rules->registers[i].number, values[i]);
	state->known &= ~lost;
	state->pc = state->registers[rules->return_address];
	return STEP_DONE;
}

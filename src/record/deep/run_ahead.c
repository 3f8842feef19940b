#include "record/deep/run_ahead.h"

#include "record/deep/elements.h"
#include "record/deep/plans.h"

enum {
	WORD = sizeof(uint64_t),
	/* The most that one instruction adds to a record: a call through memory. */
	LARGEST_ADDITION = sizeof(struct perf_branch_entry) + (1 + BURST_ARGUMENTS) * BURST_FACT_SIZE,
	ROOM = BURST_RECORD_ROOM - BURST_HEAD_SIZE - LARGEST_ADDITION,
	FIRST_SPIN_CHECK = 8, /* in backward branches */
	SPIN_CHECK_INTERVAL = 128,
};

/* The registers at a backward branch. If they and the memory are the same next time, the thread spins. */
struct spin_check {
	uint64_t address; /* of that branch; 0 between checks */
	unsigned countdown;
	uint8_t registers[offsetof(struct x86_registers, is_downward)];
};

struct run_ahead {
	struct stub_host *host;
	struct plans plans;
	struct shadow memory;
	struct x86_state *state;

	/* Of the burst in hand. */
	uint64_t pc, most;
	struct burst_head head;
	struct burst_writer facts;
	struct perf_branch_entry branches[BURST_RECORD_ROOM / sizeof(struct perf_branch_entry)];
	size_t branch_count; /* they fill the array from its end, so that the newest is first */
	struct spin_check spin;
	struct buffer raw;
};

enum insn_outcome { WENT_ON, BRANCHED, ENDED };

struct error *run_ahead_create(struct run_ahead **ahead)
{
	struct run_ahead *made = xcalloc(1, sizeof *made);

	plans_init(&made->plans);
	struct error *error = stub_host_create(&made->host, &made->plans.stubs);
	if (error) {
		free(made);
		return error;
	}
	shadow_init(&made->memory);
	made->state = made->plans.stubs.state;
	*ahead = made;
	return NULL;
}

void run_ahead_destroy(struct run_ahead *ahead)
{
	if (!ahead)
		return;
	plans_deinit(&ahead->plans);
	stub_host_destroy(ahead->host);
	shadow_deinit(&ahead->memory);
	buffer_deinit(&ahead->facts.facts);
	buffer_deinit(&ahead->raw);
	free(ahead);
}

const struct x86_registers *run_ahead_registers(const struct run_ahead *ahead)
{
	return &ahead->state->registers;
}

static void note(struct run_ahead *ahead, enum fact_kind kind, uint64_t value)
{
	burst_add_fact(&ahead->facts, (struct burst_fact){ ahead->pc, value, kind });
}

static enum insn_outcome end(struct run_ahead *ahead, enum burst_ending ending)
{
	ahead->head.ending = ending;
	return ENDED;
}

static enum insn_outcome end_as_refused(struct run_ahead *ahead)
{
	return end(ahead, ahead->memory.refusal);
}

static void check_for_spin(struct run_ahead *ahead)
{
	struct spin_check *spin = &ahead->spin;

	if (spin->address == ahead->pc) {
		if (!ahead->memory.has_changed &&
		    memcmp(spin->registers, &ahead->state->registers, sizeof spin->registers) == 0) {
			ahead->head.ending = BURST_AT_SPIN;
			ahead->most = 0;
		}
		spin->address = 0;
		ahead->memory.has_changed = true;
	} else if (!--spin->countdown) {
		spin->address = ahead->pc;
		spin->countdown = SPIN_CHECK_INTERVAL;
		memcpy(spin->registers, &ahead->state->registers, sizeof spin->registers);
		ahead->memory.has_changed = false;
	}
}

static ALWAYS_INLINE enum insn_outcome branch(struct run_ahead *ahead, uint64_t target, unsigned type)
{
	if (target <= ahead->pc && (type == PERF_BR_COND || type == PERF_BR_UNCOND))
		check_for_spin(ahead);
	/* Field by field: a whole entry would be put together on the stack, and stall when it is copied. */
	struct perf_branch_entry *entry =
		&ahead->branches[ARRAY_SIZE(ahead->branches) - ++ahead->branch_count];
	entry->from = ahead->pc;
	entry->to = target;
	entry->type = type;
	ahead->pc = target;
	return BRANCHED;
}

static ALWAYS_INLINE void call_stub(struct run_ahead *ahead, const struct x86_plan *plan)
{
	uint64_t flags = plan->stub(), *kept = &ahead->state->registers.flags;

	*kept ^= (*kept ^ flags) & plan->flags_written;
	/* The x87 registers are out of the spin check's sight. */
	ahead->memory.has_changed |= plan->uses_x87;
}

/* An operand that is only written is read too, since a mask or a condition may keep some of it. */
static ALWAYS_INLINE enum insn_outcome run_on_memory(struct run_ahead *ahead, const struct x86_plan *plan)
{
	struct x86_state *state = ahead->state;
	uint64_t address = plan_address_of(plan, state->registers.integers);

	if (!shadow_read(&ahead->memory, address, state->operand, plan->size))
		return end_as_refused(ahead);
	call_stub(ahead, plan);
	if (plan->writes_memory)
		shadow_write(&ahead->memory, address, state->operand, plan->size);
	note(ahead, FACT_ADDRESS, address);
	return WENT_ON;
}

static enum insn_outcome divide(struct run_ahead *ahead, const struct x86_plan *plan)
{
	uint64_t whole = ahead->state->registers.integers[plan->reg], divisor = 0;

	if (plan->operand != PLAN_MEMORY)
		call_stub(ahead, plan);
	else if (run_on_memory(ahead, plan) == ENDED)
		return ENDED;
	else
		memcpy(&whole, ahead->state->operand, sizeof whole);
	plan_write_integer(&divisor, plan->size, plan->operand == PLAN_HIGH_BYTE ? whole >> 8 : whole);
	note(ahead, FACT_VALUE, plan->is_signed ? (uint64_t)sign_extend(divisor, 8 * plan->size) : divisor);
	return WENT_ON;
}

static ALWAYS_INLINE bool push(struct run_ahead *ahead, uint64_t value)
{
	uint64_t *stack_pointer = &ahead->state->registers.integers[STATE_SP];

	if (!shadow_write(&ahead->memory, *stack_pointer - WORD, &value, WORD))
		return false;
	*stack_pointer -= WORD;
	return true;
}

static ALWAYS_INLINE enum insn_outcome pop(struct run_ahead *ahead, uint64_t top, uint64_t *destination)
{
	uint64_t value;

	if (!shadow_read(&ahead->memory, top, &value, WORD))
		return end_as_refused(ahead);
	ahead->state->registers.integers[STATE_SP] = top + WORD;
	*destination = value;
	return WENT_ON;
}

/* A push, a jump or a call. */
static enum insn_outcome use_operand(struct run_ahead *ahead, const struct x86_plan *plan)
{
	static const uint8_t arguments[BURST_ARGUMENTS] = { STATE_DI, STATE_SI, STATE_DX };
	const uint64_t *integers = ahead->state->registers.integers;
	bool is_direct = plan->operand == PLAN_CONSTANT, is_in_memory = plan->operand == PLAN_MEMORY;
	uint64_t value = is_direct ? plan->constant : integers[plan->reg];
	uint64_t address = is_in_memory ? plan_address_of(plan, integers) : 0;

	if (is_in_memory && !shadow_read(&ahead->memory, address, &value, WORD))
		return end_as_refused(ahead);
	if (plan->action != PLAN_JUMP &&
	    !push(ahead, plan->action == PLAN_CALL ? ahead->pc + plan->length : value))
		return end_as_refused(ahead);
	if (is_in_memory)
		note(ahead, FACT_ADDRESS, address);
	if (plan->action == PLAN_PUSH)
		return WENT_ON;
	if (plan->action == PLAN_JUMP)
		return branch(ahead, value, is_direct ? PERF_BR_UNCOND : PERF_BR_IND);
	for (size_t i = 0; i < BURST_ARGUMENTS; i++)
		note(ahead, FACT_VALUE, integers[arguments[i]] <= UINT32_MAX ? integers[arguments[i]] : 0);
	return branch(ahead, value, is_direct ? PERF_BR_CALL : PERF_BR_IND_CALL);
}

static enum insn_outcome run_return(struct run_ahead *ahead, const struct x86_plan *plan)
{
	uint64_t *stack_pointer = &ahead->state->registers.integers[STATE_SP], target;

	if (pop(ahead, *stack_pointer, &target) == ENDED)
		return ENDED;
	*stack_pointer += plan->constant;
	return branch(ahead, target, PERF_BR_RET);
}

static enum insn_outcome branch_on_count(struct run_ahead *ahead, const struct x86_plan *plan)
{
	struct x86_registers *registers = &ahead->state->registers;
	bool is_loop = plan->constant;
	uint64_t count = 0;

	plan_write_integer(&count, plan->size, registers->integers[STATE_CX] - is_loop);
	if (is_loop)
		registers->integers[STATE_CX] = count;
	return (count != 0) == is_loop && plan_condition_holds(plan, registers->flags)
		       ? branch(ahead, plan->target, PERF_BR_COND)
		       : WENT_ON;
}

static enum insn_outcome run_on_elements(struct run_ahead *ahead, const struct x86_plan *plan)
{
	struct element_access access;

	if (!(plan->action == PLAN_GATHER ? elements_run_gather : elements_run_string)(
		    plan, &ahead->state->registers, &ahead->memory, &access))
		return end_as_refused(ahead);
	for (unsigned i = 0; i < access.count; i++)
		note(ahead, FACT_ADDRESS, access.addresses[i]);
	if (plan->repeat)
		note(ahead, FACT_VALUE, access.bytes);
	return WENT_ON;
}

static ALWAYS_INLINE enum insn_outcome run_insn(struct run_ahead *ahead, const struct x86_plan *plan)
{
	struct x86_registers *registers = &ahead->state->registers;
	uint64_t *integers = registers->integers;

	switch ((enum plan_action)plan->action) {
	case PLAN_STUB:
		call_stub(ahead, plan);
		return WENT_ON;
	case PLAN_STUB_ON_MEMORY:
		return run_on_memory(ahead, plan);
	case PLAN_DIVIDE:
		return divide(ahead, plan);
	case PLAN_NOTHING:
		return WENT_ON;
	case PLAN_LEA:
		plan_write_integer(&integers[plan->reg], plan->size, plan_address_of(plan, integers));
		return WENT_ON;
	case PLAN_POP:
		return pop(ahead, integers[STATE_SP], &integers[plan->reg]);
	case PLAN_LEAVE:
		return pop(ahead, integers[STATE_BP], &integers[STATE_BP]);
	case PLAN_BRANCH:
		return plan_condition_holds(plan, registers->flags)
			       ? branch(ahead, plan->target, PERF_BR_COND)
			       : WENT_ON;
	case PLAN_BRANCH_ON_COUNT:
		return branch_on_count(ahead, plan);
	case PLAN_PUSH:
	case PLAN_JUMP:
	case PLAN_CALL:
		return use_operand(ahead, plan);
	case PLAN_RETURN:
		return run_return(ahead, plan);
	case PLAN_MOVE_STRING:
	case PLAN_STORE_STRING:
	case PLAN_LOAD_STRING:
	case PLAN_COMPARE_STRINGS:
	case PLAN_SCAN_STRING:
	case PLAN_GATHER:
		return run_on_elements(ahead, plan);
	case PLAN_SET_DIRECTION:
		registers->is_downward = plan->constant;
		return WENT_ON;
	case PLAN_CLEAR_VECTORS:
		for (size_t i = 0; i < 16; i++)
			memset(registers->vectors[i] + plan->constant, 0, ZMM_SIZE - plan->constant);
		return WENT_ON;
	case PLAN_PAUSE:
		/* A burst that starts at one goes round once, to show what the thread waits for. */
		return ahead->head.instructions ? end(ahead, BURST_AT_SPIN) : WENT_ON;
	case PLAN_SYSTEM_CALL:
		note(ahead, FACT_VALUE, integers[STATE_AX]);
		return end(ahead, BURST_AT_SYSTEM_CALL);
	case PLAN_UNKNOWN_RESULT:
		return end(ahead, BURST_AT_UNKNOWN_RESULT);
	case PLAN_FAULT:
		break;
	}
	return end(ahead, BURST_AT_FAULT);
}

static void run(void *context)
{
	struct run_ahead *ahead = context;
	struct planned_insn *first = NULL, **link = &first;

	while (ahead->head.instructions + PAGE_WEIGHT * shadow_page_count(&ahead->memory) < ahead->most &&
	       ahead->facts.facts.size + ahead->branch_count * sizeof *ahead->branches <= ROOM) {
		struct planned_insn *insn = plans_follow(&ahead->plans, &ahead->memory, link, ahead->pc);
		enum insn_outcome outcome = insn ? run_insn(ahead, &insn->plan) : end_as_refused(ahead);

		if (outcome == ENDED)
			return;
		if (outcome == WENT_ON)
			ahead->pc += insn->plan.length;
		link = &insn->successors[outcome];
		ahead->head.instructions++;
	}
}

enum ahead_result run_ahead(struct run_ahead *ahead, pid_t tid, uint64_t most, struct written_burst *burst)
{
	enum copy_result copied = stub_host_copy_thread(ahead->host, tid, &ahead->pc);

	if (copied != COPY_MADE)
		return copied == COPY_NOT_64_BIT ? AHEAD_NOT_64_BIT : AHEAD_NOT_NOW;
	ahead->head = (struct burst_head){ .start = ahead->pc, .ending = BURST_FULL };
	ahead->most = most;
	ahead->branch_count = ahead->raw.size = ahead->spin.address = 0;
	ahead->spin.countdown = FIRST_SPIN_CHECK;
	plans_make_room(&ahead->plans);
	shadow_begin(&ahead->memory, tid);
	if (!stub_host_run(ahead->host, run, ahead))
		ahead->head.ending = BURST_AT_FAULT;
	shadow_end(&ahead->memory);
	burst_write(&ahead->facts, ahead->head, &ahead->raw);
	*burst = (struct written_burst){ ahead->pc, buffer_span(&ahead->raw),
					 ahead->branches + ARRAY_SIZE(ahead->branches) - ahead->branch_count,
					 ahead->branch_count };
	if (ahead->head.instructions || ahead->head.ending == BURST_AT_SYSTEM_CALL)
		return AHEAD_DONE;
	return ahead->memory.is_forbidden ? AHEAD_UNREADABLE : AHEAD_NOT_NOW;
}

#include "analysis/causes/purposes.h"

#include "analysis/ownership.h"
#include "base/text.h"
#include "code/function_model.h"
#include "perfdata/unsampled.h"

struct symbol_kind {
	const struct symbol *symbol;
	uint8_t routine, entry;
};

void purposes_init(struct purposes *purposes, struct owners *owners)
{
	*purposes = (struct purposes){ owners, .kinds = TABLE_OF(struct symbol_kind, symbol) };
}

void purposes_deinit(struct purposes *purposes)
{
	table_deinit(&purposes->kinds);
	arena_deinit(&purposes->scratch);
}

/* A function with a loop in it may be named for what it tests or uses, and not for what it is. */
static enum routine_kind wrapped_routine(struct purposes *purposes, struct resolved_address at)
{
	enum routine_kind routine = routine_wrapped_by(at.symbol->raw_name);
	struct arena scratch = { 0 };
	const struct function_model *model =
		routine ? code_function(purposes->owners->code, at.image, at.symbol, &scratch) : NULL;

	routine = model && (!model->graph.loop_count || image_is_foreign(at.image)) ? routine : ROUTINE_NONE;
	arena_deinit(&scratch);
	return routine;
}

static struct symbol_kind kind_of(struct purposes *purposes, struct resolved_address resolved, bool is_kernel)
{
	bool is_new;

	if (!resolved.symbol)
		return (struct symbol_kind){ 0 };
	struct symbol_kind *kind = table_insert(&purposes->kinds, &resolved.symbol, &is_new);
	if (is_new && is_kernel)
		kind->entry = kernel_entry_of(resolved.symbol->raw_name);
	else if (is_new)
		kind->routine = routine_kind_of(resolved.symbol->raw_name);
	if (is_new && !is_kernel && !kind->routine)
		kind->routine = wrapped_routine(purposes, resolved);
	/* These are ordinary words, too. */
	if (is_new && kind->routine == ROUTINE_COMPUTE &&
	    owners_at(purposes->owners, resolved).rank >= RANK_INSTALLED)
		kind->routine = ROUTINE_NONE;
	return *kind;
}

/* A sampler that cannot see into the kernel finds the thread there. */
static bool is_after_system_call(struct purposes *purposes, struct resolved_address at, uint64_t length)
{
	const struct isa *isa = at.image->isa;
	struct span code = isa && at.symbol && length % isa->alignment == 0
				   ? binary_bytes(at.image->binary, at.address - length)
				   : (struct span){ 0 };
	struct insn insn;

	if (!code.size)
		return false;
	isa->decode(isa, code, at.address - length, &insn);
	if (!(insn.flags & INSN_SYSCALL) || insn.length != length)
		return false;
	const struct function_model *model =
		code_function(purposes->owners->code, at.image, at.symbol, &purposes->scratch);
	uint32_t index = model ? function_insn_at(&model->function, insn.address) : NO_INDEX;
	bool is_whole = index != NO_INDEX && model->function.insns[index].address == insn.address;

	arena_reset(&purposes->scratch);
	return is_whole;
}

/* Why the kernel ran, if it did. `*user` gets the index of the first frame that is not the kernel's. */
static enum kernel_entry entry_of(struct purposes *purposes, const struct stack *stack, uint32_t *user)
{
	const struct code_store *code = purposes->owners->code;
	enum kernel_entry entry = ENTRY_NONE;

	if (text_equal(code_module(code, stack->frames[0].module)->request.path ?: "", PAGE_FAULT_PATH)) {
		*user = 1;
		return ENTRY_FAULT;
	}
	/* An interrupt is nobody's request, whatever it came upon. */
	for (*user = 0; *user < stack->depth && stack->frames[*user].mode == MODE_KERNEL; ++*user) {
		enum kernel_entry here =
			kind_of(purposes, code_resolve(code, stack->frames[*user]), true).entry;

		entry = here && entry != ENTRY_INTERRUPT ? here : entry;
	}
	if (entry || *user == stack->depth)
		return entry || stack->depth > 1 ? entry : ENTRY_UNKNOWN;
	struct resolved_address at = code_resolve(code, stack->frames[*user]);
	if (is_after_system_call(purposes, at, 2) || is_after_system_call(purposes, at, 4))
		return ENTRY_CALL;
	return *user ? ENTRY_FAULT : ENTRY_NONE;
}

static const char *name_called_at(struct purposes *purposes, struct resolved_address at)
{
	struct call call = calls_ending_at(&purposes->owners->calls, at);

	return call.name ? call.name : call.callee ? call.callee->raw_name : NULL;
}

/* The routine that the frames from `first` on are in. `*end` gets the index after the outermost such. */
static enum routine_kind routine_of(struct purposes *purposes, const struct stack *stack, uint32_t first,
				    uint32_t *end)
{
	enum routine_kind routine = ROUTINE_NONE;

	*end = first;
	for (uint32_t i = first; (i = owners_trusted_frame(purposes->owners, stack, i)) < stack->depth; i++) {
		struct resolved_address at = code_resolve(purposes->owners->code, stack->frames[i]);
		enum routine_kind here = kind_of(purposes, at, false).routine;

		/* Without its debug data, a library's inner functions have no names. The call to it has. */
		if (!here && i > first && stack->frames[i].is_return &&
		    !request_is_runtime(&at.image->request) && i != *end)
			routine = MAX(routine, routine_kind_of(name_called_at(purposes, at)));
		if (!here && !request_is_runtime(&at.image->request) &&
		    (!routine || owners_at(purposes->owners, at).rank >= RANK_INSTALLED))
			break;
		routine = MAX(routine, here);
		*end = here ? i + 1 : *end;
	}
	return routine;
}

struct purpose purposes_of_stack(struct purposes *purposes, const struct stack *stack)
{
	struct purpose purpose = { .entry = ENTRY_NONE };
	enum kernel_entry entry = entry_of(purposes, stack, &purpose.user);

	/* Nor has a thread of the kernel's own anyone to work for. */
	if (entry == ENTRY_INTERRUPT || entry == ENTRY_IDLE ||
	    (purpose.user == stack->depth && stack->depth > 1))
		return purpose;
	purpose.entry = entry;
	purpose.routine = routine_of(purposes, stack, purpose.user, &purpose.end);
	return purpose;
}

enum routine_kind purposes_routine_at(struct purposes *purposes, struct resolved_address at)
{
	return kind_of(purposes, at, false).routine;
}

#include "analysis/stacks/unwinder.h"

#include "analysis/stacks/rule_readers.h"

#define PERCENT_WORTH_A_WARNING 1.0

enum { NO_NUMBER = UNWOUND_REGISTERS };

enum ending { END_OUTERMOST, END_OF_COPY, END_LOST, ENDINGS };

/* An architecture's registers by DWARF's numbers. */
struct numbering {
	const struct isa *isa;
	int sampled_as[UNWOUND_REGISTERS]; /* perf's number, or -1 */
	unsigned stack_pointer, frame_pointer, link_register;
};

struct known_code {
	struct code_address ip;
	const struct frame_rules *rules; /* may be NULL */
	const struct isa *isa; /* likewise */
	bool is_frameless; /* at a function's first instruction, or in a PLT entry */
	bool is_missing; /* the binary was not found */
};

struct unwinding_worker {
	const struct unwinder *unwinder;
	struct table code;
	struct rule_readers readers;
	struct numbering numbering;
	VEC(uint64_t) frames;
	uint64_t endings[ENDINGS];
	char apart[HOST_CACHE_LINE];
};

struct unwinder {
	struct code_store *code;
	unsigned max_stack;
	struct unwinding_worker *workers;
};

struct unwinder *unwinder_create(struct code_store *code, unsigned max_stack)
{
	struct unwinder *unwinder = xmalloc(sizeof *unwinder);

	*unwinder = (struct unwinder){ code, max_stack ? max_stack : DEFAULT_MAX_STACK,
				       xcalloc(code->threads, sizeof *unwinder->workers) };
	for (unsigned i = 0; i < code->threads; i++)
		unwinder->workers[i] =
			(struct unwinding_worker){ unwinder, .code = TABLE_OF(struct known_code, ip) };
	return unwinder;
}

static void warn_of_endings(struct warnings *warnings, const char *name, const uint64_t *endings)
{
	double all = (double)(endings[END_OUTERMOST] + endings[END_OF_COPY] + endings[END_LOST]);
	double cut = percent_of(endings[END_OF_COPY], all), lost = percent_of(endings[END_LOST], all);

	if (cut >= PERCENT_WORTH_A_WARNING)
		warnings_add(warnings,
			     "%s: %.0f%% of the stacks are deeper than what was copied of them, and lack "
			     "their outer callers. Record with `--call-graph dwarf,32768` or more.",
			     name, cut);
	if (lost >= PERCENT_WORTH_A_WARNING)
		warnings_add(warnings,
			     "%s: %.0f%% of the stacks end early, in code that is missing or has neither "
			     "call frame information nor a frame pointer. Name the binaries' folder with "
			     "--search-path, or build with -fasynchronous-unwind-tables.",
			     name, lost);
}

void unwinder_finish(struct unwinder *unwinder, const char *recording_name)
{
	uint64_t endings[ENDINGS] = { 0 };

	if (!unwinder)
		return;
	array_for_each (worker, unwinder->workers, unwinder->code->threads) {
		for (size_t j = 0; j < ENDINGS; j++)
			endings[j] += worker->endings[j];
		rule_readers_deinit(&worker->readers);
		vec_deinit(&worker->frames);
		table_deinit(&worker->code);
	}
	warn_of_endings(unwinder->code->warnings, recording_name, endings);
	free(unwinder->workers);
	free(unwinder);
}

static void learn(struct unwinding_worker *worker, struct known_code *code)
{
	struct resolved_address resolved = code_resolve(worker->unwinder->code, code->ip);
	struct image *image = resolved.image;

	code->rules = rule_readers_find(&worker->readers, resolved, true);
	code->isa = image->isa;
	code->is_missing = image->request.kind != BINARY_ANONYMOUS && binary_problem(image->binary);
	code->is_frameless = !code->ip.is_return && resolved.symbol &&
			     (resolved.symbol->is_plt || resolved.symbol->start == resolved.address);
}

/* NULL if `address` is not in code. Good until the next call. */
static const struct known_code *code_at(struct unwinding_worker *worker, struct locator *locator,
					uint64_t address, bool is_return)
{
	struct code_address ip = locator_code(locator, address, MODE_USER);
	bool is_new;

	if (ip.module == MODULE_UNKNOWN)
		return NULL;
	ip.is_return = is_return;
	struct known_code *code = table_insert(&worker->code, &ip, &is_new);
	if (is_new)
		learn(worker, code);
	return code;
}

static void number_registers(struct numbering *numbering, const struct isa *isa)
{
	*numbering = (struct numbering){
		.isa = isa, .stack_pointer = NO_NUMBER, .frame_pointer = NO_NUMBER, .link_register = NO_NUMBER
	};
	for (unsigned number = 0; number < UNWOUND_REGISTERS; number++) {
		uint8_t reg = isa->perf_register && isa->register_from_dwarf
				      ? isa->register_from_dwarf(number)
				      : REG_OTHER;

		numbering->sampled_as[number] = reg < REG_COUNT ? isa->perf_register(reg) : -1;
		if (reg == isa->stack_pointer)
			numbering->stack_pointer = number;
		if (reg == isa->frame_pointer)
			numbering->frame_pointer = number;
		if (reg == isa->link_register)
			numbering->link_register = number;
	}
	if (isa->link_register < REG_COUNT && numbering->link_register == NO_NUMBER && isa->perf_register) {
		numbering->link_register = FAR_RETURN_ADDRESS;
		numbering->sampled_as[FAR_RETURN_ADDRESS] = isa->perf_register(isa->link_register);
	}
}

static bool load_state(struct thread_state *state, const struct numbering *numbering,
		       const struct sample *sample)
{
	const struct registers *sampled = &sample->user_registers;
	uint64_t value;

	state->known = 0;
	for (unsigned number = 0; number < UNWOUND_REGISTERS; number++)
		if (numbering->sampled_as[number] >= 0 &&
		    registers_get(sampled, numbering->sampled_as[number], &value))
			thread_set_register(state, number, value);
	state->stack_pointer = numbering->stack_pointer;
	state->cfa_bias = numbering->link_register != NO_NUMBER ? numbering->isa->abi.entry_cfa : 0;
	state->stack = sample->user_stack;
	state->word_size = numbering->isa->pointer_size;
	state->swap = sampled->values.swap;
	return thread_register(state, numbering->stack_pointer, &state->stack_address);
}

static bool step_out_of_entry(struct thread_state *state, const struct numbering *numbering)
{
	uint64_t *stack_pointer = &state->registers[numbering->stack_pointer];

	if (numbering->link_register != NO_NUMBER)
		return thread_register(state, numbering->link_register, &state->pc);
	*stack_pointer += state->word_size;
	return thread_load(state, *stack_pointer - state->word_size, &state->pc);
}

static enum step_result step_by_frame_pointer(struct thread_state *state, const struct numbering *numbering)
{
	bool is_below = numbering->isa->frame_chain == FRAME_CHAIN_BELOW;
	uint64_t frame, outer, pair_size = 2 * (uint64_t)state->word_size;

	if (!thread_register(state, numbering->frame_pointer, &frame))
		return STEP_FAILED;
	if (!frame)
		return STEP_OUTERMOST;
	frame -= is_below ? pair_size : 0;
	if (frame < state->registers[numbering->stack_pointer] || frame % state->word_size ||
	    !thread_load(state, frame, &outer) || !thread_load(state, frame + state->word_size, &state->pc))
		return STEP_FAILED;
	thread_set_register(state, numbering->frame_pointer, outer);
	thread_set_register(state, numbering->stack_pointer, frame + pair_size);
	/* With a link register the pair may lie anywhere in its frame, so that was only a lower bound. */
	if (numbering->link_register != NO_NUMBER && !is_below)
		state->known &= ~BIT(numbering->stack_pointer);
	return STEP_DONE;
}

/* The return address is the caller's second word, or its third in 64-bit code. */
static enum step_result step_by_back_chain(struct thread_state *state, const struct numbering *numbering)
{
	uint64_t stack_pointer, outer, slot = state->word_size == sizeof(uint64_t) ? 2 : 1;

	if (!thread_register(state, numbering->stack_pointer, &stack_pointer) ||
	    !thread_load(state, stack_pointer, &outer))
		return STEP_FAILED;
	if (!outer)
		return STEP_OUTERMOST;
	if (outer <= stack_pointer || !thread_load(state, outer + slot * state->word_size, &state->pc))
		return STEP_FAILED;
	thread_set_register(state, numbering->stack_pointer, outer);
	return STEP_DONE;
}

static enum step_result step(struct thread_state *state, const struct known_code *code,
			     const struct numbering *numbering)
{
	if (code->rules) {
		enum step_result result = rules_apply(code->rules, state);

		if (result != STEP_FAILED || state->known & BIT(numbering->stack_pointer))
			return result;
	} else if (code->is_missing) {
		return STEP_FAILED;
	} else if (code->is_frameless) {
		return step_out_of_entry(state, numbering) ? STEP_DONE : STEP_FAILED;
	}
	if (numbering->isa->frame_chain == FRAME_CHAIN_STACK)
		return step_by_back_chain(state, numbering);
	return numbering->isa->frame_chain == FRAME_CHAIN_NONE ? STEP_FAILED
							       : step_by_frame_pointer(state, numbering);
}

/* Tags in the upper bits are a signature, which reaches down to wherever addresses end. */
static inline uint64_t without_tags(uint64_t address, const struct isa *isa, struct locator *locator)
{
	if (isa->return_address_tags >> 63) {
		address = locator_strip_signature(locator, address, MODE_USER);
		if (locator_code(locator, address, MODE_USER).module != MODULE_UNKNOWN)
			return address;
	}
	return address & ~isa->return_address_tags;
}

/*
 * A chain holds return addresses, which stand for the byte before them. A signal's trampoline and the code
 * that it interrupted follow no call, so they are entered one byte further on.
 */
static enum ending walk(struct unwinding_worker *worker, struct locator *locator, struct thread_state *state,
			const struct known_code *code)
{
	const struct numbering *numbering = &worker->numbering;

	while (worker->frames.count < worker->unwinder->max_stack) {
		uint64_t pc = state->pc, stack_pointer = state->registers[numbering->stack_pointer];
		bool was_signal = code->rules && rules_are_of_signal(code->rules);

		state->ran_out = false;
		enum step_result result = step(state, code, numbering);
		if (result == STEP_FAILED)
			return state->ran_out ? END_OF_COPY : END_LOST;
		state->pc = without_tags(state->pc, numbering->isa, locator);
		if (result == STEP_OUTERMOST || !state->pc)
			return END_OUTERMOST;
		uint64_t outer = state->registers[numbering->stack_pointer];
		if (!was_signal && (outer < stack_pointer || (outer == stack_pointer && state->pc == pc)))
			return END_LOST;
		if (!(code = code_at(worker, locator, state->pc, !was_signal)))
			return END_LOST;
		vec_push(&worker->frames,
			 state->pc + (was_signal || (code->rules && rules_are_of_signal(code->rules))));
	}
	return END_OUTERMOST;
}

/* The recording's own architecture says where the program counter is; the code there, what it runs as. */
static const struct known_code *first_code(struct unwinding_worker *worker, const struct sample *sample,
					   struct locator *locator, uint64_t *pc)
{
	const struct isa *isa = code_image(worker->unwinder->code, MODULE_UNKNOWN)->isa;

	if (!isa || !isa->perf_register ||
	    !registers_get(&sample->user_registers, isa->perf_program_counter, pc))
		return NULL;
	vec_push(&worker->frames, *pc);
	return code_at(worker, locator, *pc, false);
}

struct words unwinder_unwind(struct unwinder *unwinder, unsigned worker, const struct sample *sample,
			     struct locator *locator)
{
	struct unwinding_worker *own = &unwinder->workers[worker];
	struct thread_state state;
	enum ending ending = END_LOST;

	own->frames.count = 0;
	const struct known_code *code = first_code(own, sample, locator, &state.pc);
	if (code && code->isa) {
		if (own->numbering.isa != code->isa)
			number_registers(&own->numbering, code->isa);
		if (load_state(&state, &own->numbering, sample))
			ending = walk(own, locator, &state, code);
	}
	own->endings[ending]++;
	return (struct words){ (const uint8_t *)own->frames.items, own->frames.count, false };
}

static void follow_modules(void *context)
{
	code_store_follow(((struct unwinder *)context)->code);
}

static void unwind_sample(void *context, unsigned worker, struct located_sample *located)
{
	if (located->sample.user_stack.size)
		located->unwound = unwinder_unwind(context, worker, &located->sample, located->locator);
}

struct sample_consumer unwinder_consumer(struct unwinder *unwinder)
{
	return (struct sample_consumer){ unwinder, .begin_batch = follow_modules, .take = unwind_sample };
}

struct unwinder *unwinder_for_spec(struct code_store *code, const struct profile_spec *spec,
				   const struct header *header)
{
	return spec->keep & (KEEP_STACKS | KEEP_CALLS) && header_sample_type(header) & SAMPLE_STACK_USER
		       ? unwinder_create(code, spec->max_stack)
		       : NULL;
}

#include "code/types/members/emulator.h"

#include "isa/conditions.h"

/* How far back in a block to look for the constant in a register. */
enum { FARTHEST_DEFINITION = 64 };

static const struct insn *insn_at(const struct emulator *emulator, uint32_t at)
{
	return &emulator->subject->function->insns[at];
}

static bool recall(const struct emulator *emulator, int64_t place, uint64_t *value)
{
	for (unsigned i = 0; i < emulator->count; i++) {
		if (emulator->known[i].place == place) {
			*value = emulator->known[i].value;
			return true;
		}
	}
	return false;
}

static void forget(struct emulator *emulator, int64_t first, int64_t last)
{
	for (unsigned i = emulator->count; i--;)
		if (emulator->known[i].place >= first && emulator->known[i].place <= last)
			emulator->known[i] = emulator->known[--emulator->count];
}

static void remember(struct emulator *emulator, int64_t place, uint64_t value)
{
	forget(emulator, place, place);
	if (emulator->count < EMULATOR_MOST_KNOWN)
		emulator->known[emulator->count++] = (struct known_word){ place, value };
}

/* The value that the numbering has in a register before an instruction. */
static uint32_t numbered_value(const struct emulator *emulator, uint32_t at, uint32_t location)
{
	const struct values *values = emulator->values;
	uint32_t block = emulator->subject->graph->block_of[at],
		 first = emulator->subject->graph->blocks[block].first;

	for (uint32_t i = at; i-- > first;) {
		uint32_t value = at - i > FARTHEST_DEFINITION ? VALUE_UNKNOWN
							      : values_after(values, i, location, NO_INDEX);

		if (value != NO_INDEX)
			return value;
	}
	return values->at_blocks[(size_t)block * values->location_count + location];
}

static bool is_constant(const struct emulator *emulator, uint32_t numbered, uint64_t *value)
{
	struct linear form = emulator->values->list[numbered].form;

	*value = form.offset;
	return form.root == VALUE_ZERO || (form.root == VALUE_IMAGE && form.factor == 1);
}

static bool read_register(const struct emulator *emulator, uint32_t at, uint8_t reg, uint64_t *value)
{
	uint32_t location = values_register_location(emulator->values, reg);

	*value = 0;
	if (reg == REG_NONE || recall(emulator, reg, value))
		return true;
	return location != NO_INDEX && is_constant(emulator, numbered_value(emulator, at, location), value);
}

/* 0 unless the access is at a fixed place in the frame. */
static int64_t frame_place(const struct emulator *emulator, uint32_t at, unsigned which)
{
	const struct access_values *access =
		&emulator->values->accesses[emulator->values->insns[at].first_access + which];

	return access->base == VALUE_FRAME && magnitude(access->offset) < INT32_MAX
		       ? (int64_t)SLOT_BIAS + access->offset
		       : 0;
}

static bool read_memory(const struct emulator *emulator, uint32_t at, unsigned which, uint64_t *value)
{
	const struct memory_access *access = &insn_at(emulator, at)->accesses[which];
	int64_t place = frame_place(emulator, at, which);
	uint32_t numbered = emulator->values->insns[at].first_access + which;
	uint64_t base, index;

	if (numbered == emulator->access) {
		*value = low_bytes(emulator->value, access->size);
		return true;
	}
	if (place)
		return recall(emulator, place, value) ||
		       is_constant(emulator, emulator->values->accesses[numbered].loaded, value);
	if (!access->size || access->size > sizeof *value ||
	    !read_register(emulator, at, access->base, &base) ||
	    !read_register(emulator, at, access->index, &index))
		return false;

	/* A jump table, or a table of constants. */
	uint64_t address = low_bytes(base + index * access->scale + access->displacement,
				     emulator->subject->isa->pointer_size);
	const struct binary_section *section = binary_section_at(emulator->subject->binary, address);
	struct reader in = reader_of(binary_bytes(emulator->subject->binary, address),
				     emulator->subject->isa->big_endian);

	*value = reader_uint(&in, access->size);
	return section && !section->is_writable && !in.failed;
}

static bool read_operand(const struct emulator *emulator, uint32_t at, uint8_t operand, uint64_t *value)
{
	if (operand >= REG_MEMORY && operand < REG_MEMORY + insn_at(emulator, at)->access_count)
		return read_memory(emulator, at, operand - REG_MEMORY, value);
	return read_register(emulator, at, operand, value);
}

static uint64_t extended(uint64_t value, unsigned size, bool is_signed)
{
	if (!size || size >= sizeof value)
		return value;
	return is_signed ? (uint64_t)sign_extend(value, 8 * size) : low_bytes(value, size);
}

static enum choice choice_of(bool holds)
{
	return holds ? CHOICE_YES : CHOICE_NO;
}

static struct known_flags flags_of_result(uint64_t result, unsigned width)
{
	return (struct known_flags){ choice_of(!low_bytes(result, width)),
				     choice_of((int64_t)extended(result, width, true) < 0), CHOICE_UNMADE,
				     CHOICE_UNMADE };
}

static struct known_flags flags_of_difference(uint64_t a, uint64_t b, unsigned width)
{
	struct known_flags flags = flags_of_result(a - b, width);
	bool is_less = (int64_t)extended(a, width, true) < (int64_t)extended(b, width, true);

	flags.borrows = choice_of(low_bytes(a, width) < low_bytes(b, width));
	flags.overflows = choice_of(is_less != (flags.is_negative == CHOICE_YES));
	return flags;
}

static enum choice either(enum choice a, enum choice b)
{
	return a == CHOICE_YES || b == CHOICE_YES ? CHOICE_YES : a && b ? CHOICE_NO : CHOICE_UNMADE;
}

static enum choice negated(enum choice choice)
{
	return choice ? choice_of(choice == CHOICE_NO) : choice;
}

static enum choice outcome_of(struct known_flags flags, enum flag_test test)
{
	enum choice is_less = flags.is_negative && flags.overflows
				      ? choice_of(flags.is_negative != flags.overflows)
				      : CHOICE_UNMADE;
	const enum choice outcomes[] = {
		[TEST_UNKNOWN / 2] = CHOICE_UNMADE,
		[TEST_EQUAL / 2] = flags.is_zero,
		[TEST_BELOW / 2] = flags.borrows,
		[TEST_ABOVE / 2] = negated(either(flags.borrows, flags.is_zero)),
		[TEST_LESS / 2] = is_less,
		[TEST_GREATER / 2] = negated(either(is_less, flags.is_zero)),
		[TEST_NEGATIVE / 2] = flags.is_negative,
		[TEST_OVERFLOW / 2] = flags.overflows,
	};

	return test % 2 ? negated(outcomes[test / 2]) : outcomes[test / 2];
}

static bool compute(const struct effect *effect, uint64_t a, uint64_t b, uint64_t *result)
{
	uint64_t constant = effect->constant, second = effect->b == REG_NONE ? constant : b;

	b = extended(b, effect->b_width, effect->b_is_signed);
	switch (effect->kind) {
	case EFFECT_SUM:
		*result = a + b * effect->scale + constant;
		return !effect->thread_relative && !effect->per_cpu_relative;
	case EFFECT_SUBTRACT:
		*result = a - b * effect->scale + constant;
		return true;
	case EFFECT_MULTIPLY:
		*result = a * constant + b;
		return true;
	case EFFECT_AND:
		*result = a & second;
		return true;
	case EFFECT_OR:
		*result = a | second;
		return true;
	case EFFECT_XOR:
		*result = a ^ second;
		return true;
	case EFFECT_SHIFT_RIGHT: /* in less than a word, decoders may not say that a sign is shifted in */
		a = extended(a, effect->width, true);
		*result = effect->is_signed ? (uint64_t)((int64_t)a >> (constant & 63))
					    : low_bytes(a, effect->width) >> (constant & 63);
		return effect->is_signed || effect->width == sizeof a || (int64_t)a >= 0;
	default:
		return false;
	}
}

static bool evaluate(const struct emulator *emulator, uint32_t at, const struct effect *effect,
		     enum flag_test test, uint64_t *result)
{
	uint64_t a, b;
	bool is_known;

	if (effect->kind == EFFECT_SELECT) {
		enum choice takes_b = outcome_of(emulator->flags, test);

		is_known = takes_b &&
			   read_operand(emulator, at, takes_b == CHOICE_YES ? effect->b : effect->a, result);
	} else if (effect->kind == EFFECT_INSERT) {
		/* Code that moves a byte into a register uses no more of it. */
		is_known = (effect->constant == UINT8_MAX || effect->constant == UINT16_MAX) &&
			   read_operand(emulator, at, effect->b, result);
		*result = is_known ? *result & effect->constant : 0;
	} else {
		is_known = read_operand(emulator, at, effect->a, &a) &&
			   read_operand(emulator, at, effect->b, &b) && compute(effect, a, b, result);
	}
	*result = is_known ? extended(*result, effect->width, effect->is_signed) : 0;
	return is_known;
}

static struct known_flags flags_after(const struct emulator *emulator, uint32_t at, enum flag_change change)
{
	const struct insn *insn = insn_at(emulator, at);
	const struct effect *effect = insn->effects;
	uint64_t a, b, result;

	for (unsigned i = 0; i < insn->effect_count; i++)
		if (effect_is_comparison(&insn->effects[i]))
			effect = &insn->effects[i];
	bool compares = insn->effect_count && effect_is_comparison(effect);

	if (change == FLAGS_KEPT && !compares)
		return emulator->flags;
	if (!insn->effect_count || !effect->width || (change == FLAGS_LOST && !compares) ||
	    !read_operand(emulator, at, effect->a, &a) || !read_operand(emulator, at, effect->b, &b))
		return (struct known_flags){ 0 };
	if (compares) {
		b = effect->b == REG_NONE ? (uint64_t)effect->constant : b;
		if (effect->kind == EFFECT_COMPARE)
			return flags_of_difference(a, b, effect->width);
		struct known_flags flags = flags_of_result(a & b, effect->width);
		flags.overflows = CHOICE_NO;
		return flags;
	}
	if (!compute(effect, a, b, &result))
		return (struct known_flags){ 0 };
	if (change == FLAGS_BY_DIFFERENCE || change == FLAGS_BY_NEGATION)
		return flags_of_difference(a, a - result, effect->width);
	struct known_flags flags = flags_of_result(result, effect->width);
	if (change == FLAGS_BY_SUM)
		flags.borrows = choice_of(low_bytes(result, effect->width) < low_bytes(a, effect->width));
	return flags;
}

static void forget_changed(struct emulator *emulator, uint32_t at)
{
	const struct insn *insn = insn_at(emulator, at);
	uint64_t changed = insn_changes(emulator->subject->isa, insn);

	for (unsigned i = emulator->count; i--;)
		if (emulator->known[i].place < REG_COUNT ? changed & BIT(emulator->known[i].place)
							 : insn->flow == FLOW_CALL)
			emulator->known[i] = emulator->known[--emulator->count];
	for (unsigned which = 0; which < insn->access_count; which++) {
		int64_t place = frame_place(emulator, at, which);

		if (place && insn->accesses[which].flags & ACCESS_WRITE)
			forget(emulator, place, place + MAX(insn->accesses[which].size, 1) - 1);
	}
}

static uint32_t jump_target(const struct emulator *emulator, uint32_t at, enum flag_test test)
{
	const struct insn *insn = insn_at(emulator, at);
	enum choice is_taken =
		insn->flags & INSN_CONDITIONAL ? outcome_of(emulator->flags, test) : CHOICE_YES;
	uint64_t target = insn->target;

	if (is_taken == CHOICE_NO)
		return function_insn_at(emulator->subject->function, insn_end(insn));
	if (!is_taken || (!insn_has_target(insn) && !read_operand(emulator, at, insn->via, &target)))
		return NO_INDEX;
	return function_insn_at(emulator->subject->function,
				low_bytes(target, emulator->subject->isa->pointer_size));
}

uint32_t emulator_step(struct emulator *emulator, uint32_t at)
{
	const struct insn *insn = insn_at(emulator, at);
	struct flag_use use = insn_flag_use(emulator->subject->isa, insn,
					    binary_bytes(emulator->subject->binary, insn->address));
	struct known_flags flags = flags_after(emulator, at, use.change);
	uint64_t results[INSN_MAX_EFFECTS];
	bool is_known[INSN_MAX_EFFECTS];

	for (unsigned i = 0; i < insn->effect_count; i++)
		is_known[i] = evaluate(emulator, at, &insn->effects[i], use.test, &results[i]);
	forget_changed(emulator, at);
	for (unsigned i = 0; i < insn->effect_count; i++) {
		uint8_t to = insn->effects[i].to;
		bool is_memory = to >= REG_MEMORY && to < REG_MEMORY + insn->access_count;

		if (is_known[i] &&
		    (to < REG_COUNT || (is_memory && frame_place(emulator, at, to - REG_MEMORY))))
			remember(emulator, is_memory ? frame_place(emulator, at, to - REG_MEMORY) : to,
				 results[i]);
	}
	if (insn->flow != FLOW_JUMP) {
		emulator->flags = flags;
		return NO_INDEX;
	}
	/* A jump may compare for itself, and then need not change the flags. */
	if (insn->effect_count)
		emulator->flags = flags;
	uint32_t next = jump_target(emulator, at, use.test);
	emulator->flags = insn->effect_count ? (struct known_flags){ 0 } : flags;
	return next;
}

bool emulator_stored(const struct emulator *emulator, uint32_t at, unsigned which, uint64_t *value)
{
	const struct insn *insn = insn_at(emulator, at);

	for (unsigned i = 0; i < insn->effect_count; i++)
		if (insn->effects[i].to == REG_MEMORY + which)
			return evaluate(emulator, at, &insn->effects[i], TEST_UNKNOWN, value);
	return false;
}

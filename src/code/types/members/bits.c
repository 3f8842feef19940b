/* What the instructions near an access tell of its word: which bit-field is meant, or that it is a number. */
#include "code/types/typing.h"

#include "code/types/members/emulator.h"

enum { MAX_DISTANCE = 8 };

/* A loaded word on its way through registers. */
struct loaded_word {
	uint8_t holder;
	int shift; /* to the right, so far */
	uint64_t bits; /* of the word as it is in memory: those that are still there */
};

static uint64_t moved_back(uint64_t mask, int shift)
{
	return shift >= 0 ? mask << shift : mask >> -shift;
}

static bool same_place(const struct memory_access *a, const struct memory_access *b)
{
	return a->base == b->base && a->index == b->index && a->displacement == b->displacement &&
	       a->size == b->size;
}

/* Follows one effect on the word. Returns true once its bits are settled. */
static bool follow(struct loaded_word *word, const struct effect *effect, bool is_stored_back)
{
	uint64_t constant = effect->constant, width = low_bytes(UINT64_MAX, effect->width);
	bool has_constant = effect->b == REG_NONE;

	if (effect->a != word->holder) { /* a move into the low part of a register */
		word->holder = effect->to;
		return effect->kind != EFFECT_INSERT || !(constant & 1);
	}
	switch (effect->kind) {
	case EFFECT_SHIFT_RIGHT:
		word->bits &= moved_back(width << (constant & 63), word->shift);
		word->shift = MIN(word->shift + (int)(constant & 63), 63);
		break;
	case EFFECT_MULTIPLY:
		if (!constant || constant & (constant - 1))
			return true;
		word->shift = MAX(word->shift - __builtin_ctzll(constant), -63);
		word->bits &= moved_back(width, word->shift);
		break;
	case EFFECT_AND:
	case EFFECT_EXTRACT:
	case EFFECT_TEST:
		if (has_constant)
			word->bits &= moved_back(is_stored_back && effect->kind == EFFECT_AND ? ~constant
											      : constant,
						 word->shift);
		return true;
	case EFFECT_OR:
	case EFFECT_XOR:
	case EFFECT_INSERT:
		if (has_constant || effect->kind == EFFECT_INSERT)
			word->bits &= moved_back(constant, word->shift);
		return true;
	default:
		if (effect->kind != EFFECT_SUM || !has_constant || constant)
			return true;
	}
	word->holder = effect->to;
	return false;
}

/* The nearest instruction in `direction` that writes, or reads, the same place; or NO_INDEX. */
static uint32_t find_partner(const struct typed_function *subject, uint32_t at,
			     const struct memory_access *access, int direction)
{
	const uint32_t *block_of = subject->graph->block_of;

	for (uint32_t other = at + direction, distance = 0;
	     other < subject->function->insn_count && block_of[other] == block_of[at] &&
	     distance++ < MAX_DISTANCE;
	     other += direction) {
		const struct insn *insn = &subject->function->insns[other];

		if (insn->access_count && same_place(insn->accesses, access))
			return insn->accesses[0].flags & (direction > 0 ? ACCESS_WRITE : ACCESS_READ)
				       ? other
				       : NO_INDEX;
	}
	return NO_INDEX;
}

static uint64_t bits_used(const struct typed_function *subject, uint32_t at, unsigned which, uint64_t all)
{
	const struct insn *insns = subject->function->insns;
	const struct memory_access *access = &insns[at].accesses[which];
	struct loaded_word word = { REG_MEMORY + which, 0, all };
	bool is_stored_back =
		access->flags & ACCESS_WRITE || find_partner(subject, at, access, 1) != NO_INDEX;
	uint32_t last = MIN(block_last(graph_block_at(subject->graph, at)), at + MAX_DISTANCE);

	for (uint32_t i = at; i <= last && (i == at || word.holder < REG_COUNT); i++) {
		const struct effect *effect = insns[i].effects, *end = effect + insns[i].effect_count;

		while (effect < end && effect->a != word.holder && effect->b != word.holder)
			effect++;
		if (effect < end ? follow(&word, effect, is_stored_back)
				 : i == at || (insns[i].reads | insns[i].writes) & BIT(word.holder))
			break;
	}
	return word.bits;
}

int bits_first_used(const struct typed_function *subject, uint32_t insn, unsigned access)
{
	const struct memory_access *operand = &subject->function->insns[insn].accesses[access];

	if (!operand->size || operand->size > 8)
		return -1;
	if (!(operand->flags & ACCESS_READ)) {
		insn = find_partner(subject, insn, operand, -1);
		access = 0;
	}
	uint64_t all = UINT64_MAX >> (64 - 8 * operand->size),
		 bits = insn == NO_INDEX ? all : bits_used(subject, insn, access, all);
	if (!bits || bits == all)
		return -1;
	return subject->isa->big_endian ? 8 * operand->size - 64 + __builtin_clzll(bits)
					: __builtin_ctzll(bits);
}

bool bits_are_number(const struct typed_function *subject, uint32_t insn)
{
	/* Pointers are compared with 0, and with a few values beside it that stand for no object. */
	enum { LARGEST_SENTINEL = 4, LARGEST_NUMBER = 1 << 20 };
	const struct insn *insns = subject->function->insns;
	uint32_t last = MIN(block_last(graph_block_at(subject->graph, insn)), insn + MAX_DISTANCE);
	uint64_t holders = 0;

	if (insns[insn].accesses[0].size != subject->isa->pointer_size)
		return false;
	for (uint32_t i = insn; i <= last && (holders || i == insn); i++) {
		uint64_t sums = 0;

		array_for_each (effect, insns[i].effects, insns[i].effect_count) {
			bool has_word = effect->a < REG_COUNT ? holders & BIT(effect->a)
							      : i == insn && effect->a == REG_MEMORY;

			if (!has_word || effect->b != REG_NONE)
				continue;
			if (effect->kind == EFFECT_COMPARE)
				return magnitude(effect->constant) > LARGEST_SENTINEL &&
				       magnitude(effect->constant) < LARGEST_NUMBER;
			if (effect->kind == EFFECT_SUM && effect->to < REG_COUNT)
				sums |= BIT(effect->to);
		}
		holders = (holders & ~insn_changes(subject->isa, &insns[i])) | sums;
	}
	return false;
}

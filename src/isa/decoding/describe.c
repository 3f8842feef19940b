#include "isa/decoding/describe.h"

static bool is_low_mask(uint64_t mask)
{
	return mask && !(mask & (mask + 1));
}

void insn_rotate_and_mask(struct insn *insn, uint8_t to, uint8_t from, unsigned count, uint64_t mask)
{
	bool is_whole_bytes =
		mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX || mask == UINT64_MAX;
	uint64_t wrapped = low_mask(count); /* where the bits that left at the top come back in */

	if (!count && is_whole_bytes)
		insn_copy(insn, to, from, (unsigned)__builtin_popcountll(mask) / 8);
	else if (!count)
		insn_compute(insn, EFFECT_AND, to, from, REG_NONE, (int64_t)mask, 8);
	else if (mask == wrapped)
		insn_shift_right(insn, to, from, 64 - count, 8, false);
	else if (is_low_mask(mask) && mask < wrapped)
		insn_compute(insn, EFFECT_EXTRACT, to, from, REG_NONE, (int64_t)(mask << (64 - count)), 8);
	else if (!(mask & wrapped) && is_low_mask(mask >> count))
		insn_shift_left(insn, to, from, count, 8); /* the mask only cuts an index to its own width */
	else
		insn_effect(insn, (struct effect){ .constant = (int64_t)mask,
						   .kind = EFFECT_ROTATE_AND,
						   .to = to,
						   .a = from,
						   .b = REG_NONE,
						   .scale = count,
						   .width = 8 });
}

void insn_transfer(struct insn *insn, uint8_t reg, struct memory_access access, bool is_signed)
{
	uint8_t memory = insn_access(insn, access);

	if (access.flags & ACCESS_WRITE)
		insn_copy(insn, memory, reg, access.size);
	else
		insn_extend(insn, reg, memory, access.size, is_signed);
}

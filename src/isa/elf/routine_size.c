#include "isa/elf/routine_size.h"

#include "isa/isa.h"

/* A jump that goes farther is taken for a tail call. */
enum { LONGEST_BRANCH = 16 << 10, LONGEST_JUMP = 1 << 10 };

static bool goes_on(const struct insn *insn)
{
	return insn->flow == FLOW_NEXT || insn->flow == FLOW_CALL || (insn->flags & INSN_CONDITIONAL);
}

/* It ends at the first instruction that nothing follows, and that no earlier jump leads past. */
uint64_t routine_size(struct binary *binary, uint64_t address, uint64_t room)
{
	struct binary_format format = binary_format(binary);
	struct insn_walk walk = { isa_for_elf(format.machine, format.is_64_bit, format.big_endian), binary,
				  binary_bytes(binary, address), address, 0 };
	uint64_t farthest = address;
	struct insn insn;

	walk.code.size = MIN(walk.code.size, room);
	while (walk.isa && walk.code.size) {
		insn_walk_next(&walk, &insn);
		if (insn.flow == FLOW_JUMP && insn_has_target(&insn) && insn.target - address < room &&
		    insn.target - insn.address <= (goes_on(&insn) ? LONGEST_BRANCH : LONGEST_JUMP))
			farthest = MAX(farthest, insn.target);
		if (!goes_on(&insn) && farthest < walk.address)
			return walk.address - address;
	}
	return room;
}

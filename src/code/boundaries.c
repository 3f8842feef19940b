#include "code/boundaries.h"

#include "base/sort.h"
#include "binary/binary.h"

enum {
	MISSES_FORGIVEN_ONE_IN = 32, /* data among the instructions leads a decoder astray */
	KERNEL_MISSES_FORGIVEN_ONE_IN = 4, /* a kernel patches itself */
	/* About a third of all addresses are starts, so as many hits as this are no accident. */
	HITS_FOR_PROOF = 16,
	LONGEST_WALK = 16384, /* in bytes, from the start of a function */
};

enum boundary_verdict { UNJUDGED, HIT, MISS };

struct boundary_walker {
	struct insn_walk walk;
	const struct symbol *symbol;
	struct insn last;
	bool is_out_of_step;
};

/* Code may jump over a prefix, as glibc's does over `lock` while there is one thread. */
static bool follows_prefix(const struct boundary_walker *walker, uint64_t address)
{
	struct span rest = binary_bytes(walker->walk.binary, address);
	struct insn inner;

	if (address != walker->last.address + 1 || !rest.size || !(walker->last.flags & INSN_ATOMIC))
		return false;
	walker->walk.isa->decode(walker->walk.isa, rest, address, &inner);
	return inner.length + 1 == walker->last.length;
}

/* Addresses come in ascending order, so each function is walked once. */
static enum boundary_verdict judge(struct boundary_walker *walker, uint64_t address)
{
	struct binary *binary = walker->walk.binary;
	const struct binary_section *section = binary_section_at(binary, address);
	const struct symbol *symbol = binary_symbol_at(binary, address);

	if (!section || !section->is_code)
		return MISS;
	if (!symbol || !walker->walk.isa || address - symbol->start > LONGEST_WALK)
		return UNJUDGED;
	if (symbol != walker->symbol)
		*walker = (struct boundary_walker){ { walker->walk.isa, binary,
						      binary_bytes(binary, symbol->start), symbol->start, 0 },
						    .symbol = symbol };
	while (walker->walk.address < address && walker->walk.code.size && !walker->is_out_of_step) {
		insn_walk_next(&walker->walk, &walker->last);
		walker->is_out_of_step = walker->last.flags & INSN_INVALID;
	}
	if (walker->is_out_of_step || walker->walk.address < address)
		return UNJUDGED;
	return walker->walk.address == address || follows_prefix(walker, address) ? HIT : MISS;
}

const char *boundaries_refusal(struct binary *binary, const struct binary_request *request,
			       const struct isa *isa)
{
	enum binary_trust trust = binary_trust(binary);
	struct boundary_walker walker = { .walk = { .isa = isa, .binary = binary } };
	uint32_t counts[MISS + 1] = { 0 }, count = request->sampled_count;

	if (trust == TRUST_VERIFIED)
		return NULL;
	uint64_t *addresses = xcalloc(count + 1, sizeof *addresses);
	for (uint32_t i = 0; i < count; i++)
		addresses[i] = binary_address(binary, request->sampled[i]);
	sort_by_key(addresses, count, sizeof *addresses);
	for (uint32_t i = 0; i < count; i++)
		counts[judge(&walker, addresses[i])]++;
	free(addresses);

	unsigned one_in =
		binary_format(binary).is_kernel ? KERNEL_MISSES_FORGIVEN_ONE_IN : MISSES_FORGIVEN_ONE_IN;
	if (counts[MISS] * one_in > counts[HIT] + counts[MISS])
		return "is not what ran: samples lie where it has no start of an instruction";
	if (request->is_presumed_copy && (counts[MISS] || counts[UNJUDGED] || !count))
		return "gave way to anonymous memory, which cannot be shown to hold a copy of it";
	if (trust == TRUST_NEEDS_PROOF &&
	    (counts[MISS] || counts[HIT] < HITS_FOR_PROOF || isa->alignment > 2))
		return "is this machine's file, but another machine made the recording";
	return NULL;
}

#include "perfdata/records/data_source.h"

/* Each set of flags starts with one for "not available"; levels and the TLB go on with "hit" and "miss". */
enum {
	OPERATION_AT = 0,
	LEVEL_AT = 5,
	SNOOP_AT = 19,
	LOCK_AT = 24,
	TLB_AT = 26,
	LEVEL_NUMBER_AT = 33,
	REMOTE_AT = 37,
	MORE_SNOOP_AT = 38,
	BLOCKED_AT = 40,
	HOPS_AT = 43,
};
enum {
	NOT_AVAILABLE = 1,
	HIT = 2,
	MISS = 4,
	FIRST_LEVEL_BIT = 3,
	LOAD = 2,
	STORE = 4,
	LOCKED = 2,
	SNOOP_HITM = 0x10
};

/* The names of the set bits, with "or" between. If there are none it adds "N/A", and is false. */
static bool add_flags(struct buffer *out, uint64_t bits, const char *const *names, size_t count)
{
	bool has_any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits & BIT(i)) || !names[i])
			continue;
		buffer_printf(out, "%s%s", has_any ? " or " : "", names[i]);
		has_any = true;
	}
	buffer_text(out, has_any ? "" : "N/A");
	return has_any;
}

static void add_outcome(struct buffer *out, uint64_t bits)
{
	buffer_text(out, bits & HIT ? " hit" : bits & MISS ? " miss" : "");
}

void data_source_operation(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "LOAD", "STORE", "PFETCH", "EXEC" };
	uint64_t kinds = source >> (OPERATION_AT + 1) & 0xf;

	buffer_text(out, source & NOT_AVAILABLE ? "N/A" : kinds ? names[__builtin_ctzll(kinds)] : "No");
}

/* Newer processors give a number and a distance; older ones, flags. */
static bool add_numbered_level(struct buffer *out, uint64_t source)
{
	static const char *const names[16] = {
		[1] = "L1",   [2] = "L2",	  [3] = "L3",
		[4] = "L4",   [5] = "L2 MHB",	  [6] = "Memory-side Cache",
		[7] = "L0",   [8] = "Uncached",	  [9] = "CXL",
		[10] = "I/O", [11] = "Any cache", [12] = "LFB/MAB",
		[13] = "RAM", [14] = "PMEM",
	};
	static const char *const distances[8] = {
		[1] = "core, same node", "node, same socket", "socket, same board", "board"
	};
	const char *name = names[source >> LEVEL_NUMBER_AT & 0xf],
		   *distance = distances[source >> HOPS_AT & 7];

	if (name)
		buffer_printf(out, "%s%s%s%s", source >> REMOTE_AT & 1 ? "Remote " : "",
			      distance ? distance : "", distance ? " " : "", name);
	return name;
}

void data_source_level(struct buffer *out, uint64_t source)
{
	static const char *const names[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	uint64_t bits = source >> LEVEL_AT;

	if (add_numbered_level(out, source) ||
	    add_flags(out, bits >> FIRST_LEVEL_BIT, names, ARRAY_SIZE(names)))
		add_outcome(out, bits);
}

void data_source_snoop(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { NULL, "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };

	add_flags(out, (source >> SNOOP_AT & 0x1f) | (source >> MORE_SNOOP_AT & 3) << 5, names,
		  ARRAY_SIZE(names));
}

void data_source_tlb(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { "L1", "L2", "Walker", "Fault" };

	add_flags(out, source >> (TLB_AT + FIRST_LEVEL_BIT), names, ARRAY_SIZE(names));
	add_outcome(out, source >> TLB_AT);
}

void data_source_lock(struct buffer *out, uint64_t source)
{
	buffer_text(out, source >> LOCK_AT & NOT_AVAILABLE ? "N/A"
			 : source >> LOCK_AT & LOCKED	   ? "Yes"
							   : "No");
}

void data_source_blocked(struct buffer *out, uint64_t source)
{
	static const char *const names[] = { NULL, "Data", "Addr" };

	add_flags(out, source >> BLOCKED_AT, names, ARRAY_SIZE(names));
}

enum choice data_source_missed(uint64_t source)
{
	enum {
		NUMBER_L1 = 1,
		NUMBER_L0 = 7,
		NUMBER_ANY_CACHE = 11,
		NUMBER_NOT_AVAILABLE = 15,
		LEVEL_FLAGS = 0x7ff
	};
	uint64_t bits = source >> LEVEL_AT, levels = bits >> FIRST_LEVEL_BIT & LEVEL_FLAGS;
	unsigned number = source >> LEVEL_NUMBER_AT & 0xf;

	if (bits & MISS || data_source_is_hitm(source))
		return CHOICE_YES;
	if (number && number != NUMBER_ANY_CACHE && number != NUMBER_NOT_AVAILABLE)
		return number == NUMBER_L1 || number == NUMBER_L0 ? CHOICE_NO : CHOICE_YES;
	return !levels ? CHOICE_UNMADE : levels == 1 ? CHOICE_NO : CHOICE_YES;
}

bool data_source_is_hitm(uint64_t source)
{
	return source >> SNOOP_AT & SNOOP_HITM;
}

bool data_source_is_store(uint64_t source)
{
	return source >> OPERATION_AT & STORE;
}

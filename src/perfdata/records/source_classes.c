#include "perfdata/records/source_classes.h"

#define OPERATION(mask, value) (mask), (value)
#define LEVEL(number) UINT64_C(0xf) << 33, UINT64_C(number) << 33
#define SNOOP(value) 0x1f << 19, (value) << 19
#define TLB(mask, value) (uint64_t)(mask) << 26, (uint64_t)(value) << 26

/* clang-format off */
const struct source_class source_classes[] = {
	{ "op", "Load", OPERATION(0x1f, 2) },
	{ "op", "Store", OPERATION(0x1f, 4) },
	{ "op", "Ld+St", OPERATION(0x1f, 6) },
	{ "op", "Pfetch", OPERATION(8, 8) },
	{ "op", "Exec", OPERATION(0x10, 0x10) },
	{ "op", "Other op", 0, 0 },

	{ "cache", "L1", LEVEL(1) },
	{ "cache", "L2", LEVEL(2) },
	{ "cache", "L3", LEVEL(3) },
	{ "cache", "L4", LEVEL(4) },
	{ "cache", "L1-buf", LEVEL(12) },
	{ "cache", "L2-buf", LEVEL(5) },
	{ "cache", "Other cache", 0, 0 },

	{ "memory", "RAM", LEVEL(13) },
	{ "memory", "MSC", LEVEL(6) },
	{ "memory", "Uncach", LEVEL(8) },
	{ "memory", "CXL", LEVEL(9) },
	{ "memory", "IO", LEVEL(10) },
	{ "memory", "PMEM", LEVEL(14) },
	{ "memory", "Other memory", 0, 0 },

	{ "snoop", "Snoop hit", SNOOP(4) },
	{ "snoop", "HitM", SNOOP(0x10) },
	{ "snoop", "Snoop miss", SNOOP(8) },
	{ "snoop", "Other snoop", 0, 0 },

	{ "dtlb", "TLB L1", TLB(0x7f, 0xa) },
	{ "dtlb", "TLB L2", TLB(0x7f, 0x12) },
	{ "dtlb", "TLB L1 or L2", TLB(0x7f, 0x1a) },
	{ "dtlb", "TLB miss", TLB(4, 4) },
	{ "dtlb", "Other TLB", 0, 0 },
};
/* clang-format on */

void source_classify(uint64_t source, unsigned classes[SOURCE_ASPECTS])
{
	unsigned at = 0;

	for (unsigned aspect = 0; aspect < SOURCE_ASPECTS; aspect++) {
		while ((source & source_classes[at].mask) != source_classes[at].value)
			at++;
		classes[aspect] = at;
		while (source_classes[at++].mask)
			continue;
	}
}

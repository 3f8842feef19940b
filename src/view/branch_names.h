/* perf's names for what a branch record says of its branch. Each is "" where the record says nothing. */
#pragma once

#include "perfdata/records/sample.h"

static inline const char *branch_type_name(const struct branch *branch)
{
	enum { TYPE_EXTENDED = 15 };
	static const char *const names[TYPE_EXTENDED] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
	};

	if (branch->type < TYPE_EXTENDED)
		return names[branch->type];
	return branch->extended_type < ARRAY_SIZE(extended) ? extended[branch->extended_type] : "";
}

static inline const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const names[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
					     "SPEC_CORRECT_PATH" };

	return names[branch->speculation];
}

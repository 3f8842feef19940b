#include "cli/options/shared.h"

#include "debuginfo/sources/sources.h"
#include "isa/text/disassembler.h"
#include "samples/filter.h"

const struct option filter_options[] = {
	DSOS_OPTION('d'),
	COMMS_OPTION('c'),
	SYMBOLS_OPTION('S'),
	FILTER_OPTION(0, "pid", pids, "only these processes"),
	FILTER_OPTION(0, "tid", tids, "only these threads"),
	CPU_OPTION('C'),
	TIME_OPTION(""),
	FILTER_OPTION(0, "parallelism", parallelisms, "only while so many threads ran, as in 1-2"),
	{ 0 },
};

const struct option source_options[] = {
	{ 0, "prefix", OPTION_TEXT, offsetof(struct source_search, prefix), "DIR",
	  "look for source files under this folder" },
	{ 0, "prefix-strip", OPTION_COUNT, offsetof(struct source_search, strip), "N",
	  "without the first N parts of their paths" },
	{ 0 },
};

const struct option disassembler_options[] = {
	{ 'M', "disassembler-style", OPTION_TEXT, offsetof(struct disassembler_options, style), "STYLE",
	  "att or intel, or an option of objdump's" },
	{ 0, "disassembler", OPTION_TEXT, offsetof(struct disassembler_options, order), "LIST",
	  "builtin, llvm, capstone and objdump, by preference" },
	{ 0, "objdump", OPTION_TEXT, offsetof(struct disassembler_options, objdump), "PATH",
	  "the objdump to run" },
	{ 0 },
};

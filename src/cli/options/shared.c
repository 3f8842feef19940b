#include "cli/options/shared.h"

#include "debuginfo/sources/sources.h"
#include "isa/text/disassembler.h"
#include "samples/file/source.h"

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

const struct option switch_options[] = {
	{ 0, "switch-on", OPTION_TEXT, offsetof(struct filter_options, switch_on), "EVENT",
	  "only after a sample of this event" },
	{ 0, "switch-off", OPTION_TEXT, offsetof(struct filter_options, switch_off), "EVENT",
	  "and only until one of this" },
	{ 0, "show-on-off-events", OPTION_FLAG, offsetof(struct filter_options, shows_switches), NULL,
	  "those two samples too" },
	{ 0 },
};

const struct option socket_options[] = {
	FILTER_OPTION(0, "socket-filter", socket, "only the processors in these sockets"),
	{ 0 },
};

const struct option stitch_options[] = {
	{ 0, "stitch-lbr", OPTION_FLAG, offsetof(struct file_source_options, stitches), NULL,
	  "take the outer calls that --call-graph lbr lost from\nthe thread's sample before" },
	{ 0 },
};

const struct option itrace_options[] = {
	{ 0, "itrace", OPTION_OPTIONAL, offsetof(struct file_source_options, itrace), "LETTERS",
	  "samples to make of a hardware trace; an error if there\nis one, since hotlens decodes none" },
	{ 0, "no-itrace", OPTION_FLAG, offsetof(struct file_source_options, ignores_trace), NULL,
	  "leave a hardware trace out, without a warning" },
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

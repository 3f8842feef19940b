/* What to record, whichever way it is done. */
#pragma once

#include "base/io/child.h"
#include "record/signals.h"

/* How callers are found, as -g and --call-graph say. */
struct call_graph {
	enum call_graph_mode { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF } mode;
	unsigned stack_size; /* that perf copies for CALL_GRAPH_DWARF, in bytes; 0 leaves it to perf */
};

struct record_request {
	const char *const *command; /* ends with NULL */
	const char *output;
	const char *buildid_dir; /* NULL leaves perf to its own */
	unsigned frequency; /* samples a second; 0 leaves it to the sampler */
	struct call_graph call_graph;
	bool omits_kernel_chains; /* see perf_refuses_kernel_chains() */
	bool wants_memory; /* data addresses, or the registers that they follow from */
	bool is_deep; /* whole stacks, page faults and bursts; only the ptrace sampler does this */
	bool wants_waits; /* each thread's whole life, and not only its CPU time */
	bool measures_usage; /* the outcome has it then */
	int streams[3]; /* the command's: CHILD_INHERIT, or a descriptor */
	struct held_signals *signals;
};

struct record_outcome {
	int exit_code; /* the command's */
	struct child_usage usage;
};

/* Reads "fp", "dwarf" or "dwarf,SIZE". */
MUST_USE struct error *call_graph_parse(const char *text, struct call_graph *call_graph);

/* Checks that a program can be run. */
MUST_USE struct error *record_command_check(const char *name);

/* Checks that the command can be run and the output written, before anything is recorded or moved. */
MUST_USE struct error *record_request_check(const struct record_request *request);

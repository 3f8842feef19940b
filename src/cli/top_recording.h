/* What `top` asks `perf record` for. */
#pragma once

#include "base/arena.h"
#include "cli/options/options.h"
#include "record/perf/pipe.h"

struct top_recording {
	struct words_given command;
	const char *pids, *tids, *user, *branch_filter;
	bool is_system_wide, has_chains, has_branches;
	const char *graph; /* the part of --call-graph that says how to show them; may be NULL */
	const char *unwinding; /* the part that says how to record them; likewise */

	/* Private. */
	struct words_given in_order; /* names and values */
	const char *call_graph;
	bool hides_kernel, hides_user, stops_inheriting, ignores_bpf, has_namespaces, has_cgroups, overwrites;
	struct arena arena;
};

extern const struct option top_recording_options[];

/* Checks the options, and fills in what follows from them. */
MUST_USE struct error *top_recording_complete(struct top_recording *recording);
MUST_USE struct error *top_recording_start(const struct top_recording *recording, struct perf_pipe *perf,
					   bool holds_messages);
void top_recording_deinit(struct top_recording *recording);

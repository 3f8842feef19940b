#include "cli/top_recording.h"

#include "base/text.h"
#include "record/perf/perf.h"

#define AT(member) offsetof(struct top_recording, member)

const struct option top_recording_options[] = {
	{ 'a', "all-cpus", OPTION_FLAG, AT(is_system_wide), NULL, "the whole machine (the default)" },
	{ 'p', "pid", OPTION_TEXT, AT(pids), "LIST", "these processes" },
	{ 't', "tid", OPTION_TEXT, AT(tids), "LIST", "these threads" },
	{ 'u', "uid", OPTION_TEXT, AT(user), "USER", "the threads of this user" },
	{ 'i', "no-inherit", OPTION_FLAG, AT(stops_inheriting), NULL, "not the tasks that those start" },
	{ 'C', "cpu", OPTION_PASSED, AT(in_order), "LIST", "only these processors" },
	{ 'e', "event", OPTION_PASSED, AT(in_order), "EVENT",
	  "what to sample (cycles, else cpu-clock); may be repeated" },
	{ 0, "filter", OPTION_PASSED, AT(in_order), "FILTER", "a filter for the event before it" },
	{ 'G', "cgroup", OPTION_PASSED, AT(in_order), "LIST", "a control group for each event before it" },
	{ 'F', "freq", OPTION_PASSED, AT(in_order), "HZ", "samples a second (4000), or max" },
	{ 'c', "count", OPTION_PASSED, AT(in_order), "N", "a sample every N events" },
	{ 'K', "hide_kernel_symbols", OPTION_FLAG, AT(hides_kernel), NULL, "sample only user code" },
	{ 'U', "hide_user_symbols", OPTION_FLAG, AT(hides_user), NULL, "sample only the kernel" },
	{ 'b', "branch-any", OPTION_FLAG, AT(has_branches), NULL, "record branch stacks" },
	{ 'j', "branch-filter", OPTION_TEXT, AT(branch_filter), "KINDS", "record branches of these kinds" },
	{ 'g', "call-chains", OPTION_FLAG, AT(has_chains), NULL,
	  "record and show callers, by frame pointers" },
	{ 0, "call-graph", OPTION_TEXT, AT(call_graph), "HOW",
	  "record callers by fp, dwarf[,SIZE] or lbr; then the\nwords of report's -g" },
	{ 0, "namespaces", OPTION_FLAG, AT(has_namespaces), NULL, "record namespaces, for -s cgroup_id" },
	{ 0, "all-cgroups", OPTION_FLAG, AT(has_cgroups), NULL, "record control groups, for -s cgroup" },
	{ 0, "no-bpf-event", OPTION_FLAG, AT(ignores_bpf), NULL, "do not follow BPF programs" },
	{ 'm', "mmap-pages", OPTION_PASSED, AT(in_order), "N", "the size of the kernel's buffers" },
	{ 0, "overwrite", OPTION_FLAG, AT(overwrites), NULL,
	  "have the newest samples at a refresh; hotlens always has" },
	{ 'r', "realtime", OPTION_PASSED, AT(in_order), "N", "record at this SCHED_FIFO priority" },
	{ 0, "proc-map-timeout", OPTION_PASSED, AT(in_order), "MS",
	  "the time for reading a running task's maps (500)" },
	{ 0, "num-thread-synthesize", OPTION_PASSED, AT(in_order), "N",
	  "read the running tasks on this many threads" },
	{ 0 },
};

/* A number right after the method is its size. */
static void split_call_graph(struct top_recording *recording)
{
	char *copy = arena_strdup(&recording->arena, recording->call_graph), *rest;
	bool follows_method = false;

	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		bool is_size = follows_method && !word[strspn(word, "0123456789")];

		follows_method = text_has_word("fp dwarf lbr", word);
		const char **part = follows_method || is_size || text_equal(word, "defer")
					    ? &recording->unwinding
					    : &recording->graph;
		*part = *part ? arena_printf(&recording->arena, "%s,%s", *part, word) : word;
	}
	recording->has_chains |= !recording->unwinding;
}

struct error *top_recording_complete(struct top_recording *recording)
{
	bool has_target = recording->pids || recording->tids || recording->user;

	if (has_target && (recording->is_system_wide || recording->command.count))
		return error_usage("give one thing to watch: -a, a command, or one of -p, -t and -u");
	if (recording->hides_kernel && recording->hides_user)
		return error_usage("-K and -U together leave nothing to show");
	recording->is_system_wide |= !has_target && !recording->command.count;
	if (recording->call_graph)
		split_call_graph(recording);
	return NULL;
}

struct perf_words {
	struct words_given list;
	struct arena arena;
};

static void add_flag(struct perf_words *words, const char *flag, bool is_given)
{
	if (is_given)
		vec_push(&words->list, flag);
}

static void add_value(struct perf_words *words, const char *name, const char *value)
{
	if (value)
		vec_push(&words->list, arena_printf(&words->arena, "--%s=%s", name, value));
}

struct error *top_recording_start(const struct top_recording *recording, struct perf_pipe *perf,
				  bool holds_messages)
{
	struct perf_words words = { 0 };

	add_flag(&words, "--all-cpus", recording->is_system_wide);
	add_value(&words, "pid", recording->pids);
	add_value(&words, "tid", recording->tids);
	add_value(&words, "uid", recording->user);
	add_flag(&words, "--no-inherit", recording->stops_inheriting);
	add_flag(&words, "--branch-any", recording->has_branches);
	add_value(&words, "branch-filter", recording->branch_filter);
	for (size_t i = 0; i < recording->in_order.count; i += 2)
		add_value(&words, recording->in_order.items[i], recording->in_order.items[i + 1]);
	add_flag(&words, "--all-user", recording->hides_kernel);
	add_flag(&words, "--all-kernel", recording->hides_user);
	add_value(&words, "call-graph", recording->unwinding);
	add_flag(&words, "-g", recording->has_chains);
	add_flag(&words, "--user-callchains",
		 (recording->has_chains || recording->unwinding) && perf_refuses_kernel_chains());
	add_flag(&words, "--namespaces", recording->has_namespaces);
	add_flag(&words, "--all-cgroups", recording->has_cgroups);
	/* Following BPF programs takes a side thread, which perf waits a whole second for at its end. */
	add_flag(&words, "--no-bpf-event", recording->ignores_bpf || !recording->is_system_wide);
	vec_push(&words.list, "--");
	vec_for_each (word, &recording->command)
		vec_push(&words.list, *word);
	vec_push(&words.list, NULL);

	struct error *error = perf_pipe_start(perf, words.list.items, holds_messages);
	vec_deinit(&words.list);
	arena_deinit(&words.arena);
	return error;
}

void top_recording_deinit(struct top_recording *recording)
{
	vec_deinit(&recording->command);
	vec_deinit(&recording->in_order);
	arena_deinit(&recording->arena);
}

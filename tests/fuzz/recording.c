/* A recording, through a whole command. The input's first byte chooses the command, and a file or a pipe. */
#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "fuzz.h"

enum { PIPE_SIZE = 1 << 20, THROUGH_PIPE = 0x80 };

static const struct {
	command_function *run;
	const char *options;
} commands[] = {
	{ report_command, "--stdio --header" },
	{ report_command, "--json --header -g fractal,0,callee,address -s pid,cpu,symoff,srcline" },
	{ report_command, "--stdio --mem-mode --time 10%-90%" },
	{ report_command, "--stdio --total-cycles" },
	{ report_command, "--stdio --branch-history" },
	{ report_command, "--stats" },
	{ annotate_command, "--stdio2 --disassembler builtin" },
	{ script_command, "--show-mmap-events --show-task-events --show-lost-events" },
	{ script_command, "-F ip,sym,brstacksym,brstackinsn,brcntr" },
	{ export_command, "--format callgrind" },
	{ layout_command, "--stdio" },
	{ why_command, "--stdio --percent-limit 0" },
	{ export_command, "--format llvm-sample" },
	{ export_command, "--format firefox --wall" },
	{ export_command, "--format perfetto --parallelism 1-2" },
	{ report_command, "--stdio --wall -s state,lock,idle,parallelism" },
	{ locks_command, "--json --time 1,2" },
	{ why_command, "--stdio --wall" },
	{ report_command, "--stdio -s trace,trace_fields,cgroup_id,socket,dcacheline" },
	{ script_command, "-F +misc,+metric,+tod" },
	{ report_command, "--header-only -I" },
	{ report_command, "--mmaps" },
	{ evlist_command, "-v --trace-fields" },
	{ buildid_list_command, "-H" },
	{ mem_command, "report -D -p --data-page-size" },
	{ report_command, "--stdio -H -T --show-ref-call-graph --show-cpu-utilization --no-skip-empty" },
	{ report_command, "--json -H -p . --ignore-callees a --stitch-lbr --group --group-sort-idx 1" },
	{ report_command, "-D" },
	{ script_command,
	  "--show-switch-events --show-bpf-events --show-text-poke-events --show-namespace-events" },
};

static void run(size_t choice, const char *path)
{
	char *line = xasprintf("%s --threads 1 -i %s", commands[choice].options, path);
	VEC(char *) words = { 0 };
	struct session session;

	for (char *rest = line; rest;)
		vec_push(&words, strsep(&rest, " "));
	vec_push(&words, NULL);
	session_init(&session);
	session_finish(&session, commands[choice].run(&session, words.items));
	vec_deinit(&words);
	free(line);
}

static void run_on_pipe(size_t choice, struct span recording)
{
	int ends[2], failed = pipe(ends);

	assert(!failed);
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	fcntl(ends[1], F_SETFL, O_NONBLOCK);
	ssize_t written = write(ends[1], recording.data, recording.size);
	assert(written >= 0);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	run(choice, "-");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	size_t choice = data[0] % THROUGH_PIPE % ARRAY_SIZE(commands);
	struct span recording = { data + 1, size - 1 };

	if (data[0] & THROUGH_PIPE) {
		run_on_pipe(choice, recording);
	} else {
		fuzz_write("perf.data", recording);
		run(choice, "perf.data");
	}
	return 0;
}

/* Each command gets the words after its name, and a session that main() initialises and finishes. */
#pragma once

#include "base/text.h"
#include "cli/session.h"

typedef struct error *command_function(struct session *session, char **words);

command_function report_command, annotate_command, script_command, why_command, locks_command, layout_command,
	diff_command, compare_command, top_command, run_command, html_command, export_command,
	archive_command, buildid_list_command, evlist_command, mem_command, script_or_report_command;

/* After `mem` or `script`. As in perf, three letters will do. */
static inline bool is_report_word(const char *word)
{
	return strlen(word) > 2 && text_starts_with("report", word);
}

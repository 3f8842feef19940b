/* Each command gets the words after its name, and a session that main() initialises and finishes. */
#pragma once

#include "cli/session.h"

typedef struct error *command_function(struct session *session, char **words);

command_function report_command, annotate_command, script_command, why_command, locks_command, layout_command,
	diff_command, compare_command, top_command, run_command, html_command, export_command,
	archive_command, buildid_list_command, evlist_command, mem_command, script_or_report_command;

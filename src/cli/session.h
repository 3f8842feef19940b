/* What every command does before and after its own work: options, the output, warnings and the exit code. */
#pragma once

#include "cli/input.h"
#include "cli/options/configured.h"
#include "cli/options/shared.h"
#include "render/json/json.h"
#include "render/output.h"

struct session {
	/* Settings, which the tables below fill. */
	struct input_request request;
	struct words_given inputs, search_path, own_paths;
	const char *colour, *addr2line, *line_readers, *unwinders;
	bool is_quiet, is_forced, reads_modules, has_no_pager;
	enum choice pages;

	struct perfconfig config;
	struct warnings warnings;
	struct meter meter;
	struct output output;
	struct input input;

	/* What the command may set. */
	enum code_need code_need;
	int exit_code; /* where it is not 0 although nothing failed */

	/* Private. */
	const char *command;
	bool has_output, has_input;
};

/* Their settings are a struct session. */
extern const struct option input_options[], force_options[], wall_options[], code_options[], thread_options[],
	terminal_options[];

/* The groups of most commands, to end a list with; and parts of that. */
/* clang-format off */
#define INPUT_GROUPS(session) { "Input", input_options, session }, { "Input", force_options, session }
#define FILTER_GROUP(table, session) { "Filters", table, &(session)->request.files.filter }
#define WALL_GROUP(session) { "Elapsed time", wall_options, session }
#define LISTING_GROUPS(title, listing) \
	{ title, source_options, &(listing).sources }, { title, disassembler_options, &(listing).disassembler }
#define LAST_GROUPS(session) \
	{ "Finding code", code_options, session }, { "Finding code", thread_options, session }, \
	{ "Messages and the terminal", terminal_options, session }, { 0 }
#define SESSION_GROUPS(session) \
	INPUT_GROUPS(session), FILTER_GROUP(filter_options, session), LAST_GROUPS(session)
/* clang-format on */

void session_init(struct session *session);

/*
 * Reads the command line and sets up the output. False if the command has nothing more to do: `*error` is
 * then set, or else the help was asked for.
 */
bool session_parse(struct session *session, const struct command_line *line, char **words,
		   struct words_given *operands, struct error **error);

/* Turns --wall on for something that has no meaning without, which `need` names. */
MUST_USE struct error *session_need_wall(struct session *session, const char *need);

/* Does so where the recording allows it, if a list of sort keys, which may be NULL, has one about waiting. */
void session_note_keys(struct session *session, const char *keys);

/* Opens the `input` that the options name. */
MUST_USE struct error *session_open(struct session *session);

/* Opens a JSON document on the output, and closes it with the warnings so far, which go to stderr too. */
void session_begin_json(struct session *session, struct json *json, const char *kind);
void session_end_json(struct session *session, struct json *json);

/* Ends the output, shows the warnings and any `error`, frees everything, and returns the exit code. */
int session_finish(struct session *session, struct error *error);

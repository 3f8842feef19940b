/*
 * Command lines in perf's manner, from tables. A table's rows point into a struct of settings by offset, so
 * one table serves every command that has those settings. The same rows make --help, and through that the
 * manual page and the shell's completions.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* --no-NAME takes a value back: it leaves NULL or 0, and "none" for an OPTION_LAST_OPTIONAL. */
enum option_kind {
	OPTION_FLAG, /* bool; --no-NAME clears it */
	OPTION_CLEAR, /* bool that is the opposite: --NAME clears it, --no-NAME sets it */
	OPTION_CHOICE, /* enum choice */
	OPTION_BARE, /* as a flag; but --NAME with a number after it is the later row of that name */
	OPTION_TEXT, /* const char * */
	OPTION_OPTIONAL, /* const char *: --NAME=VALUE, or "" for a bare --NAME */
	OPTION_LAST_OPTIONAL, /* the same, but the next word is its value too, unless that is an option */
	OPTION_LIST, /* struct words_given; may be repeated */
	OPTION_PASSED, /* a struct words_given that several rows share: gets the row's name, then the value */
	OPTION_WORD, /* an enum, whose words are the `value`, in order and between bars */
	OPTION_COUNT, /* unsigned */
	OPTION_DURATION, /* uint64_t, in nanoseconds, and not 0 */
	OPTION_NUMBER, /* double, not negative */
};

struct words_given {
	const char **items;
	size_t count, capacity;
};

struct option {
	char letter; /* or 0 */
	const char *name; /* other spellings may follow, each after a '|' */
	enum option_kind kind;
	size_t offset;
	const char *value; /* what --help calls its value */
	const char *help;
};

/* A table ends with a zeroed row. */
struct option_group {
	const char *title;
	const struct option *options;
	void *settings;
};

struct command_line {
	const char *name, *arguments; /* "annotate", "[OPTIONS] [SYMBOL...]" */
	const char *summary, *examples;
	const struct option_group *groups; /* ends with a zeroed one; a row hides later ones of its name */
	bool stops_at_operand; /* the rest is a command with options of its own */

	/* A list for --help that is made from a table, such as the sort keys; optional. */
	struct {
		const char *title;
		void (*list)(struct buffer *out); /* between spaces */
	} names;
};

/*
 * `words` are those after the command's name. What is not an option is added to `operands`; if that is NULL
 * there may be none. With -h, --help or --list-opts, `help` gets the text and nothing more is read. An option
 * that only perf has makes an error_for_perf() (see handover.h).
 */
MUST_USE struct error *options_parse(const struct command_line *line, char **words,
				     struct words_given *operands, struct buffer *help);

/* -D, for the commands that read recordings. */
#pragma once

#include "cli/session.h"
#include "render/dump/dump.h"

/* The settings of both are a struct file_source_options, in which -D sets `is_raw`. */
extern const struct option dump_options[], dump_order_options[];

/* Starts a dump of the input, which was opened with `is_raw`. Returns a consumer to read it with. */
struct sample_consumer dump_begin(struct dump *dump, struct session *session, struct input *input,
				  enum dump_command command);

/* Prints the records of the session's input, and then what --stats does. */
MUST_USE struct error *dump_records(struct session *session, enum dump_command command, bool skips_empty);

/* Opens a recording, prints its records, and closes it. */
MUST_USE struct error *dump_file(struct session *session, const char *path, enum dump_command command);

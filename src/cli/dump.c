#include "cli/dump.h"

#include "render/text/facts.h"

const struct option dump_options[] = { DUMP_OPTION(offsetof(struct file_source_options, is_raw)), { 0 } };

const struct option dump_order_options[] = {
	{ 0, "disable-order", OPTION_FLAG, offsetof(struct file_source_options, is_unsorted), NULL,
	  "with -D, in the order of the file; counting needs none" },
	{ 0 },
};

struct sample_consumer dump_begin(struct dump *dump, struct session *session, struct input *input,
				  enum dump_command command)
{
	struct sample_source *source = &input->file.source;

	*dump = (struct dump){ &session->output, &source->machine, &input->code, command,
			       .is_unsorted = input->file.options.is_unsorted };
	source->watcher = (struct record_watcher){ dump, dump_record };
	return dump_consumer(dump);
}

static struct error *dump_input(struct session *session, struct input *input, enum dump_command command)
{
	struct dump dump;
	struct sample_consumer places = dump_begin(&dump, session, input, command);

	return input_count_records(input, &places);
}

struct error *dump_records(struct session *session, enum dump_command command, bool skips_empty)
{
	struct error *error = dump_input(session, &session->input, command);

	if (!error)
		render_record_stats(&session->output.text, &session->input.profile, skips_empty);
	return error;
}

struct error *dump_file(struct session *session, const char *path, enum dump_command command)
{
	struct input_request request = session->request;
	struct input input;

	request.files.input = path;
	request.files.is_raw = true;
	struct error *error = input_open(&input, &request);
	if (!error)
		error = dump_input(session, &input, command);
	input_close(&input);
	return error;
}

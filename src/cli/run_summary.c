#include "cli/run_summary.h"

#include "base/text.h"
#include "cli/findings.h"
#include "render/text/views.h"

/* To be freed. A shell would take the path as it is written here. */
static char *why_command_line(const char *path)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@=";

	if (text_equal(path, "perf.data"))
		return xstrdup("hotlens why");
	if (!path[strspn(path, plain)])
		return xasprintf("hotlens why -i %s", path);
	return strchr(path, '\'') ? xstrdup("hotlens why -i FILE") : xasprintf("hotlens why -i '%s'", path);
}

void run_summary_show(struct session *session, bool is_deep)
{
	const struct why_options options = { .request = { USUAL_FINDING_PERCENT, .names_data = true } };
	struct output *output = &session->output;
	struct second_reading reading;

	/* The report need not wait. After the browser there is none, and a few lines need no pager. */
	output_flush(output);
	output_forgo_pager(output);

	struct error *error = second_reading_open(&reading, &session->request, &options);
	char *command = why_command_line(session->request.files.input);
	if (error)
		warnings_add(&session->warnings, "the recording was kept, but its causes were not sought: %s",
			     error->message);
	else
		render_why_summary(&output->text, &reading.view, command, is_deep, output->uses_colour);
	free(command);
	error_destroy(error);
	second_reading_close(&reading);
}

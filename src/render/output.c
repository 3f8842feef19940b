#include "render/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/text.h"
#include "base/vec.h"

struct error *output_init(struct output *output, const char *colour, bool allows_pager, struct meter *meter)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	bool is_terminal = isatty(STDOUT_FILENO),
	     is_capable = is_terminal && terminal && !text_equal(terminal, "dumb");

	*output = (struct output){ .is_terminal = is_terminal,
				   .meter = meter,
				   .wants_pager = allows_pager && is_capable,
				   .fd = STDOUT_FILENO };
	if (!colour || text_equal(colour, "auto"))
		output->uses_colour = is_capable && !(no_colour && *no_colour);
	else if (text_equal(colour, "always"))
		output->uses_colour = true;
	else if (!text_has_word("never none", colour))
		return error_usage("--stdio-color %s: write always, never or auto", colour);
	/* Leave if it fits one screen, pass colours, do not wrap, and do not clear the screen. */
	if (output->wants_pager)
		setenv("LESS", "FRSX", false);
	return NULL;
}

/* The pager's command is split at spaces; no shell reads it. Without a pager, text goes to the terminal. */
static void start_pager(struct output *output)
{
	const char *named = getenv("PERF_PAGER") ?: output->configured_pager ?: getenv("PAGER");
	char *command = xstrdup(named ? named : "less"), *rest;
	VEC(const char *) words = { 0 };
	int ends[2];

	for (char *word = strtok_r(command, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		vec_push(&words, word);
	vec_push(&words, NULL);
	if (words.items[0] && pipe2(ends, O_CLOEXEC) == 0) {
		struct error *error = child_start(
			words.items, (int[]){ ends[0], CHILD_INHERIT, CHILD_INHERIT }, &output->pager);

		close(ends[0]);
		if (error) {
			close(ends[1]);
		} else {
			output->fd = ends[1];
			/*
			 * Ctrl-C is now the pager's: if hotlens left first, it would share the terminal with
			 * the shell.
			 */
			output->on_interrupt = signal(SIGINT, SIG_IGN);
		}
		error_destroy(error);
	}
	vec_deinit(&words);
	free(command);
}

static bool write_all(struct output *output, const struct buffer *text)
{
	if (text->size && output->is_terminal)
		meter_stop(output->meter);
	if (text->size && output->wants_pager) {
		output->wants_pager = false;
		start_pager(output);
	}
	for (size_t done = 0; done < text->size && !output->write_errno;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(output->fd, text->data + done, text->size - done));

		if (written < 0)
			output->write_errno = errno;
		else
			done += (size_t)written;
	}
	return !output->write_errno;
}

bool output_flush(struct output *output)
{
	bool is_good = write_all(output, &output->text);

	output->text.size = 0;
	return is_good;
}

bool output_write(struct output *output, const struct buffer *text)
{
	return output_flush(output) && write_all(output, text);
}

static bool take(void *output, const struct buffer *text)
{
	return output_write(output, text);
}

struct text_sink output_sink(struct output *output)
{
	return (struct text_sink){ take, .context = output };
}

static void finish_pager(struct output *output)
{
	close(output->fd);
	output->fd = STDOUT_FILENO;
	int code = child_wait(output->pager);
	signal(SIGINT, output->on_interrupt);
	if (code == CHILD_SIGNALLED + SIGINT)
		raise(SIGINT);
}

struct error *output_finish(struct output *output)
{
	output_flush(output);
	buffer_deinit(&output->text);
	if (output->fd != STDOUT_FILENO)
		finish_pager(output);
	errno = output->write_errno;
	if (errno && errno != EPIPE)
		return error_append(error_errno("cannot write the output"),
				    ". What was written is incomplete");
	return NULL;
}

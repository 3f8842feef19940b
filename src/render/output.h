/* Standard output, through a pager where that is a terminal. One thread writes at a time. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "render/meter.h"
#include "view/batches.h"

struct output {
	struct buffer text; /* add to this, and call output_flush() now and then */
	bool uses_colour, is_terminal;
	const char *configured_pager; /* may be NULL; PERF_PAGER goes before it, and PAGER after */

	/* Private. */
	struct meter *meter;
	bool wants_pager;
	pid_t pager;
	sighandler_t on_interrupt; /* as it was before the pager */
	int fd, write_errno;
};

/* `colour` is "always", "never", "auto" or NULL. The meter is stopped before text reaches the terminal. */
MUST_USE struct error *output_init(struct output *output, const char *colour, bool allows_pager,
				   struct meter *meter);

/* Starts none from here on. One that runs goes on taking the text. */
static inline void output_forgo_pager(struct output *output)
{
	output->wants_pager = false;
}

/* These return false once nobody reads any more, or writing has failed. The caller can stop then. */
bool output_flush(struct output *output);
bool output_write(struct output *output, const struct buffer *text);

/* Writes what it takes as output_write() does. */
struct text_sink output_sink(struct output *output);

/* Flushes only when enough has gathered. */
static inline bool output_trickle(struct output *output)
{
	return output->text.size < 1 << 16 || output_flush(output);
}

/* Flushes and waits for the pager. A reader that left early is no error; a full disk is. */
MUST_USE struct error *output_finish(struct output *output);

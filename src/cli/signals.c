#include "cli/signals.h"

#include "base/halt.h"
#include "base/io/file.h"
#include "render/escape.h"

/* The fault is in a read of an input, and so never inside the allocator, which may therefore be used. */
static void on_bus_error(int number, siginfo_t *about, UNUSED void *context)
{
	char *path = about->si_code == BUS_ADRERR ? mapped_file_path_at(about->si_addr) : NULL;
	struct buffer message = { 0 };

	if (path) {
		escape_text(&message, path);
		buffer_text(&message, " was cut short, or its disk failed, while it was being read. Run "
				      "again when nothing is writing to it");
		halt(buffer_string(&message));
	}
	raise(SIGNAL_BEFORE_HALT);
	signal(number, SIG_DFL);
	raise(number);
}

static void do_nothing(UNUSED int number)
{
}

void signals_init(struct inherited_signals *inherited)
{
	/* A closed pipe and a file that may grow no more are seen where the write fails. */
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, &inherited->pipe);
	/* Not SIG_IGN, which a recorded command would inherit. */
	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART },
		  &inherited->file_size);
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  &inherited->bus);
}

void signals_restore(const struct inherited_signals *inherited)
{
	sigaction(SIGPIPE, &inherited->pipe, NULL);
	sigaction(SIGXFSZ, &inherited->file_size, NULL);
	sigaction(SIGBUS, &inherited->bus, NULL);
}

#include "record/repeated_input.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io/child.h"

struct repeated_input repeated_input_of(int null, bool keeps_terminal, struct warnings *warnings)
{
	if (isatty(STDIN_FILENO))
		return (struct repeated_input){ keeps_terminal ? CHILD_INHERIT : null, .start = -1 };

	off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	return (struct repeated_input){ start < 0 ? null : CHILD_INHERIT, start, warnings };
}

void repeated_input_rewind(struct repeated_input *input)
{
	int waiting = 0;

	if (input->start >= 0) {
		lseek(STDIN_FILENO, input->start, SEEK_SET);
	} else if (input->warnings && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting) {
		warnings_add(input->warnings,
			     "standard input is a pipe, which only one run could read, so none "
			     "got it. Give a file with <");
		input->warnings = NULL;
	}
}

#include "isa/text/objdump_listing.h"

#include "base/text.h"

/* Where the reading of objdump's lines stands. A line's length is known only from the next one. */
struct objdump_reading {
	const struct text_run *run; /* NULL outside a section */
	size_t index;
	const char *line; /* NULL if none is waiting */
	uint64_t address;
};

static void finish_line(struct objdump_reading *at, uint64_t end, struct arena *arena)
{
	const struct text_run *run = at->run;

	while (at->line && at->index < run->count && run->insns[at->index].address < at->address)
		at->index++;
	if (at->line && at->index < run->count && run->insns[at->index].address == at->address)
		at->index += run_offer(run, at->index, end - at->address, at->line, arena);
	at->line = NULL;
}

static void finish_section(struct objdump_reading *at, struct arena *arena)
{
	if (at->run)
		finish_line(at, at->run->insns->address + at->run->code.size, arena);
	*at = (struct objdump_reading){ 0 };
}

void objdump_read_listing(char *listing, const struct text_job *job)
{
	struct objdump_reading at = { 0 };

	for (char *line, *rest; (line = strsep(&listing, "\n"));) {
		uint64_t address = strtoull(line, &rest, 16);

		if (rest == line)
			continue;
		if (text_starts_with(rest, " <")) {
			size_t index = strtoul(rest + 2, NULL, 10);

			finish_section(&at, job->arena);
			at.run = index < job->count ? &job->runs[index] : NULL;
		} else if (at.run && *rest == ':') {
			finish_line(&at, address, job->arena);
			at.line = rest + 1;
			at.address = address;
		}
	}
	finish_section(&at, job->arena);
}

#include "samples/file/spot_check.h"

#include "machine/locator.h"
#include "perfdata/recording.h"

static void check_chunk(struct machine *machine, struct locator *locator, const struct chunk *chunk,
			size_t budget)
{
	const struct header *header = machine->header;
	struct sample sample;

	chunk_for_each (record, chunk, header->swap) {
		if (record.type != RECORD_SAMPLE || !sample_parse(&sample, header, record))
			continue;
		locator_enter(locator, sample.pid, sample.tid, record_stamp(header, chunk, record));
		struct code_address ip = locator_code(locator, sample.ip, sample.mode);
		modules_note_sample(&machine->modules, ip.module, ip.offset);
		if (!budget--)
			return;
	}
}

void spot_check(struct machine *machine, const struct chunk *chunks, size_t count, size_t budget)
{
	struct locator locator = locator_of(machine);

	for (size_t i = 0; i < count && machine->modules.unchecked_count; i++)
		check_chunk(machine, &locator, &chunks[i], budget / count);
}

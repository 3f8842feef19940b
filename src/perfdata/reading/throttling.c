#include "perfdata/reading/throttling.h"

#include "perfdata/records/sample.h"

/* The kernel starts the event again at its next tick, so a pause with no recorded end is about this long. */
enum { USUAL_TICK = 4000000 };

struct open_pause {
	uint64_t stream;
	uint64_t since;
	bool is_open;
};

void throttling_init(struct throttling *throttling)
{
	*throttling = (struct throttling){ .open = TABLE_OF(struct open_pause, stream) };
}

void throttling_deinit(struct throttling *throttling)
{
	table_deinit(&throttling->open);
}

void throttling_add_chunk(struct throttling *throttling, const struct header *header,
			  const struct chunk *chunk)
{
	if (!header->is_timed)
		return;
	if (chunk->latest < OFF_CPU_SUMS_TIME)
		throttling->last_record = MAX(throttling->last_record, chunk->latest);
	if (throttling->first_sample || !chunk->sample_count)
		return;
	chunk_for_each (record, chunk, header->swap) {
		if (record.type == RECORD_SAMPLE) {
			throttling->first_sample = header_time_of(header, record);
			return;
		}
	}
}

void throttling_add_record(struct throttling *throttling, const struct header *header, struct record record)
{
	if (record.type != RECORD_THROTTLE && record.type != RECORD_UNTHROTTLE)
		return;
	struct reader in = record_reader(record, header->swap);
	uint64_t time = reader_u64(&in);
	reader_u64(&in); /* the event's id, which inherited events share */
	uint64_t stream = reader_u64(&in);
	struct open_pause *pause = table_insert(&throttling->open, &stream, NULL);
	bool begins = record.type == RECORD_THROTTLE;

	time = time ? time : header_time_of(header, record);
	if (pause->is_open)
		throttling->nanoseconds += !begins && time > pause->since ? time - pause->since : USUAL_TICK;
	throttling->count += begins;
	*pause = (struct open_pause){ stream, time, begins };
}

double throttling_percent(const struct throttling *throttling)
{
	double stopped = (double)throttling->nanoseconds;
	double length =
		(double)(throttling->last_record - MIN(throttling->first_sample, throttling->last_record));

	table_for_each (const struct open_pause, pause, &throttling->open)
		stopped += pause->is_open ? USUAL_TICK : 0;
	return percent_of(stopped, MAX(length, stopped));
}

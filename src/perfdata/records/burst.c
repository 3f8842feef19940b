#include "perfdata/records/burst.h"

static void put_signed(struct buffer *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_char(out, (char)(value | 0x80));
	buffer_char(out, (char)(value & 0x7f));
}

/* An instruction mostly finds there the address that it touched last. */
static uint64_t *slot_of(struct burst_history *history, uint64_t ip)
{
	return &history->addresses[(ip >> 1) % BURST_SLOTS];
}

void burst_add_fact(struct burst_writer *writer, struct burst_fact fact)
{
	uint64_t *slot = slot_of(&writer->history, fact.ip);

	put_signed(&writer->facts, (int64_t)(2 * (fact.ip - writer->history.ip) + fact.kind));
	put_signed(&writer->facts, (int64_t)(fact.value - (fact.kind == FACT_ADDRESS ? *slot : 0)));
	if (fact.kind == FACT_ADDRESS)
		*slot = fact.value;
	writer->history.ip = fact.ip;
	writer->count++;
}

void burst_write(struct burst_writer *writer, struct burst_head head, struct buffer *out)
{
	const uint64_t numbers[] = { BURST_VERSION, head.start, head.instructions, head.ending,
				     writer->count };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		buffer_uleb(out, numbers[i]);
	buffer_add(out, writer->facts.data, writer->facts.size);
	writer->facts.size = writer->count = 0;
	writer->history = (struct burst_history){ 0 };
}

bool burst_open(struct burst_reader *reader, struct span raw)
{
	*reader = (struct burst_reader){ .in = reader_of(raw, false) };
	if (reader_uleb(&reader->in) != BURST_VERSION)
		return false;
	reader->head.start = reader_uleb(&reader->in);
	reader->head.instructions = reader_uleb(&reader->in);
	reader->head.ending = reader_uleb(&reader->in);
	reader->left = reader->head.facts = reader_uleb(&reader->in);
	return !reader->in.failed && reader->head.ending < BURST_ENDINGS &&
	       reader->left <= reader_left(&reader->in) / 2;
}

bool burst_next_fact(struct burst_reader *reader, struct burst_fact *fact)
{
	if (!reader->left)
		return false;
	reader->left--;
	int64_t step = reader_sleb(&reader->in);
	fact->kind = step & 1 ? FACT_VALUE : FACT_ADDRESS;
	fact->ip = reader->history.ip += (uint64_t)(step >> 1);
	fact->value = (uint64_t)reader_sleb(&reader->in);
	if (fact->kind == FACT_ADDRESS)
		fact->value = *slot_of(&reader->history, fact->ip) += fact->value;
	return !reader->in.failed;
}

#include "cli/walk.h"

enum { RECORDS_A_PIECE = 4096 };

struct input_walking {
	struct input *input;
	const struct input_walker *walker;
	bool has_ended;
};

static void begin_batch(void *context)
{
	code_store_follow(&((struct input_walking *)context)->input->code);
}

static struct piece_plan plan_batch(UNUSED void *context)
{
	return (struct piece_plan){ RECORDS_A_PIECE, .needs_one_thread = true };
}

static void begin_piece(UNUSED void *context, UNUSED unsigned worker, UNUSED size_t slot)
{
}

static void take_sample(void *context, UNUSED unsigned worker, struct located_sample *sample)
{
	struct input_walking *walk = context;

	if (walk->walker->take_sample)
		walk->has_ended |= !walk->walker->take_sample(walk->walker->context, sample);
}

static void take_record(void *context, UNUSED unsigned worker, struct record record, UNUSED uint64_t stamp)
{
	const struct input_walker *walker = ((struct input_walking *)context)->walker;

	if (walker->take_record)
		walker->take_record(walker->context, record);
}

static bool end_piece(void *context, UNUSED size_t slot)
{
	return !((struct input_walking *)context)->has_ended;
}

struct error *input_walk(struct input *input, const struct input_walker *walker)
{
	static const struct time_order order = { .plan_batch = plan_batch,
						 .begin_piece = begin_piece,
						 .take_record = take_record,
						 .end_piece = end_piece };
	struct input_walking walk = { input, .walker = walker };
	const struct sample_consumer consumer = { &walk, &order, begin_batch, .take = take_sample };

	return source_read(&input->file.source, (struct consumers){ &consumer, 1 }, "reading");
}

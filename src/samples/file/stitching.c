#include "samples/file/stitching.h"

#include "perfdata/records/records.h"

enum { MOST_CALLS = 1024 };

struct recorded_call {
	uint8_t bytes[BRANCH_WORDS * sizeof(uint64_t)];
};

/* A thread's last stack. */
struct stitched_stack {
	uint32_t tid;
	uint32_t top_slot; /* of the newest call, in the ring */
	uint32_t recorded_count; /* the rest were stitched on */
	VEC(struct recorded_call) calls; /* newest first */
};

void stitching_init(struct stitching *stitching)
{
	stitching->threads = TABLE_OF(struct stitched_stack, tid);
}

void stitching_deinit(struct stitching *stitching)
{
	table_for_each (struct stitched_stack, stack, &stitching->threads)
		vec_deinit(&stack->calls);
	table_deinit(&stitching->threads);
}

/* Replaces the stack with the sample's, and keeps the calls outside those if the two overlap. */
static void follow_stack(struct stitched_stack *stack, const struct sample *sample)
{
	const struct recorded_call *calls = (const struct recorded_call *)sample->branches.data;
	uint32_t count = sample_branch_count(sample), ring = sample->event->call_stack_size;
	uint32_t top_slot = load_u64(sample->branches.data - sizeof(uint64_t), sample->branches.swap) % ring;
	size_t oldest =
		(stack->top_slot + ring - top_slot + count - 1) % ring; /* its place in the last stack */
	bool overlaps = count && oldest < stack->recorded_count &&
			memcmp(&stack->calls.items[oldest], &calls[count - 1], sizeof *calls) == 0;
	size_t kept =
		overlaps && count < MOST_CALLS ? MIN(stack->calls.count - oldest - 1, MOST_CALLS - count) : 0;

	vec_reserve(&stack->calls, count + kept);
	if (kept)
		memmove(stack->calls.items + count, stack->calls.items + oldest + 1, kept * sizeof *calls);
	memcpy(stack->calls.items, calls, count * sizeof *calls);
	stack->calls.count = count + kept;
	stack->recorded_count = count;
	stack->top_slot = top_slot;
}

/* A copy of the record with the outer calls after its own. If calls have counters, theirs are 0. */
static const uint8_t *with_outer_calls(struct record record, const struct sample *sample,
				       const struct stitched_stack *stack, struct arena *arena)
{
	size_t counter_size = sample->branch_counters.count ? sizeof(uint64_t) : 0;
	size_t each = sizeof(struct recorded_call) + counter_size, own = stack->recorded_count;
	size_t added = MIN(stack->calls.count - own, (RECORD_MAX_SIZE - record.size) / each);
	size_t calls_at = sample->branches.data - record.data, rest_at = calls_at + own * each;
	size_t calls_size = (own + added) * sizeof(struct recorded_call), size = record.size + added * each;
	bool is_big_endian = sample->branches.swap != HOST_IS_BIG_ENDIAN;

	if (!added)
		return record.data;
	uint8_t *copy = arena_array(arena, uint8_t, size);
	memcpy(copy, record.data, calls_at);
	memcpy(copy + calls_at, stack->calls.items, calls_size);
	memcpy(copy + calls_at + calls_size, record.data + rest_at - own * counter_size, own * counter_size);
	memcpy(copy + rest_at + added * each, record.data + rest_at, record.size - rest_at);
	/* The number of calls comes before the slot of the newest. */
	store_uint(copy + calls_at - 2 * sizeof(uint64_t), sizeof(uint64_t), own + added, is_big_endian);
	store_uint(copy + RECORD_HEADER_SIZE - sizeof record.size, sizeof record.size, size, is_big_endian);
	return copy;
}

const uint8_t *stitch_record(struct stitching *stitching, const struct header *header, struct record record,
			     struct arena *arena)
{
	struct stitched_stack *stack;
	struct task_record task;
	struct sample sample;

	if (record.type == RECORD_EXIT && task_record_parse(&task, header, record) &&
	    (stack = table_find(&stitching->threads, &task.tid))) {
		vec_deinit(&stack->calls);
		stack->recorded_count = 0;
	}
	if (record.type != RECORD_SAMPLE || !sample_parse(&sample, header, record) ||
	    !event_can_be_stitched(sample.event))
		return record.data;
	stack = table_insert(&stitching->threads, &sample.tid, NULL);
	follow_stack(stack, &sample);
	return with_outer_calls(record, &sample, stack, arena);
}

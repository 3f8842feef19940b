#include "view/batches.h"

#include "base/threads/parallel.h"
#include "base/vec.h"

enum { BATCHES_A_THREAD = 2 };

struct batch_queue {
	const struct batch_source *source;
	struct text_sink sink;
	size_t window, taken;
	VEC(struct range) batches;
	struct buffer texts[BATCHES_A_THREAD * MAX_THREADS]; /* by batch, modulo `window` */
};

static void write_batch(void *context, size_t index, unsigned worker)
{
	struct batch_queue *queue = context;
	struct buffer text = queue->texts[index % queue->window]; /* a copy, off its neighbours' cache line */

	text.size = 0;
	queue->source->write(queue->source->context, queue->batches.items[index], &text, worker);
	queue->texts[index % queue->window] = text;
}

static bool hand_over(void *context, size_t index)
{
	struct batch_queue *queue = context;

	assert(queue->taken == queue->batches.items[index].start);
	queue->taken = queue->batches.items[index].end;
	if (queue->source->progress)
		queue->source->progress->done = queue->taken;
	return queue->sink.take(queue->sink.context, &queue->texts[index % queue->window]);
}

size_t batches_write(const struct batch_source *source, struct text_sink sink, unsigned threads)
{
	struct batch_queue queue = { source, sink, .window = (size_t)BATCHES_A_THREAD * threads };
	uint64_t cost = source->batch_cost;

	for (size_t i = 0; i < source->item_count; i++) {
		if (cost >= source->batch_cost || sink.takes_single_items) {
			vec_push(&queue.batches, (struct range){ i, i });
			cost = 0;
		}
		vec_last(&queue.batches)->end++;
		cost += source->cost(source->context, i);
	}
	parallel_ordered(threads, queue.batches.count, queue.window, write_batch, hand_over, &queue);
	for (size_t i = 0; i < queue.window; i++)
		buffer_deinit(&queue.texts[i]);
	vec_deinit(&queue.batches);
	return queue.taken;
}

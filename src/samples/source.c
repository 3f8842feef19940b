#include "samples/source.h"

struct error *source_read(struct sample_source *source, struct consumers consumers, const char *stage)
{
	progress_begin(source->progress, stage, source->info.size);
	while (source->step(source, consumers))
		continue;
	return source->finish(source);
}

void consumers_begin_batch(struct consumers consumers)
{
	for_each_consumer (consumer, consumers) {
		assert(!consumer->in_order || consumer == consumers.items);
		if (consumer->begin_batch)
			consumer->begin_batch(consumer->context);
	}
}

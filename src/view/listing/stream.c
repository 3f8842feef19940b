#include "view/listing/stream.h"

enum { BATCH_CODE_SIZE = 24 << 10 };

struct listing_stream {
	struct lister *lister;
	const struct chosen *functions;
	listing_formatter *format;
	const void *context;
	struct arena arenas[MAX_THREADS];
};

static uint64_t code_size(void *context, size_t index)
{
	const struct symbol *symbol = ((struct listing_stream *)context)->functions[index].symbol;

	return symbol->end - symbol->start;
}

/* One function at a time, unless the disassembler is costly to start. */
static void write_functions(void *context, struct range batch, struct buffer *out, unsigned worker)
{
	struct listing_stream *stream = context;
	struct arena *arena = &stream->arenas[worker];

	for (size_t first = batch.start, count; first < batch.end; first += count) {
		const struct chosen *chosen = &stream->functions[first];

		count = disassembler_starts_at_once(stream->lister->disassembler, chosen->image->isa)
				? 1
				: batch.end - first;
		struct listing *listings = arena_array(arena, struct listing, count);
		for (size_t i = 0; i < count; i++)
			listing_decode(&listings[i], stream->lister, chosen[i].image, chosen[i].symbol,
				       worker, arena);
		listings_add_text(listings, count, worker, arena);
		for (size_t i = 0; i < count; i++) {
			struct listing_costs costs;

			listing_count(&costs, &listings[i], chosen[i].events, chosen[i].only_inlined, arena);
			stream->format(stream->context, out, first + i, &costs, arena);
		}
		arena_reset(arena);
	}
}

size_t listings_stream(struct lister *lister, const struct selection *selection, listing_formatter *format,
		       const void *context, struct text_sink sink)
{
	const struct code_store *code = lister->code;
	struct listing_stream stream = { lister, selection->functions.items, format, .context = context };
	const struct batch_source source = { &stream,	      selection->functions.count,
					     code_size,	      BATCH_CODE_SIZE,
					     write_functions, code->progress };

	progress_begin(code->progress, "listing functions", source.item_count);
	size_t taken = batches_write(&source, sink, code->threads);
	for (unsigned i = 0; i < code->threads; i++)
		arena_deinit(&stream.arenas[i]);
	return taken;
}

#include "render/text/listings.h"

#include <inttypes.h>

#include "base/threads/parallel.h"
#include "render/json/listing.h"
#include "render/text/report.h"

enum { BATCH_CODE_SIZE = 24 << 10, BATCHES_A_THREAD = 2 };

struct printing {
	struct output *output;
	struct lister *lister;
	const struct selection *selection;
	struct row_options rows;
	const struct listing_style *style;
	bool is_json;
	VEC(struct range) batches; /* of the selection's functions */
	size_t window;
	struct buffer texts[BATCHES_A_THREAD * MAX_THREADS]; /* by batch, modulo `window` */
	struct arena arenas[MAX_THREADS];
};

static void plan_batches(struct printing *printing)
{
	uint64_t size = BATCH_CODE_SIZE;

	for (size_t i = 0; i < printing->selection->functions.count; i++) {
		const struct symbol *symbol = printing->selection->functions.items[i].symbol;

		if (size >= BATCH_CODE_SIZE) {
			vec_push(&printing->batches, (struct range){ i, i });
			size = 0;
		}
		vec_last(&printing->batches)->end++;
		size += symbol->end - symbol->start;
	}
}

static void make_together(struct printing *printing, const struct chosen *chosen, size_t count,
			  struct json *json, unsigned worker)
{
	struct arena *arena = &printing->arenas[worker];
	struct listing *listings = arena_array(arena, struct listing, count);

	for (size_t i = 0; i < count; i++)
		listing_decode(&listings[i], printing->lister, chosen[i].image, chosen[i].symbol, worker,
			       arena);
	listings_add_text(listings, count, worker, arena);
	for (size_t i = 0; i < count; i++) {
		struct listing_costs costs;

		listing_count_inlined(&costs, &listings[i], chosen[i].events, chosen[i].only_inlined, arena);
		if (printing->is_json)
			render_listing_json(json, &costs, printing->style->percent);
		else
			render_listing(json->out, &costs, printing->rows, printing->style, arena);
	}
	arena_reset(arena);
}

/* Where the disassembler allows it, one function at a time: all that is made of it then stays in the cache.
 */
static void make_batch(void *context, size_t index, unsigned worker)
{
	struct printing *printing = context;
	struct range batch = printing->batches.items[index];
	struct buffer text =
		printing->texts[index % printing->window]; /* a copy, off its neighbours' cache line */
	struct json json = { &text, .needs_comma = index > 0 };

	text.size = 0;
	for (size_t first = batch.start, count; first < batch.end; first += count) {
		const struct chosen *chosen = &printing->selection->functions.items[first];

		count = disassembler_starts_at_once(printing->lister->disassembler, chosen->image->isa)
				? 1
				: batch.end - first;
		make_together(printing, chosen, count, &json, worker);
	}
	printing->texts[index % printing->window] = text;
}

static bool write_batch(void *context, size_t index)
{
	struct printing *printing = context;

	printing->lister->code->progress->done++;
	return output_write(printing->output, &printing->texts[index % printing->window]);
}

static void print(struct printing *printing)
{
	const struct code_store *code = printing->lister->code;

	plan_batches(printing);
	printing->window = (size_t)BATCHES_A_THREAD * code->threads;
	progress_begin(code->progress, "listing functions", printing->batches.count);
	parallel_ordered(code->threads, printing->batches.count, printing->window, make_batch, write_batch,
			 printing);
	for (size_t i = 0; i < printing->window; i++)
		buffer_deinit(&printing->texts[i]);
	for (unsigned i = 0; i < code->threads; i++)
		arena_deinit(&printing->arenas[i]);
	vec_deinit(&printing->batches);
}

static void write_left_out(struct buffer *out, const struct selection *selection, uint64_t samples,
			   const char *why)
{
	if (samples)
		buffer_printf(out, "# Not listed: %" PRIu64 " samples (%.2f%%) %s.\n", samples,
			      percent_of((double)samples, (double)selection->all_samples), why);
}

void render_listings(struct output *output, struct lister *lister, const struct selection *selection,
		     struct row_options rows, const struct listing_style *style)
{
	render_counter_legend(&output->text, lister->profile);
	if (lister->skid_note)
		buffer_printf(&output->text, "# Skid: %s\n", lister->skid_note);
	print(&(struct printing){
		.output = output, .lister = lister, .selection = selection, .rows = rows, .style = style });
	write_left_out(&output->text, selection, selection->unlisted_samples,
		       "in code that has no symbol, or was not found");
	write_left_out(&output->text, selection, selection->hidden_samples,
		       "in functions under the percent limit");
}

void render_listings_json(struct json *json, struct output *output, struct lister *lister,
			  const struct selection *selection, struct percent_type percent)
{
	struct listing_style style = { .percent = percent };

	json_string(json, "percent_type", percent_type_name(percent));
	json_bool(json, "skid_corrected", lister->skid_note);
	json_count(json, "unlisted_samples", selection->unlisted_samples);
	json_count(json, "hidden_samples", selection->hidden_samples);
	json_begin_array(json, "functions");
	print(&(struct printing){ .output = output,
				  .lister = lister,
				  .selection = selection,
				  .style = &style,
				  .is_json = true });
	json_end_array(json);
}

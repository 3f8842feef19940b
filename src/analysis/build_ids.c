#include "analysis/build_ids.h"

struct sampled_modules {
	const struct machine *machine;
	unsigned threads;
	VEC(bool) by_worker[MAX_THREADS]; /* by module */
};

static int compare_ids(const void *left, const void *right)
{
	const struct recorded_build_id *a = left, *b = right;

	return strcmp(a->path, b->path) ?: memcmp(a->id.bytes, b->id.bytes, BUILD_ID_MAX);
}

static void sort_and_merge(struct build_ids *ids)
{
	size_t kept = 0;

	vec_sort(&ids->list, compare_ids);
	vec_for_each (entry, &ids->list)
		if (!kept || compare_ids(entry, &ids->list.items[kept - 1]))
			ids->list.items[kept++] = *entry;
	ids->list.count = kept;
}

void build_ids_listed(struct build_ids *ids, const struct header *header)
{
	*ids = (struct build_ids){ 0 };
	vec_for_each (entry, &header->build_ids)
		vec_push(&ids->list, *entry);
	sort_and_merge(ids);
}

static void begin_batch(void *context)
{
	struct sampled_modules *sampled = context;

	for (unsigned i = 0; i < sampled->threads; i++)
		while (sampled->by_worker[i].count < sampled->machine->modules.list.count)
			vec_push(&sampled->by_worker[i], false);
}

static void take(void *context, unsigned worker, struct located_sample *located)
{
	bool *is_sampled = ((struct sampled_modules *)context)->by_worker[worker].items;
	struct words chain = located->sample.chain;

	is_sampled[located->ip.module] = true;
	for (uint32_t i = 0; i < chain.count; i++)
		if (words_at(chain, i) < CHAIN_FIRST_MARKER)
			is_sampled[locator_code(located->locator, words_at(chain, i), MODE_UNKNOWN).module] =
				true;
}

struct error *build_ids_sampled(struct build_ids *ids, struct sample_source *source)
{
	struct sampled_modules sampled = { &source->machine, .threads = source->threads };
	const struct sample_consumer consumer = { &sampled, .begin_batch = begin_batch, .take = take };
	struct error *error = source_read(source, (struct consumers){ &consumer, 1 }, "reading");

	*ids = (struct build_ids){ 0 };
	for (unsigned i = 0; i < sampled.threads; i++) {
		for (size_t module = MODULE_UNKNOWN + 1; module < sampled.by_worker[i].count; module++) {
			const struct binary_request *request =
				&source->machine.modules.list.items[module].request;

			if (sampled.by_worker[i].items[module])
				vec_push(&ids->list,
					 (struct recorded_build_id){ request->image_path ?: request->path,
								     .id = request->build_id });
		}
		vec_deinit(&sampled.by_worker[i]);
	}
	sort_and_merge(ids);
	return error;
}

/* Images are paired in rounds. In each, an image has some keys, and those with a key in common are tried. */
#include "analysis/diff/image_pairs.h"

/* Binaries of different names are one program if they share this part of their functions. */
#define LEAST_LIKENESS 0.5

/* Of two binaries that are that alike, the lowest hashes of the functions' names nearly always overlap. */
enum { MOST_KEYS = 16, TRIED_FOR_A_KEY = 4, MOST_COMPARED = 4 };

enum round { BY_PATH_AND_ID, BY_PATH, BY_ID, BY_NAME, BY_FUNCTIONS, ROUNDS };

struct keyed {
	uint64_t key;
	VEC(struct image *) images;
	size_t taken; /* all before this are */
};

struct pairing {
	struct image_pairs *pairs;
	struct symbol_matcher *matcher;
	struct table by_key;
};

static size_t function_keys(struct image *image, uint64_t keys[MOST_KEYS])
{
	struct buffer stem = { 0 };
	size_t count = image->symbol_count, kept = 0;
	const struct symbol *symbols = image->symbols;
	uint64_t *hashes = xcalloc(count + 1, sizeof *hashes);

	for (size_t i = 0; i < count; i++) {
		stem.size = 0;
		symbol_stem(&stem, image, &symbols[i]);
		hashes[i] = symbols[i].is_nameless
				    ? UINT64_MAX
				    : hash_mix(hash_bytes(stem.data, stem.size), image->request.kind);
	}
	sort_by_key(hashes, count, sizeof *hashes);
	for (size_t i = 0; i < count && kept < MOST_KEYS && hashes[i] != UINT64_MAX; i++)
		if (!kept || keys[kept - 1] != hashes[i])
			keys[kept++] = hashes[i];
	free(hashes);
	buffer_deinit(&stem);
	return kept;
}

static size_t keys_of(struct image *image, enum round round, uint64_t keys[MOST_KEYS])
{
	struct build_id id = image_build_id(image);
	uint64_t of_id = hash_bytes(id.bytes, sizeof id.bytes), of_path = text_hash(image->request.path);

	switch (round) {
	case BY_PATH_AND_ID:
		/* The generations of one jitdump have no id but their numbers. */
		*keys = hash_mix(hash_mix(of_path, of_id), image->request.generation);
		return 1;
	case BY_PATH:
		*keys = of_path;
		return 1;
	case BY_ID:
		*keys = of_id;
		return id.size != 0;
	case BY_NAME:
		*keys = text_hash(image->name);
		return 1;
	default:
		return function_keys(image, keys);
	}
}

static bool is_taken(const struct pairing *pairing, const struct image *old)
{
	return pairing->pairs->of_old[old->index].pairs;
}

/* One path may stand for several images, so only the later rounds are one to one. */
static void index_old(struct pairing *pairing, const struct code_store *old, enum round round)
{
	uint64_t keys[MOST_KEYS];

	for (uint32_t module = 0; module < pairing->pairs->old_count; module++) {
		struct image *image = code_opened_image(old, module);
		size_t count = image && (round <= BY_PATH || !is_taken(pairing, image))
				       ? keys_of(image, round, keys)
				       : 0;

		for (size_t i = 0; i < count; i++) {
			struct keyed *keyed = table_insert(&pairing->by_key, &keys[i], NULL);

			vec_push(&keyed->images, image);
		}
	}
}

struct image_candidate {
	uint64_t other_keys; /* how many of the most that there can be it does not share */
	struct image *image;
};

typedef VEC(struct image_candidate) candidate_list;

static void add_candidate(candidate_list *candidates, struct image *image)
{
	vec_for_each (candidate, candidates) {
		if (candidate->image == image) {
			candidate->other_keys--;
			return;
		}
	}
	vec_push(candidates, (struct image_candidate){ MOST_KEYS - 1, image });
}

/* Those that share the most keys come first. */
static candidate_list candidates_for(struct pairing *pairing, struct image *new, enum round round)
{
	candidate_list candidates = { 0 };
	uint64_t keys[MOST_KEYS];
	size_t count = keys_of(new, round, keys);

	for (size_t i = 0; i < count; i++) {
		struct keyed *keyed = table_find(&pairing->by_key, &keys[i]);

		if (!keyed)
			continue;
		while (round > BY_PATH && keyed->taken < keyed->images.count &&
		       is_taken(pairing, keyed->images.items[keyed->taken]))
			keyed->taken++;
		for (size_t at = keyed->taken; at < MIN(keyed->images.count, keyed->taken + TRIED_FOR_A_KEY);
		     at++)
			if (round <= BY_PATH || !is_taken(pairing, keyed->images.items[at]))
				add_candidate(&candidates, keyed->images.items[at]);
	}
	vec_sort_by_key(&candidates);
	return candidates;
}

static struct image *find_old(struct pairing *pairing, struct image *new, enum round round)
{
	candidate_list candidates = candidates_for(pairing, new, round);
	struct image *found = candidates.count && round != BY_FUNCTIONS ? candidates.items[0].image : NULL;
	double best = 0;

	for (size_t i = 0; round == BY_FUNCTIONS && i < MIN(candidates.count, MOST_COMPARED) && best < 1;
	     i++) {
		double likeness = symbol_matcher_similarity(pairing->matcher, new, candidates.items[i].image);

		if (likeness >= LEAST_LIKENESS && likeness > best) {
			best = likeness;
			found = candidates.items[i].image;
		}
	}
	vec_deinit(&candidates);
	return found;
}

static void pair_with(struct image_pairs *pairs, struct image_pair *pair, struct image *old)
{
	struct build_id old_id = image_build_id(old), new_id = image_build_id(pair->new);
	struct old_image *paired = &pairs->of_old[old->index];

	pair->old = old;
	/* A kernel moves with each boot, and without its image that shows. */
	pair->is_same_build = build_id_matches(&old_id, &new_id) &&
			      (old->request.kind != BINARY_KERNEL ||
			       old->request.anchor_address == pair->new->request.anchor_address);
	pair->next_of_old = paired->pairs;
	paired->pairs = pair;
	paired->was_rebuilt |= !pair->is_same_build;
	paired->differs_in_names |= !old->symbol_count != !pair->new->symbol_count;
}

void image_pairs_init(struct image_pairs *pairs, const struct code_store *old, const struct code_store *new,
		      struct symbol_matcher *matcher)
{
	struct pairing pairing = { pairs, matcher, TABLE_OF(struct keyed, key) };
	size_t unpaired = 0;

	pairs->old_count = code_module_count(old);
	pairs->new_count = code_module_count(new);
	pairs->of_old = xcalloc(pairs->old_count, sizeof *pairs->of_old);
	pairs->of_new = xcalloc(pairs->new_count, sizeof *pairs->of_new);
	for (uint32_t module = 0; module < pairs->new_count; module++) {
		pairs->of_new[module].new = code_opened_image(new, module);
		unpaired += pairs->of_new[module].new != NULL;
	}
	for (enum round round = 0; round < ROUNDS && unpaired; round++) {
		index_old(&pairing, old, round);
		array_for_each (pair, pairs->of_new, pairs->new_count) {
			struct image *found =
				pair->new && !pair->old ? find_old(&pairing, pair->new, round) : NULL;

			if (found)
				pair_with(pairs, pair, found);
			unpaired -= found != NULL;
		}
		table_for_each (struct keyed, keyed, &pairing.by_key)
			vec_deinit(&keyed->images);
		table_clear(&pairing.by_key);
	}
	table_deinit(&pairing.by_key);
}

void image_pairs_deinit(struct image_pairs *pairs)
{
	free(pairs->of_new);
	free(pairs->of_old);
}

struct image_pair image_pairs_of_new(const struct image_pairs *pairs, struct image *new)
{
	return new->index < pairs->new_count && pairs->of_new[new->index].new == new
		       ? pairs->of_new[new->index]
		       : (struct image_pair){ .new = new };
}

struct old_image image_pairs_of_old(const struct image_pairs *pairs, const struct image *old)
{
	const struct image_pair *first =
		old->index < pairs->old_count ? pairs->of_old[old->index].pairs : NULL;

	return first && first->old == old ? pairs->of_old[old->index] : (struct old_image){ 0 };
}

#include "profile/count/values.h"

struct value_set_entry {
	uint64_t hash;
	const uint64_t *values;
};

void value_sets_init(struct value_sets *sets, const struct profile_spec *spec)
{
	*sets = (struct value_sets){ .spec = spec, .by_hash = TABLE_OF(struct value_set_entry, hash) };
	sets->taken = arena_array(&sets->arena, uint64_t, spec->value_words);
}

void value_sets_deinit(struct value_sets *sets)
{
	table_deinit(&sets->by_hash);
	arena_deinit(&sets->arena);
	vec_deinit(&sets->whole);
	free(sets->appended.data);
}

/* The sizes of what is appended come before it, so a shorter set is never read past its end. */
static inline bool are_equal(const uint64_t *a, const uint64_t *b, size_t count)
{
	size_t same = 0;

	while (same < count && a[same] == b[same])
		same++;
	return same == count;
}

const uint64_t *value_sets_keep(struct value_sets *sets, const uint64_t *values)
{
	size_t count = spec_words_of(sets->spec, values);
	struct value_set_entry *entry;

	if (!values)
		return NULL;
	if (!count || (sets->last && are_equal(sets->last, values, count)))
		return sets->last;
	uint64_t hash = hash_bytes(values, count * sizeof *values);
	while ((entry = table_insert(&sets->by_hash, &hash, NULL))->values &&
	       !are_equal(entry->values, values, count))
		hash++;
	if (!entry->values)
		entry->values = arena_copy(&sets->arena, values, count * sizeof *values);
	return sets->last = entry->values;
}

/* The taken set, followed by the bytes of the fields that append. Each of those is filled up with zeros. */
static const uint64_t *with_appended(struct value_sets *sets, const struct located_sample *sample)
{
	size_t count = sets->spec->value_words, position = 0;

	vec_reserve(&sets->whole, count);
	memcpy(sets->whole.items, sets->taken, count * sizeof(uint64_t));
	vec_for_each (field, &sets->spec->fields) {
		sets->appended.size = 0;
		if (field->append) {
			field->append(field, sample, &sets->appended);
			sets->whole.items[position] =
				(uint64_t)(count - position) << 32 | sets->appended.size;
		}
		if (sets->appended.size) {
			size_t words = align_up(sets->appended.size, sizeof(uint64_t)) / sizeof(uint64_t);

			vec_reserve(&sets->whole, count + words);
			sets->whole.items[count + words - 1] = 0;
			memcpy(sets->whole.items + count, sets->appended.data, sets->appended.size);
			count += words;
		}
		position += field_words(field);
	}
	return sets->whole.items;
}

const uint64_t *value_sets_take(struct value_sets *sets, const struct located_sample *sample,
				bool with_access)
{
	uint64_t *value = sets->taken;

	vec_for_each (field, &sets->spec->fields) {
		bool is_wanted = with_access || !field->is_of_access;

		if (field->compute) {
			memset(value, 0, field_words(field) * sizeof *value);
			if (is_wanted)
				field->compute(sample, value);
		} else if (!field->append) {
			*value = is_wanted ? field_number(field, sample) : 0;
		}
		if (field->quantum)
			*value -= *value % field->quantum;
		value += field_words(field);
	}
	return value_sets_keep(sets, sets->spec->last_appended ? with_appended(sets, sample) : sets->taken);
}

uint32_t *contexts_merge(struct table *into, const struct table *from, struct value_sets *sets)
{
	uint32_t *numbers = xcalloc(from->count, sizeof *numbers);

	for (size_t i = 0; i < from->count; i++) {
		struct sample_context context = *(const struct sample_context *)table_at(from, i);

		context.values = value_sets_keep(sets, context.values);
		numbers[i] = table_number(into, &context);
	}
	return numbers;
}

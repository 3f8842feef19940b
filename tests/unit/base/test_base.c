#include <inttypes.h>
#include <stdio.h>

#include "../unit.h"
#include "base/buffer.h"
#include "base/names.h"
#include "base/reader.h"
#include "base/sort.h"
#include "base/table.h"
#include "base/text.h"
#include "base/threads/parallel.h"

struct pair {
	uint64_t key, value;
};

static void batches_and_single_insertions_agree(UNUSED void **state)
{
	enum { KEYS = 700, ROUNDS = 200 };
	struct table table = TABLE_OF(struct pair, key);
	uint64_t expected[KEYS] = { 0 }, keys[TABLE_BATCH], seed = 1;
	void *entries[TABLE_BATCH];

	for (unsigned round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < TABLE_BATCH; i++)
			expected[keys[i] = random_next(&seed) % KEYS]++;
		table_insert_batch(&table, keys, sizeof *keys, sizeof *keys, TABLE_BATCH - 1, entries);
		for (size_t i = 0; i < TABLE_BATCH - 1; i++)
			((struct pair *)entries[i])->value++;
		((struct pair *)table_insert(&table, &keys[TABLE_BATCH - 1], NULL))->value++;
	}
	for (uint64_t key = 0; key < KEYS; key++) {
		const struct pair *pair = table_find(&table, &key);

		assert_int_equal(pair ? pair->value : 0, expected[key]);
	}
	table_deinit(&table);
}

static void sorting_is_stable(UNUSED void **state)
{
	struct pair pairs[3000];
	uint64_t seed = 2;

	for (size_t count = 0; count < ARRAY_SIZE(pairs); count = 2 * count + 1) {
		for (size_t i = 0; i < count; i++)
			pairs[i] = (struct pair){ random_next(&seed) & UINT64_C(0x8100000000010003), i };
		sort_by_key(pairs, count, sizeof *pairs);
		for (size_t i = 1; i < count; i++)
			assert_true(pairs[i - 1].key < pairs[i].key || (pairs[i - 1].key == pairs[i].key &&
									pairs[i - 1].value < pairs[i].value));
	}
}

static void integers_read_as_printf_writes_them(UNUSED void **state)
{
	struct buffer text = { 0 };
	char expected[128];

	for (uint64_t power = 1, digits = 1; digits <= 20; digits++, power *= 10) {
		const uint64_t values[] = { power - 1, power, power + 7, UINT64_MAX / power };

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			uint64_t value = values[i];

			text.size = 0;
			buffer_decimal(&text, value, 9);
			buffer_decimal(&text, value, -9);
			buffer_hex(&text, value, 9);
			buffer_hex_zeros(&text, value, 9);
			snprintf(expected, sizeof expected, "%9" PRIu64 "%-9" PRIu64 "%9" PRIx64 "%09" PRIx64,
				 value, value, value, value);
			assert_string_equal(buffer_string(&text), expected);
		}
	}
	buffer_deinit(&text);
}

static void hundredths_round_as_printf_does(UNUSED void **state)
{
	struct buffer text = { 0 };
	char expected[32];

	for (unsigned thousandths = 0; thousandths <= 100000; thousandths += 5) {
		text.size = 0;
		buffer_hundredths(&text, thousandths / 1000.0, 7);
		snprintf(expected, sizeof expected, "%7.2f", thousandths / 1000.0);
		assert_string_equal(buffer_string(&text), expected);
	}
	buffer_deinit(&text);
}

static void a_reader_fails_for_good_at_the_end(UNUSED void **state)
{
	static const uint8_t bytes[] = { 0x12, 0x34, 0xe5, 0x8e, 0x26, 0x7f, 'a', 'b' };
	struct reader in = reader_of((struct span){ bytes, sizeof bytes }, true);

	assert_int_equal(reader_u16(&in), 0x1234);
	assert_int_equal(reader_uleb(&in), 624485);
	assert_int_equal(reader_sleb(&in), -1);
	assert_false(in.failed);
	assert_string_equal(reader_string(&in), "");
	assert_true(in.failed);
	reader_seek(&in, 0);
	assert_int_equal(reader_array(&in, UINT64_MAX / 2 + 2, 2).size, 0);
}

static void equal_names_are_one_pointer(UNUSED void **state)
{
	struct names names = { 0 };
	const char *first = names_intern(&names, "main");

	assert_ptr_equal(names_intern_sized(&names, "maintain", 4), first);
	assert_ptr_not_equal(names_intern(&names, "mai"), first);
	assert_int_equal(text_distance("Kitten", "sitting"), 3);
	names_deinit(&names);
}

enum { JOBS = 500, WINDOW = 4, LAST_WANTED = 400 };

struct ring {
	size_t slots[WINDOW], finished;
	bool is_in_order;
};

static void fill_slot(void *context, size_t index, UNUSED unsigned worker)
{
	((struct ring *)context)->slots[index % WINDOW] = index;
}

static bool take_slot(void *context, size_t index)
{
	struct ring *ring = context;

	ring->is_in_order &= index == ring->finished++ && ring->slots[index % WINDOW] == index;
	return index < LAST_WANTED;
}

static void ordered_jobs_finish_in_order_and_stop_when_told(UNUSED void **state)
{
	struct ring ring = { .is_in_order = true };

	parallel_ordered(8, JOBS, WINDOW, fill_slot, take_slot, &ring);
	assert_true(ring.is_in_order);
	assert_int_equal(ring.finished, LAST_WANTED + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(batches_and_single_insertions_agree),
		cmocka_unit_test(sorting_is_stable),
		cmocka_unit_test(integers_read_as_printf_writes_them),
		cmocka_unit_test(hundredths_round_as_printf_does),
		cmocka_unit_test(a_reader_fails_for_good_at_the_end),
		cmocka_unit_test(equal_names_are_one_pointer),
		cmocka_unit_test(ordered_jobs_finish_in_order_and_stop_when_told),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

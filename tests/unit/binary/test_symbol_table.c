#include "../unit.h"

#include "binary/symbols/table.h"

static const struct binary_section text = { ".text", { 0x100, 0x1000 }, .is_code = true };

#define SYMBOL(first, size, name, ...) \
	{ \
		first, (first) + (size), .raw_name = name, __VA_ARGS__ \
	}

static void settle(struct symbol_table *table, const struct symbol *symbols, size_t count)
{
	*table = (struct symbol_table){ 0 };
	for (size_t i = 0; i < count; i++)
		vec_push(&table->symbols, symbols[i]);
	symbol_table_settle(table, &text, 1);
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_at(table, address);

	return symbol ? symbol->raw_name : "none";
}

static void test_alias_that_perf_shows(UNUSED void **state)
{
	/* In each pair the first wins, whichever is added first. */
	static const struct symbol pairs[][2] = {
		{ SYMBOL(0x100, 8, "a", .is_weak = true), SYMBOL(0x100, 0, "unsized") },
		{ SYMBOL(0x100, 8, "a", .is_local = true), SYMBOL(0x100, 8, "weak", .is_weak = true) },
		{ SYMBOL(0x100, 8, "__a"), SYMBOL(0x100, 8, "local", .is_local = true) },
		{ SYMBOL(0x100, 8, "_a"), SYMBOL(0x100, 8, "__longer") },
		{ SYMBOL(0x100, 8, "longer"), SYMBOL(0x100, 8, "a") },
		{ SYMBOL(0x100, 0, "a"), SYMBOL(0x100, 8, NULL, .is_nameless = true) },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(pairs); i++) {
		const struct symbol *pair = pairs[i / 2], both[] = { pair[i % 2], pair[1 - i % 2] };
		struct symbol_table table;

		settle(&table, both, 2);
		assert_int_equal(table.symbols.count, 1);
		assert_string_equal(name_at(&table, 0x104), pair[0].raw_name);
		symbol_table_deinit(&table);
	}
}

static void test_extents(UNUSED void **state)
{
	static const struct symbol symbols[] = {
		SYMBOL(0x100, 0x40, "whole"),
		SYMBOL(0x110, 0, "label"),
		SYMBOL(0x120, 8, NULL, .is_nameless = true),
		SYMBOL(0x200, 0x100, "outer"),
		SYMBOL(0x210, 0x10, "inner"),
		SYMBOL(0x400, 0, "unsized"),
		SYMBOL(0x500, 0x10, NULL, .is_nameless = true),
		SYMBOL(0x600, 0, "last"),
	};
	static const struct {
		uint64_t address;
		const char *name;
	} expected[] = {
		{ 0xff, "none" },     { 0x110, "whole" },      { 0x13f, "whole" }, { 0x140, "none" },
		{ 0x20f, "outer" },   { 0x21f, "inner" },      { 0x220, "outer" }, { 0x300, "none" },
		{ 0x4ff, "unsized" }, { 0x500, "func_0x500" }, { 0x510, "none" },  { 0xfff, "last" },
		{ 0x1000, "none" },
	};
	struct symbol_table table;

	settle(&table, symbols, ARRAY_SIZE(symbols));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(name_at(&table, expected[i].address), expected[i].name);
	symbol_table_deinit(&table);
}

static void test_any_symbols_settle_apart_and_lose_no_address(UNUSED void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 300; round++) {
		struct symbol symbols[12];
		struct symbol_table table;

		for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
			uint64_t start = 0x100 + random_next(&seed) % 64, size = random_next(&seed) % 16;

			symbols[i] = (struct symbol)SYMBOL(start, size, "name");
		}
		settle(&table, symbols, ARRAY_SIZE(symbols));
		vec_for_each (symbol, &table.symbols) {
			assert_true(symbol->start < symbol->end);
			assert_true(symbol == table.symbols.items || symbol[-1].end <= symbol->start);
		}
		for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
			for (uint64_t address = symbols[i].start; address < symbols[i].end; address++)
				assert_non_null(symbol_table_at(&table, address));
		symbol_table_deinit(&table);
	}
}

static void test_cold_parts_find_their_own_body(UNUSED void **state)
{
	static const struct symbol symbols[] = {
		SYMBOL(0x100, 8, "twin.cold", .is_local = true, .file = 1),
		SYMBOL(0x110, 8, "twin.cold", .is_local = true, .file = 2),
		SYMBOL(0x120, 8, "alias.cold.1", .is_local = true, .file = 1),
		SYMBOL(0x130, 8, "twin.cold", .is_local = true, .file = 3),
		SYMBOL(0x200, 8, "twin", .is_local = true, .file = 2),
		SYMBOL(0x210, 8, "twin", .is_local = true, .file = 1),
		SYMBOL(0x220, 8, "alias", .is_weak = true),
		SYMBOL(0x220, 8, "shown"),
	};
	static const struct {
		uint64_t asked, body, part;
	} expected[] = {
		{ 0x100, 0x210, 0x100 },
		{ 0x200, 0x200, 0x110 },
		{ 0x220, 0x220, 0x120 },
		{ 0x130, 0x130, 0 }, /* either twin might be its body */
	};
	struct symbol_table table;

	settle(&table, symbols, ARRAY_SIZE(symbols));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const struct symbol *parts[4];
		size_t count =
			symbol_table_parts(&table, symbol_table_at(&table, expected[i].asked), parts, 4);

		assert_int_equal(count, expected[i].part ? 2 : 1);
		assert_int_equal(parts[0]->start, expected[i].body);
		assert_int_equal(count > 1 ? parts[1]->start : 0, expected[i].part);
	}
	symbol_table_deinit(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_alias_that_perf_shows),
		cmocka_unit_test(test_extents),
		cmocka_unit_test(test_any_symbols_settle_apart_and_lose_no_address),
		cmocka_unit_test(test_cold_parts_find_their_own_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

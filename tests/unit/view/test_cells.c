#include <locale.h>

#include "../unit.h"

#include "render/text/grid.h"
#include "view/batches.h"

static void assert_printed(struct cells *cells, bool uses_colour, const char *expected)
{
	struct buffer out = { 0 };

	print_cells(&out, cells, uses_colour);
	assert_string_equal(buffer_string(&out), expected);
	assert_int_equal(cells->list.count, 0);
	buffer_deinit(&out);
}

static void test_each_cell_keeps_its_own_text(UNUSED void **state)
{
	struct cells cells = { 0 };

	buffer_text(cell_add(&cells, CELL_TEXT), "one");
	cell_add(&cells, CELL_TEXT);
	buffer_add(cell_add(&cells, CELL_SOURCE), "a\0b", 3);
	buffer_text(cell_add(&cells, CELL_TEXT), "dropped");
	cells_drop_last(&cells);
	assert_int_equal(cells.list.count, 3);
	assert_string_equal(cell_text(&cells, &cells.list.items[0]), "one");
	assert_string_equal(cell_text(&cells, &cells.list.items[1]), "");
	assert_int_equal(cell_span(&cells, &cells.list.items[2]).size, 3);
	assert_memory_equal(cell_text(&cells, &cells.list.items[2]), "a\0b", 4);
	cells_deinit(&cells);
}

static void test_numbers_stand_right_and_words_left(UNUSED void **state)
{
	struct cells cells = { 0 };

	word_percent(cell_add(&cells, CELL_SHARE, .width = 8), 5);
	buffer_text(cell_add(&cells, CELL_NAME, .width = 8, .gap = 2), "größe");
	buffer_text(cell_add(&cells, CELL_TEXT), "\033[2J");
	assert_printed(&cells, false, "   5.00%  größe   \\x1b[2J");
	cells_deinit(&cells);
}

static void test_colour_covers_the_text_and_not_the_padding(UNUSED void **state)
{
	struct cells cells = { 0 };

	buffer_text(cell_add(&cells, CELL_NUMBER, style_of_percent(HOT_PERCENT), .width = 3), "5");
	buffer_text(cell_add(&cells, CELL_NUMBER, style_of_percent(WARM_PERCENT), .gap = 1), "0.5");
	buffer_text(cell_add(&cells, CELL_NUMBER, style_of_percent(0.49), .gap = 1), "0.49");
	assert_printed(&cells, true, "  \033[31m5\033[m \033[32m0.5\033[m 0.49");
	cells_deinit(&cells);
}

static void fill_row(struct cells *cells, const struct cell_table *table, size_t row)
{
	const char *const *names = table->view;

	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "N", .title_number = 2), row * 1000, 0);
	buffer_text(cell_add(cells, CELL_NAME, .title = "Symbol"), row < table->count ? names[row] : "");
}

static void assert_grid(struct grid_style style, const char *expected)
{
	const char *const names[] = { "f", "pair<a,b>" };
	struct output output = { 0 };

	grid_print(&output, (struct cell_table){ fill_row, ARRAY_SIZE(names), names, NULL }, &style);
	assert_string_equal(buffer_string(&output.text), expected);
	buffer_deinit(&output.text);
}

static void test_a_table_is_as_wide_as_its_cells(UNUSED void **state)
{
	assert_grid((struct grid_style){ 0 },
		    "#  N/1  Symbol\n# ....  .........\n#\n     0  f\n  1000  pair<a,b>\n");
}

static void test_a_width_cuts_names_and_never_numbers(UNUSED void **state)
{
	assert_grid((struct grid_style){ .widths = "1,4", .is_quiet = true }, "     0  f\n  1000  pair\n");
}

static void test_a_separator_stands_in_no_cell(UNUSED void **state)
{
	assert_grid((struct grid_style){ .separator = "," }, "# N/1,Symbol\n0,f\n1000,pair<a.b>\n");
}

static uint64_t cost_of(UNUSED void *context, size_t item)
{
	return item % 3;
}

static void write_letters(UNUSED void *context, struct range items, struct buffer *out,
			  UNUSED unsigned worker)
{
	for (uint64_t i = items.start; i < items.end; i++)
		buffer_char(out, (char)('a' + i));
}

static bool take_until_m(void *context, const struct buffer *text)
{
	buffer_add(context, text->data, text->size);
	return !strchr(buffer_string(context), 'm');
}

static void test_batches_come_in_order_until_the_sink_is_full(UNUSED void **state)
{
	const struct batch_source letters = { NULL, 26, cost_of, 3, write_letters, NULL };

	for (unsigned threads = 1; threads <= 4; threads++) {
		for (int is_single = 0; is_single <= 1; is_single++) {
			const char *expected = is_single ? "abcdefghijklm" : "abcdefghijklmno";
			struct buffer taken = { 0 };
			struct text_sink sink = { take_until_m, &taken, is_single };

			assert_int_equal(batches_write(&letters, sink, threads), strlen(expected));
			assert_string_equal(buffer_string(&taken), expected);
			buffer_deinit(&taken);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_cell_keeps_its_own_text),
		cmocka_unit_test(test_numbers_stand_right_and_words_left),
		cmocka_unit_test(test_colour_covers_the_text_and_not_the_padding),
		cmocka_unit_test(test_a_table_is_as_wide_as_its_cells),
		cmocka_unit_test(test_a_width_cuts_names_and_never_numbers),
		cmocka_unit_test(test_a_separator_stands_in_no_cell),
		cmocka_unit_test(test_batches_come_in_order_until_the_sink_is_full),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "../samples/made_source.h"

#include "base/clock.h"
#include "view/report/report.h"

static const struct made_sample samples[] = {
	{ 0x10, 1, 10, 7 },
	{ 0x20, 2, 20, 8 },
	{ 0x10, SECOND, 30, 8 },
	{ 0x10, SECOND + 1, 40, 7 },
};

/* `expected` has each row's period and key cells, with a semicolon after it. */
static void assert_rows(struct report_options options, const char *expected, size_t hidden)
{
	struct made_source *made = made_source_create(samples, ARRAY_SIZE(samples), NULL);
	struct buffer text = { 0 };
	struct report_plan plan;
	struct report report;

	assert_null(report_plan_make(&plan, &options, &made->source.info));
	made_source_count(made, (struct count_request){ .spec = &plan.spec });
	report_build(&report, &made->code, &made->profile, &plan);
	assert_int_equal(report.tables.count, 1);
	vec_for_each (row, &report.tables.items->rows) {
		buffer_decimal(&text, (*row)->sums->self.period, 0);
		for (size_t key = 0; key < plan.keys.count; key++)
			buffer_printf(&text, " %s", (*row)->cells[key]);
		buffer_char(&text, ';');
	}
	assert_string_equal(buffer_string(&text), expected);
	assert_int_equal(report.tables.items->hidden_rows, hidden);
	buffer_deinit(&text);
	report_deinit(&report);
	report_plan_deinit(&plan);
	made_source_destroy(made);
}

static void test_rows_go_by_cost_and_then_by_their_keys(UNUSED void **state)
{
	assert_rows((struct report_options){ .sort = "sym" },
		    "80 [.] 0x0000000000000010;20 [.] 0x0000000000000020;", 0);
	assert_rows((struct report_options){ .sort = "comm" }, "50 :7;50 :8;", 0);
}

static void test_a_key_before_the_overhead_outranks_it(UNUSED void **state)
{
	assert_rows((struct report_options){ .sort = "time,overhead,comm" },
		    "20 0.000000 :8;10 0.000000 :7;40 1.000000 :7;30 1.000000 :8;", 0);
}

static void test_a_key_that_is_named_twice_is_one_column(UNUSED void **state)
{
	assert_rows((struct report_options){ .sort = "time,tim", .slices.quantum = UINT64_C(2) * SECOND },
		    "100 0.000000;", 0);
}

static void test_rows_under_the_limit_are_counted(UNUSED void **state)
{
	assert_rows((struct report_options){ .sort = "time,comm", .percent_limit = 30 },
		    "40 1.000000 :7;30 1.000000 :8;", 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rows_go_by_cost_and_then_by_their_keys),
		cmocka_unit_test(test_a_key_before_the_overhead_outranks_it),
		cmocka_unit_test(test_a_key_that_is_named_twice_is_one_column),
		cmocka_unit_test(test_rows_under_the_limit_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

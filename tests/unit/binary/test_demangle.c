#include "../unit.h"

#include "base/buffer.h"
#include "binary/symbols/demangle.h"

static void test_names(UNUSED void **state)
{
	static const struct {
		const char *mangled, *name, *in_full;
	} cases[] = {
		{ "_ZNK1n1A1fEi", "n::A::f", "n::A::f(int) const" },
		{ "_ZNK1n1A1fEi.cold", "n::A::f.cold", "n::A::f(int) const [clone .cold]" },
		{ "_Z2lvi.llvm.123", "lv", "lv(int) [clone .llvm.123]" },
		{ "_Z1fv@@LIB_1.0", "f@@LIB_1.0", "f()@@LIB_1.0" },
		{ "_ZN1r4main17h086b0cfd890a8ea9E", "r::main", "r::main::h086b0cfd890a8ea9" },
		{ "_ZN1r4main17h086b0cfd890a8ea9E.llvm.77", "r::main", "r::main::h086b0cfd890a8ea9" },
		{ "_RNvCs1_5crate4work.llvm.9", "crate::work", "crate[3]::work" },
		{ "_Z1fITk1CiEvT_.cold@V1", "f<int>.cold@V1", "void f<int>(int) [clone .cold]@V1" },
		{ "_ZNH1A1fERS_", "A::f", "A::f(this A&)" },
		{ "_D1m1fFiZv.part.0", "m.f", "m.f(int) [clone .part.0]" },
		{ "camlM__$2b$40_9", "M.+@_9", "M.+@_9" },
		{ "camlM$$$2b_9", "M.+_9", "M.+_9" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = demangle(cases[i].mangled, false), *in_full = demangle(cases[i].mangled, true);

		assert_string_equal(name, cases[i].name);
		assert_string_equal(in_full, cases[i].in_full);
		free(name);
		free(in_full);
	}
}

static void test_plain_names_are_left_alone(UNUSED void **state)
{
	static const char *const names[] = { "i",      "f", "Pc",	"main", "_Z",	    "_Reset",
					     "_Zebra", "",  "_DYNAMIC", "_D9",	"camlCase", "caml_alloc" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_null(demangle(names[i], true));
}

static void test_name_that_doubles_at_each_step_is_given_up(UNUSED void **state)
{
	struct buffer name = { 0 };

	buffer_text(&name, "_Z1f1pIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
		buffer_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
		if (*digit == '2') {
			char *still_short = demangle(buffer_string(&name), true);

			assert_non_null(still_short);
			free(still_short);
		}
	}
	assert_null(demangle(buffer_string(&name), true));
	buffer_deinit(&name);
}

static void test_name_that_nests_without_end_is_given_up(UNUSED void **state)
{
	static const char *const parts[][2] = { { "_Z1fITk1CiEv", "P" },
						{ "_Z1fITk1C", "J" },
						{ "_D1m1fF", "P" } };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct buffer name = { 0 };

		buffer_text(&name, parts[i][0]);
		buffer_repeat(&name, *parts[i][1], 1 << 20);
		buffer_text(&name, "iZv");
		assert_null(demangle(buffer_string(&name), true));
		buffer_deinit(&name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names),
		cmocka_unit_test(test_name_that_nests_without_end_is_given_up),
		cmocka_unit_test(test_plain_names_are_left_alone),
		cmocka_unit_test(test_name_that_doubles_at_each_step_is_given_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

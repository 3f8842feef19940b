#include "../unit.h"
#include "code/symbol_names.h"

static void template_arguments_give_way_from_the_inside(UNUSED void **state)
{
	static const struct {
		const char *name;
		size_t room;
		const char *fitted;
	} cases[] = {
		{ "map<string<char, traits<char> >, int>::find(int)", 48, NULL },
		{ "map<string<char, traits<char> >, int>::find(int)", 47,
		  "map<string<char, traits<...> >, int>::find(int)" },
		{ "map<string<char, traits<char> >, int>::find(int)", 40,
		  "map<string<...>, int>::find(int)" },
		{ "map<string<char, traits<char> >, int>::find(int)", 0, "map<...>::find(int)" },
		{ "box<int>::get", 0, NULL },
		{ "less<long int>::operator<(a)", 0, "less<...>::operator<(a)" },
		{ "run<&item::operator->, long>::go", 0, "run<...>::go" },
		{ "<Vec<(u32, u32)> as Drop>::drop", 0, "<Vec<...> as Drop>::drop" },
		{ "call<fn(u8) -> u64>::once", 0, "call<...>::once" },
		{ "unclosed<one, two", 0, "unclosed<..." },
	};
	struct buffer scratch = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(name_fitted(cases[i].name, cases[i].room, &scratch),
				    cases[i].fitted ? cases[i].fitted : cases[i].name);
	buffer_deinit(&scratch);
}

static void a_shortened_name_is_still_a_path(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "core::slice::<impl [T]>::get", "core::slice::<impl [T]>::get" },
		{ "core::num::<impl Ord for u8>::max::<u8>", "core::num::<impl Ord for u8>::max" },
		{ "app::sort::<u32>::{closure#0}", "app::sort::{closure#0}" },
		{ "<[T] as Index<I>>::index::<u8>", "<[T] as Index<I>>::index" },
		{ "call::<fn(u8) -> u8>::inner", "call::inner" },
		{ "std::less<int>::operator()", "std::less::operator()" },
		{ "std::vector<int>::operator[]", "std::vector::operator[]" },
		{ "std::operator<< <char>", "std::operator<<" },
		{ "box<int>::operator->", "box::operator->" },
		{ "main.Feed[go.shape.<-chan int]", "main.Feed" },
	};
	struct buffer scratch = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(name_shortened(cases[i][0], &scratch), cases[i][1]);
	buffer_deinit(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(template_arguments_give_way_from_the_inside),
					    cmocka_unit_test(a_shortened_name_is_still_a_path) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

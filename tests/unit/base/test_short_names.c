#include "../unit.h"

#include "base/naming/short_names.h"

#define GNU_STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define LLVM_STRING "std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >"

static void check(const char *name, const char *expected)
{
	struct buffer out = { 0 };

	buffer_text(&out, "x::");
	name_shorten(&out, name);
	assert_string_equal(buffer_string(&out) + strlen("x::"), expected);
	buffer_deinit(&out);
}

static void test_cxx_defaults_and_inline_namespaces_go(UNUSED void **state)
{
	check("class " GNU_STRING "* names[2]", "class std::string* names[2]");
	check(LLVM_STRING "::__rep", "std::string::__rep");
	check("std::basic_string_view<char16_t, std::char_traits<char16_t> >", "std::u16string_view");
	check("std::basic_ostream<wchar_t, std::char_traits<wchar_t> >", "std::wostream");
	check("std::basic_string<unsigned char, std::char_traits<unsigned char>, std::allocator<unsigned "
	      "char> >",
	      "std::basic_string<unsigned char>");
	check("std::map<" GNU_STRING ", N*, std::less<" GNU_STRING
	      " >, std::allocator<std::pair<const " GNU_STRING ", N*> > >",
	      "std::map<std::string, N*>");
	check("std::map<char const*, int, std::less<char const*>, std::allocator<std::pair<char const* "
	      "const, int> > >",
	      "std::map<char const*, int>");
	check("std::__1::map<N *const, int, std::__1::less<N *const>, std::__1::allocator<std::__1::pair<N "
	      "*const, int> > >",
	      "std::map<N *const, int>");
	check("std::priority_queue<int, std::vector<int, std::allocator<int> >, std::less<int> >",
	      "std::priority_queue<int>");
	check("std::unique_ptr<N [], std::default_delete<N []> >", "std::unique_ptr<N []>");
	check("std::__1::span<int, 18446744073709551615UL>", "std::span<int>");
	check("Pool<std::stack<int, std::deque<int, std::allocator<int> > > >", "Pool<std::stack<int>>");
	check("std::function<int(const " GNU_STRING "&, int)>",
	      "std::function<int(const std::string&, int)>");
	check("std::__1::__fs::filesystem::path", "std::filesystem::path");
	check("std::_Sp_counted_base<(__gnu_cxx::_Lock_policy)2>", "std::_Sp_counted_base<>");
	check("std::_Vector_base<N, std::allocator<N> >::_Vector_impl", "std::_Vector_base<N>::_Vector_impl");
	check("std::_Hashtable<int, int, std::allocator<int>, std::__detail::_Identity, std::equal_to<int>, "
	      "std::hash<int>, std::__detail::_Mod_range_hashing, std::__detail::_Default_ranged_hash, "
	      "std::__detail::_Prime_rehash_policy, std::__detail::_Hashtable_traits<false, true, true> >",
	      "std::_Hashtable<int, int>");
	check("std::mersenne_twister_engine<unsigned long, 32ul, 624ul, 397ul, 31ul, 2567483615ul, 11ul, "
	      "4294967295ul, 7ul, 2636928640ul, 15ul, 4022730752ul, 18ul, 1812433253ul>::operator()",
	      "std::mt19937::operator()");
	check("db::Name[abi:cxx11]", "db::Name");
	check("std::operator<< <std::vector<int, std::allocator<int> > >",
	      "std::operator<< <std::vector<int>>");
}

static void test_what_tells_types_apart_stays(UNUSED void **state)
{
	static const char *const names[] = {
		"std::vector<int, Arena<int> >",
		"std::vector<int, std::allocator<long> >",
		"std::set<int, std::less<int>, Arena<int> >",
		"std::map<char*, int, std::less<char*>, std::allocator<std::pair<const char*, int> > >",
		"std::_Deque_iterator<N, const N&, const N*>",
		"std::_Sp_counted_base<(__gnu_cxx::_Lock_policy)0>",
		"std::span<int, 1844>",
		"std::__debug::bitset<3>",
		"my::std::vector<int, std::allocator<int> >",
		"(anonymous namespace)::std::__1::list",
		"my::__cxx11::Box<Box<int> >",
		"app::alloc::vec::Vec<u8>",
		"alloc::vec::VecLike",
		"alloc::rc::Weak<u8>",
		"ns::Is<(1 > 2)>",
		"std::vector<int, std::allocator<int>",
		"a::b>>)(<",
	};

	array_for_each (name, names, ARRAY_SIZE(names))
		check(*name, *name);
	check("std::set<int, std::greater<int>, std::allocator<int> >", "std::set<int, std::greater<int>>");
}

static void test_rust(UNUSED void **state)
{
	check("struct alloc::vec::Vec<u8, alloc::alloc::Global>", "struct Vec<u8>");
	check("core::option::Option<alloc::boxed::Box<app::Node, alloc::alloc::Global>>::Some",
	      "Option<Box<app::Node>>::Some");
	check("std::collections::hash::map::HashMap<alloc::string::String, (u8, u8), "
	      "std::hash::random::RandomState, alloc::alloc::Global>",
	      "HashMap<String, (u8, u8)>");
	check("std::collections::hash::map::HashMap<u8, u8, fx::Hasher>", "HashMap<u8, u8, fx::Hasher>");
	check("alloc::vec::Vec<alloc::alloc::Global>", "Vec<alloc::alloc::Global>");
	check("&[alloc::vec::Vec<fn(u8, u8) -> u8, alloc::alloc::Global>]", "&[Vec<fn(u8, u8) -> u8>]");
	check("alloc::vec::Vec::<u8, alloc::alloc::Global>::push", "Vec::<u8>::push");
	check("<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "<Vec<T,A> as Drop>::drop");
}

static void test_names_without_end_are_copied(UNUSED void **state)
{
	static const char *const pieces[] = { "std::vector<", "a::b, ", "(", "std::map<a>::" };

	array_for_each (piece, pieces, ARRAY_SIZE(pieces)) {
		struct buffer name = { 0 };

		buffer_text(&name, "std::tuple<");
		for (int i = 0; i < 50000; i++)
			buffer_text(&name, *piece);
		buffer_char(&name, '>');
		check(buffer_string(&name), name.data);
		buffer_deinit(&name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cxx_defaults_and_inline_namespaces_go),
		cmocka_unit_test(test_what_tells_types_apart_stays),
		cmocka_unit_test(test_rust),
		cmocka_unit_test(test_names_without_end_are_copied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

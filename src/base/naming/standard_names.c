#include "base/naming/standard_names.h"

#include "base/text.h"

#define ALLOCATOR "std::allocator<$1>"
#define PAIR_ALLOCATOR "std::allocator<std::pair<%1, $2>>"
#define LOCK_POLICY "(__gnu_cxx::_Lock_policy)2|__gnu_cxx::_S_atomic"
#define KEY_EXTRACTOR "std::__detail::_Identity|std::__detail::_Select1st"
#define RANGE_HASHING "std::__detail::_Mod_range_hashing", "std::__detail::_Default_ranged_hash"
#define UNIQUE_KEYS "std::__detail::_Hashtable_traits<?, ?, true>"
#define GLOBAL "alloc::alloc::Global"
#define RANDOM_STATE "std::hash::random::RandomState|std::collections::hash::map::RandomState"

#define STREAMS \
	"std::basic_ios std::basic_streambuf std::basic_istream std::basic_ostream std::basic_iostream " \
	"std::basic_filebuf std::basic_ifstream std::basic_ofstream std::basic_fstream"
#define STRING_STREAMS \
	"std::basic_stringbuf std::basic_istringstream std::basic_ostringstream std::basic_stringstream"
#define STRINGS "std::basic_string std::basic_string_view"

static const struct template_defaults defaults[] = {
	/* What the C++ standard says. */
	{ "std::vector std::deque std::list std::forward_list", 1, { ALLOCATOR } },
	{ "std::basic_string " STRING_STREAMS, 1, { "std::char_traits<$1>", ALLOCATOR } },
	{ "std::basic_string_view std::istreambuf_iterator std::ostreambuf_iterator " STREAMS,
	  1,
	  { "std::char_traits<$1>" } },
	{ "std::set std::multiset", 1, { "std::less<$1>", ALLOCATOR } },
	{ "std::map std::multimap", 2, { "std::less<$1>", PAIR_ALLOCATOR } },
	{ "std::unordered_set std::unordered_multiset",
	  1,
	  { "std::hash<$1>", "std::equal_to<$1>", ALLOCATOR } },
	{ "std::unordered_map std::unordered_multimap",
	  2,
	  { "std::hash<$1>", "std::equal_to<$1>", PAIR_ALLOCATOR } },
	{ "std::stack std::queue", 1, { "std::deque<$1>" } },
	{ "std::priority_queue", 1, { "std::vector<$1>", "std::less<$1>" } },
	{ "std::unique_ptr", 1, { "std::default_delete<$1>" } },
	{ "std::span", 1, { "18446744073709551615" } },
	{ "std::chrono::duration", 1, { "std::ratio<1, 1>|std::ratio<1>" } },
	{ "std::basic_regex", 1, { "std::regex_traits<$1>" } },
	{ "std::match_results", 1, { "std::allocator<std::sub_match<$1>>" } },
	{ "std::num_get std::money_get std::time_get", 1, { "std::istreambuf_iterator<$1>" } },
	{ "std::num_put std::money_put std::time_put", 1, { "std::ostreambuf_iterator<$1>" } },

	/* libstdc++'s inner classes, with the arguments that they have in a container with defaults. */
	{ "std::_Vector_base std::_Deque_base std::_List_base std::_Fwd_list_base", 1, { ALLOCATOR } },
	{ "std::_Bvector_base", 0, { "std::allocator<bool>" } },
	{ "std::_Deque_iterator", 1, { "$1&", "$1*" } },
	{ "std::_Rb_tree",
	  2,
	  { "std::_Identity<$1>|std::_Select1st<$2>", "std::less<$1>", "std::allocator<$2>" } },
	{ "std::_Hashtable std::__detail::_Map_base std::__detail::_Insert std::__detail::_Insert_base",
	  2,
	  { "std::allocator<$2>", KEY_EXTRACTOR, "std::equal_to<$1>", "std::hash<$1>", RANGE_HASHING,
	    "std::__detail::_Prime_rehash_policy", UNIQUE_KEYS } },
	{ "std::__detail::_Hashtable_base",
	  2,
	  { KEY_EXTRACTOR, "std::equal_to<$1>", "std::hash<$1>", RANGE_HASHING, UNIQUE_KEYS } },
	{ "std::__detail::_Hash_code_base", 2, { KEY_EXTRACTOR, "std::hash<$1>", RANGE_HASHING, "?" } },
	{ "std::__uniq_ptr_impl std::__uniq_ptr_data", 1, { "std::default_delete<$1>", "?", "?" } },
	{ "std::__shared_ptr std::__weak_ptr std::__shared_ptr_access std::_Sp_counted_ptr",
	  1,
	  { LOCK_POLICY, "?", "?" } },
	{ "std::__shared_count std::__weak_count std::_Sp_counted_base std::_Mutex_base",
	  0,
	  { LOCK_POLICY } },
	{ "std::_Sp_counted_ptr_inplace", 2, { LOCK_POLICY } },
	{ "std::_Sp_counted_deleter", 2, { "std::allocator<void>", LOCK_POLICY } },
	{ "std::_Optional_base std::_Optional_payload", 1, { "?", "?", "?" } },
	{ "std::_Head_base", 2, { "?" } },

	/* libc++'s. */
	{ "std::__list_imp std::__forward_list_base std::__vector_base std::__deque_base std::__split_buffer",
	  1,
	  { ALLOCATOR } },
	{ "std::__list_node std::__list_node_base std::__list_iterator std::__list_const_iterator "
	  "std::__forward_list_node std::__tree_node std::__hash_node",
	  1,
	  { "void*" } },
	{ "std::__tree_node_base", 0, { "void*" } },
	{ "std::__tree", 1, { "std::less<$1>", ALLOCATOR } },
	{ "std::__hash_table", 1, { "std::hash<$1>", "std::equal_to<$1>", ALLOCATOR } },
	{ "std::__map_value_compare", 2, { "std::less<$1>", "?" } },
	{ "std::__unordered_map_hasher", 2, { "std::hash<$1>", "std::equal_to<$1>", "?" } },
	{ "std::__unordered_map_equal", 2, { "std::equal_to<$1>", "std::hash<$1>", "?" } },
	{ "std::__optional_destruct_base std::__optional_storage_base std::__optional_copy_base "
	  "std::__optional_move_base std::__optional_copy_assign_base std::__optional_move_assign_base",
	  1,
	  { "?" } },

	/* Rust's. */
	{ "Vec VecDeque Box Rc Arc BinaryHeap BTreeSet LinkedList alloc::rc::Weak alloc::sync::Weak "
	  "alloc::raw_vec::RawVec alloc::vec::into_iter::IntoIter alloc::vec::drain::Drain "
	  "alloc::collections::vec_deque::into_iter::IntoIter hashbrown::raw::RawTable "
	  "hashbrown::raw::RawIntoIter",
	  1,
	  { GLOBAL } },
	{ "BTreeMap alloc::collections::btree::map::IntoIter", 2, { GLOBAL } },
	{ "alloc::raw_vec::RawVecInner hashbrown::raw::RawTableInner", 0, { GLOBAL } },
	{ "HashMap", 2, { RANDOM_STATE, GLOBAL } },
	{ "HashSet", 1, { RANDOM_STATE, GLOBAL } },
	/* The crate's own default hasher is another. */
	{ "hashbrown::map::HashMap", 3, { GLOBAL } },
	{ "hashbrown::set::HashSet", 2, { GLOBAL } },
};

#define MT_32 "32, 624, 397, 31, 2567483615, 11, 4294967295, 7, 2636928640, 15, 4022730752, 18, 1812433253"
#define MT_64 \
	"64, 312, 156, 31, 13043109905998158313, 29, 6148914691236517205, 17, 8202884508482404352, 37, " \
	"18444473444759240704, 43, 6364136223846793005"

static const struct template_alias aliases[] = {
	{ STRINGS " " STREAMS " " STRING_STREAMS " std::basic_regex", "char", "std::*" },
	{ STRINGS " " STREAMS " " STRING_STREAMS " std::basic_regex", "wchar_t", "std::w*" },
	{ STRINGS, "char8_t", "std::u8*" },
	{ STRINGS, "char16_t", "std::u16*" },
	{ STRINGS, "char32_t", "std::u32*" },
	{ "std::mersenne_twister_engine", "unsigned long, " MT_32 "|long unsigned int, " MT_32,
	  "std::mt19937" },
	{ "std::mersenne_twister_engine", "unsigned long, " MT_64 "|long unsigned int, " MT_64,
	  "std::mt19937_64" },
};

/* No two end in the same word, but for one type that has moved between releases. */
static const char well_known_in_rust[] =
	"alloc::vec::Vec alloc::string::String alloc::boxed::Box alloc::rc::Rc alloc::sync::Arc "
	"alloc::borrow::Cow alloc::ffi::c_str::CString alloc::collections::vec_deque::VecDeque "
	"alloc::collections::binary_heap::BinaryHeap alloc::collections::linked_list::LinkedList "
	"alloc::collections::btree::map::BTreeMap alloc::collections::btree::set::BTreeSet "
	"core::option::Option core::result::Result core::cell::Cell core::cell::RefCell "
	"core::cell::UnsafeCell core::cell::once::OnceCell core::pin::Pin core::marker::PhantomData "
	"core::ptr::non_null::NonNull core::mem::maybe_uninit::MaybeUninit "
	"core::mem::manually_drop::ManuallyDrop core::num::nonzero::NonZero core::num::wrapping::Wrapping "
	"core::ops::range::Range core::ops::range::RangeInclusive core::cmp::Reverse core::time::Duration "
	"core::ffi::c_str::CStr core::sync::atomic::Atomic core::sync::atomic::AtomicBool "
	"core::sync::atomic::AtomicPtr core::sync::atomic::AtomicUsize core::sync::atomic::AtomicIsize "
	"core::sync::atomic::AtomicU8 core::sync::atomic::AtomicU16 core::sync::atomic::AtomicU32 "
	"core::sync::atomic::AtomicU64 core::sync::atomic::AtomicI8 core::sync::atomic::AtomicI16 "
	"core::sync::atomic::AtomicI32 core::sync::atomic::AtomicI64 "
	"std::collections::hash::map::HashMap std::collections::hash::set::HashSet "
	"std::sync::mutex::Mutex std::sync::poison::mutex::Mutex std::sync::rwlock::RwLock "
	"std::sync::poison::rwlock::RwLock std::sync::condvar::Condvar std::sync::poison::condvar::Condvar "
	"std::sync::once_lock::OnceLock std::path::Path std::path::PathBuf std::ffi::os_str::OsStr "
	"std::ffi::os_str::OsString std::time::Instant std::fs::File "
	"std::io::buffered::bufreader::BufReader std::io::buffered::bufwriter::BufWriter "
	/* Traits, as in `<T as Drop>::drop` and `dyn Fn()`. */
	"core::ops::drop::Drop core::clone::Clone core::default::Default core::marker::Send "
	"core::marker::Sync "
	"core::ops::function::Fn core::ops::function::FnMut core::ops::function::FnOnce "
	"core::ops::deref::Deref core::ops::deref::DerefMut core::ops::index::Index "
	"core::ops::index::IndexMut "
	"core::cmp::PartialEq core::cmp::PartialOrd core::cmp::Ord core::convert::From core::convert::Into "
	"core::iter::traits::iterator::Iterator core::iter::traits::collect::IntoIterator "
	"core::iter::traits::collect::FromIterator core::iter::traits::collect::Extend "
	"core::future::future::Future";

static bool is_among(const char *names, const char *name, size_t length)
{
	return text_word_number(names, name, length) >= 0;
}

const struct template_defaults *template_defaults_of(const char *name, size_t length)
{
	array_for_each (row, defaults, ARRAY_SIZE(defaults))
		if (is_among(row->names, name, length))
			return row;
	return NULL;
}

const struct template_alias *template_alias_after(const struct template_alias *previous, const char *name,
						  size_t length)
{
	for (const struct template_alias *row = previous ? previous + 1 : aliases;
	     row < aliases + ARRAY_SIZE(aliases); row++)
		if (is_among(row->names, name, length))
			return row;
	return NULL;
}

bool is_inline_namespace(const char *name, size_t length)
{
	/* Not std::__debug, whose containers are made of the plain ones. */
	return is_among("std::__cxx11 std::__1 std::__2 std::__8 std::__ndk1 std::__Cr std::__fs std::_V2 "
			"std::__n4861 std::chrono::_V2 std::filesystem::__cxx11 __gnu_cxx::__8",
			name, length);
}

bool is_well_known_rust_path(const char *name, size_t length)
{
	return is_among(well_known_in_rust, name, length);
}

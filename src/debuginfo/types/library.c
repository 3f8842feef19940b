#include "debuginfo/types/library.h"

#include "base/naming/brief_names.h"
#include "base/patterns.h"
#include "base/text.h"

bool type_is_of_library(const struct type *type)
{
	static const char *const of_c[] = { "std::*", "__gnu_cxx::*", "pthread_*_t", "__pthread_*" };
	static const char *const of_rust[] = { "std::*", "core::*", "alloc::*", "hashbrown::*",
					       "&*",	 "(*",	    "[*]*" };
	static const char *const of_fortran[] = { "* descriptor", "__*" };
	const char *name = type_name_without_keyword(type->name);

	if (!name)
		return false;
	if (type->language == LANGUAGE_FORTRAN)
		return text_matches_any(name, of_fortran, ARRAY_SIZE(of_fortran));
	if (type->language == LANGUAGE_RUST)
		return text_matches_any(name, of_rust, ARRAY_SIZE(of_rust));
	/* The units that dwz makes name no language. */
	return text_matches_any(name, of_c, ARRAY_SIZE(of_c));
}

bool type_is_simd(const struct type *type)
{
	static const char *const names[] = { "struct core::core_arch::*", "struct hashbrown::*::Group" };

	return type->name && text_matches_any(type->name, names, ARRAY_SIZE(names));
}

const struct type *library_unwrap_number(const struct type *type)
{
	const struct type *inner = type;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type_is_aggregate(inner); depth++) {
		const struct member *member = type_member_at(inner, 0);

		if (!member || !member->is_wrapped)
			return type;
		inner = member->type->bare;
	}
	return inner->kind == TYPE_INTEGER || inner->kind == TYPE_FLOAT ? inner : type;
}

bool library_is_short_string(const struct type *type)
{
	return text_ends_with(type->name, ">::__rep");
}

#define LENGTH \
	{ \
		true, .part = "length" \
	}
#define CAPACITY \
	{ \
		true, .part = "capacity" \
	}
#define COUNT \
	{ \
		true, .part = PART_COUNT \
	}
#define NODE \
	{ \
		true, .part = PART_NODE \
	}
#define ELEMENT \
	{ \
		true, true, .part = PART_NODE \
	}
#define HIDDEN \
	{ \
		.is_hidden = true \
	}
#define POINTS(word, to) \
	{ \
		true, .part = (word), .link = (to) \
	}
#define POINTER POINTS("pointer", LINK_ELEMENTS)

/* Names are separated by spaces. A type goes by the last part of its name, and NULL stands for any. */
static const struct known_members {
	const char *types, *members;
	struct member_meaning meaning;
} of_cxx[] = {
	/* libstdc++ */
	{ "_Vector_impl_data _Vector_impl", "_M_start", POINTER },
	{ "_Vector_impl_data _Vector_impl", "_M_finish", POINTS("length", LINK_ELEMENTS) },
	{ NULL, "_M_end_of_storage", POINTS("capacity", LINK_ELEMENTS) },
	{ "_Alloc_hider _Bit_iterator_base basic_string_view span", "_M_p _M_str _M_ptr", POINTER },
	{ NULL, "_M_string_length _M_len _M_extent_value _M_node_count _M_element_count", LENGTH },
	{ NULL, "_M_allocated_capacity _M_bucket_count _M_map_size", CAPACITY },
	{ "_Deque_iterator", "_M_cur _M_first _M_last", POINTS("position", LINK_ELEMENTS) },
	{ "_Deque_iterator _Deque_impl_data _Deque_impl", "_M_node _M_map", POINTS("blocks", LINK_BLOCKS) },
	{ "_List_node_header", "_M_size", LENGTH },
	{ NULL, "_M_next _M_prev _M_parent _M_left _M_right _M_color _M_nxt _M_hash_code _M_single_bucket", NODE },
	{ "_List_node _Fwd_list_node _Rb_tree_node _Hash_node_value_base", "_M_storage", ELEMENT },
	{ NULL, "_M_buckets", POINTS("buckets", LINK_BUCKETS) },
	{ NULL, "_M_pi __cntrl_", POINTS(NULL, LINK_COUNTS) },
	{ NULL, "_M_use_count _M_weak_count", COUNT },
	/* libc++ */
	{ "vector __vector_base", "__begin_", POINTER },
	{ "vector __vector_base", "__end_", POINTS("length", LINK_ELEMENTS) },
	{ "vector __vector_base", "__end_cap_ __cap_", POINTS("capacity", LINK_ELEMENTS) },
	{ "__long basic_string_view span", "__data_", POINTER },
	{ "__long", "__cap_", CAPACITY },
	{ NULL, "__size_ __size_alloc_ __pair3_ __p2_", LENGTH },
	{ "deque __deque_base", "__map_", POINTS("blocks", LINK_BLOCKS) },
	{ "deque __deque_base", "__start_", POINTS("position", LINK_PLAIN) },
	{ NULL, "__next_ __prev_ __parent_ __left_ __right_ __is_black_ __hash_ __begin_node_", NODE },
	{ "__list_node __forward_list_node __tree_node __hash_node", "__value_", ELEMENT },
	{ NULL, "__bucket_list_", POINTS("buckets", LINK_BUCKETS) },
	{ NULL, "__shared_owners_ __shared_weak_owners_", COUNT },
	{ "stack queue priority_queue", "c", HIDDEN },
}, of_rust[] = {
	{ NULL, "data_ptr", POINTER },
	{ "RawVec RawVecInner", "ptr", POINTER },
	{ "RawVec RawVecInner", "cap", CAPACITY },
	{ "Vec VecDeque LinkedList", "len", LENGTH },
	{ NULL, "length", LENGTH },
	{ "VecDeque", "head", POINTS("position", LINK_PLAIN) },
	{ "RawTableInner", "ctrl", POINTS("pointer", LINK_TABLE) },
	{ "RawTableInner", "items", LENGTH },
	{ "RawTableInner", "bucket_mask growth_left", CAPACITY },
	{ "HashMap", "hash_builder", POINTS("hasher", LINK_PLAIN) },
	{ "RefCell", "borrow", POINTS("borrow flag", LINK_PLAIN) },
	{ "RandomState", "k0 k1", HIDDEN },
	{ "RcBox RcInner ArcInner", "strong weak", COUNT },
	{ "LeafNode InternalNode Node LinkedList", "parent parent_idx len edges next prev head tail", NODE },
	{ "NodeRef", "node", NODE },
	{ "LeafNode Node", "element", ELEMENT },
	{ "LeafNode", "keys vals", { false, true, .part = PART_NODE } },
	{ "Vec VecDeque HashMap HashSet RawTable BTreeMap InternalNode", "buf table map root data", HIDDEN },
	{ "RcBox RcInner ArcInner RefCell Mutex RwLock", "value data", HIDDEN },
	{ "Option Some Ok Err Borrowed Owned", "Some __0", HIDDEN },
}, of_fortran[] = {
	{ NULL, "data", POINTER },
};

static const struct known_members *find_member(const struct known_members *table, size_t count,
					       const struct type *owner, const char *member)
{
	array_for_each (known, table, count) {
		if (!text_has_word(known->members, member))
			continue;
		struct span own = name_last_part(type_name_without_keyword(owner->name));

		if (!known->types || text_word_number(known->types, (const char *)own.data, own.size) >= 0)
			return known;
	}
	return NULL;
}

struct member_meaning library_member_meaning(const struct type *owner, const struct member *member)
{
	const char *name = member->name;
	bool is_rust = owner->language == LANGUAGE_RUST;
	const struct known_members *known;

	if (!name)
		return (struct member_meaning)HIDDEN;
	if (is_rust)
		known = find_member(of_rust, ARRAY_SIZE(of_rust), owner, name);
	else if (owner->language == LANGUAGE_FORTRAN)
		known = find_member(of_fortran, ARRAY_SIZE(of_fortran), owner, name);
	else
		known = find_member(of_cxx, ARRAY_SIZE(of_cxx), owner, name);
	if (known)
		return known->meaning;
	/* C++ reserves such names for its library. */
	return (struct member_meaning){ .is_hidden = is_rust ? member->is_wrapped : *name == '_' };
}

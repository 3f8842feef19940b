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

/*
 * Names are separated by spaces. A type goes by the last part of its name, and NULL stands for any. A member
 * with no part only leads on to others.
 */
static const struct known_members {
	const char *types, *members;
	const char *part;
	enum container_link link;
	bool is_element;
} of_cxx[] = {
	/* libstdc++ */
	{ "_Vector_impl_data _Vector_impl", "_M_start", "pointer", .link = LINK_ELEMENTS },
	{ "_Vector_impl_data _Vector_impl", "_M_finish", "length", .link = LINK_ELEMENTS },
	{ NULL, "_M_end_of_storage", "capacity", .link = LINK_ELEMENTS },
	{ "_Alloc_hider _Bit_iterator_base basic_string_view span", "_M_p _M_str _M_ptr", "pointer", .link = LINK_ELEMENTS },
	{ NULL, "_M_string_length _M_len _M_extent_value _M_node_count _M_element_count", .part = "length" },
	{ NULL, "_M_allocated_capacity _M_bucket_count _M_map_size", .part = "capacity" },
	{ "_Deque_iterator", "_M_cur _M_first _M_last", "position", .link = LINK_ELEMENTS },
	{ "_Deque_iterator _Deque_impl_data _Deque_impl", "_M_node _M_map", "blocks", .link = LINK_BLOCKS },
	{ "_List_node_header", "_M_size", .part = "length" },
	{ NULL, "_M_next _M_prev _M_parent _M_left _M_right _M_color _M_nxt _M_hash_code _M_single_bucket", .part = PART_NODE },
	{ "_List_node _Fwd_list_node _Rb_tree_node _Hash_node_value_base", "_M_storage", PART_NODE, .is_element = true },
	{ NULL, "_M_buckets", "buckets", .link = LINK_BUCKETS },
	{ NULL, "_M_pi __cntrl_", NULL, .link = LINK_COUNTS },
	{ NULL, "_M_use_count _M_weak_count", .part = PART_COUNT },
	/* libc++ */
	{ "vector __vector_base", "__begin_", "pointer", .link = LINK_ELEMENTS },
	{ "vector __vector_base", "__end_", "length", .link = LINK_ELEMENTS },
	{ "vector __vector_base", "__end_cap_ __cap_", "capacity", .link = LINK_ELEMENTS },
	{ "__long basic_string_view span", "__data_", "pointer", .link = LINK_ELEMENTS },
	{ "__long", "__cap_", .part = "capacity" },
	{ NULL, "__size_ __size_alloc_ __pair3_ __p2_", .part = "length" },
	{ "deque __deque_base", "__map_", "blocks", .link = LINK_BLOCKS },
	{ "deque __deque_base", "__start_", .part = "position" },
	{ NULL, "__next_ __prev_ __parent_ __left_ __right_ __is_black_ __hash_ __begin_node_", .part = PART_NODE },
	{ "__list_node __forward_list_node __tree_node __hash_node", "__value_", PART_NODE, .is_element = true },
	{ NULL, "__bucket_list_", "buckets", .link = LINK_BUCKETS },
	{ NULL, "__shared_owners_ __shared_weak_owners_", .part = PART_COUNT },
	{ "stack queue priority_queue", "c", .part = NULL },
}, of_rust[] = {
	{ NULL, "data_ptr", "pointer", .link = LINK_ELEMENTS },
	{ "RawVec RawVecInner", "ptr", "pointer", .link = LINK_ELEMENTS },
	{ "RawVec RawVecInner", "cap", .part = "capacity" },
	{ "Vec VecDeque LinkedList", "len", .part = "length" },
	{ NULL, "length", .part = "length" },
	{ "VecDeque", "head", .part = "position" },
	{ "RawTableInner", "ctrl", "pointer", .link = LINK_TABLE },
	{ "RawTableInner", "items", .part = "length" },
	{ "RawTableInner", "bucket_mask growth_left", .part = "capacity" },
	{ "HashMap", "hash_builder", .part = "hasher" },
	{ "RefCell", "borrow", .part = "borrow flag" },
	{ "RandomState", "k0 k1", .part = NULL },
	{ "RcBox RcInner ArcInner", "strong weak", .part = PART_COUNT },
	{ "LeafNode InternalNode Node LinkedList", "parent parent_idx len edges next prev head tail", .part = PART_NODE },
	{ "NodeRef", "node", .part = PART_NODE },
	{ "LeafNode Node", "element keys vals", PART_NODE, .is_element = true },
	{ "Vec VecDeque HashMap HashSet RawTable BTreeMap InternalNode", "buf table map root data", .part = NULL },
	{ "RcBox RcInner ArcInner RefCell Mutex RwLock", "value data", .part = NULL },
	{ "Option Some Ok Err Borrowed Owned", "Some __0", .part = NULL },
}, of_fortran[] = {
	{ NULL, "data", "pointer", .link = LINK_ELEMENTS },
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
		return (struct member_meaning){ .is_hidden = true };
	if (is_rust)
		known = find_member(of_rust, ARRAY_SIZE(of_rust), owner, name);
	else if (owner->language == LANGUAGE_FORTRAN)
		known = find_member(of_fortran, ARRAY_SIZE(of_fortran), owner, name);
	else
		known = find_member(of_cxx, ARRAY_SIZE(of_cxx), owner, name);
	/* A B-tree keeps the two halves of its elements apart, so those keep their names. */
	if (known)
		return (struct member_meaning){ !text_has_word("keys vals", name), known->is_element,
						known->part, known->link };
	/* C++ reserves such names for its library. */
	return (struct member_meaning){ .is_hidden = is_rust ? member->is_wrapped : *name == '_' };
}

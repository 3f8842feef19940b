#include "debuginfo/types/containers.h"

#include "base/text.h"

enum { DEEPEST_POINTER = 6 };

/* Room for one element, in the nodes of std::list, std::map and std::unordered_map, and in make_shared's. */
static bool is_room(const struct type *type)
{
	return text_starts_with(type->name, "struct __gnu_cxx::__aligned_membuf<") ||
	       text_starts_with(type->name, "struct __gnu_cxx::__aligned_buffer<");
}

/* What Vec, VecDeque and BinaryHeap have. Since Rust 1.82 it points to bytes. */
static bool is_pointer_to_elements(const struct type *type)
{
	return text_starts_with(type->name, "struct alloc::raw_vec::RawVec<");
}

bool container_is_node(const struct type *type)
{
	static const char *const of_rust[] = { "alloc::collections::btree::node::LeafNode<",
					       "alloc::collections::btree::node::InternalNode<",
					       "alloc::collections::linked_list::Node<" };
	const char *name = type->name ? type_name_without_keyword(type->name) : "";
	const char *word = text_starts_with(name, "std::") ? strstr(name, "_node") : NULL;

	if (type->language == LANGUAGE_RUST)
		return text_any(text_starts_with, name, of_rust);
	return word && word < strchrnul(name, '<');
}

bool container_hides_elements(const struct type *type)
{
	return type->name && (is_room(type) || is_pointer_to_elements(type));
}

static const struct type *pointing_to(const struct type *type, const struct type *element, unsigned depth,
				      struct arena *arena);

/* The pointer lies in several wrappers, which all vectors share, so each is copied. */
static void redirect_members(struct type *type, const struct type *element, unsigned depth,
			     struct arena *arena)
{
	struct member *members = arena_copy(arena, type->members, type->member_count * sizeof *members);

	type->members = members;
	array_for_each (member, members, type->member_count) {
		if (member->name && (text_equal(member->name, "inner") || text_equal(member->name, "ptr") ||
				     text_equal(member->name, "pointer"))) {
			member->type = pointing_to(member->type, element, depth + 1, arena);
			return;
		}
	}
}

static const struct type *pointing_to(const struct type *type, const struct type *element, unsigned depth,
				      struct arena *arena)
{
	/* Reading another container's members would come back here, as often as damaged data likes. */
	if (depth > DEEPEST_POINTER || container_hides_elements(type) ||
	    !(type->kind == TYPE_POINTER || (type->kind == TYPE_STRUCT && type_members(type))))
		return type;
	struct type *copy = arena_copy(arena, type, sizeof *type);

	copy->bare = copy;
	copy->is_complete = false;
	copy->is_loaded = true;
	if (type->kind == TYPE_POINTER)
		copy->target = element;
	else
		redirect_members(copy, element, depth, arena);
	return copy;
}

void container_show_elements(struct type *type, const struct type *element, struct arena *arena)
{
	if (is_pointer_to_elements(type)) {
		redirect_members(type, element, 0, arena);
	} else if (element->size == type->size) {
		type->members = arena_copy(arena, &(struct member){ .type = element }, sizeof *type->members);
		type->member_count = 1;
	}
}

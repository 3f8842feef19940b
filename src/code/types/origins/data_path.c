#include "code/types/origins/data_path.h"

const char *path_texts_take(struct path_texts *texts)
{
	size_t size = texts->scratch.size;

	texts->scratch.size = 0;
	return size ? names_intern_sized(&texts->names, texts->scratch.data, size) : NULL;
}

void path_texts_deinit(struct path_texts *texts)
{
	names_deinit(&texts->names);
	buffer_deinit(&texts->scratch);
}

static void add_steps(struct buffer *out, const struct data_path *path)
{
	buffer_text(out, path->members ? path->members : "");
	if (path->part)
		buffer_printf(out, " (%s)", path->part);
}

static bool starts_in_node(const struct data_path *path)
{
	return path->members ? text_starts_with(path->members, " (" PART_NODE ")")
			     : path_is_part(path, PART_NODE);
}

struct data_path path_append(struct path_texts *texts, struct data_path outer, const struct data_path *inner)
{
	outer.link = inner->link;
	if (!path_has_steps(inner))
		return outer;
	if (outer.kind == ROOT_ANY)
		return (struct data_path){ 0 };
	if (path_is_part(&outer, PART_NODE) && starts_in_node(inner))
		outer.part = NULL;
	add_steps(&texts->scratch, &outer);
	buffer_text(&texts->scratch, inner->members ? inner->members : "");
	outer.members = path_texts_take(texts);
	outer.part = inner->part;
	return outer;
}

struct data_path path_inside_object(struct path_texts *texts, struct data_path object,
				    const struct member_path *inside)
{
	if (inside->own.kind && (object.is_loose || object.kind == ROOT_LIBRARY_TYPE ||
				 object.kind == ROOT_LIBRARY_VARIABLE || path_is_useless(&object)))
		return inside->own;
	return path_append(texts, object, &inside->steps);
}

/* A union may hold pointers to several types. NULL for `void *`. */
static const struct type *likeliest_target(const struct pointers_found *pointers, struct pointee pointee)
{
	const struct type *best = NULL;

	array_for_each (each, pointers->targets, pointers->count) {
		const struct type *target = library_unwrap_number(type_element(*each));

		if (!best || (pointee.type && type_same(target, pointee.type)))
			best = target;
	}
	return best;
}

struct data_path path_through_pointer(struct path_texts *texts, struct data_path path,
				      const struct pointers_found *pointers, struct pointee pointee)
{
	const struct type *target = likeliest_target(pointers, pointee);
	bool is_to_struct = target && type_is_aggregate(target);
	bool is_other_type = target && pointee.type && !type_same(target, pointee.type);
	struct data_path step = { .members = "[]" };

	path.is_loose = false;
	if (path.link == LINK_BUCKETS || path.link == LINK_BLOCKS) {
		path.link = path.link == LINK_BLOCKS ? LINK_ELEMENTS : LINK_PLAIN;
		return path;
	}
	if ((is_to_struct && container_is_node(target)) || path_is_part(&path, "buckets") ||
	    pointee_is_node(pointee)) {
		step = (struct data_path){ .part = PART_NODE };
	} else if (path.link == LINK_TABLE && !pointee.is_before) {
		step = (struct data_path){ .part = "control bytes" };
	} else if (path.link == LINK_COUNTS) {
		path.is_loose = true;
		step = (struct data_path){ .part = pointee_is_aggregate(pointee) ? NULL : PART_COUNT };
	} else if (path.link == LINK_PLAIN && pointee_is_aggregate(pointee)) {
		path.is_loose = !pointee.is_element || is_other_type;
		step.members = path.is_loose ? NULL : step.members;
	} else if ((path.link == LINK_PLAIN && is_to_struct) ||
		   (path.link == LINK_ELEMENTS && pointee_is_aggregate(pointee) && is_other_type)) {
		/* It lies somewhere behind what the pointer is to. */
		return path_of_kind(ROOT_NONE);
	}
	path.part = NULL;
	return path_append(texts, path, &step);
}

static bool same_part(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

struct data_path path_merge(struct data_path a, struct data_path b)
{
	if (a.kind == ROOT_ANY || b.kind == ROOT_ANY)
		return a.kind == ROOT_ANY ? b : a;
	/* The views of two parameters have one name, and two origins. */
	if (a.kind == ROOT_TYPE && (a.parameter != b.parameter || a.sought.offset != b.sought.offset)) {
		a = path_without_parameter(a);
		b = path_without_parameter(b);
	}
	if (a.kind != b.kind || a.root != b.root || a.function != b.function || a.members != b.members ||
	    !same_part(a.part, b.part) || a.parameter != b.parameter)
		return (struct data_path){ 0 };
	a.sought.is_element |= b.sought.is_element;
	a.is_loose |= b.is_loose;
	return a;
}

void path_format(struct buffer *out, const struct data_path *path, enum name_detail detail)
{
	assert(path->root);
	if (path->function)
		buffer_printf(out, *path->root == '*' && path->members ? "(%s)" : "%s", path->root);
	else
		name_add_in_detail(out, path->root,
				   path->kind == ROOT_LIBRARY_TYPE ? MAX(detail, DETAIL_BOTH) : detail);
	add_steps(out, path);
	if (!path->function)
		return;
	buffer_text(out, " in ");
	name_add_in_detail(out, path->function, path->kind == ROOT_LIBRARY_VARIABLE ? DETAIL_FULL : detail);
}

const char *path_text(const struct data_path *path, enum name_detail detail, struct arena *arena)
{
	struct buffer text = { 0 };

	if (!path->root)
		return NULL;
	path_format(&text, path, detail);
	return buffer_move_to_arena(&text, arena);
}

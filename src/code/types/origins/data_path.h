/*
 * The name of some memory as the program's author would give it: a root, the members and elements on the way
 * from there, and perhaps a part of a container. `Graph.edges[].weight`, `words (length) in main`.
 */
#pragma once

#include "base/names.h"
#include "base/naming/brief_names.h"
#include "base/text.h"
#include "code/types/members/fit.h"
#include "debuginfo/types/containers.h"
#include "debuginfo/types/library.h"

enum path_root {
	ROOT_NONE, /* it has no name */
	ROOT_ANY, /* it agrees with any other, as a null pointer and the way round a loop do */
	ROOT_LIBRARY_VARIABLE, /* a parameter of one of a standard library's functions */
	ROOT_LIBRARY_TYPE, /* some container or other */
	ROOT_VARIABLE, /* a local or a parameter */
	ROOT_TYPE,
	ROOT_GLOBAL,
};

/* What is known to lie where a pointer leads. */
struct pointee {
	const struct type *type; /* bare, and no array; NULL for bytes of any kind */
	const struct type
		*view; /* if the pointer leads to one of these, which points on to `type`; see views.c */
	int64_t offset; /* from the pointer to where it starts */
	uint16_t view_offset; /* of the pointer in that */
	uint16_t is_lock; /* whatever its type; see locks.c */
	bool is_element; /* of an array of such */
	bool is_before; /* some constant on the way was negative */
	bool is_moved; /* the function that is looked at has added a variable to the pointer */
	bool moves_inside; /* such a variable selects something within the object */
};

/* Its texts are interned, and it has no padding, so paths can be compared as bytes. */
struct data_path {
	const char *root;
	const char *function; /* that declares the root, if that is a variable of a function */
	const char *members; /* ".edges[].weight"; NULL if there are none */
	const char *part; /* "length"; may be NULL */
	struct pointee sought; /* if it has a `parameter`: what the root stands for, for callers to name */
	uint32_t parameter; /* 1 plus the place (see struct argument) that the pointer came in; or 0 */
	uint8_t kind; /* enum path_root */
	uint8_t link; /* enum container_link, of a pointer that lies there */
	bool is_loose; /* it only tells how one object was reached; its type says more */
	uint8_t own_length; /* so much of `members` is replaced too, when a caller names the parameter */
};

/* Where one thread keeps the texts of paths. Zeroed is empty. */
struct path_texts {
	struct names names;
	struct buffer scratch;
};

/* Interns what is in the scratch buffer, and empties that. NULL for no text. */
const char *path_texts_take(struct path_texts *texts);

void path_texts_deinit(struct path_texts *texts);

static inline bool pointee_is_aggregate(struct pointee pointee)
{
	return pointee.type && type_is_aggregate(pointee.type);
}

static inline bool pointee_is_node(struct pointee pointee)
{
	return pointee_is_aggregate(pointee) && container_is_node(pointee.type);
}

static inline struct data_path path_of_kind(enum path_root kind)
{
	return (struct data_path){ .kind = kind };
}

static inline bool path_is_part(const struct data_path *path, const char *part)
{
	return path->part && text_equal(path->part, part);
}

static inline bool path_is_useless(const struct data_path *path)
{
	return path->kind == ROOT_NONE && !path->parameter;
}

static inline bool path_has_steps(const struct data_path *path)
{
	return path->members || path->part;
}

static inline struct data_path path_without_parameter(struct data_path path)
{
	path.sought = (struct pointee){ 0 };
	path.parameter = path.own_length = 0;
	return path;
}

/* `outer`, and then the steps of `inner`, whose own root is dropped. */
struct data_path path_append(struct path_texts *texts, struct data_path outer, const struct data_path *inner);

/* For memory that is either. It has no name unless they agree. */
struct data_path path_merge(struct data_path a, struct data_path b);

/* Adds its text. */
void path_format(struct buffer *out, const struct data_path *path, enum name_detail detail);

/* The same in `arena`; NULL if it has no name. */
const char *path_text(const struct data_path *path, enum name_detail detail, struct arena *arena);

/* The way from a type to a place in it. */
struct member_path {
	struct data_path steps; /* with no root */
	struct data_path
		own; /* from the first of the program's own structs on the way; ROOT_NONE without one */
};

/* A struct of the program's goes by its type, unless it is an element, a global or a member. */
struct data_path path_inside_object(struct path_texts *texts, struct data_path object,
				    const struct member_path *inside);

/* Takes the path of a pointer on to what that points to. */
struct data_path path_through_pointer(struct path_texts *texts, struct data_path path,
				      const struct pointers_found *pointers, struct pointee pointee);

/* The way ends where `sought`, which may be NULL, starts. `bit` is as for fit_path(). */
struct member_path path_through(struct path_texts *texts, const struct type *type, struct probe probe,
				int bit, const struct pointee *sought);

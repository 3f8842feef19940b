/*
 * The types of the languages' own libraries, and what their members mean to someone who uses them: that a
 * vector's `_M_finish` is its length, say. It knows libstdc++, libc++, Rust's library and Fortran's arrays.
 */
#pragma once

#include "debuginfo/types/type.h"

/* What a pointer of a container leads to. */
enum container_link {
	LINK_PLAIN, /* whatever its type says */
	LINK_ELEMENTS,
	LINK_BUCKETS, /* pointers to nodes */
	LINK_BLOCKS, /* pointers to elements */
	LINK_COUNTS, /* those of a shared pointer */
	LINK_TABLE, /* control bytes, with the elements before them */
};

/* What is said of any part of a node but its element. Compare parts with text_equal(). */
#define PART_NODE "node"
#define PART_COUNT "reference count"

struct member_meaning {
	bool is_hidden; /* its name would tell the user nothing */
	bool is_element; /* it is what a node holds */
	const char *part; /* "length"; NULL if it is no part that has a word */
	enum container_link link;
};

/* Whether a bare struct or union is a library's, or a compiler's own, as a tuple and a slice are. */
bool type_is_of_library(const struct type *type);

/* Whether it is one of the structs in which Rust wraps a SIMD value. */
bool type_is_simd(const struct type *type);

/* The number in a MaybeUninit, a Cell or the like; any other bare type as it is. */
NEVER_NULL const struct type *library_unwrap_number(const struct type *type);

/* Whether it is the union in which libc++ keeps a string: its length in a byte and then its characters. */
bool library_is_short_string(const struct type *type);

/* For a member of a library's type, or of a struct or union without a name in that. */
struct member_meaning library_member_meaning(const struct type *owner, const struct member *member);

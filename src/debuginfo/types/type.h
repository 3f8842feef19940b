/*
 * The types of a program, as plain data, whether DWARF or BTF described them.
 *
 * A struct's members and a pointer's target are read when they are first asked for, since a program has far
 * more types than a profile touches. Until type_complete() has been called, a type belongs to the worker that
 * read it, and those two are reached through type_members() and type_target(). After it, everything that a
 * layout or a declaration needs is filled in and may be read directly.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

enum type_kind {
	TYPE_VOID, /* also what could not be read */
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER, /* or a reference */
	TYPE_ARRAY,
	TYPE_STRUCT, /* or a class, a Rust enum with data, or a Fortran array's descriptor */
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_TYPEDEF,
	TYPE_QUALIFIED, /* const, volatile, restrict or _Atomic */
};

enum type_language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_FORTRAN, LANGUAGE_OTHER };

/* A member of a struct or a union, or a parameter of a function. */
struct member {
	const char *name; /* NULL if it is anonymous, or a base class */
	const struct type *type;
	uint64_t offset; /* of its first byte */
	uint64_t tag_value; /* that selects this variant, if it `has_tag_value` */
	uint64_t reach; /* private: the highest end of this member and all before it */
	uint32_t alignment; /* if the source asks for one, else 0 */
	uint16_t bit_size; /* 0 unless it is a bit-field */
	uint8_t bit_offset; /* 0 to 7: the bits of its first byte that are allotted before it */
	bool is_base : 1; /* virtual bases have no fixed place, and are left out */
	bool is_artificial : 1; /* a vtable pointer, or the tag of a Rust enum */
	bool is_variant : 1; /* of a Rust enum; variants overlap each other and the tag */
	bool has_tag_value : 1; /* one variant may have none: it keeps data in the place of the tag */
	bool is_wrapped : 1; /* all that one of Rust's library types holds, so that paths leave it out */
};

struct type {
	enum type_kind kind;
	enum type_language language;

	/*
	 * With its keyword and its namespaces: "struct order", "class a::Item", "size_t". A struct that only
	 * a typedef names has that name. NULL for an anonymous one, and for arrays and functions. Of a
	 * qualified type it is the qualifier, and of a pointer "*", "&" or "&&", unless the language has a
	 * name for it.
	 */
	const char *name;
	uint64_t size;
	const struct type *bare; /* this without typedefs and qualifiers */
	const struct type *target; /* what is pointed to, repeated, returned, renamed or qualified */
	uint64_t count; /* of an array's elements; 0 if it is flexible */
	const struct member *members; /* in the order of their offsets */
	uint32_t member_count;
	uint32_t alignment; /* set by type_complete(), unless the source asks for one */
	bool is_declaration : 1; /* its members are not described here */
	bool is_variadic : 1;
	bool is_vector : 1; /* an array that is a SIMD value */
	bool has_virtual_base : 1;
	bool has_variants : 1;
	bool has_undescribed_member : 1; /* its class is only declared, and its size a guess */
	bool is_packed : 1; /* set by type_complete(): some member is not where its alignment would put it */

	/* Private. */
	bool is_loaded : 1, is_complete : 1, is_variant : 1;
	uint8_t passing;
	uint64_t key; /* a hash of the name, or of the shape if there is none */
	uint64_t identity;
	struct type_loader *loader;
	const void *origin[3];
};

/* A struct or a union that has some other type, or a pointer to it, at `offset`. */
struct type_holder {
	const struct type *type;
	uint64_t offset;
};

typedef VEC(struct type_holder) type_holders;

/* Reads the lazy half of a type. Each format of debug data has one. */
struct type_loader {
	void (*load)(struct type_loader *loader, struct type *type);
	uint8_t pointer_size;
};

extern const struct type type_void;

/* Structs lie no deeper in each other than this, whatever damaged debug data says. */
enum { TYPE_MAX_DEPTH = 32 };

static inline bool type_is_aggregate(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* The bytes that a member touches. */
static inline uint64_t member_size(const struct member *member)
{
	return member->bit_size ? (member->bit_offset + member->bit_size + 7U) / 8 : member->type->size;
}

void type_load(const struct type *type);

static inline const struct type *type_target(const struct type *type)
{
	if (!type->is_loaded)
		type_load(type);
	return type->target;
}

/* Sets `member_count` too. */
static inline const struct member *type_members(const struct type *type)
{
	if (!type->is_loaded)
		type_load(type);
	return type->members;
}

/* Of the members, the first that may hold the byte at `offset` or lie after it. Quick in a wide struct. */
const struct member *type_members_from(const struct type *type, uint64_t offset);

/* A member that holds the byte, or the array that it may lie past the end of; else NULL. */
const struct member *type_member_at(const struct type *type, uint64_t offset);

/* The bare type of an array's innermost elements; of any other type, its bare type. */
const struct type *type_element(const struct type *type);

/* "order" for "struct order". */
const char *type_name_without_keyword(const char *name);

/* The pointer that starts at `offset` in a type, if there is just one; else NULL. */
const struct type *type_pointer_at(const struct type *type, uint64_t offset);

/* Whether two bare types of one program are the same, judged quickly by name and size. */
static inline bool type_same(const struct type *a, const struct type *b)
{
	return a == b || (a->key == b->key && (a->size == b->size || a->is_declaration || b->is_declaration));
}

/* A hash of a bare type's name and layout, the same in any unit and any binary. */
uint64_t type_identity(const struct type *type);

/* Reads all that lies inside the type, and enough of what it points to for type_declare(). */
void type_complete(const struct type *type);

/* Adds C's declaration of `name`, such as "char* argv[4]". With a NULL name it is the type's own spelling. */
void type_declare(struct buffer *out, const struct type *type, const char *name);

/* Sets `bare` and `key`, and the size where it follows from the target. For the readers of debug data. */
void type_finish(struct type *type);

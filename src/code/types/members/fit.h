/* How well an access suits a place in a type, and which members lie there. */
#pragma once

#include "debuginfo/types/type.h"

enum member_fit {
	FIT_NONE, /* padding, or across the end of a member from its middle */
	FIT_PART, /* some bytes of a number */
	FIT_SPAN, /* several members, from the start of one */
	FIT_EXACT,
};

enum { MOST_VARIANTS = 512 };

/* Some of a Rust enum's variants, by their places among its members. */
struct variant_set {
	uint64_t words[MOST_VARIANTS / 64];
};

static inline void variant_set_add(struct variant_set *set, uint32_t member)
{
	assert(member < MOST_VARIANTS);
	set->words[member / 64] |= BIT(member % 64);
}

static inline bool variant_set_has(const struct variant_set *set, size_t member)
{
	return set->words[member / 64] & BIT(member % 64);
}

static inline unsigned variant_set_count(const struct variant_set *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

/* Finds out from the code around an access which variant of a Rust enum it can be in. */
struct variant_finder {
	/* The access lies `offset` bytes into the enum `type`. False if it can be in any variant. */
	bool (*find)(const struct variant_finder *finder, const struct type *type, uint64_t offset,
		     struct variant_set *set);
};

/* An access, as it is tried against a type. */
struct probe {
	uint64_t offset;
	unsigned size; /* 0 suits any member */
	bool is_float;
	bool is_indexed; /* the offset stands for any element of the arrays that it lies in */
	/* What the value is known to point to, which tells a union's arms apart; or NULL. */
	const struct type *target;
	const struct variant_finder *variants; /* may be NULL */

	/* A struct that the access is known to lie in, and where. That tells arms apart too. May be NULL. */
	const struct type *inner;
	uint64_t inner_offset;
	bool is_number; /* the word is used as no pointer would be */
};

/* Turns an offset from an array's element, even a negative one, into one in the element where it lands. */
static inline int64_t offset_in_element(int64_t offset, uint64_t size)
{
	assert(size);
	offset %= (int64_t)size;
	return offset < 0 ? offset + (int64_t)size : offset;
}

enum member_fit fit_of(const struct type *type, struct probe probe);

struct path_end {
	const struct member *bit_field; /* if just one is meant */
	uint64_t offset; /* the probe's, or that of the bit-field's first byte */
	bool is_too_deep; /* the path stops at TYPE_MAX_DEPTH */
};

/*
 * Adds the path to the member, such as "slots[2].key" or "slots[].key". Where arms or variants suit equally,
 * it ends at the union, or lists them as "a|b". Likewise for bit-fields, unless `bit`, counted from the start
 * of the probe, is not -1.
 */
struct path_end fit_path(struct buffer *out, const struct type *type, struct probe probe, int bit);

/*
 * One step of that path: the member of an aggregate that suits best, with the probe moved into its innermost
 * element. NULL if there is none, or several.
 */
const struct member *fit_enter(const struct type *type, struct probe *probe, int bit);

enum { MAX_POINTERS = 20 };

struct pointers_found {
	const struct type *targets[MAX_POINTERS]; /* distinct, and never void */
	unsigned count;
	bool has_others; /* a union has an arm there that is void * or a number */
	bool is_vtable;
	bool is_made_for_casts; /* several of the arms are void * */
	const struct member *void_arm; /* private */
};

/* Adds what the pointers that start at `offset` point to. A union may have several. */
void fit_pointers(const struct type *type, uint64_t offset, const struct variant_finder *variants,
		  struct pointers_found *found);

/* Whether one of them points to the target, to a struct that starts with it, or to its first member. */
bool pointers_lead_to(const struct pointers_found *found, const struct type *target);

/* Moves an offset past the type's end into element 0 of its flexible array, if it ends in one. */
bool fit_array(const struct type *type, int64_t *offset, uint64_t stride);

/*
 * For an offset that may lie past the end: moves it into element 0 of a flexible array, if the type ends in
 * one.
 */
bool fit_flexible_end(const struct type *type, int64_t *offset);

/* Whether it ends in a flexible array, so that there can be no array of it. */
bool fit_has_open_end(const struct type *type);

/* An array in which some other struct may be kept: of bytes, of `void *`, or a flexible one of words. */
struct struct_room {
	const struct type *array; /* NULL if there is none */
	uint64_t start;
};

struct struct_room room_at(const struct type *type, uint64_t offset);

/* Whether an access of several bytes lies in such an array that is flexible, or is one of many bytes. */
bool room_hides_struct(const struct type *type, uint64_t offset, unsigned size);

/* The member or element that holds `*offset`, which becomes relative to it. NULL in a union or a scalar. */
const struct type *fit_step_in(const struct type *type, int64_t *offset);

/* Whether an `inner` starts at `offset` in `outer`. */
bool fit_holds(const struct type *outer, int64_t offset, const struct type *inner);

/* Likewise, where `outer` is as declared, and may be an array. */
bool fit_holds_in_elements(const struct type *outer, int64_t offset, const struct type *inner);

/*
 * A struct as pieces that can be put in another order, and the layout that a compiler would then give it. A
 * piece is a member, or a run of bit-fields. The rules are those of the System V and Itanium ABIs, and they
 * are trusted only for a struct whose present layout they reproduce.
 */
#pragma once

#include "debuginfo/types/type.h"

enum pin {
	PIN_NONE,
	PIN_FIRST, /* a base class, a vtable pointer, or the struct that a C struct may be cast to */
	PIN_LAST, /* an array that may be allocated longer than it is declared */
	PIN_OFFSET, /* --pin */
};

struct piece {
	const struct member *members;
	uint32_t count;
	enum pin pin;
	uint64_t offset, size; /* today */
	uint32_t alignment;
	uint32_t raised_alignment; /* what the advice asks for in its place, or 0 */
	const struct piece_link {
		uint32_t piece;
		const struct piece_link *next;
	} * needs; /* earlier pieces that it must stay after */
};

struct shape {
	const struct type *type;
	struct piece *pieces; /* in today's order */
	uint32_t count;
	uint32_t inherited; /* so many of the first are not declared in the struct's body */

	/* Where its own members may begin. Debug data does not say if a base's tail padding is free. */
	uint64_t earliest_start, latest_start;
};

/* A layout of a shape. */
struct arrangement {
	uint32_t *order; /* pieces */
	uint64_t *bits; /* for each of the type's members, its offset in bits */
	/* For each piece, the bytes that must be declared before it for it to stay in place. */
	uint64_t *padding;
	uint64_t size;
	uint32_t alignment;
};

/* False if the rules do not give the type's present layout; the pieces are there all the same. */
bool shape_init(struct shape *shape, const struct type *type, struct arena *arena);

/* The piece that holds a byte, or the member of that name at any anonymous depth. NULL if there is none. */
struct piece *shape_piece_at(const struct shape *shape, uint64_t offset);
struct piece *shape_piece_named(const struct shape *shape, const char *name);

/* The piece that holds the type's member of that index. */
struct piece *shape_piece_of(const struct shape *shape, uint32_t member);

/* Today's. */
struct arrangement arrangement_of(const struct shape *shape, struct arena *arena);
void arrangement_copy(struct arrangement *to, const struct arrangement *from, const struct shape *shape);

/*
 * Lays the pieces out in the order `wanted`, as far as their pins and needs allow. With `fills_holes`, later
 * pieces are brought forward into what would be holes. False if the layout cannot be foretold.
 */
bool shape_arrange(const struct shape *shape, const uint32_t *wanted, bool fills_holes,
		   struct arrangement *result);

static inline uint64_t arrangement_offset(const struct arrangement *arrangement, const struct shape *shape,
					  const struct piece *piece)
{
	return arrangement->bits[piece->members - shape->type->members] / 8;
}

/* The bytes that no member has. */
uint64_t arrangement_holes(const struct arrangement *arrangement, const struct shape *shape);

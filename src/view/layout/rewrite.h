/*
 * Writes a struct's definition again with its members in a new order. Each keeps its spelling, its comments,
 * its access and the conditionals around it, and all else in the body stays where it is.
 */
#pragma once

#include "analysis/layout/shape.h"
#include "view/layout/definition.h"

/*
 * False, with nothing written, if members share the definition of a nameless type, or if the order cannot be
 * had without moving something else.
 */
bool definition_rewrite(struct buffer *out, const struct type_definition *definition,
			const struct shape *shape, const struct arrangement *arrangement,
			struct arena *arena);

/* "_Alignas(64) ", if the advice raises the piece's alignment. */
void rewrite_alignment(struct buffer *out, const struct shape *shape, const struct piece *piece);

/* The member that keeps a pinned piece in place. */
void rewrite_padding(struct buffer *out, const struct piece *pinned, uint64_t size);

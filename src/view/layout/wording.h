/* The sentences of layout advice. */
#pragma once

#include "view/layout/dependencies.h"
#include "view/layout/layout_view.h"

/* Sets the summary and the notes of a type whose other members are filled in. */
void wording_of_type(struct layout_type *type, const struct advice *advice, const char *whole,
		     struct arena *arena);

/* Sets the title and the remedy of a line whose sharers are filled in. */
void wording_of_line(struct layout_line *line, const struct layout_view *view, struct arena *arena);

/* What a sharer touches, by name. */
const char *wording_of_data(const struct sharer *sharer, struct arena *arena);

/* NULL for a program of one thread. */
const char *wording_of_sharing(const struct sharing *sharing, struct arena *arena);

/* Why a piece stays in its place; NULL if it need not. */
const char *wording_of_hold(const struct piece *piece);

/* What gains are shares of. */
const char *wording_of_whole(const struct findings *findings, struct arena *arena);

/* Adds a note on what the order means for a class's constructors, if it means anything. */
void wording_of_construction(struct layout_type *type, const struct advice *advice,
			     const struct member_dependencies *dependencies, struct arena *arena);

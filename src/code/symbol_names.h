/* What a function or a type is called in a report, and the shorter ways in which a user may ask for it. */
#pragma once

#include "base/buffer.h"
#include "base/name_list.h"
#include "code/image.h"

/* As binary_symbol_title(). */
const char *symbol_shown_name(struct image *image, const struct symbol *symbol);

static inline const char *resolved_function_name(struct resolved_address resolved)
{
	return resolved.symbol ? symbol_shown_name(resolved.image, resolved.symbol) : "[unknown]";
}

/* How surely a name means a function. */
enum name_match {
	MATCH_NONE,
	MATCH_GUESSED, /* if the function is in Fortran or Ada, which its symbol does not prove */
	MATCH_SHORT, /* as in the source, or with less than that: see base/naming/forms.h */
	MATCH_EXACT, /* a symbol at its address: mangled or not, with or without parameters and version */
};

/* `index` is the name's in the list. It may come more than once. */
typedef void name_match_visitor(void *context, size_t index, enum name_match match);

/* Visits the names in `list` that mean the function. The cost does not depend on how long the list is. */
void symbol_visit_matches(struct image *image, const struct symbol *symbol, const struct name_list *list,
			  name_match_visitor *visit, void *context);
void frame_visit_matches(const struct frame *frame, const struct name_list *list, name_match_visitor *visit,
			 void *context);

/* Whether `name` means it exactly. */
bool symbol_is_called(struct image *image, const struct symbol *symbol, const char *name);

/* Whether `typed` means it in any way. */
bool symbol_answers_to(struct image *image, const struct symbol *symbol, const char *typed);
bool frame_answers_to(const struct frame *frame, const char *typed);

/*
 * For --symbols, whose list is the same whenever an image is asked. As in perf, a name that one of the
 * binary's symbols has means that symbol alone; any other may be a shorter form.
 */
bool symbol_is_listed(struct image *image, const struct symbol *symbol, const struct name_list *list);

/* Likewise: whether the list has the frame's function, or one that it is inlined into. */
bool frame_is_listed(struct image *image, const struct frame *frame, const struct name_list *list);

/* How far `typed` is from the nearest of those forms of `name`, in edits. */
unsigned name_distance(const char *name, const char *typed);

/* `name` without template arguments if it has any; `out` is its scratch. */
const char *name_shortened(const char *name, struct buffer *out);

/*
 * For a narrow column, where to cut `name` at its end would cut off the method: its template arguments give
 * way, the innermost first, until it has `room` bytes or there are none left. `out` is its scratch.
 */
const char *name_fitted(const char *name, size_t room, struct buffer *out);

/* By its full or its short name, and without its keyword, its outer namespaces or its template arguments. */
bool type_name_answers_to(const char *name, const char *typed);

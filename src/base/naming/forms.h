/* The shorter ways in which a user may write a function's or a type's name. */
#pragma once

#include "base/buffer.h"

/* How a language writes its names. */
enum name_style {
	NAME_STYLE_COLONS, /* C, C++ and Rust. A dot starts a compiler's suffix, such as ".cold" */
	NAME_STYLE_DOTS, /* Go, D and OCaml */
	NAME_STYLE_ANY_CASE, /* Fortran and Ada */
};

/* `form` has `length` bytes and a NUL, and is good during the call. */
typedef void name_form_visitor(void *context, const char *form, size_t length);

/* Visits `name`, and what is left of it after each scope: "a::b::f", "b::f" and "f". */
void name_visit_tails(const char *name, enum name_style style, name_form_visitor *visit, void *context);

/*
 * Those, and the same without a suffix, a version or template arguments, and with a method's type written
 * plainly: `T::f` for `<T as Trait>::f`, and `T.f` for `(*T).f`. A form may come more than once.
 */
void name_visit_forms(const char *name, enum name_style style, name_form_visitor *visit, void *context);

/* Makes `out` the name without template arguments. Rust's `<T as Trait>` and `<impl T>` stay. */
const char *name_without_arguments(const char *name, struct buffer *out);

/*
 * The name of a C++ or Rust type or function as its author would write it: `std::map<std::string, int>`,
 * `Option<Box<app::Node>>`.
 *
 * Only what the rest of the name implies is left out, so different types of one standard library keep
 * different names. A name that has nothing of a standard library in it stays as it is.
 */
#pragma once

#include "base/buffer.h"

/* Adds `name` to `out`, shortened. It may be a whole declaration, and must not lie in `out`. */
void name_shorten(struct buffer *out, const char *name);

/* The same in `arena`; `name` itself if that is as short. */
const char *name_shorten_in(struct arena *arena, const char *name);

/*
 * Finds a function again in another build. They are matched by "stem": the name without what the compiler
 * adds anew each time, such as the suffixes of clones, Rust's hash and OCaml's number. Functions of one stem
 * are told apart by their source files, and in OCaml by their order. For one thread at a time.
 */
#pragma once

#include "base/buffer.h"
#include "code/image.h"

struct symbol_matcher {
	struct table images, stems;
	struct buffer scratch;
	struct arena memory;
};

void symbol_matcher_init(struct symbol_matcher *matcher);
void symbol_matcher_deinit(struct symbol_matcher *matcher);

/* Adds "f" for "f.isra.0", "f.cold" for "f.part.1.cold", and "f@plt" for the way to it. */
void symbol_stem(struct buffer *out, struct image *image, const struct symbol *symbol);

/* The source file of a function that has namesakes from other files; otherwise "". */
const char *symbol_matcher_source_file(struct symbol_matcher *matcher, struct image *image,
				       const struct symbol *symbol);

/* What `symbol` of `from` is in `to`: the one of its very name, else the largest of its stem, or NULL. */
const struct symbol *symbol_matcher_find(struct symbol_matcher *matcher, struct image *from,
					 const struct symbol *symbol, struct image *to);

/* The part, from 0 to 1, of the functions of both binaries that have a stem in common. */
double symbol_matcher_similarity(struct symbol_matcher *matcher, struct image *a, struct image *b);

/*
 * What the fuzz targets share. A target is one file that defines LLVMFuzzerTestOneInput(), and runs in a
 * folder of its own, where it writes the input under the name that the parser looks for. seeds.py makes the
 * first inputs.
 */
#pragma once

#include "base/reader.h"
#include "code/image.h"
#include "debuginfo/types/type.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_write(const char *path, struct span contents);

/* Touch both ends of a result, so that the sanitizers see a pointer or a size that is wrong. */
void fuzz_use_text(const char *text);
void fuzz_use_bytes(struct span bytes);

/* Takes what lies before the first `mark` off the front of `input`, and the mark with it. */
struct span fuzz_cut(struct span *input, char mark);

/* A binary, with all that opening it takes. The caller may fill in `search`, and zeroes the rest. */
struct specimen {
	struct binary_search search;
	struct warnings warnings;
	struct binary_finder *finder;
	struct image image;
};

void specimen_init(struct specimen *specimen);
void specimen_open(struct specimen *specimen, struct binary_request request);
void specimen_deinit(struct specimen *specimen);

/* All three, for an ELF file of these bytes. */
void specimen_of_elf(struct specimen *specimen, struct span bytes);

/* Asks all that binary.h and debuginfo.h answer, about every symbol. */
void survey_binary(struct binary *binary);
void survey_lines(struct image *image);

/* Decodes every function, builds its graph, and asks for the type of every access. */
void survey_functions(struct image *image);
void survey_type(const struct type *type);

/*
 * For targets whose input is an ELF file: libFuzzer's own changes shift all that follows them, and few such
 * files get past the headers. This changes one stretch in place, in a section whose name fits `sections`, a
 * pattern of fnmatch(3).
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t mutate_section(uint8_t *data, size_t size, const char *sections, unsigned seed);

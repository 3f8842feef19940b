/*
 * Compares the segments of a file with the first recorded mapping of it. The mapped file may have had the
 * code at another offset: patchelf and strip move it and keep the build id, and a library may lie inside a
 * zip file.
 */
#pragma once

#include "binary/elf/file.h"
#include "binary/request.h"

/* False if the mapping cannot be of this file, by its offset and size. */
bool placement_fits(const struct elf_file *file, const struct binary_request *request);

/* How much further on the code was in the mapped file than it is in this one, modulo 2^64. */
uint64_t placement_shift(const struct elf_file *file, const struct binary_request *request);

/* The ELF file that is stored inside the file at `path`, around the mapping's offset; NULL if none is. */
struct elf_file *placement_open_embedded(const char *path, const struct binary_request *request,
					 elf_abi_lookup *abi_of);

/* Whether a file of this name may hold several libraries. */
bool placement_is_bundle(const char *path);

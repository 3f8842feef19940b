/*
 * The standard libraries of C++ and Rust keep the elements of some containers behind plain bytes. The type is
 * still there, as the container's first template parameter, and is put back here.
 */
#pragma once

#include "debuginfo/types/type.h"

bool container_hides_elements(const struct type *type);

/* Changes the members of such a type, which have just been read. */
void container_show_elements(struct type *type, const struct type *element, struct arena *arena);

/* What the methods of a C++ class tell: how its objects are passed, and what is in its vtable. */
#pragma once

#include "debuginfo/types/type.h"

/* Whether a bare type has code for copying or destroying, and so never travels in registers. */
bool class_is_passed_by_address(const struct type *type);

struct die;

/* The virtual method in a slot of the vtable that the pointer at `offset` in a type leads to. */
bool class_virtual_method(const struct type *type, uint64_t offset, uint64_t slot, struct die *method);

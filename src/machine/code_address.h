/*
 * An address as a module and an offset in it, which are the same in every process that maps the module. This
 * is what samples are counted by. The code store gives it a symbol, and then a line.
 */
#pragma once

#include "base/sort.h"

/* It has no padding, so that it can be part of a table's key. */
struct code_address {
	uint64_t offset; /* as binary_address() wants it; the run-time address if the module is unknown */
	uint32_t module;
	uint16_t mode; /* enum cpu_mode */
	uint16_t is_return; /* in a call chain: the call is the instruction before */
};

/* The order of items that start with a code address, by module and offset; to be freed. */
struct ordered *order_by_address(const void *items, size_t count, size_t item_size);

/* Takes such items, and returns them in that order. */
void *sorted_by_address(void *items, size_t count, size_t item_size);

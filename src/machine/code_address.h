/*
 * An address as a module and an offset in it, which are the same in every process that maps the module. This
 * is what samples are counted by. The code store gives it a symbol, and then a line.
 */
#pragma once

#include "base/sort.h"
#include "base/table.h"

/* It has no padding, so that it can be part of a table's key. */
struct code_address {
	uint64_t offset; /* as binary_address() wants it; the run-time address if the module is unknown */
	uint32_t module;
	uint16_t mode; /* enum cpu_mode */
	uint16_t is_return; /* in a call chain: the call is the instruction before */
};

/* By module and offset. */
static inline int code_address_compare(struct code_address a, struct code_address b)
{
	return COMPARE(a.module, b.module) ?: COMPARE(a.offset, b.offset);
}

/* That order, for items that start with a code address; to be freed. */
struct ordered *order_by_address(const void *items, size_t count, size_t item_size);

/* As table_release(), for a table of such items, which come in that order. */
void *table_release_by_address(struct table *table, size_t *count);

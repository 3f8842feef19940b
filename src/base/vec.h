/* Growable arrays. A zeroed one is empty; growing moves the items. */
#pragma once

#include <string.h>

#include "base/memory.h"

/* Stands where an index would, if there is none. */
#define NO_INDEX UINT32_MAX

#define VEC(type) \
	struct { \
		__typeof__(type) *items; \
		size_t count, capacity; \
	}

NEVER_NULL void *vec_grown(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Room for `wanted` items in all. */
#define vec_reserve(vec, wanted) \
	((wanted) > (vec)->capacity || !(vec)->items \
		 ? (void)((vec)->items = \
				  vec_grown((vec)->items, &(vec)->capacity, wanted, sizeof *(vec)->items)) \
		 : (void)0)

/* A pointer to a new, zeroed last item. */
#define vec_add(vec) \
	(vec_reserve(vec, (vec)->count + 1), \
	 (__typeof__((vec)->items))memset(&(vec)->items[(vec)->count++], 0, sizeof *(vec)->items))

#define vec_push(vec, ...) \
	do { \
		__typeof__(*(vec)->items) pushed_ = (__VA_ARGS__); \
		vec_reserve(vec, (vec)->count + 1); \
		(vec)->items[(vec)->count++] = pushed_; \
	} while (0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_drop_first(vec, dropped) \
	((dropped) ? (void)memmove((vec)->items, (vec)->items + (dropped), \
				   ((vec)->count -= (dropped)) * sizeof *(vec)->items) \
		   : (void)0)

/* As qsort(), but an empty array may be NULL. */
#define array_sort(array, count, compare) \
	((count) > 1 ? qsort(array, count, sizeof *(array), compare) : (void)0)
#define vec_sort(vec, compare) array_sort((vec)->items, (vec)->count, compare)

/* Declares `item` as a pointer to each item in turn. The body must not grow the vector. */
#define vec_for_each(item, vec) array_for_each (item, (vec)->items, (vec)->count)

#define vec_deinit(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

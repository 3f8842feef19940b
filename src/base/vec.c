#include "base/vec.h"

void *vec_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t doubled = *capacity ? 2 * *capacity : 8;

	*capacity = MAX(wanted, doubled);
	return xreallocarray(items, *capacity, item_size);
}

/* Which socket each of the recorded machine's processors is in. */
#pragma once

#include "perfdata/header/header.h"

/* The part of the topology that has a core's and a socket's number for each processor; it may be empty. */
struct span sockets_find(const struct header *header);

/* -1 if the recording does not say. */
static inline int32_t socket_of_cpu(const struct header *header, uint32_t cpu)
{
	struct span place;

	return span_slice(header->sockets, (2 * (uint64_t)cpu + 1) * sizeof(uint32_t), sizeof(uint32_t),
			  &place)
		       ? (int32_t)load_u32(place.data, header->swap)
		       : -1;
}

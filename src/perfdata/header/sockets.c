#include "perfdata/header/sockets.h"

#include "perfdata/header/features.h"

struct span sockets_find(const struct header *header)
{
	struct reader counts = feature_reader(header, FEATURE_CPU_COUNT);
	struct reader in = feature_reader(header, FEATURE_CPU_TOPOLOGY);

	/* The siblings of cores and of threads come first. */
	for (int list = 0; list < 2; list++)
		for (uint32_t left = reader_u32(&in); left && !in.failed; left--)
			feature_read_string(&in);
	return reader_array(&in, reader_u32(&counts), 2 * sizeof(uint32_t));
}

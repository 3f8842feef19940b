#include "base/io/gzip.h"

#include <libdeflate.h>

enum { LEVEL = 3 };

void gzip_add(struct buffer *out, const struct buffer *plain)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

	if (!compressor)
		memory_exhausted();
	size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
	char *member = buffer_room(out, room);
	out->size += libdeflate_gzip_compress(compressor, plain->data, plain->size, member, room);
	libdeflate_free_compressor(compressor);
}

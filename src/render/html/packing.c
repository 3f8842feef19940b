/* The page's data is mostly repetition: deflated and in base 64, it takes about a fifth of the room. */
#include "render/html/parts.h"

#include <libdeflate.h>

enum { LEVEL = 5 };

/* Without padding, which browsers do not ask for. */
static void add_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t bit = 0; bit < 8 * size; bit += 6) {
		unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);

		buffer_char(out, digits[pair >> (10 - bit % 8) & 63]);
	}
}

void html_pack(struct buffer *out, const char *id, const struct buffer *json)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

	if (!compressor)
		memory_exhausted();
	size_t room = libdeflate_zlib_compress_bound(compressor, json->size);
	uint8_t *packed = xmalloc(room);
	buffer_printf(out, "<script type=\"text/plain\" id=\"%s\">", id);
	add_base64(out, packed, libdeflate_zlib_compress(compressor, json->data, json->size, packed, room));
	buffer_text(out, "</script>\n");
	free(packed);
	libdeflate_free_compressor(compressor);
}

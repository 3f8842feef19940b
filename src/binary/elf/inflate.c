#include "binary/elf/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { XZ_MEMORY_LIMIT = 256 << 20, USUAL_RATIO = 8 };

enum inflate_result { INFLATED, NEEDS_ROOM, DAMAGED };

/* `*size` is the room on the way in, and what was written on the way out. */
typedef enum inflate_result inflater(struct span packed, uint8_t *out, size_t *size);

static enum inflate_result run_deflate(__typeof__(libdeflate_zlib_decompress) *decompress, struct span packed,
				       uint8_t *out, size_t *size)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();

	if (!state)
		memory_exhausted();
	enum libdeflate_result result = decompress(state, packed.data, packed.size, out, *size, size);
	libdeflate_free_decompressor(state);
	if (result == LIBDEFLATE_SUCCESS)
		return INFLATED;
	return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : DAMAGED;
}

static enum inflate_result run_gzip(struct span packed, uint8_t *out, size_t *size)
{
	return run_deflate(libdeflate_gzip_decompress, packed, out, size);
}

static enum inflate_result run_zstd(struct span packed, uint8_t *out, size_t *size)
{
	*size = ZSTD_decompress(out, *size, packed.data, packed.size);
	if (!ZSTD_isError(*size))
		return INFLATED;
	if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
		memory_exhausted();
	return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
}

static enum inflate_result run_xz(struct span packed, uint8_t *out, size_t *size)
{
	uint64_t memory = XZ_MEMORY_LIMIT;
	size_t read = 0, written = 0;
	lzma_ret result = lzma_stream_buffer_decode(&memory, 0, NULL, packed.data, &read, packed.size, out,
						    &written, *size);

	*size = written;
	if (result == LZMA_OK)
		return INFLATED;
	if (result == LZMA_MEM_ERROR)
		memory_exhausted();
	return result == LZMA_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}

bool inflate_section(uint32_t method, struct span packed, uint8_t *out, size_t size)
{
	size_t written = size;

	if (method != INFLATE_ZLIB && method != INFLATE_ZSTD)
		return false;
	enum inflate_result result = method == INFLATE_ZLIB
					     ? run_deflate(libdeflate_zlib_decompress, packed, out, &written)
					     : run_zstd(packed, out, &written);
	return result == INFLATED && written == size;
}

static inflater *inflater_for(struct span packed)
{
	static const struct {
		const char *magic;
		inflater *run;
	} formats[] = { { "\3757zXZ", run_xz }, { "\x28\xb5\x2f\xfd", run_zstd }, { "\x1f\x8b", run_gzip } };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (packed.size > length && memcmp(packed.data, formats[i].magic, length) == 0)
			return formats[i].run;
	}
	return NULL;
}

bool inflate_file(struct span packed, struct buffer *out)
{
	inflater *run = inflater_for(packed);
	enum inflate_result outcome = run ? NEEDS_ROOM : DAMAGED;

	for (uint64_t room = (uint64_t)packed.size * USUAL_RATIO;
	     outcome == NEEDS_ROOM && room <= inflate_limit(packed.size); room *= 2) {
		size_t size = room;

		outcome = run(packed, (uint8_t *)buffer_room(out, size), &size);
		out->size = outcome == INFLATED ? size : 0;
	}
	return outcome == INFLATED;
}

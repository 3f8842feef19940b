#include "base/reader.h"

uint64_t reader_uint(struct reader *in, unsigned size)
{
	switch (size) {
	case 1:
		return reader_u8(in);
	case 2:
		return reader_u16(in);
	case 4:
		return reader_u32(in);
	case 8:
		return reader_u64(in);
	default:
		reader_fail(in);
		return 0;
	}
}

const char *reader_string(struct reader *in)
{
	const char *text = (const char *)in->at;

	return reader_skip(in, strnlen(text, reader_left(in)) + 1) ? text : "";
}

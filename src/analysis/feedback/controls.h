/*
 * The text formats of compilers and linkers have no escapes. So a name that would break a line, or give
 * orders to a terminal, is left out of them.
 */
#pragma once

#include "base/util.h"

/* Whether it has a control of ASCII, Latin-1 or UTF-8, or a mark that changes the direction of text. */
static inline bool has_controls(const char *name)
{
	uint32_t recent = 0; /* the last bytes, the newest lowest */

	for (; *name; name++) {
		recent = (recent << 8 | (uint8_t)*name) & 0xffffff;
		uint8_t byte = recent & 0xff, before = recent >> 8 & 0xff;

		if (byte < ' ' || byte == 0x7f ||
		    (byte >= 0x80 && byte <= 0x9f && (before < 0x80 || before == 0xc2)) ||
		    (recent >= 0xe280aa && recent <= 0xe280ae) || (recent >= 0xe281a6 && recent <= 0xe281a9))
			return true;
	}
	return false;
}

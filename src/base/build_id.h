/* The id that a linker gives a binary, which ties a recording to its code and the code to its debug data. */
#pragma once

#include "base/util.h"

enum { BUILD_ID_MAX = 20 }; /* a recording holds no more than this of a longer one */

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* zero past `size` */
	uint32_t size; /* 0 if there is none */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_of(struct span bytes);

/* Trailing zeros do not count, because old recordings pad short ids with them. No id matches nothing. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_text(const struct build_id *id);

/* gzip. A file may be any number of members in a row, so large ones are compressed piece by piece. */
#pragma once

#include "base/buffer.h"

/* Adds `plain` as one member. */
void gzip_add(struct buffer *out, const struct buffer *plain);

/* The page's data is mostly repetition: deflated and in base 64, it takes about a fifth of the room. */
#pragma once

#include "base/buffer.h"

/* Adds an element with this id that holds `json`, for readElement() in page/data.js. */
void html_pack(struct buffer *out, const char *id, const struct buffer *json);

/* How some of a record's values are worded, wherever they are shown. */
#pragma once

#include "perfdata/records/records.h"

/* "4K", "2M" or "N/A". */
void word_page_size(struct buffer *out, uint64_t size);

/* "r-xp". */
void word_permissions(struct buffer *out, const struct mmap_record *mmap);

/* The name of the register that perf gives this number on the recorded machine, or "unknown". */
struct span register_name(const struct header *header, unsigned number);

/* Where a memory sample's data came from: the parts of a perf_mem_data_src, in perf's words. */
#pragma once

#include "base/buffer.h"

/* "LOAD", "STORE". */
void data_source_operation(struct buffer *out, uint64_t source);

/* "L1 hit", "Remote RAM hit". */
void data_source_level(struct buffer *out, uint64_t source);

/* "None", "HitM". */
void data_source_snoop(struct buffer *out, uint64_t source);

/* "L1 or L2 hit". */
void data_source_tlb(struct buffer *out, uint64_t source);

/* "Yes", "No". */
void data_source_lock(struct buffer *out, uint64_t source);

/* "Data", "Addr". All of these write "N/A" where the source does not say. */
void data_source_blocked(struct buffer *out, uint64_t source);

/* Whether the data was not in the first-level cache; unmade if the source does not say. */
enum choice data_source_missed(uint64_t source);

/* Whether the line was found modified in another core's cache. */
bool data_source_is_hitm(uint64_t source);
bool data_source_is_store(uint64_t source);

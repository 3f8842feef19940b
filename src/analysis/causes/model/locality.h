/*
 * Where the data of each access is likely to have come from, and whether another thread was after it.
 *
 * Within a burst, two small caches are simulated. That says nothing of a line that the burst touches for the
 * first time, so those are judged by the other bursts, as a population is by capture and recapture: if one
 * burst in twenty touches a line, the lines of about twenty bursts pass between two uses of it.
 */
#pragma once

#include "analysis/causes/model/trace.h"

struct locality;

NEVER_NULL struct locality *locality_create(void);
void locality_destroy(struct locality *locality);

/*
 * Two passes, each with every burst as the trace's stretch at hand, in time order. `number` counts from 1.
 * The second sets each step's level, and whether it is streamed or shared.
 */
void locality_collect(struct locality *locality, struct trace *trace, const struct burst *burst,
		      uint32_t number);
void locality_judge(struct locality *locality, struct trace *trace, uint32_t number);

/* Between the two. */
void locality_settle(struct locality *locality, struct trace *trace);

/* The bytes that an instruction ranges over; 0 if that is unknown. */
uint64_t access_footprint(const struct access_record *access);

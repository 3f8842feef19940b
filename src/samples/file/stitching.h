/*
 * --stitch-lbr. A processor's stack of calls is a ring, so deep calls overwrite the outer ones. Where the
 * oldest call of a sample still lies in the slot that it had in the thread's sample before, the calls outside
 * it are taken from that one.
 */
#pragma once

#include "base/table.h"
#include "perfdata/records/sample.h"

struct stitching {
	struct table threads;
};

static inline bool event_can_be_stitched(const struct event *event)
{
	return event->call_stack_size && event->branch_filter & BRANCH_HW_INDEX;
}

void stitching_init(struct stitching *stitching);
void stitching_deinit(struct stitching *stitching);

/* Takes every record, in time order. Returns its bytes or, in `arena`, those of a sample with more calls. */
const uint8_t *stitch_record(struct stitching *stitching, const struct header *header, struct record record,
			     struct arena *arena);

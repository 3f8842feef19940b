/*
 * What makes a sample depend on those before it in time: --switch-on, --switch-off and --stitch-lbr. One
 * thread passes the records through here, in time order. After that any thread can deliver any of them.
 */
#pragma once

#include "samples/delivery.h"
#include "samples/file/stitching.h"

struct sifting {
	const struct event *on, *off; /* of the first recording; NULL where none is named */
	bool shows_switches, stitches;
	struct arena arena; /* of the records that were changed; whoever sifts resets it */

	/* Private. */
	bool is_off;
	struct stitching stitching;
};

/* Deinitialise it whether or not this fails. */
MUST_USE struct error *sifting_init(struct sifting *sifting, const struct recording_info *recording,
				    bool stitches, struct warnings *warnings);
void sifting_deinit(struct sifting *sifting);

/* Each recording starts afresh. */
void sifting_restart(struct sifting *sifting);

static inline bool sifting_is_needed(const struct sifting *sifting)
{
	return sifting->on || sifting->off || sifting->stitches;
}

/* The bytes to deliver in the record's place; NULL for none. `delivery` is one that is ready for the batch.
 */
const uint8_t *sift_record(struct sifting *sifting, struct delivery *delivery, struct record record,
			   uint64_t stamp);

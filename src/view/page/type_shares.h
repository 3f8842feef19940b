/*
 * What the hits of each instruction touched. Those that differ only in callers or threads are a pool. Where
 * skid leads back from one to several instructions, it has a share for each, as the whole recording divides
 * it.
 */
#pragma once

#include "view/page/hit_times.h"
#include "view/types/type_view.h"

struct type_share {
	struct type_share_key {
		uint32_t pool;
		uint32_t class; /* enum access_class */
		uint32_t type, member, use; /* in the event's section; NO_INDEX unless it has the type */
		uint16_t reads, writes;
	} key;
	double share; /* of the pool's samples */
};

struct type_shares {
	uint32_t *pools; /* of each of the profile's hits */
	struct table shares; /* of struct type_share */
};

/* The view was built from `attribution`, with each event by itself. */
void type_shares_build(struct type_shares *shares, const struct hit_times *times,
		       const struct attribution *attribution, const struct type_view *view,
		       const struct code_store *code);
void type_shares_deinit(struct type_shares *shares);

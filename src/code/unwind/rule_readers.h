/* The call frame information of any image, for one thread. A zeroed one is ready. */
#pragma once

#include "code/image.h"
#include "debuginfo/unwind/rules.h"

struct rule_readers {
	VEC(struct rule_reader *) by_image;
};

void rule_readers_deinit(struct rule_readers *readers);

/* NULL if there are no rules for the address. They live as long as `readers`. */
const struct frame_rules *rule_readers_find(struct rule_readers *readers, struct resolved_address resolved,
					    bool reads_debug_frame);

/* What a recording says about itself (--header). */
#pragma once

#include "base/arena.h"
#include "samples/info.h"
#include "view/event_sets.h"

struct fact {
	const char *name, *value;
};

struct about {
	VEC(struct fact) facts; /* named as perf names them */
	struct arena arena;
};

void about_init(struct about *about, const struct recording_info *recording);
void about_deinit(struct about *about);

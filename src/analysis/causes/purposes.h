/* What a sample's time was for, by the frames of its stack: a routine of a library, the kernel, both or
 * neither. */
#pragma once

#include "analysis/causes/owners.h"
#include "analysis/causes/routines.h"

struct purpose {
	enum kernel_entry entry;
	enum routine_kind routine;
	uint32_t user; /* the index of the first frame that is not the kernel's */
	uint32_t end; /* and of the first after those of the routine */
};

struct purposes {
	struct owners *owners;

	/* Private. */
	struct table kinds;
	struct arena scratch;
};

void purposes_init(struct purposes *purposes, struct owners *owners);
void purposes_deinit(struct purposes *purposes);

struct purpose purposes_of_stack(struct purposes *purposes, const struct stack *stack);

/* Of the user's function at an address. */
enum routine_kind purposes_routine_at(struct purposes *purposes, struct resolved_address at);

/* The kernel that runs here now, and its modules, as /proc and /sys show them. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/vec.h"

struct running_kernel {
	VEC(struct running_part {
		const char *name; /* "[kernel.kallsyms]", a module's file, or else "[module]" */
		struct build_id id;
		struct range code; /* zeros where the kernel hides its addresses */
	}) parts;
	struct arena arena;
};

/* None if it cannot be read. */
struct build_id running_kernel_build_id(void);

/* The kernel proper comes first. */
void running_kernel_read(struct running_kernel *kernel);
void running_kernel_deinit(struct running_kernel *kernel);

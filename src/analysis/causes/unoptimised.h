/*
 * Whether a function was compiled without optimisation, by its code: such code keeps every variable in its
 * stack frame, so that no value stays in a register from one block to the next.
 */
#pragma once

#include "code/function_model.h"

enum optimisation {
	OPTIMISED,
	MAYBE_UNOPTIMISED, /* it looks so, and is too short to tell by itself */
	UNOPTIMISED,
};

enum optimisation optimisation_of(const struct function_model *model);

/* The same without a model. Most optimised functions are known by their first instructions, and get none. */
enum optimisation optimisation_at(const struct code_store *code, struct function_key key);

/* The percentage of its instructions that use a slot of its frame. */
double frame_traffic(const struct function *function);

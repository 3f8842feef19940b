/*
 * libtraceevent keeps the operands and operators of an expression in their order, but not in C's grouping: it
 * reads a * (b + c) as a * b + c, a - b - c as a - (b - c), and a ? b : c ? d : e as (a ? b : c) ? d : e. So
 * brackets are given to it as casts, which it leaves whole, and what lies between them is grouped anew.
 */
#pragma once

#include <traceevent/event-parse.h>

#include "base/buffer.h"

/* The type of those casts. */
#define BRACKETS_TYPE "in_brackets"

/* Appends a format file, with such a cast before each bracket of its print format. */
void brackets_mark(struct buffer *out, struct span file);

/* Groups the operators at the top of an expression, in place, and returns the new top. */
struct tep_print_arg *operators_regroup(struct tep_print_arg *top);

/* The profiles that compilers and linkers read, as in docs/compiler-profiles.md. Each adds a whole file to
 * `out`. */
#pragma once

#include "base/buffer.h"
#include "view/feedback/branch_view.h"
#include "view/feedback/order_view.h"
#include "view/feedback/source_view.h"

void feedback_llvm_sample(struct buffer *out, const struct source_view *view);
void feedback_gcc_afdo(struct buffer *out, const struct source_view *view);
void feedback_bolt(struct buffer *out, const struct branch_view *view);
void feedback_symbol_order(struct buffer *out, const struct order_view *view);

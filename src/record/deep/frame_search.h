/*
 * Takes a walk past a frame whose base register is not known. Of a thread that is not stopped the kernel
 * tells only the stack pointer and a call's arguments, so the first frame that is based on the frame pointer
 * ends the walk, unless a callee has saved that register. The base is then looked for on the stack: first
 * where the function's own instructions put it, and then word by word, as after alloca(). Stale frames lie
 * there too, so a base counts only if each return address that follows from it comes after a call that can
 * lead to its callee.
 */
#pragma once

#include "code/unwind/walk.h"

/* It gets the walk's context. No image for code that is in no file. */
typedef struct resolved_address frame_resolver(void *context, uint64_t address, bool is_return);

/* All private. */
struct frame_search {
	struct stack_walk *walk;
	frame_resolver *resolve;
	struct table distances, links;
};

void frame_search_init(struct frame_search *search, struct stack_walk *walk, frame_resolver *resolve);
void frame_search_deinit(struct frame_search *search);

/* As walk_stack(), for a thread that is blocked in `code`. */
enum walk_ending frame_search_walk(struct frame_search *search, struct thread_state *state,
				   struct walked_code code);

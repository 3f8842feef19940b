/*
 * Who calls whom, as the code tells it: what the call before a return address led to, and by which
 * instructions one function reaches another. Each function is read at most once. For one thread.
 */
#pragma once

#include "code/flow/function.h"
#include "code/store.h"

enum call_kind {
	CALL_NONE, /* the instruction is no call */
	CALL_UNREADABLE, /* there is no code to tell by */
	CALL_DIRECT,
	CALL_BY_NAME, /* through the PLT or the GOT, so into any binary */
	CALL_INDIRECT,
};

/* A call, or a jump that leaves its function. */
struct call {
	uint64_t address;
	const struct symbol *callee; /* the main part; for CALL_BY_NAME the PLT entry, or NULL */
	const char *name; /* of CALL_BY_NAME */
	uint8_t kind, length;
	bool is_jump;
};

/* How control can get from one function to another. */
struct route {
	enum route_kind {
		ROUTE_NONE, /* the function calls nothing at all */
		ROUTE_UNKNOWN, /* through others, if at all */
		ROUTE_INDIRECT, /* perhaps through a pointer */
		ROUTE_THROUGH_CALL, /* `call` leads to a function, whose `next` leads there */
		ROUTE_THROUGH_JUMP, /* likewise, and `next` is a tail call */
		ROUTE_DIRECT, /* `call` leads there */
	} kind;
	/* Either is NULL if several would do. */
	const struct call *call, *next;
	const struct symbol *through; /* likewise */
};

struct calls {
	struct table bodies, main_parts, routes, by_name, named_images;
	struct arena arena;
};

void calls_init(struct calls *calls);
void calls_deinit(struct calls *calls);

struct function_key calls_function_at(struct calls *calls, struct resolved_address resolved);

/* The instruction whose last byte is at `resolved`. */
struct call calls_ending_at(struct calls *calls, struct resolved_address resolved);

/* Whether `call`, an instruction of `image`, is seen to lead straight to `callee`. */
bool call_leads_to(const struct call *call, const struct image *image, struct function_key callee);

/* The function that a CALL_BY_NAME leads to, if `image` has one of that name; else NULL. */
const struct symbol *calls_resolve_name(struct calls *calls, const struct call *call, struct image *image);

/* These take functions that have a symbol. */
const struct call *calls_of_function(struct calls *calls, struct function_key function, size_t *count);
struct route calls_route(struct calls *calls, struct function_key from, struct function_key to);

/* The last call that ends at or before `address`: of `to`, or without one through a pointer. May be NULL. */
const struct call *calls_last_before(struct calls *calls, struct function_key from, uint64_t address,
				     const struct function_key *to);

/* Whether the function is a stub that only passes control on through a register. */
bool calls_is_thunk(struct calls *calls, struct function_key function);

/* False if the function's code is there, and none of it writes the frame pointer. */
bool calls_may_set_frame_pointer(struct calls *calls, struct function_key function);

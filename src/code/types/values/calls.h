/* What a function's calls lead to, and where the calling convention puts their pointer arguments. */
#pragma once

#include "code/types/function.h"

/* A register, or PLACE_STACK plus an offset from the callee's CFA. */
enum { PLACE_STACK = 256 };

struct argument {
	uint32_t place;
	const struct type *target; /* what it points to */
	bool is_single; /* as in struct known_pointer */
	bool is_result; /* the callee makes its result there */
};

enum { MAX_ARGUMENTS = 20 };

/* Lists the arguments that point to something known, as far as their places are certain. */
size_t arguments_place(const struct isa *isa, const struct prototype *prototype,
		       struct argument arguments[MAX_ARGUMENTS]);

/* What a function's result register points to, or NULL. `is_second` asks for the second result register. */
const struct type *result_target(const struct isa *isa, const struct prototype *prototype, bool is_second);

struct callee {
	const struct prototype *prototype; /* may be NULL */
	const char *name; /* may be NULL */
	uint8_t via; /* the operand that holds its address; REG_NONE if it is fixed */
	bool is_return; /* a thunk that stands for a return instruction */
	uint64_t clobbers;
};

/* For a call, or a jump that leaves the function. */
struct callee callee_find(const struct typed_function *subject, const struct insn *insn);

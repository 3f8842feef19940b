/* What can be told of a called function from its name and its code, without debug data. */
#pragma once

#include "code/flow/function.h"

/* False if the call is known never to come back. */
bool callee_returns(struct image *image, const struct insn *call);

/*
 * Code with no PC-relative addressing learns where it is by calling a helper that copies its return address
 * to a register. Returns that register, or REG_NONE if this is any other call.
 */
uint8_t callee_address_register(const struct image *image, const struct insn *call);

/* What a call or jump leads to, directly or through the GOT, if that is in this binary. */
const struct symbol *callee_symbol(const struct image *image, const struct insn *insn);

/* The name of what a call or jump leads to, directly or through the GOT; NULL if unknown. */
const char *callee_name(const struct image *image, const struct insn *insn);

/* What a memory access touches: a member of a type, memory of a known kind, or something unknown and why. */
#pragma once

#include "debuginfo/types/type.h"

enum access_class {
	CLASS_NO_ACCESS, /* the instruction touches no memory */
	CLASS_TYPED,
	CLASS_UNKNOWN,

	/* Memory that is no variable of the program's. */
	CLASS_STACK_OPERATION, /* push, pop, call, return */
	CLASS_SAVED_REGISTER,
	CLASS_SPILL, /* any other part of the frame that no variable claims */
	CLASS_FRAME, /* a local variable or a spill, which BTF does not tell apart */
	CLASS_GLOBAL, /* a variable that has a symbol, and of which BTF says nothing */
	CLASS_STACK_CANARY,
	CLASS_LITERAL,
	CLASS_JUMP_TABLE,
	CLASS_GOT,
	CLASS_VTABLE,
	CLASS_THREAD_POINTER,
	CLASS_INSTRUCTION_FETCH, /* of a sample, never of an instruction */
	CLASS_COUNT,
};

enum unknown_reason {
	UNKNOWN_NO_DEBUG_DATA, /* the binary has neither DWARF nor BTF */
	UNKNOWN_NO_FUNCTION, /* they describe no variable or parameter of this function */
	UNKNOWN_NO_VARIABLE, /* a fixed address that no variable covers */
	UNKNOWN_NO_TYPE, /* nothing types the pointer, or only as void * */
	UNKNOWN_INCOMPLETE, /* the struct is declared and nowhere defined */
	UNKNOWN_BAD_OFFSET, /* outside the type */
	UNKNOWN_NO_FIT, /* in padding, or across members */
	UNKNOWN_AMBIGUOUS, /* the evidence is for several types */
	UNKNOWN_BAD_ADDRESS, /* of a sample: its data address cannot be that of the member */
	UNKNOWN_REASON_COUNT,
};

/*
 * A type that accesses are attributed to. There is one for each name and layout, whichever unit, binary or
 * thread met it, so they can be compared as pointers.
 */
struct data_type {
	uint64_t identity; /* the same in every run; orders types of one name */
	const char *name; /* for people: `full_name` after name_shorten() */
	const char *full_name; /* as perf spells it: "struct order", "char*" */
	uint64_t size;

	/* Private. */
	const struct type *described;
	uint64_t spelling;
};

struct data_access {
	enum access_class class;
	enum unknown_reason reason; /* if CLASS_UNKNOWN */
	uint16_t size; /* in bytes; 0 if it is not fixed */
	bool reads, writes;

	/*
	 * The rest is for CLASS_TYPED. `type` is the outermost that is known, and never an array. A variable
	 * index, or one past the end of a flexible array, counts as element 0.
	 */
	const struct data_type *type;
	uint64_t offset;
	/*
	 * "price", "head.next", "slots[2].key", and "slots[].key" if the index varies; NULL if the type has
	 * no members
	 */
	const char *path;
	uint16_t bit_size; /* of the bit-field that is meant, which starts in the byte at `offset`; or 0 */
	uint8_t bit_offset; /* as in struct member */
};

/* The name of its type, or what stands in for one: "(stack operation)", "(unknown)". */
const char *data_access_type_name(const struct data_access *access);
const char *data_access_full_type_name(const struct data_access *access);

/* Adds perf's `typeoff` cell: "struct order +0x80 (price)", "(unknown) +0 (no field)". */
void data_access_format(struct buffer *out, const struct data_access *access);

/* Adds what follows the type's name there. */
void data_access_format_member(struct buffer *out, const struct data_access *access);

/* Words for JSON and statistics, such as "stack_canary" and "no_type". */
const char *access_class_key(enum access_class class);
const char *unknown_reason_key(enum unknown_reason reason);

/* The reason as a phrase for people. */
const char *unknown_reason_text(enum unknown_reason reason);

/*
 * What debug data says about types: where a function's variables are, what its callees take and return, and
 * what lies at an address. DWARF is asked first and BTF second. A reader serves one binary and one worker,
 * and remembers what it has read; its types live as long as it does.
 */
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/types/type.h"

enum pointer_base {
	BASE_REGISTER,
	BASE_ENTRY_REGISTER, /* as it was when the function was entered */
	BASE_FRAME, /* the function's frame base */
};

/*
 * Every kind of variable location that is of use, in one form: "this expression points to that type". It is
 * the address of a variable in memory, or the value of one that is a pointer. The expression is base +
 * offset, or, if `is_loaded`, the word at that address plus `addend`.
 */
struct known_pointer {
	const struct range *ranges; /* of code, where this holds */
	uint32_t range_count;
	uint8_t depth; /* of the variable's scope */
	uint8_t base;
	bool is_loaded;
	bool is_address; /* it is the variable's address */
	bool is_single; /* it leads to one object and not into an array, as a reference and `this` do */
	uint16_t reg; /* by DWARF's numbers */
	int64_t offset, addend;
	const struct type *target;
	uint32_t piece_offset, piece_size; /* if only that part of the target is there; else both 0 */
	const char *name; /* of the variable; may be NULL */
	const struct die *function; /* private: that declares it, inlined or not */
};

struct parameter {
	const struct type *type;
	enum { PASSED_UNSAID, PASSED_IN_REGISTER, PASSED_ON_STACK } passed;
	int32_t where; /* a DWARF register, or an offset from the CFA */
	bool is_this;
};

struct prototype {
	const char *name; /* may be NULL */
	const struct type *result;
	const struct parameter *parameters;
	uint32_t parameter_count;
	bool follows_abi; /* false for a compiler's clones, and for languages with conventions of their own */
	enum type_language language;
};

/* What the debug data says of one function. */
struct function_debug {
	struct known_pointer *pointers;
	size_t pointer_count;
	const struct prototype *prototype; /* NULL if the function is not described */
	bool has_variables; /* false for debug data that has only lines */
	bool frame_base_is_cfa;
	uint16_t frame_base_register; /* if not */

	/* Private. */
	struct die_index *unit, *source_unit;
	struct call_site *calls;
	size_t call_count;
};

struct global {
	const char *name;
	uint64_t address; /* or an offset into the thread-local block */
	const struct type *type;
};

struct type_reader;

/* `debuginfo` may be NULL. */
NEVER_NULL struct type_reader *type_reader_create(struct binary *binary, struct debuginfo *debuginfo);
void type_reader_destroy(struct type_reader *reader);
bool type_reader_has_types(struct type_reader *reader);
bool type_reader_has_btf_alone(struct type_reader *reader);

void type_reader_function(struct type_reader *reader, const struct symbol *symbol, struct arena *arena,
			  struct function_debug *function);

/* Adds the name of the function that declares a variable, with its namespaces and classes. */
void type_reader_variable_function(struct type_reader *reader, const struct known_pointer *variable,
				   struct buffer *out);

/* What the variables of one function, or of one inlined copy of it, have in common. */
const void *variable_function_key(const struct known_pointer *variable);

/* The prototype of what `call`, in `function`, leads to; or NULL. `callee` and `name` may be NULL. */
const struct prototype *type_reader_callee(struct type_reader *reader, const struct function_debug *function,
					   struct range call, const struct symbol *callee, const char *name);

/* Likewise for a call through a slot of the vtable whose pointer lies at `offset` in a class. */
const struct prototype *type_reader_virtual(struct type_reader *reader, const struct type *type,
					    uint64_t offset, uint64_t slot);

/* In these three, `function` tells which unit to try first. Only the first takes NULL for it. */
bool type_reader_global_at(struct type_reader *reader, const struct function_debug *function,
			   uint64_t address, struct global *global);
bool type_reader_thread_local_at(struct type_reader *reader, const struct function_debug *function,
				 uint64_t offset, struct global *global);
const struct type *type_reader_global_named(struct type_reader *reader, const struct function_debug *function,
					    const char *name);

/* The definition of a type that is only declared, if the binary has just one; else `type`. */
const struct type *type_reader_definition(struct type_reader *reader, const struct type *type);

/*
 * Whether the function's source knows a larger struct that holds a `type` and reaches `offset` bytes from its
 * start. An access there may then be to that struct rather than to a neighbour in an array.
 */
bool type_reader_may_be_embedded(struct type_reader *reader, const struct function_debug *function,
				 const struct type *type, int64_t offset);

/*
 * Adds the types of the function's source that have a member of this type, or start with its members. With
 * `by_pointer` it is those that point to one, which only BTF is asked for.
 */
void type_reader_holders(struct type_reader *reader, const struct function_debug *function,
			 const struct type *type, bool by_pointer, type_holders *holders);

/* Adds the named structs of the function's source; by BTF, those that start with a word of `name`. */
void type_reader_structs(struct type_reader *reader, const struct function_debug *function, const char *name,
			 type_holders *structs);

/*
 * The one struct of the function's source that ends in a flexible array of bytes, and has a member of `size`
 * bytes at `distance` before that. NULL if there is none, or several.
 */
const struct type *type_reader_header(struct type_reader *reader, const struct function_debug *function,
				      uint64_t distance, uint64_t size);

/* Where one of this reader's own types is defined. False for any other type, and for one from BTF. */
bool type_reader_declared_at(struct type_reader *reader, const struct type *type,
			     struct source_location *location, struct debuginfo **debuginfo);

/* The CFA at `address` as a DWARF register plus an offset, if the unwinding rules say so. */
bool type_reader_cfa(struct type_reader *reader, uint64_t address, unsigned *reg, int64_t *offset);

/* The prototype for a call through a pointer to the type `function`. `name` may be NULL. */
NEVER_NULL const struct prototype *prototype_of_type(const struct type *function, const char *name,
						     struct arena *arena);

/* The inside of the search for a pointer's origin. */
#pragma once

#include "code/types/origins/origins.h"
#include "code/types/typing.h"

/* A step of which nothing more is known. */
#define ANY_STEP UINT32_MAX

/* What a root is made from, as far as it takes to tell the pointer of a sum from its index. */
struct pointer_source {
	uint32_t pointer; /* the root that it is an offset from; VALUE_UNKNOWN if it is a number */
	uint32_t less; /* a pointer that has been subtracted, or VALUE_UNKNOWN */
	bool is_sure; /* `pointer` is known to be one */
	bool has_join; /* on the way from there */
	uint32_t step; /* of an index that it adds, or by which it moves round a loop; else 0 */
	uint32_t later_step; /* that of some root which is made from this one */
	uint32_t store; /* one more than an access that stores it, or 0 */
};

struct traced_function {
	struct typing *typing;
	struct pointer_source *sources; /* by value */
	const struct call_values **calls; /* by instruction; NULL unless it calls, returns or leaves */
	uint32_t *value_marks, *block_marks; /* the search that last came by */
};

/* One search, all of whose ways back must lead to the same memory. */
struct origin_search {
	struct origin_finder *finder;
	struct traced_function *function;
	unsigned *budget; /* shared with the searches that it starts */
	uint32_t number;
	unsigned depth;
	bool needs_name; /* a variable that holds the pointer will do, for want of its origin */
};

/* sources.c */

/* The term of a sum that is its pointer; its root is VALUE_UNKNOWN if that is in doubt. */
struct linear sources_pointer_term(const struct traced_function *function, uint32_t sum);

/* The one pointer that a root is an offset from, a step nearer to its source; else VALUE_UNKNOWN. */
uint32_t sources_step_back(const struct traced_function *function, uint32_t root);

/* Whether a function of that raw name returns a pointer into what its first argument points to. */
bool routine_returns_argument(const char *name);

/* pointers.c. In all of these `form` plus the pointee's offset is where that starts. */

/* A search for something else than `outer` is after, in `function`. False if it would be too deep. */
bool search_begin(struct origin_search *search, const struct origin_search *outer,
		  struct traced_function *function);

struct data_path trace_pointer(struct origin_search *search, struct linear form, uint32_t insn,
			       struct pointee pointee);

/* The same for a value that is passed or stored. */
struct data_path trace_value(struct origin_search *search, uint32_t value, uint32_t insn,
			     struct pointee pointee);

/* For a pointer whose root is one of several values. */
struct data_path trace_join(struct origin_search *search, struct linear form, struct pointee pointee);

/* An object that is not known to lie in a larger one. It is a search of its own. */
struct data_path trace_object(const struct origin_search *outer, struct linear start, uint32_t insn,
			      struct pointee pointee);

/* accesses.c */

/* What the pointer leads to that an access loads or stores, `shift` bytes into it. */
struct data_path trace_held_pointer(struct origin_search *search, uint32_t access, int64_t shift,
				    struct pointee pointee);

/* locks.c */

struct data_path trace_lock(struct origin_search *search, struct linear form, uint32_t insn);

/* views.c */

/* `pointer` is the way to one of the type's words. */
bool type_is_view(const struct type *type, unsigned word, const struct data_path *pointer);

struct data_path trace_view(struct origin_search *search, struct linear start, uint32_t insn,
			    struct pointee pointee);

/* variables.c */

/* The variable in memory that a pointer leads into, with `*fact` turned into one about its type. */
struct data_path variable_around(struct origin_search *search, struct type_fact *fact, uint32_t insn);

struct data_path variable_named(struct origin_finder *finder, const char *raw_name, const struct type *type);

struct data_path variable_of_global(struct origin_finder *finder, struct binary *binary,
				    const struct global *global);

/* A global that the debug data does not describe. */
struct data_path variable_by_symbol(struct origin_finder *finder, struct binary *binary, uint64_t address,
				    bool is_array);

/* Gives a path that has no root the name of a variable that holds `root`, or else that of its container. */
void variable_stand_in(struct origin_search *search, uint32_t root, struct pointee pointee,
		       struct data_path *path);

/* calls.c */

/* Whether an instruction settles a search for `what`, and if so with which path. */
typedef bool insn_examiner(struct origin_search *search, uint32_t insn, uint32_t what, struct pointee pointee,
			   struct data_path *path);

/* What all the ways back from an instruction agree on. The function's entry is shown as NO_INDEX. */
struct data_path walk_back(struct origin_search *search, uint32_t insn, insn_examiner *examine, uint32_t what,
			   struct pointee pointee);

struct data_path trace_parameter(struct origin_search *search, uint32_t location, struct pointee pointee);
struct data_path trace_call(struct origin_search *search, const struct call_values *call, uint8_t reg,
			    struct pointee pointee);
struct data_path trace_result(struct origin_search *search, uint32_t root, struct pointee pointee);

/* Lets go of the functions that were analysed on the way, if they have become many. Between searches. */
void origin_finder_trim(struct origin_finder *finder);

/* In values and blocks that are looked at. A struct of the program's own has a good name without a search. */
enum { SEARCH_BUDGET = 400, OWN_STRUCT_BUDGET = 24, COST_OF_A_CALLEE = 32 };

struct declarer {
	const void *die;
	const char *name; /* without template arguments; may be NULL */
	bool is_of_library;
};

/*
 * The inside of the analysis of one function. A fact says that a value points into a type. Facts are given by
 * variables and by uses (evidence.c, uses.c), or derived from how the value was made (derive.c, join.c). An
 * access then takes the fact that fits it best (resolve.c), and what it loads or stores yields more facts.
 */
#pragma once

#include "code/types/access.h"
#include "code/types/members/fit.h"
#include "code/types/values/values.h"

/*
 * What a fact's offset counts from: the start of a type, or of a region such as the frame. In a region, the
 * offset is turned into a variable only when it is used.
 */
enum fact_space { SPACE_TYPE, SPACE_IMAGE, SPACE_FRAME, SPACE_THREAD_BLOCK, SPACE_PER_CPU, SPACE_VTABLE };

/* Where a fact comes from; members/explain.c has each in words. */
enum fact_source {
	SOURCE_VARIABLE,
	SOURCE_NAMED_LATER,
	SOURCE_PARAMETER,
	SOURCE_GLOBAL,
	SOURCE_LOCAL,
	SOURCE_TEMPORARY,
	SOURCE_THREAD_LOCAL,
	SOURCE_LOADED,
	SOURCE_RESULT,
	SOURCE_ARGUMENT,
	SOURCE_STORED,
	SOURCE_RETURNED,
	SOURCE_COMPARED,
	SOURCE_SHAPE,
};

/* How much a fact says about one instruction. A void * may be cast to another type on each path. */
enum trust {
	TRUST_REMOTE = 1, /* it was given on some other path */
	TRUST_GUESS, /* one of a union's arms, or of a join's inputs */
	TRUST_LATER, /* it is given further on */
	TRUST_FIRM,
	TRUST_HERE, /* a variable has this value at this instruction */
};

/* The instructions from `first` to `last`, where a fact was given. */
struct fact_site {
	uint32_t first, last;
	const char *name;
	uint8_t source;
	uint8_t depth; /* of a variable's scope */
	bool is_single;
	struct fact_site *next;
	const struct known_pointer *variable; /* of SOURCE_VARIABLE */
};

/* The value is `offset`, plus any multiple of `stride`, bytes into an object of the type. */
struct type_fact {
	const struct type *type; /* bare, and no array; NULL unless the space is SPACE_TYPE */
	int64_t offset;
	uint32_t stride;
	uint8_t space, trust, source;
	uint8_t depth; /* of the variable that makes it TRUST_HERE */
	bool is_single; /* nothing shows that the object has neighbours; see struct known_pointer */
	bool is_carried; /* it came through arithmetic or a join */
	uint32_t insn; /* of its source */
	const char *name; /* of its source: a variable or a function; may be NULL */
};

struct given_fact {
	struct type_fact fact;
	struct fact_site *sites;
	uint32_t site_count;
	struct given_fact *next;
};

enum { MAX_FACTS = 20 };

struct facts {
	unsigned count;
	struct type_fact list[MAX_FACTS];
};

/* The facts about a root (see values/values.h). The `_at` members are readings of the typing's `clock`. */
struct root_facts {
	struct given_fact *given;
	struct type_fact *derived;
	uint8_t given_count, derived_count, derived_room;
	uint32_t changed_at, derived_at, passed_back_at, recognised_at;
	uint32_t first_use; /* one more than the first access whose address has this root */
};

/* What one access touches, as far as the facts go. */
struct access_answer {
	uint8_t class, reason;
	bool is_indexed;
	bool is_wrapped; /* the type is that of a neighbour in an array */
	bool is_in_header; /* the pointer is to the characters at the type's end */
	bool is_decided; /* other types fitted less well */
	uint32_t found_at;
	uint32_t next_use;
	struct type_fact fact; /* its offset is the access's own, inside the type */
	/* A struct inside that type, which the pointer is also known to point into; or NULL. */
	const struct type *inner;
	uint64_t inner_offset;
};

/* A variable in the frame, or a piece of one. */
struct frame_variable {
	uint64_t start, end; /* offsets plus SLOT_BIAS */
	uint64_t reach; /* the highest end of this and all before it */
	int64_t origin; /* where the whole variable would start */
	const struct known_pointer *pointer;
};

/* An object that some instructions show to be in the frame. */
struct frame_occupant {
	uint64_t start, end, reach; /* as in struct frame_variable */
	const struct type *type; /* bare, and an aggregate */
	struct fact_site site;
};

struct frame_occupants {
	struct frame_occupant *list;
	size_t count, room, sorted_count;
};

/* What fit_array() has said. An interpreter asks the same thousands of times. */
struct array_lookup {
	const struct type *type;
	int64_t offset, found;
	uint32_t stride;
	bool is_found;
};

enum { MAX_ARRAYED = 16, ARRAY_LOOKUPS = 16, MAX_PASSED_GLOBALS = 16 };

struct typing {
	struct typer *typer;
	unsigned worker;
	struct typed_function subject;
	struct values values;
	struct root_facts *known; /* by value */
	struct access_answer *answers; /* by access */
	const struct prototype **callees; /* by call, where a typed pointer tells */
	struct frame_variable *variables; /* by offset */
	size_t variable_count;
	struct frame_occupants occupants;
	struct global passed_globals[MAX_PASSED_GLOBALS]; /* that only their use gives a type */
	unsigned passed_global_count;
	int64_t frame_base;
	bool constants_are_addresses, is_kernel;
	uint32_t clock; /* goes up whenever a fact changes, so that only what is stale is derived again */

	/* The types that this function indexes or steps through, which shows that they come in arrays. */
	uint64_t arrayed[MAX_ARRAYED];
	unsigned arrayed_count;
	uint32_t arrayed_at;
	struct array_lookup array_lookups[ARRAY_LOOKUPS];
};

/* facts/facts.c */
void facts_add(struct facts *facts, const struct type_fact *fact);
void facts_gather(struct typing *typing, struct linear form, uint32_t insn, struct facts *facts);
void facts_give(struct typing *typing, struct linear form, const struct type *target, struct fact_site site);
void facts_set_derived(struct typing *typing, uint32_t root, const struct facts *facts);
bool facts_know_type(const struct typing *typing, uint32_t root, const struct type *type);
void facts_note_arrayed(struct typing *typing, const struct type *type);
bool facts_is_arrayed(const struct typing *typing, const struct type *type);

/* A variable in memory. */
struct placed_variable {
	struct global global;
	const struct known_pointer *local; /* NULL unless it is a variable in the frame */
};

/* typer.c. The first does the analysis unless that is done; the last is how a typed access is tried. */
void typing_finish(struct typing *typing);
struct type_reader *typer_reader(struct typer *typer, struct image *image, unsigned worker);
struct probe typing_probe(const struct typing *typing, uint32_t access,
			  const struct variant_finder *variants);

/* members/fixed_addresses.c: what lies at a fixed address, in each `enum fact_space`. */
bool spaces_place_variable(struct typing *typing, struct type_fact *fact, uint32_t insn,
			   struct placed_variable *placed);
void spaces_find_frame_variables(struct typing *typing, const struct frame_pointers *frame);
size_t spaces_shared_frame(const struct typing *typing, struct range **shared);
int64_t spaces_frame_offset(const struct typing *typing, const struct frame_pointers *frame,
			    const struct known_pointer *pointer);
bool spaces_find_variable(struct typing *typing, struct type_fact *fact, uint32_t insn);
enum access_class spaces_class_of(const struct typing *typing, const struct type_fact *fact, uint32_t access);
bool spaces_read_pointer(struct typing *typing, uint64_t address, struct type_fact *fact);
bool spaces_thread_fact(const struct typing *typing, struct type_fact *fact);
void spaces_note_global(struct typing *typing, int64_t address, const struct type *type);
bool spaces_is_address(const struct typing *typing, int64_t constant);

/* members/occupants.c. What is noted counts once it is sorted. */
void occupants_note(struct typing *typing, int64_t offset, const struct type *type, struct fact_site site);
void occupants_sort(struct typing *typing);
/* NULL unless one is seen nearby that says more than the scopes' choice, `variable`, which may be NULL. */
const struct frame_occupant *occupant_at(const struct typing *typing, int64_t offset, uint32_t insn,
					 const struct frame_variable *variable, enum trust trust);

/* facts/evidence.c */
void evidence_from_variables(struct typing *typing);
void evidence_from_call(struct typing *typing, const struct call_values *call,
			const struct prototype *prototype);

/* facts/uses.c */
void uses_type_stored(struct typing *typing, uint32_t since);
bool uses_type_compared(struct typing *typing);
void uses_pass_back(struct typing *typing, uint32_t root);

/* members/resolve.c */
const struct access_answer *resolve_access(struct typing *typing, uint32_t access);

/* members/neighbours.c */
/* Whether it is a small C struct that others start with, such as a reference count. */
bool is_small_header(const struct typing *typing, const struct type *type);
bool resolve_offset(struct typing *typing, struct type_fact *fact, bool *is_wrapped);
/* Whether an access `offset` bytes from the fact's struct may be to one around it. Slow to tell. */
bool may_be_in_container(struct typing *typing, const struct type_fact *fact, int64_t offset,
			 struct linear address);

/*
 * facts/string_headers.c: turns a fact about characters into one about the struct that they end, if the
 * access is to that.
 */
bool headers_explain(struct typing *typing, uint32_t access, struct linear address, struct type_fact *fact);

/* facts/shapes.c: gives facts for unknown accesses whose roots changed from `since` on, if it can. */
bool shapes_recognise(struct typing *typing, uint32_t since);
/* Whether a root has no struct, or just one that reaches the offset. Quicker than the answer. */
bool shapes_leave_no_choice(const struct root_facts *known, int64_t offset);
/* The largest type that the word which an access moves is known to point to the start of, or NULL. */
const struct type *shapes_target_moved(struct typing *typing, const struct access_values *access);
/* Whether the first `length` characters of `word` stand between underscores in a name. */
bool name_has_word(const char *name, const char *word, size_t length);

/* facts/guesses.c: gives a fact for the next access that even that leaves unknown. False if it has none. */
struct guessing {
	uint32_t next_access;
	size_t trials;
	const struct type *common_header; /* the last that was met */
	type_holders structs; /* listed for the first trial; the caller frees them */
};

bool guesses_next(struct typing *typing, struct guessing *guessing);

/* facts/nodes.c: gives the links of a C++ container's nodes their whole node. False if there are none. */
bool nodes_recognise(struct typing *typing);

/* facts/join.c */
void join_derive(struct typing *typing, uint32_t root, struct facts *facts);

/* facts/derive.c */
void derive_all(struct typing *typing);

/* members/variants.c: for the word that lies `shift` bytes into an access. */
struct variant_search {
	struct variant_finder finder;
	const struct typing *typing;
	uint32_t access;
	uint64_t shift;
};

struct variant_search variant_search_at(const struct typing *typing, uint32_t access, uint64_t shift);

/* members/bits.c: the first bit that an access is after, counted as bit-fields are allotted; or -1. */
int bits_first_used(const struct typed_function *subject, uint32_t insn, unsigned access);
/* Whether the word that an instruction reads is soon compared with a small number. */
bool bits_are_number(const struct typed_function *subject, uint32_t insn);

static inline const struct memory_access *typing_operand(const struct typing *typing, uint32_t access)
{
	uint32_t insn = typing->values.accesses[access].insn;

	return &typing->subject.function->insns[insn]
			.accesses[access - typing->values.insns[insn].first_access];
}

/* A stride too large to keep is as good as unknown. */
static inline uint32_t as_stride(uint64_t stride)
{
	return stride <= INT32_MAX ? stride : 1;
}

/* Whether a fact steps by whole objects. Far from the object, an array in an outer struct is likelier. */
static inline bool fact_steps_by_objects(const struct type_fact *fact)
{
	return fact->type && fact->stride && fact->type->size && fact->stride % fact->type->size == 0 &&
	       magnitude(fact->offset) <= 4 * (uint64_t)fact->stride;
}

static inline struct linear form_of(const struct typing *typing, uint32_t value)
{
	return typing->values.list[value].form;
}

/* The two terms of a sum that is a root, without their constants. */
static inline void terms_of(const struct typing *typing, const struct ssa_value *sum, struct linear terms[2])
{
	int64_t factor = (int64_t)form_of(typing, sum->b).factor * sum->scale;

	terms[0] = (struct linear){ form_of(typing, sum->a).root, form_of(typing, sum->a).factor, 0 };
	terms[1] = (struct linear){ form_of(typing, sum->b).root,
				    factor == (int32_t)factor ? (int32_t)factor : INT32_MAX, 0 };
}

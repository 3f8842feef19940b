/*
 * Tells which member of which type each memory access touches; docs/data-types.md has the method. One typer
 * serves all binaries and threads of a run. Answers do not depend on which worker asks, or in what order,
 * though it is quicker to give one worker the functions of one unit. Types and paths live as long as the
 * typer.
 */
#pragma once

#include "code/flow/graph.h"
#include "code/types/access.h"

struct typer;

/* The results for one function. */
struct typing;

NEVER_NULL struct typer *typer_create(void);

/* Before the images that it has seen are closed. */
void typer_destroy(struct typer *typer);

/* Whether there is DWARF or BTF for the image. Without, only the named classes are told. */
bool typer_has_types(struct typer *typer, struct image *image, unsigned worker);

/* Starts a function's analysis, which goes on as it is asked. It lies in `arena`, for this worker alone. */
NEVER_NULL struct typing *typer_analyse(struct typer *typer, const struct function *function,
					const struct graph *graph, unsigned worker, struct arena *arena);

/* The answer for one of an instruction's accesses. Samples count for access 0, which the text shows. */
struct data_access typing_access(struct typing *typing, uint32_t insn, unsigned access);

/*
 * Whether the type's alignment lets a typed access 0 touch an address that leaves `remainder` when it is
 * divided by `divisor`, a power of two.
 */
bool typing_allows_address(struct typing *typing, uint32_t insn, unsigned remainder, unsigned divisor);

/* Adds the evidence for that answer, a step to a line, each ended by a newline. */
void typing_explain(struct typing *typing, uint32_t insn, unsigned access, struct buffer *out);

/*
 * The member at a link-time address, if a global variable covers it; `size` may be 0. `*variable`, unless
 * that is NULL, gets the variable's name. `reads` and `writes` are left false.
 */
struct data_access typer_global_at(struct typer *typer, struct image *image, unsigned worker,
				   uint64_t address, unsigned size, const char **variable);

/* The member at an offset in a type; `reads` and `writes` are false. For one thread, like the next two. */
struct data_access typer_member_at(struct typer *typer, const struct image *image,
				   const struct data_type *type, uint64_t offset, unsigned size);

/* The type in full (see type_complete()). Not to be called while another thread uses the typer. */
const struct type *typer_layout(const struct data_type *type);

/*
 * Where a bare struct of a layout is defined, and in whose debug data. No file if that is unknown. For one
 * thread, likewise.
 */
struct source_location typer_declared_at(struct typer *typer, const struct type *type,
					 struct debuginfo **debuginfo);

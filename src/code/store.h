/*
 * The code that a recording ran: an image for each module, opened when it is first asked for, so that nothing
 * unsampled is ever touched. It knows nothing of samples, and threads may share it.
 */
#pragma once

#include "base/name_list.h"
#include "base/threads/progress.h"
#include "code/image.h"
#include "code/types/typer.h"
#include "machine/code_address.h"
#include "machine/machine.h"

struct code_store {
	/* The caller's, before code_store_init(). */
	struct binary_search *search; /* the machine's finder's; it is told here of the recorded kernel */
	struct name_list dsos, symbols; /* --dsos and --symbols, which the store takes over */
	struct warnings *warnings;
	struct progress *progress;
	unsigned threads;
	bool is_verbose;

	bool keeps_functions; /* set it for a command that comes back to them; see code_function() */
	bool lists_inlined; /* set it if --symbols is to select the inlined copies of its functions too */
	struct typer *typer;

	/* Private. */
	struct machine *machine; /* NULL in a second handle */
	struct binary_finder *finder;
	struct binary_request kernel;
	VEC(struct image_slot *) slots; /* by module; modules with one build id share one */
	VEC(struct module) modules; /* a second handle's copy of the machine's */
	struct table by_build_id;
	struct table programs; /* by process */
};

void code_store_init(struct code_store *code, struct machine *machine);
void code_store_deinit(struct code_store *code);

/* Takes in the modules that are new in the machine. Not while other threads use the handle. */
void code_store_follow(struct code_store *code);

/*
 * Makes `second`, which starts out zeroed, a handle to the same images, debug data and functions, or brings
 * it up to date. It has a typer of its own, so a background job can use it while `code` is used and follows a
 * live machine. Deinitialise it first.
 */
void code_store_share(struct code_store *second, const struct code_store *code, struct progress *progress);

static inline size_t code_module_count(const struct code_store *code)
{
	return code->slots.count;
}

static inline const struct module *code_module(const struct code_store *code, uint32_t module)
{
	assert(module < code_module_count(code));
	return &(code->machine ? code->machine->modules.list.items : code->modules.items)[module];
}

/* These two open the module if need be. */
NEVER_NULL struct image *code_image(const struct code_store *code, uint32_t module);
struct resolved_address code_resolve(const struct code_store *code, struct code_address ip);

/* The same place as one from another reading of the recording. No image if that has changed meanwhile. */
struct resolved_address code_counterpart(const struct code_store *code, struct resolved_address other);

/* The `index` that a module's image has, or will have when it is opened. */
uint32_t code_image_index(const struct code_store *code, uint32_t module);

/* The image of a module; NULL if it has not been opened, or if it is an earlier module's. */
struct image *code_opened_image(const struct code_store *code, uint32_t module);

/* Whether the filters may admit a part of a symbol. */
static inline bool code_filters_by_frame(const struct code_store *code)
{
	return code->lists_inlined && code->symbols.names.count;
}

/* --dsos, by a module's name or its path; and that with --symbols. */
bool code_admits_module(const struct code_store *code, uint32_t module);
bool code_admits(const struct code_store *code, struct resolved_address resolved);

/* The same for one of the frames there, which may be NULL. Those that it is inlined into count too. */
bool code_admits_frame(const struct code_store *code, struct resolved_address resolved,
		       const struct frame *frame);

/*
 * Opens the modules for which `wanted` is set, side by side, and reads ahead what `needs` (enum debug_need)
 * asks for. `wanted` has an entry for each module.
 */
void code_prepare(struct code_store *code, const bool *wanted, unsigned needs);

/* An array for code_prepare(), with nothing set, to be freed. */
NEVER_NULL bool *code_module_set(const struct code_store *code);

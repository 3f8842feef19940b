/*
 * The code that a recording ran: an image for each module, opened when it is first asked for, so that nothing
 * unsampled is ever touched.
 */
#pragma once

#include "base/threads/progress.h"
#include "code/image.h"
#include "machine/locator.h"

/* A place with its meaning. */
struct resolved_address {
	struct image *image;
	const struct symbol *symbol; /* NULL if there is none */
	uint64_t address; /* of a return address, the last byte of the call before it */
};

struct code_store {
	struct machine *machine;
	struct warnings *warnings;
	struct progress *progress;
	unsigned threads;
	bool keeps_functions; /* for a command that comes back to them; see code_function() */

	/* Private. */
	struct binary_finder *finder;
	struct binary_search *search;
	struct binary_request kernel;
	VEC(struct image_slot *) slots; /* by module; modules with one build id share one */
	struct table by_build_id;
};

/* `search` is the finder's; it is told here of the recorded kernel. */
void code_store_init(struct code_store *code, struct machine *machine, struct binary_finder *finder,
		     struct binary_search *search, unsigned threads, struct warnings *warnings,
		     struct progress *progress);
void code_store_deinit(struct code_store *code);

/*
 * Takes in the modules that the machine has met since the last call. Not while other threads use the program.
 */
void code_store_follow(struct code_store *code);

/* These two may be called from any thread. */
NEVER_NULL struct image *code_image(const struct code_store *code, uint32_t module);
struct resolved_address code_resolve(const struct code_store *code, struct code_address ip);

/* The image of a module if it has been opened, else NULL. */
struct image *code_opened_image(const struct code_store *code, uint32_t module);

static inline const struct module *code_module(const struct code_store *code, uint32_t module)
{
	return &code->machine->modules.list.items[module];
}

/*
 * Opens the modules for which `wanted` is set, side by side, and reads ahead what `needs` (enum debug_need)
 * asks for. `wanted` has an entry for each module.
 */
void code_prepare(struct code_store *code, const bool *wanted, unsigned needs);

/* An array for code_prepare(), with nothing set, to be freed. */
NEVER_NULL bool *code_module_set(const struct code_store *code);

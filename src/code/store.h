/*
 * The code that a recording ran: an image for each module, opened when it is first asked for, so that nothing
 * unsampled is ever touched.
 */
#pragma once

#include "base/threads/progress.h"
#include "code/image.h"
#include "machine/locator.h"

/* A place with its meaning. */
struct spot {
	struct image *image;
	const struct symbol *symbol; /* NULL if there is none */
	uint64_t address; /* of a return address, the last byte of the call before it */
};

struct program {
	struct machine *machine;
	struct warnings *warnings;
	struct progress *progress;
	unsigned threads;

	/* Private. */
	struct binary_finder *finder;
	struct binary_search *search;
	struct binary_request kernel;
	VEC(struct image_slot *) slots; /* by module; modules with one build id share one */
	struct table by_build_id;
};

/* `search` is the finder's; it is told here of the recorded kernel. */
void program_init(struct program *program, struct machine *machine, struct binary_finder *finder,
		  struct binary_search *search, unsigned threads, struct warnings *warnings,
		  struct progress *progress);
void program_deinit(struct program *program);

/*
 * Takes in the modules that the machine has met since the last call. Not while other threads use the program.
 */
void program_follow(struct program *program);

/* These two may be called from any thread. */
NEVER_NULL struct image *program_image(const struct program *program, uint32_t module);
struct spot program_resolve(const struct program *program, struct place place);

/* The image of a module if it has been opened, else NULL. */
struct image *program_opened_image(const struct program *program, uint32_t module);

static inline const struct module *program_module(const struct program *program, uint32_t module)
{
	return &program->machine->modules.list.items[module];
}

/*
 * Opens the modules for which `wanted` is set, side by side, and reads ahead what `needs` (enum debug_need)
 * asks for. `wanted` has an entry for each module.
 */
void program_prepare(struct program *program, const bool *wanted, unsigned needs);

/* An array for program_prepare(), with nothing set, to be freed. */
NEVER_NULL bool *program_module_set(const struct program *program);

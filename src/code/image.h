/* One binary with all that is needed to read its code. May be used from any thread. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "base/threads/once.h"
#include "base/vec.h"
#include "debuginfo/debuginfo.h"
#include "isa/isa.h"

/* What symbol_is_listed() remembers. */
struct listed_symbols {
	_Atomic uint8_t *answers; /* an enum choice for each symbol */
	struct once answers_made, names_found;
	bool *is_taken; /* for each name in the list: whether it is exactly a symbol's */
	size_t name_count;
	struct table frames; /* what frame_is_listed() remembers, under the image's lock */
};

/* A function that code_function() has decoded for good. */
struct kept_function {
	struct once made;
	const struct function_model *model;
	struct arena arena;
};

struct kept_entry {
	const struct symbol *body;
	struct kept_function *kept;
};

struct call_site_entry {
	uint64_t callee; /* the start of its symbol */
	uint64_t address; /* of a call, or of a jump from another function */
};

/* What flow/call_sites.h remembers. */
struct call_sites {
	struct once found;
	VEC(struct call_site_entry) calls; /* by callee */
	bool *is_taken; /* by symbol */
};

struct image {
	uint32_t index; /* of its module */
	struct binary_request request;
	const char *name; /* as reports show it */
	struct binary *binary;
	const struct isa *isa; /* NULL if its code cannot be listed */
	const struct symbol *symbols; /* as binary_symbols() gives them */
	size_t symbol_count;
	_Atomic uint8_t is_foreign; /* an enum choice, which image_is_foreign() keeps here */

	/* Private. */
	struct warnings *warnings;
	struct once debuginfo_opened;
	struct debuginfo *debuginfo;
	_Atomic uint8_t *callee_kinds; /* for each symbol; see flow/callees.h */
	struct listed_symbols listed;
	struct call_sites call_sites;
	pthread_mutex_t lock; /* for these two */
	struct table functions; /* of struct kept_entry */
	uint64_t kept_code_size;
};

/* `machine` is the recording's, for code that has no ELF file to say; it may be NULL. */
void image_init(struct image *image, struct binary_finder *finder, const struct binary_request *request,
		const char *machine, struct warnings *warnings);
void image_deinit(struct image *image);

/* Opened on first use. NULL if there is none. */
struct debuginfo *image_debuginfo(struct image *image);

/* The recorded id, or else that of the file that was found. */
struct build_id image_build_id(const struct image *image);

/* Whether they are one, or stand for one binary in two readings of a recording. */
bool images_are_alike(const struct image *a, const struct image *b);

/* Where a function is declared; no file if that is unknown. The second falls back on its first line. */
struct source_location symbol_declaration(struct image *image, const struct symbol *symbol);
struct source_location symbol_source(struct image *image, const struct symbol *symbol);

/* Adds the files that were read for it so far. */
void image_list_inputs(const struct image *image, struct input_files *inputs);

/* A code address with its binary and symbol. */
struct resolved_address {
	struct image *image;
	const struct symbol *symbol; /* NULL if there is none */
	uint64_t address; /* as linked; of a return address, the last byte of the call before it */
};

/* By binary and address: an order that is the same in every run. */
static inline int resolved_compare(struct resolved_address a, struct resolved_address b)
{
	return COMPARE(a.image->index, b.image->index) ?: COMPARE(a.address, b.address);
}

/*
 * A back end gives instructions their text: our own for x86, LLVM, capstone or objdump. Each is handed the
 * instructions that those before it could not spell. It never decides lengths or targets.
 */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "isa/architectures.h"
#include "isa/text/disassembler.h"

/* Instructions that follow one another, all in one encoding and all without text. */
struct text_run {
	const struct isa *isa;
	const struct isa_syntax *spelling;
	struct span code;
	const struct insn *insns;
	size_t count;
	struct insn_text *texts;
};

struct text_settings {
	bool intel;
	const char *objdump, *objdump_options; /* may be NULL */
	pthread_mutex_t *lock; /* for whatever a library cannot do on two threads */
};

/* What the builtin back end has spelled for one worker. */
struct text_memory {
	struct table texts;
	struct arena arena;
	char apart[HOST_CACHE_LINE]; /* from the next worker's */
};

/* One call's worth of work, all in one encoding. */
struct text_job {
	const struct text_settings *settings;
	void *library; /* what `load` made */
	const struct text_run *runs;
	size_t count;
	struct arena *arena;
	struct text_memory *memory;
};

struct backend {
	const char *name;
	/* what it cannot spell in an encoding that it knows is most likely no instruction */
	bool is_complete;

	/* Called once, before the first job; NULL if there is nothing to load. free() the library. */
	struct error *(*load)(void **library);

	/* An error if it can do nothing for this encoding. */
	struct error *(*spell)(const struct text_job *job);
};

extern const struct backend backend_builtin, backend_llvm, backend_capstone, backend_objdump;

/* The run's bytes from an instruction on. */
static inline struct span run_code_at(const struct text_run *run, size_t index)
{
	size_t offset = run->insns[index].address - run->insns[0].address;

	return (struct span){ run->code.data + offset, run->code.size - offset };
}

/*
 * Offers a back end's line for the `length` bytes at an instruction. It is taken if the length is right, less
 * its comment and any target. Returns how many of the run's instructions to move on by.
 */
size_t run_offer(const struct text_run *run, size_t index, size_t length, const char *line,
		 struct arena *arena);

/* A function of a loaded library, and where its address goes in a structure. */
struct import {
	const char *name;
	size_t offset;
};

/* `imports` ends with a NULL name. Returns the library's handle, or NULL if it or any function is missing. */
void *library_open(const char *file, const struct import *imports, void *functions);

/*
 * The text of instructions. It is made last, only for instructions that are shown, and is never parsed back.
 * A disassembler may be used from several threads at once, each with its own worker number.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/warnings.h"
#include "isa/isa.h"

struct disassembler_options {
	const char *order; /* --disassembler: back ends by preference, between commas; NULL for the default */
	const char *objdump; /* --objdump; may be NULL */
	const char *style; /* -M; may be NULL */
};

/*
 * Where hotlens cannot tell the lengths of instructions it lists units of a fixed size, and those that only
 * continue an instruction have an empty mnemonic.
 */
struct insn_text {
	const char *mnemonic; /* with its prefixes */
	const char *operands; /* with no comment, and without the target of a direct jump or call */
};

/* Instructions that follow one another, and a place for the text of each. */
struct text_request {
	const struct isa *isa;
	struct span code; /* from the first instruction on */
	const struct insn *insns;
	size_t count;
	struct insn_text *texts;
};

struct disassembler;

/* Checks the options. No back end is loaded until its text is needed. */
MUST_USE struct error *disassembler_create(const struct disassembler_options *options,
					   struct warnings *warnings, struct disassembler **disassembler);
void disassembler_destroy(struct disassembler *disassembler);

/* Whether disassembler_format() is cheap to call. If not it may start a process, so pass it much. */
bool disassembler_starts_at_once(const struct disassembler *disassembler, const struct isa *isa);

/*
 * Gives every instruction of every request a text: raw bytes where all back ends fail. It lives as long as
 * both `arena` and the disassembler do.
 */
void disassembler_format(struct disassembler *disassembler, unsigned worker,
			 const struct text_request *requests, size_t count, struct arena *arena);

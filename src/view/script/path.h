/*
 * The way that a thread came to a sample, from its branch stack: straight stretches of code, each from where
 * one taken branch landed to the next. Planning a path needs only addresses and is done for every sample;
 * decoding a stretch needs its binary and is done once, however often the stretch recurs.
 */
#pragma once

#include "code/store.h"
#include "isa/text/disassembler.h"
#include "machine/locator.h"

enum stretch_kind {
	STRETCH_OLDEST, /* the oldest branch alone: what ran before it is not known */
	STRETCH_RUN, /* up to and with a taken branch */
	STRETCH_TAIL, /* from the newest branch's target up to the sample */
	STRETCH_ASTRAY, /* a tail that cannot lead to the sample, which lies before it */
};

struct stretch {
	uint64_t first, last; /* the run-time addresses of instructions, or a burst's last byte */
	struct code_address ip; /* of `first` */
	enum stretch_kind kind;
	uint32_t branch; /* the number of the record that ends it, unless it is a tail */
};

struct path {
	VEC(struct stretch) stretches; /* oldest first */
	uint64_t left_out; /* runs that cannot have been straight code, summed over all plans */
	uint64_t unread_bursts; /* likewise, bursts whose raw data do not tell where they start */
};

/* Replaces the stretches. `max_runs` is 0 for all. */
void path_plan(struct path *path, const struct sample *sample, unsigned max_runs, struct locator *locator);

/* The one instruction at an address. */
static inline struct stretch stretch_at(uint64_t address, struct code_address ip)
{
	return (struct stretch){ address, address, ip, STRETCH_TAIL, 0 };
}

enum steps_ending {
	STEPS_ARRIVE,
	STEPS_MISS_BRANCH, /* no instruction starts where the branch was recorded */
	STEPS_LEAVE, /* a tail meets a branch that is always taken */
};

/* The instructions of a stretch. Their addresses are the binary's own. */
struct steps {
	struct image *image;
	uint64_t bias; /* what to add for an address at run time */
	struct span code; /* from the first on */
	VEC(struct insn) insns; /* none if the code cannot be read */
	const struct insn_text *texts; /* after steps_disassemble() */
	enum steps_ending ending;
	struct arena arena;
};

/* Replaces the instructions. */
void steps_decode(struct steps *steps, const struct stretch *stretch, struct code_store *code);
void steps_disassemble(struct steps *steps, struct disassembler *disassembler, unsigned worker);
void steps_deinit(struct steps *steps);

static inline struct span steps_bytes(const struct steps *steps, const struct insn *insn)
{
	return (struct span){ steps->code.data + (insn->address - steps->insns.items->address),
			      insn->length };
}

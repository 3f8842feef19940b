/* The words beside a listing's lines. Every form of the listing takes them from here. None is escaped. */
#pragma once

#include "view/listing/costs.h"

/* "memcpy@plt", "table+0x18". */
void note_reference(struct buffer *out, const struct reference *reference);

/* "jne    4f" with labels, else "jne    114f <work+0x4f>". */
void note_instruction(struct buffer *out, const struct listing *listing, uint32_t index, bool has_labels);

/* For a place in any image, such as where an indirect call went. */
struct reference reference_to_place(const struct lister *lister, struct code_address ip);

/* "a.c:12". */
void note_source_place(struct buffer *out, const struct listing_source *source);

/* "loop 2, in loop 1: 4.0 trips, 2.50 cycles each". */
void note_loop(struct buffer *out, const struct listing_costs *costs, uint32_t loop, bool is_end);

/* "Average IPC: 1.25, IPC Coverage: 100.0%"; nothing without branch stacks. */
void note_function_paths(struct buffer *out, const struct listing_costs *costs);

enum note_kind {
	NOTE_ADDRESS = 1 << 0, /* the name of an address in the operands; a jump table's cases */
	NOTE_TYPE = 1 << 1,
	NOTE_STALL = 1 << 2,
	NOTE_MEMORY = 1 << 3,
	NOTE_CALL = 1 << 4, /* its inclusive cost */
	NOTE_BRANCH = 1 << 5, /* taken and mispredicted shares, and an indirect one's targets */
	NOTE_CYCLES = 1 << 6, /* each run that ends here, where there are several */
	NOTE_COUNTERS = 1 << 7,
	NOTE_ALL = (1 << 8) - 1,
};

/* Those of `kinds` that the line has, between semicolons. */
void note_line(struct buffer *out, const struct listing_costs *costs, uint32_t line, unsigned kinds);

/* What the branch columns show of a line. Zero stands for nothing to show. */
struct line_paths {
	uint64_t executed;
	double ipc; /* of the runs that end here; on the way there, of those of the most frequent end */
	double cycles; /* the average of the runs that end here */
	uint16_t min_cycles, max_cycles;
};

struct line_paths line_paths_of(const struct listing_costs *costs, uint32_t line);

/* Whether a line has enough of the stalls to be pointed at. */
bool line_probably_stalled(const struct listing_costs *costs, uint32_t line);

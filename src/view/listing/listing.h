/* A function's code with its source, apart from any counts: it is made once, and outlives profiles. */
#pragma once

#include "view/listing/lister.h"

/* A source line within one chain of inlined calls. Those of a function form a tree. */
struct listing_source {
	const struct listing_source *caller; /* the line with the call that this is inlined at, or NULL */
	const char *inlined; /* the inlined function's name; NULL for a line of the function itself */
	struct source_location place; /* no file for code that has no line */
	const char *file_label; /* as much of the path as it takes; "??" if there is no file */
	struct span text; /* empty if the file cannot be read */
	uint32_t label_length, index, depth;
};

/* What an operand's address is in: `name`+`offset`. */
struct reference {
	uint64_t address; /* 0 if there is no such operand */
	const char *name; /* NULL if unknown */
	uint64_t offset;
	const struct symbol *function; /* of the same image, where a reader can follow it */
};

struct listing_line {
	const struct insn *insn;
	struct span bytes;
	struct insn_text text;
	const struct listing_source *source; /* the innermost; NULL if the function has no lines */
	struct reference reference; /* a direct jump's or call's target, or else an address in the operands */
	uint32_t target; /* the line that a direct jump inside the function goes to, or NO_INDEX */
	uint32_t jumps_here; /* how many jumps have this as their target, through tables too */
	uint32_t part, loop; /* the innermost loop, or NO_INDEX */
	const char *table_note; /* for a jump through a table, and for its targets; or NULL */
	const struct data_access *access; /* NULL unless types were asked for and it touches memory */
	const char *data; /* the full name of that memory, or NULL */
	const char *data_note; /* its brief name; NULL unless that says more than the type and the operand */
	const char *explanation; /* lines, each with its newline; or NULL */
};

/* Where a loop is written: its `for` or `while` or, if it is a library's, the call. */
struct loop_line {
	struct source_location place; /* no file if it is unknown */
	const char *file_label;
};

struct listing {
	struct lister *lister;
	struct function function;
	struct graph graph;
	const char *name; /* with what tells it from its namesakes */
	const char **part_names;
	struct source_location declared;
	struct listing_line *lines; /* one for each instruction */
	const struct listing_source **sources; /* by index; a caller comes before what is inlined at it */
	uint32_t source_count;
	struct loop_line *loop_lines; /* for each loop */
	bool is_unoptimised;
};

/* Of the function that `symbol` is a part of, which must have code. All lies in `arena` or the code store. */
void listing_decode(struct listing *listing, struct lister *lister, struct image *image,
		    const struct symbol *symbol, unsigned worker, struct arena *arena);

/* Fills in each line's `text`. Some disassemblers are costly to start, so pass many listings at once. */
void listings_add_text(struct listing *listings, size_t count, unsigned worker, struct arena *arena);

/* The line whose instruction holds that address of the function's binary, or NO_INDEX. */
static inline uint32_t listing_line_at(const struct listing *listing, uint64_t address)
{
	return function_insn_at(&listing->function, address);
}

/* A line's label, as jumps show it: its offset in hex, after "cold+" in a cold part. */
void listing_label(struct buffer *out, const struct listing *listing, uint32_t line);

/* A function's name as listings show it. */
const char *listing_name(const struct lister *lister, struct image *image, const struct symbol *symbol,
			 struct arena *arena);

/* The file that `place` is in; NULL if it cannot be read. */
const struct source_text *listing_source_text(const struct listing *listing, struct source_location place);

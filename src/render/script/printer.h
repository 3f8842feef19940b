/* What the files of this folder share: the state of one thread that turns records into text. */
#pragma once

#include "render/script/memo.h"
#include "render/script/script.h"
#include "view/script/chain.h"
#include "view/script/path.h"

/* How the samples of one event are printed. */
struct event_style {
	uint32_t fields; /* enum script_part */
	const struct script_column **columns; /* ends with NULL */
	bool shows_chain;
	const char *name; /* escaped, and padded to the longest */
};

/* Each on cache lines of its own, since neighbours are written by different threads. */
struct piece_text {
	struct buffer text;
	VEC(struct sample_text {
		const struct event *event;
		struct range bytes;
	}) samples; /* where they lie in it, if they go to a file for each event */
	char apart[2 * HOST_CACHE_LINE];
};

/* Apart from its printers and pieces, it changes only between batches. */
struct script {
	const struct script_options *options;
	struct script_input input;
	struct code_store *code;
	struct disassembler *disassembler;
	struct sources *sources;
	VEC(struct event_style) styles; /* by event */
	uint32_t all_fields;
	struct profile counters; /* holds only the layout and the letters of the branch counters */
	struct output *output;
	bool is_unread; /* nobody reads the output any more */
	struct printer *printers[MAX_THREADS];
	struct piece_text pieces[MAX_PIECES];
};

/* Fields whose text depends on the samples before, so that one printer must see them all. */
enum { ORDER_DEPENDENT_FIELDS = SHOW_SRCCODE | SHOW_DATA_SRC };

/* What is remembered of a thread, since the samples of those that run side by side come in turns. */
struct task_text {
	struct task_key {
		uint32_t pid, tid;
		uint32_t comm, named_tid; /* another thread's, where one thread's record tells of another */
		uint32_t fields, is_padded;
	} key;
	struct buffer text; /* its comm and ids, as lines start with them */
};

/* The function that was last met in some stretch of FUNCTION_GRAIN bytes, with its texts. */
struct known_function {
	struct range offsets;
	uint32_t module, fields;
	struct span name, module_name;
};

/* The last second that the field `tod` showed. */
struct date_text {
	uint64_t second;
	char text[sizeof "2000-01-01 00:00:00"]; /* empty at first */
};

enum { REMEMBERED_TASKS = 64, KNOWN_FUNCTIONS = 4096, FUNCTION_GRAIN = 256 };

struct printer {
	const struct script *script;
	unsigned worker;
	struct piece_text *piece;
	struct buffer *out; /* its text */
	uint32_t fields; /* of the record at hand */
	struct record record; /* likewise, for its type and `misc` */
	struct locator own_locator; /* for records that are no samples */

	struct task_text tasks[REMEMBERED_TASKS];
	struct locator *locator; /* of the task at hand */
	struct known_function functions[KNOWN_FUNCTIONS];
	struct names function_texts;
	struct memo memo;
	struct sample_chain chain;
	struct path path;
	struct buffer executed_branches, column_text;
	struct steps steps;

	struct table source_lines; /* the last one shown for each thread */
	size_t data_source_width; /* the widest so far */
	uint64_t time_origin; /* of relative times; 0 before the first line that has a time */

	struct date_text date;

	uint64_t cut_chains, damaged_traces;
	bool lacks_format; /* of a tracepoint whose text was asked for */
};

struct shown_line {
	uint32_t tid;
	struct source_location place;
};

/* selection.c */

/* Whether --dsos, --symbols and their like admit a sample there. */
bool script_admits(const struct script *script, struct code_address ip);
void print_sample(struct printer *printer, const struct located_sample *located);

/* samples.c */

void print_fields(struct printer *printer, const struct located_sample *located,
		  struct event_reading reading);

/* The comm, ids, processor and time, with which every line starts. The comm is the locator's. */
void print_line_start(struct printer *printer, const struct event_style *style, struct record_trailer who,
		      uint64_t time);

/* records.c */

/* Any other record; nothing unless the options ask for its type. */
void print_record(struct printer *printer, struct record record, uint64_t stamp);

/* places.c */

/* Appends the text that `make` appends for this place, and calls it only the first time. */
typedef void place_printer(struct printer *printer, uint64_t address, struct code_address ip);
void print_remembered(struct printer *printer, enum memo_use use, place_printer *make, uint64_t address,
		      struct code_address ip);

place_printer print_sample_place, print_frame, print_frame_with_inlined;
void print_data_place(struct printer *printer, uint64_t address);

/* "name+0x1f", or "[unknown]". */
void print_symbol(struct printer *printer, struct resolved_address resolved, bool with_offset);

/* " (path)", if the fields ask for it. */
void print_module(struct printer *printer, struct code_address ip);

/* "file:line", or else "binary[address]". */
void print_source_line(struct printer *printer, struct resolved_address resolved);

/* A line with the source text, unless it is the one that this thread showed last. */
void print_source_text(struct printer *printer, struct resolved_address resolved);

/* frames.c */

void print_chain(struct printer *printer, const struct sample *sample);

/* tracepoints.c */

void print_trace(struct printer *printer, const struct sample *sample);
void print_bpf_output(struct buffer *out, struct span data);

/* Of what the fields could not show, once all is printed. */
void warn_of_fields(const struct script *script);

/* branches.c */

void print_branch_stack(struct printer *printer, const struct sample *sample);

/* instructions.c */

place_printer print_sampled_instruction;
void print_path(struct printer *printer, const struct sample *recorded);
void print_counter_legend(struct printer *printer);

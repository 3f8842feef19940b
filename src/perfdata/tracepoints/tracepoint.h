/*
 * A tracepoint's or a probe's format file, as the recording holds it: where the fields of its raw data lie,
 * and how they are worded. libtraceevent parses the file (parser.h). What it finds is compiled once
 * (program.h), and then any number of threads print from that. No format and no data can make them read out
 * of bounds.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/header/header.h"

enum tracepoint_field_trait {
	FIELD_IS_SIGNED = 1 << 0,
	FIELD_IS_ARRAY = 1 << 1,
	FIELD_IS_DYNAMIC = 1 << 2, /* it says where its bytes are: __data_loc */
	FIELD_IS_RELATIVE = 1 << 3, /* and counts from its own end: __rel_loc */
	FIELD_MAY_BE_TEXT = 1 << 4, /* an array of bytes */
	FIELD_IS_POINTER = 1 << 5,
	FIELD_IS_LONG = 1 << 6,
	FIELD_IS_COMMON = 1 << 7, /* every tracepoint has it */
	FIELD_IS_TEXT = 1 << 8, /* of char, so what follows a NUL means nothing */
};

struct tracepoint_field {
	const char *name;
	uint64_t name_hash; /* its text_hash() */
	uint32_t offset, size; /* a size of 0 is all the rest */
	uint32_t element_size;
	unsigned traits; /* enum tracepoint_field_trait */

	/* Private. */
	const struct print_step *own_step; /* the one that prints it as it is; may be NULL */
	const struct print_step *labelled, *labelled_end; /* those that follow its name in the text, if any */
	size_t label_size; /* how much of the first one's literal comes before the value */
};

struct tracepoint {
	const char *name; /* "system:event" */
	uint64_t name_hash;
	const struct tracepoint_field *fields;
	size_t field_count;
	bool breaks_lines; /* the format itself has newlines or tabs */

	/* Private. */
	const struct print_step *steps; /* NULL if the print format cannot be read */
	size_t step_count;
	struct tracing_kernel *kernel;
};

/* Gives each event its `tracepoint`, if the recording has a format for it that can be read. */
void tracepoints_read(struct header *header);

/* By its text_hash(). NULL if there is none, or no tracepoint. */
const struct tracepoint_field *tracepoint_field_hashed(const struct tracepoint *tracepoint,
						       uint64_t name_hash);

static inline const struct tracepoint_field *tracepoint_field(const struct tracepoint *tracepoint,
							      const char *name)
{
	return tracepoint_field_hashed(tracepoint, text_hash(name));
}

/* Without its sign. False if the field is NULL or no number, or if the data are too short for it. */
bool tracepoint_number(const struct tracepoint *tracepoint, const struct tracepoint_field *field,
		       struct span data, uint64_t *number);

/* One sample's data, and where their text goes. It is not escaped, but has no NUL. */
struct trace_printer {
	const struct tracepoint *tracepoint;
	struct span data;
	struct buffer *out;

	/* Appends the name of the kernel's function at an address, or else the address. */
	void (*add_function)(const struct trace_printer *printer, uint64_t address, bool with_offset);
	void *context;

	bool is_damaged; /* set when a value lies outside the data, or is divided by zero. It is then a "?" */
};

/* As the print format says or, if that cannot be read, as perf does then. */
void trace_print(struct trace_printer *printer);

/* " name=value" for each field but the common ones. */
void trace_print_raw(struct trace_printer *printer);

/* What the print format puts after the field's name. If there is no such place, or `is_raw`, its own value.
 */
void trace_print_field(struct trace_printer *printer, const struct tracepoint_field *field, bool is_raw);

/* The start of a recording: its magic number and, in the file form, the table of its sections. */
#pragma once

#include "perfdata/header/header.h"

enum { PIPE_HEADER_SIZE = 16 };

/* From the first PIPE_HEADER_SIZE bytes. */
MUST_USE struct error *sections_identify(struct span start, bool *swap, bool *is_pipe);

struct sections {
	struct span data; /* as much of it as is there */
	uint64_t data_offset, stated_data_size;
	bool is_unfinished; /* the recorder never came back to write the sizes */
	bool lacks_features; /* some that the header lists are not in the file */
};

/* Fills `header` from a whole file in the file form. The features point into `file`. */
MUST_USE struct error *sections_read(struct sections *sections, struct header *header, struct span file);

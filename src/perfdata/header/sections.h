/* The start of a recording: its magic number and, in the file form, the table of its sections. */
#pragma once

#include "perfdata/header/header.h"

enum { PIPE_HEADER_SIZE = 16 };

/* Tells a recording's byte order and form from its first PIPE_HEADER_SIZE bytes. */
MUST_USE struct error *sections_identify(struct span start, bool *swap, bool *is_pipe);

struct sections {
	struct span data; /* the records, or as many of them as the file has */
	uint64_t data_offset, stated_data_size; /* as the header has them */
	bool is_unfinished; /* the recorder never came back to write the sizes */
	bool lacks_features; /* some that the header lists are not in the file */
};

/* Fills `header` from a whole file in the file form. The features point into `file`. */
MUST_USE struct error *sections_read(struct sections *sections, struct header *header, struct span file);

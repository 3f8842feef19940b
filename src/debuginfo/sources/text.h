/* The text of one source file, by line. */
#pragma once

#include "base/io/file.h"
#include "base/vec.h"

struct numbered_line {
	uint64_t number;
	const char *text;
};

struct source_text {
	const struct mapped_file *file; /* NULL for lines that came with the code */

	/* Private. */
	VEC(size_t) starts; /* of each line, and of one past the last */
	/* In place of a file: the lines that a recording holds, in order. */
	VEC(struct numbered_line) recorded;
};

/* C compilers take a carriage return by itself for the end of a line, and most others do not. */
enum line_ends { ENDS_AT_ANY, ENDS_AT_LINE_FEED };

/* `file` outlives the text. */
void source_text_init(struct source_text *text, const struct mapped_file *file, enum line_ends ends);
void source_text_deinit(struct source_text *text);

/* Whether it matters to a file which of those is meant. */
bool has_lone_carriage_return(const struct mapped_file *file);

/* Whether the file has this MD5, as it is or with the line ends and the byte order mark of another system. */
bool source_text_has_md5(const struct source_text *text, const uint8_t md5[16]);

uint32_t source_text_line_count(const struct source_text *text);

/* Lines count from 1, and come without their line ends. Empty if there is no such line. */
struct span source_text_line(const struct source_text *text, uint32_t line);

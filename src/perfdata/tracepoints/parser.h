/*
 * libtraceevent trusts a format file: a damaged one can crash it, or keep it busy for ever. So it runs in a
 * child process, which writes down what it found. That description is untrusted too. Numbers in it are
 * LEB128, and texts end with a NUL:
 *
 *	the event's name; how many fields; for each its name, offset, size, element size and traits;
 *	1 and the print format if that could be parsed, else 0; how many arguments; each of them.
 *
 * An argument is its enum argument_kind, a text, how many operands, and each of those as an argument.
 */
#pragma once

#include "base/buffer.h"

enum argument_kind {
	ARGUMENT_NONE,
	ARGUMENT_ATOM, /* a number, a string or an unknown name */
	ARGUMENT_FIELD, /* of this name */
	ARGUMENT_CONTENTS, /* of a dynamic field */
	ARGUMENT_LENGTH, /* likewise */
	ARGUMENT_BITMASK, /* likewise */
	ARGUMENT_CPUMASK, /* likewise */
	ARGUMENT_CAST,
	ARGUMENT_OPERATOR, /* two operands, of which the first may be none. "?" has a ":" as its second */
	ARGUMENT_FLAGS, /* the text goes between them. The number, then atoms: a value and its name in turns
			 */
	ARGUMENT_SYMBOLIC, /* likewise */
	ARGUMENT_HEX, /* the text goes between bytes. The array, and how many */
	ARGUMENT_ARRAY, /* the array, how many, and the size of each */
};

struct format_file {
	const char *system;
	struct span text;
	struct buffer description; /* empty if it could not be parsed; the caller frees it */
};

/* The size of the file if it has none. */
static inline size_t print_format_start(struct span file)
{
	static const char start[] = "\nprint fmt:";
	const uint8_t *found = memmem(file.data, file.size, start, strlen(start));

	return found ? (size_t)(found - file.data) + 1 : file.size;
}

void format_files_parse(struct format_file *files, size_t count, unsigned long_size);

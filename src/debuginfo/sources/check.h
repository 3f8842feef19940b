/*
 * Whether a text can be the source of some code, where the compiler kept no checksum. The debug data says on
 * which line each function is declared, and at which lines and columns there is code. Macros blur both, so a
 * claim that a macro could explain counts neither for the text nor against it.
 */
#pragma once

#include "debuginfo/sources/declarations.h"
#include "debuginfo/sources/text.h"

/* How many of the names that are declared in a file are where the debug data says. */
struct name_tally {
	uint32_t found; /* on their lines */
	uint32_t absent; /* not there, and no macro there could have made them */
	uint32_t moved; /* those of the absent that are defined on a line nearby */
};

struct name_tally tally_names(const struct source_text *text, const struct declared_name *names,
			      size_t count);

/* All that is known of one function and one file that it has code from. */
struct source_question {
	struct debuginfo *debuginfo;
	const struct source_file *file;
	const struct symbol *function;
	struct binary *binary;
	struct name_tally of_unit;
	bool is_newer; /* the file was changed after the binary was built */
};

enum source_verdict {
	SOURCE_FITS,
	SOURCE_CONTRADICTED,
	SOURCE_UNPROVEN, /* nothing contradicts it, but any file might have passed */
};

enum source_verdict source_check(const struct source_text *text, const struct source_question *question);

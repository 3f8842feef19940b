/* Whether a source file is of the project that its binary was built from. Any thread may ask. */
#pragma once

#include "debuginfo/debuginfo.h"

enum source_owner {
	SOURCE_OF_OTHERS =
		1, /* the system, a language's library or a dependency; or all that --own leaves out */
	SOURCE_OF_BINARY, /* whoever owns the binary owns the file */
	SOURCE_NAMED_OWN, /* by --own */
};

enum source_owner source_file_owner(const struct source_file *file);

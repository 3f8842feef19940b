/* Cuts parts out of a file that is being written, by moving down what follows them. */
#pragma once

#include "base/io/atomic_file.h"
#include "perfdata/format.h"

/* `holes` ascend, and lie before `end`. The file then ends, and stands, that much earlier. */
MUST_USE struct error *compact_file(struct atomic_file *file, const struct file_section *holes, size_t count,
				    uint64_t end);

/*
 * The file that a new recording goes to. As with perf, the one before it becomes NAME.old, which `diff`
 * compares with. Nothing but a recording is moved or replaced on the way.
 */
#pragma once

#include "base/io/atomic_file.h"
#include "record/request.h"

/* Checks, before anything is recorded, that the output and NAME.old may be replaced. */
MUST_USE struct error *destination_check(const struct record_request *request);

/*
 * As atomic_file_close(), for the file at the request's output. Only its owner may read a recording, which
 * holds addresses and registers.
 */
MUST_USE struct error *destination_close(const struct record_request *request, struct atomic_file *file,
					 struct error *failure);

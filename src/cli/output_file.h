/* The file that -o names. */
#pragma once

#include "analysis/study.h"
#include "base/whole_file.h"

/* Refuses to replace any of the study's recordings. */
MUST_USE struct error *output_file_open(struct whole_file *file, const char *path, const struct study *study);

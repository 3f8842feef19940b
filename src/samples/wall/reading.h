/* Turns a recording's records into stretches for the consumers: they are cut on one thread, and delivered on
 * all. */
#pragma once

#include "samples/file/source.h"

/* For the recording whose batches come next. Its header has the event of the stretches. */
void wall_begin_recording(struct file_source *file);

/* Warns of the time that the recording does not explain. It fails if that was too long for its slices. */
MUST_USE struct error *wall_end_recording(struct file_source *file);

/* Delivers the next batch, and returns false if there was none. */
bool read_stretches(struct file_source *file, struct consumers consumers);

/* Frees what those keep. */
void wall_close(struct file_source *file);

/* The formats of `hotlens export`, as in docs/exporting.md. Each adds a whole file to `out`. */
#pragma once

#include "base/buffer.h"
#include "view/export/tracks.h"

void export_pprof(struct buffer *out, const struct export_view *export);
void export_callgrind(struct buffer *out, const struct export_view *export);
void export_csv(struct buffer *out, const struct export_view *export);
void export_json_lines(struct buffer *out, const struct export_view *export);

/* Of one event. Each stack ends with its period, or with its number of samples. */
void export_folded(struct buffer *out, const struct export_view *export);
void export_d3(struct buffer *out, const struct export_view *export);

void export_firefox(struct buffer *out, const struct export_tracks *tracks);
void export_perfetto(struct buffer *out, const struct export_tracks *tracks);

/* With --wall, and escaped: "sleep", "lock ledger_lock", "idle: io". */
void export_state_name(struct buffer *out, const struct export_sample *sample);

/* Escaped. A frame without a name gets its binary's, in brackets. */
void export_frame_name(struct buffer *out, const struct code_location *frame);

/* The sort keys that a recording's tracepoints bring: their whole text, and each of their fields. */
#pragma once

#include "view/dimensions/dimension.h"

struct trace_keys {
	bool is_meant; /* else the name is one for sort_key_named() */
	const struct dimension *items; /* there may be none, as for `trace_fields` without a tracepoint */
	size_t count;
};

/*
 * The keys that a word of -s stands for: `trace`, `trace_fields`, or [EVENT.]FIELD[/raw], where EVENT is a
 * part of a name or %N, and FIELD may be `*`. Ask this before sort_key_named(): it knows which goes first.
 * Two keys are the same if their names are. `is_raw` is --raw-trace.
 */
MUST_USE struct error *trace_keys_named(struct trace_keys *keys, const char *name,
					const struct header *header, bool is_raw, struct arena *arena);

/* What %pS and %ps print of an address in the kernel. */
void trace_function_text(struct code_store *code, struct code_address ip, uint64_t address, bool with_offset,
			 struct buffer *out);

/* What a report is sorted by if all its events are tracepoints; else NULL. */
const char *trace_usual_keys(const struct header *header, bool is_raw);

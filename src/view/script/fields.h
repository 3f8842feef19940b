/*
 * Which fields `script` prints. As in perf, each kind of event has its own set, -F replaces or amends the
 * sets, and a field that an event's samples lack is left out for that event. A value of the sample is the
 * `script` column of a dimension. Only the parts of the line whose layout depends on each other are bits.
 */
#pragma once

#include "view/dimensions/dimension.h"

enum script_part {
	SHOW_COMM = 1 << 0,
	SHOW_PID = 1 << 1,
	SHOW_TID = 1 << 2,
	SHOW_CPU = 1 << 3,
	SHOW_TIME = 1 << 4,
	SHOW_PERIOD = 1 << 5,
	SHOW_EVENT = 1 << 6,
	SHOW_TRACE = 1 << 7,
	SHOW_ADDR = 1 << 8,
	SHOW_DATA_SRC = 1 << 9,
	SHOW_IP = 1 << 10,
	SHOW_SYM = 1 << 11,
	SHOW_SYMOFF = 1 << 12,
	SHOW_DSO = 1 << 13,
	SHOW_DSOFF = 1 << 14,
	SHOW_SRCLINE = 1 << 15,
	SHOW_SRCCODE = 1 << 16,
	SHOW_INSNLEN = 1 << 17,
	SHOW_INSN = 1 << 18,
	SHOW_DISASM = 1 << 19,
	SHOW_BRSTACK = 1 << 20,
	SHOW_BRSTACKSYM = 1 << 21,
	SHOW_BRSTACKOFF = 1 << 22,
	SHOW_BRSTACKINSN = 1 << 23,
	SHOW_BRSTACKINSNLEN = 1 << 24,
	SHOW_BRSTACKDISASM = 1 << 25,
	SHOW_BRCNTR = 1 << 26,
	SHOW_MISC = 1 << 27,
	SHOW_TOD = 1 << 28,
	SHOW_BPF_OUTPUT = 1 << 29,
	SHOW_METRIC = 1 << 30,

	SHOW_ANY_INSN = SHOW_INSNLEN | SHOW_INSN | SHOW_DISASM,
	SHOW_ANY_BRSTACK = SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF,
	SHOW_ANY_PATH = SHOW_BRSTACKINSN | SHOW_BRSTACKINSNLEN | SHOW_BRSTACKDISASM,
};

/* What the -F options said, in order. Zeroed, it stands for the defaults. */
struct field_choice {
	VEC(struct field_change {
		const char *name; /* NULL for every field */
		unsigned kinds; /* a bit for each kind of event that it applies to */
		bool adds;
	}) changes;
	bool hides_chains; /* -G */
};

/* What is printed of an event's samples; nothing if both are empty. */
struct chosen_fields {
	uint32_t parts; /* enum script_part */
	const struct script_column **columns; /* ends with NULL */
};

/* Takes in one -F: "[KIND:]a,b" or "[KIND:]+a,-b". */
MUST_USE struct error *field_choice_parse(struct field_choice *choice, const char *text);

/* Fails, with perf's words, if a field was asked for that no event has. Where perf goes on, the second warns.
 */
MUST_USE struct error *field_choice_check(const struct field_choice *choice,
					  const struct recording_info *recording);
void field_choice_warn(const struct field_choice *choice, const struct recording_info *recording,
		       struct warnings *warnings);

/* What turns a sample's time into nanoseconds since 1970, when added. False if that was not recorded. */
bool time_of_day_offset(const struct header *header, uint64_t *offset);

struct chosen_fields field_choice_for(const struct field_choice *choice, const struct header *header,
				      const struct event *event, struct arena *arena);

/* Adds all names, between spaces. */
void script_fields_list(struct buffer *out);

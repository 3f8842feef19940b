/*
 * Which fields `script` prints. As in perf, each kind of event has its own set, -F replaces or amends the
 * sets, and a field that an event's samples lack is left out for that event.
 */
#pragma once

#include "perfdata/header/header.h"

enum script_field {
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
	SHOW_WEIGHT = 1 << 10,
	SHOW_INS_LAT = 1 << 11,
	SHOW_RETIRE_LAT = 1 << 12,
	SHOW_IP = 1 << 13,
	SHOW_SYM = 1 << 14,
	SHOW_SYMOFF = 1 << 15,
	SHOW_DSO = 1 << 16,
	SHOW_DSOFF = 1 << 17,
	SHOW_SRCLINE = 1 << 18,
	SHOW_SRCCODE = 1 << 19,
	SHOW_INSNLEN = 1 << 20,
	SHOW_INSN = 1 << 21,
	SHOW_DISASM = 1 << 22,
	SHOW_BRSTACK = 1 << 23,
	SHOW_BRSTACKSYM = 1 << 24,
	SHOW_BRSTACKOFF = 1 << 25,
	SHOW_BRSTACKINSN = 1 << 26,
	SHOW_BRSTACKINSNLEN = 1 << 27,
	SHOW_BRSTACKDISASM = 1 << 28,
	SHOW_BRCNTR = 1 << 29,

	SHOW_ANY_INSN = SHOW_INSNLEN | SHOW_INSN | SHOW_DISASM,
	SHOW_ANY_BRSTACK = SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF,
	SHOW_ANY_PATH = SHOW_BRSTACKINSN | SHOW_BRSTACKINSNLEN | SHOW_BRSTACKDISASM,
};

enum { EVENT_KIND_COUNT = 5 };

/* Zeroed, it stands for the defaults. */
struct field_choice {
	struct kind_choice {
		uint32_t added, removed;
		bool is_replaced; /* `added` is all there is */
	} kinds[EVENT_KIND_COUNT];
};

/* Takes in one -F: "[KIND:]a,b" or "[KIND:]+a,-b". */
MUST_USE struct error *field_choice_parse(struct field_choice *choice, const char *text);

/* Fails if a field was asked for that no event has. `name` is the recording's. */
MUST_USE struct error *field_choice_check(const struct field_choice *choice, const struct header *header,
					  const char *name);

/* None if the event is not to be printed at all. */
uint32_t field_choice_for(const struct field_choice *choice, const struct header *header,
			  const struct event *event);

/* What a reader must know to weigh a diff's intervals: how many runs there were, and what the machine did. */
#pragma once

#include "view/diff/table.h"

/* They quote nothing from a recording, and so need no escaping. */
struct diff_notes {
	VEC(const char *) sentences;
	struct arena arena;
};

/* Adds those about the runs of all sides. */
void diff_note_runs(struct diff_notes *notes, const struct comparison *comparison,
		    const struct event_match *match);

/* Adds those, and the rest for a table. */
void diff_note_table(struct diff_notes *notes, const struct diff *diff, const struct diff_table *table);

void diff_notes_deinit(struct diff_notes *notes);

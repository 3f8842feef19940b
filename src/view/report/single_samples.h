/* report --samples: some of the samples of a row, and those around one of them. */
#pragma once

#include "profile/picked.h"
#include "view/cell.h"
#include "view/report/report.h"

struct single_samples {
	struct picked_samples picked;
	const struct machine *machine;
	struct resolved_address *places; /* one for each */
};

/* Fills in the hits of the row at `index`, and of those below it; or says why its samples cannot be told. */
MUST_USE struct error *sample_wish_for_row(struct sample_wish *wish, const struct report *report,
					   const struct report_table *table, size_t index);

/* Takes over the picked samples. */
void single_samples_init(struct single_samples *samples, struct picked_samples picked,
			 struct code_store *code, const struct machine *machine);
void single_samples_deinit(struct single_samples *samples);
struct cell_table single_sample_cells(const struct single_samples *samples);

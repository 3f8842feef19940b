#include "view/report/single_samples.h"

#include <inttypes.h>

#include "base/clock.h"
#include "code/symbol_names.h"

struct error *sample_wish_for_row(struct sample_wish *wish, const struct report *report,
				  const struct report_table *table, size_t index)
{
	const struct report_plan *plan = report->plan;

	*wish = (struct sample_wish){ plan->single_samples, .spec = &report->profile->spec };
	if (!plan->single_samples)
		return error_create("no single samples are kept. Start again with --samples 10");
	if (plan->of_branches || plan->of_stretches || attribution_is_needed(plan->attributing) ||
	    plan->traits & KEY_IS_OWN_LINE || plan->parent.regex || plan->ignored_callees.regex)
		return error_create(
			"these rows do not go by the samples' own addresses. Start again with -s sym alone");
	for (size_t i = 0; i <= table->rows.items[index]->below_count; i++)
		vec_for_each (occurrence, &table->rows.items[index + i]->occurrences)
			if (occurrence->is_self)
				vec_push(&wish->hits, report->chains.items[occurrence->chain].hit);
	return wish->hits.count ? NULL : error_create("this row has no samples of its own");
}

void single_samples_init(struct single_samples *samples, struct picked_samples picked,
			 struct code_store *code, const struct machine *machine)
{
	*samples = (struct single_samples){ picked, machine, xcalloc(picked.count, sizeof *samples->places) };
	for (size_t i = 0; i < picked.count; i++)
		samples->places[i] = code_resolve(code, picked.items[i].ip);
}

void single_samples_deinit(struct single_samples *samples)
{
	vec_deinit(&samples->picked);
	free(samples->places);
}

static void add_place(struct cells *cells, const struct resolved_address *place)
{
	struct buffer *text = cell_add(cells, CELL_NAME, .title = "Symbol Offset", .code = place);

	if (place && place->symbol)
		buffer_printf(text, "%s+0x%" PRIx64, resolved_function_name(*place),
			      place->address - place->symbol->start);
	else if (place)
		key_add_address(place->address, text);
	buffer_text(cell_add(cells, CELL_PATH, .title = "Shared Object"), place ? place->image->name : "");
}

static void fill_sample(struct cells *cells, const struct cell_table *table, size_t row)
{
	static const struct picked_sample blank;
	const struct single_samples *samples = table->view;
	const struct picked_sample *sample = row < table->count ? &samples->picked.items[row] : &blank;
	const struct event *event = samples->machine->header->events.items[sample->event];
	char room[COMM_TEXT_SIZE];

	buffer_printf(cell_add(cells, CELL_NUMBER, .title = "Time"), "%" PRIu64 ".%09" PRIu64,
		      sample->time / SECOND, sample->time % SECOND);
	if (header_sample_type(samples->machine->header) & SAMPLE_CPU)
		buffer_printf(cell_add(cells, CELL_NUMBER, .title = "CPU"), "%d", (int)sample->cpu);
	buffer_printf(cell_add(cells, CELL_TEXT, .title = "Tid:Command"), "%d:%s", (int)sample->tid,
		      machine_comm(samples->machine, sample->comm.comm, sample->comm.tid, room));
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = "Period"), sample->period, 0);
	buffer_text(cell_add(cells, CELL_TEXT, .title = "Event"), event->name);
	add_place(cells, row < table->count ? &samples->places[row] : NULL);
}

struct cell_table single_sample_cells(const struct single_samples *samples)
{
	return (struct cell_table){ fill_sample, samples->picked.count, .view = samples };
}

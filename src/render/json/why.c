/* The findings of `why`. */
#include "code/symbol_names.h"
#include "render/json/documents.h"
#include "view/why/margin.h"
#include "view/why/wording.h"

static void write_if_known(struct json *json, const char *key, double value)
{
	if (value > 0 || value < 0)
		json_number(json, key, value);
}

static void write_figures(struct json *json, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	json_begin_object(json, "figures");
	write_if_known(json, "rate_percent", figures->rate);
	write_if_known(json, "taken_percent", figures->taken);
	write_if_known(json, "trips", figures->trips);
	write_if_known(json, "stalled_percent", figures->stalled);
	write_if_known(json, "event_percent", figures->of_event);
	write_if_known(json, "chain_ratio", figures->times);
	write_if_known(json, "frame_percent", figures->in_memory);
	write_if_known(json, "waiting_percent", figures->waiting);
	write_if_known(json, "kernel_percent", percent_of(finding->kernel_percent, finding->percent));
	write_if_known(json, "stride", (double)figures->stride);
	write_if_known(json, "footprint", (double)figures->footprint);
	write_if_known(json, "size", (double)figures->size);
	write_if_known(json, "divisor", (double)figures->divisor);
	write_if_known(json, "threads", figures->threads);
	write_if_known(json, "nanoseconds", finding->waited ? (double)finding->waited->time : 0);
	write_if_known(json, "waits", finding->waited ? (double)finding->waited->count : 0);
	write_if_known(json, "targets", figures->targets);
	json_end_object(json);
}

void json_finding_causes(struct json *json, const struct finding *finding)
{
	if (finding->candidates) {
		json_begin_array(json, "candidates");
		for (unsigned set = finding->candidates; set; set &= set - 1)
			json_string(json, NULL, cause_key(__builtin_ctz(set)));
		json_end_array(json);
	} else {
		json_string(json, "cause", decided_cause_key(finding));
	}
}

static void write_row(struct json *json, const struct why_row *row)
{
	const struct finding *finding = row->finding;

	json_finding_causes(json, finding);
	json_number(json, "percent", finding->percent);
	json_source_place(json, finding->own.line);
	json_string(json, "function", row->function);
	json_string(json, "dso", finding->own.at.image->name);
	json_string(json, "source", row->source);
	json_string(json, "evidence", row->evidence);
	json_string(json, "remedy", row->remedy);
	if (!finding->candidates) {
		json_string(json, "basis", basis_key(finding->figures.basis));
		json_string(json, "data", finding->data);
		write_figures(json, finding);
	}
	json_each (json, "sites", site, &finding->sites) {
		json_string(json, "function", resolved_function_name(site->at));
		json_string(json, "dso", site->at.image->name);
		json_address(json, "address", site->at.address);
		json_source_place(json, site->line);
		json_number(json, "percent", site->percent);
	}
}

void render_why_json(struct json *json, const struct why_view *view)
{
	json_string(json, "event", view->findings.event ? view->findings.event->name : NULL);
	json_count(json, "samples", view->samples);
	json_count(json, "bursts", view->findings.bursts);
	json_each (json, "findings", row, &view->rows)
		write_row(json, row);
	json_each (json, "undecided", row, &view->undecided)
		write_row(json, row);
	json_begin_object(json, "totals");
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		json_number(json, cause_key(cause), view->findings.totals[cause]);
	json_end_object(json);
	json_each (json, "unexplained", piece, &view->findings.unexplained) {
		json_string(json, "function",
			    symbol_shown_name(piece->function.image, piece->function.symbol));
		json_string(json, "dso", piece->function.image->name);
		json_number(json, "percent", piece->percent);
		json_source_place(json, piece->caller.line);
	}
	json_begin_array(json, "notes");
	vec_for_each (note, &view->notes)
		json_string(json, NULL, *note);
	json_end_array(json);
}

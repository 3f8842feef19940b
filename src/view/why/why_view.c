#include "view/why/why_view.h"

#include <inttypes.h>

#include "analysis/attribution/attribution.h"
#include "base/clock.h"
#include "base/text.h"
#include "code/locations.h"
#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "perfdata/unsampled.h"
#include "samples/wall/method.h"
#include "view/nearest.h"
#include "view/own_code.h"
#include "view/why/wording.h"

enum { CAUSE_WIDTH = 16, SHARE_WIDTH = 7, FEW_SAMPLES = 100, TOTALS_SHOWN = 4 };

#define WORTH_A_NOTE 0.5

static bool location_answers_to(const struct code_location *location, const char *name,
				struct nearest *nearest)
{
	struct resolved_address at = location->resolved;
	const struct symbol *function = at.symbol ? function_key_of(at.image, at.symbol).symbol : NULL;

	array_for_each (frame, location->frames, location->frame_count)
		if (frame->inlined && frame_answers_to(frame->inlined, name))
			return true;
	if (function && symbol_answers_to(at.image, function, name))
		return true;
	if (function)
		nearest_offer(nearest, symbol_shown_name(at.image, function));
	return false;
}

static struct error *check_function(struct code_store *code, const struct profile *profile, const char *name)
{
	static const unsigned needs[] = { 0, DEBUG_FRAMES };
	struct nearest nearest = { .typed = name };
	bool is_found = false;

	for (size_t i = 0; i < ARRAY_SIZE(needs) && !is_found; i++) {
		struct code_locations locations;
		const struct symbol *last = NULL;

		locations_init(&locations);
		array_for_each (hit, profile->hits, profile->hit_count)
			locations_add(&locations, hit->key.ip);
		array_for_each (call, profile->calls, profile->call_count)
			locations_add(&locations, call->key.ip);
		locations_resolve(&locations, code, needs[i]);
		table_for_each (const struct code_location, location, &locations.table) {
			if (!is_found && (location->resolved.symbol != last || location->frame_count > 1))
				is_found = location_answers_to(location, name, &nearest);
			last = location->resolved.symbol;
		}
		locations_deinit(&locations);
	}
	return is_found ? NULL : nearest_error(&nearest, "function");
}

static struct why_row row_of(const struct why_view *view, const struct finding *finding,
			     struct sources *sources, struct arena *arena)
{
	struct own_code own = finding->own;
	bool is_inlined = own_code_is_inlined(own);
	const char *host = plain_function_name(finding->at, arena);
	struct why_row row = { finding,
			       word_causes(finding, arena),
			       own_code_function(own, arena),
			       .source = own_code_source(sources, own, arena),
			       .evidence = word_evidence(finding, arena),
			       .remedy = word_remedy(finding, view->findings.bursts != 0) };

	row.is_called = finding->at.symbol != own.at.symbol || finding->at.image != own.at.image;
	row.inside = text_equal(host, row.function) || !(is_inlined || row.is_called) ? NULL : host;
	return row;
}

static double sum_of(const finding_list *findings)
{
	double sum = 0;

	vec_for_each (finding, findings)
		sum += finding->percent;
	return sum;
}

static void note_totals(struct why_view *view)
{
	double totals[CAUSE_COUNT];
	struct buffer out = { 0 };

	memcpy(totals, view->findings.totals, sizeof totals);
	buffer_printf(&out, "%.0f%% is in smaller findings, which a lower --percent-limit shows. In all",
		      view->findings.small_percent);
	for (size_t i = 0; i < TOTALS_SHOWN; i++) {
		enum cause largest = 0;

		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			largest = totals[cause] > totals[largest] ? cause : largest;
		if (!i || totals[largest] >= WORTH_A_NOTE)
			buffer_printf(&out, "%s %s %.0f%%", i ? "," : ":", cause_key(largest),
				      totals[largest]);
		totals[largest] = 0;
	}
	buffer_char(&out, '.');
	vec_push(&view->notes, buffer_move_to_arena(&out, &view->arena));
}

static void note_unexplained(struct why_view *view, const struct unexplained *piece)
{
	struct function_key key = piece->function;
	struct buffer out = { 0 };

	buffer_printf(&out, "No cause was found for %.0f%% in `", piece->percent);
	word_name(&out,
		  plain_function_name((struct resolved_address){ key.image, key.symbol, 0 }, &view->arena));
	buffer_char(&out, '`');
	if (piece->caller.line.file)
		buffer_printf(&out, ", %.0f%% for %s:%u", piece->caller_percent,
			      path_base(piece->caller.line.file->path), piece->caller.line.line);
	buffer_text(&out, piece->caller.at.image ? ". Call it less often." : ".");
	vec_push(&view->notes, buffer_move_to_arena(&out, &view->arena));
}

static double unsampled_percent(const struct code_store *code, const struct profile *profile,
				const struct findings *findings)
{
	uint64_t period = 0;

	array_for_each (hit, profile->hits, profile->hit_count) {
		const struct binary_request *request = &code_module(code, hit->key.ip.module)->request;

		if (hit->key.context.event == findings->event->index && request->kind == BINARY_ANONYMOUS &&
		    request->path && text_equal(request->path, UNSAMPLED_PATH))
			period += hit->tally.period;
	}
	return percent_of(period, findings->period);
}

/* A program that is slow because it waits looks idle. NULL unless that seems to be so. */
static const char *word_gaps(const struct profile *profile, const struct findings *findings,
			     struct arena *arena)
{
	enum { LEAST_LENGTH = 200 * MILLISECOND };
	const struct recording_info *recording = &profile->recording;
	struct buffer out = { 0 };
	uint64_t first, last;

	if (!event_is_clock(findings->event) || findings->event->is_wall || recording->merged_count > 1 ||
	    filter_options_select(recording->filters) ||
	    !feature_sample_times(recording->header, &first, &last))
		return NULL;
	uint64_t length = MAX(last, profile->machine->latest) - MIN(first, last);

	if (length < LEAST_LENGTH || findings->period >= length / 2)
		return NULL;
	buffer_printf(&out, "The samples cover only %.0f%% of the recording's ",
		      percent_of(findings->period, length));
	word_elapsed_time(&out, length);
	buffer_printf(&out, ". `hotlens %s --wall` shows where the rest went.",
		      header_tells_waits(recording->header) ? "why" : "run");
	return buffer_move_to_arena(&out, arena);
}

static void add_notes(struct why_view *view, const struct code_store *code, const struct profile *profile,
		      const struct why_options *options)
{
	const struct findings *findings = &view->findings;
	double unsampled = unsampled_percent(code, profile, findings);
	double unplaced = percent_of(findings->waited.unplaced, findings->period);
	double rest = 100 - unsampled - unplaced - sum_of(&findings->decided) - sum_of(&findings->undecided) -
		      findings->small_percent;
	bool lacks_callers = false, lacks_lines = false;

	if ((view->gaps = word_gaps(profile, findings, &view->arena)))
		vec_push(&view->notes, view->gaps);
	if (findings->small_percent >= WORTH_A_NOTE)
		note_totals(view);
	if (!options->request.function && rest >= WORTH_A_NOTE)
		vec_push(&view->notes, arena_printf(&view->arena, "%.0f%% shows none of the causes%s.", rest,
						    findings->bursts ? "" : " in its samples and its code"));
	if (unsampled >= USUAL_FINDING_PERCENT)
		vec_push(&view->notes, arena_printf(&view->arena,
						    "%.0f%% was not sampled, as between frequent system "
						    "calls. `perf record -g` can place it.",
						    unsampled));
	if (unplaced >= USUAL_FINDING_PERCENT)
		vec_push(&view->notes, arena_printf(&view->arena,
						    "%.0f%% was spent waiting in no known place. `hotlens "
						    "run --wall` can place it.",
						    unplaced));
	vec_for_each (piece, &findings->unexplained)
		note_unexplained(view, piece);
	vec_for_each (finding, &findings->decided) {
		lacks_callers |= finding->own.rank <= RANK_HEADER || finding->placing >= PLACE_IN_FUNCTION;
		lacks_lines |= finding->own.rank >= RANK_INSTALLED && finding->placing < PLACE_IN_FUNCTION &&
			       !finding->own.line.file;
	}
	if (lacks_lines)
		vec_push(&view->notes, "Some code has no line numbers. " DEBUG_DATA_REMEDY);
	if (view->samples < FEW_SAMPLES && !findings->event->is_wall)
		vec_push(&view->notes,
			 "These are few samples, so the shares are rough. Record a longer run.");
	/* The rest is about time on a processor. */
	if (findings->bursts || findings->totals[CAUSE_WAITING] + unplaced > 50)
		return;
	if (lacks_callers)
		vec_push(&view->notes,
			 header_has_call_chains(profile->recording.header)
				 ? "Some call chains end before the line that asked for the work."
				 : "The recording has no callers, so work in libraries may lack the line "
				   "that asked for it.");
	if (findings->event->excludes_kernel && findings->measures_time)
		vec_push(&view->notes, "The kernel was not sampled, so its time may be missing.");
	vec_push(&view->notes, "`hotlens run --deep` records whole stacks, and the branches and addresses "
			       "that decide more.");
}

static const char *word_elapsed(const struct findings *findings, struct arena *arena)
{
	struct buffer out = { 0 };

	buffer_text(&out, "Shares of the threads' elapsed time: ");
	word_elapsed_time(&out, findings->period);
	if (findings->waited.idle) {
		buffer_text(&out, ", without ");
		word_elapsed_time(&out, findings->waited.idle);
		buffer_text(&out, " of idle waits");
	}
	return buffer_move_to_arena(&out, arena);
}

struct error *why_view_build(struct why_view *view, struct code_store *code, const struct profile *profile,
			     const struct evidence *evidence, const struct why_options *options)
{
	struct findings *findings = &view->findings;
	struct error *error =
		options->request.function ? check_function(code, profile, options->request.function) : NULL;

	*view = (struct why_view){ .heading = "No samples" };
	if (error || !profile->hit_count)
		return error;
	findings_init(findings, code, profile, evidence, options->request);
	if (!findings->event)
		return error_create(
			"%s has no samples of time, misses or page faults, so it says nothing of causes. "
			"Record with `hotlens run --deep`",
			profile->recording.name);
	struct sources *sources =
		options->reads_sources ? sources_create(&options->sources, code->warnings) : NULL;

	view->samples = profile->events[findings->event->index].total.samples;
	view->heading = arena_printf(&view->arena, "Shares of %s: %" PRIu64 " sample%s",
				     findings->event->name, view->samples, plural(view->samples));
	if (profile->wait_sites)
		view->heading = word_elapsed(findings, &view->arena);
	if (findings->bursts)
		view->heading = arena_printf(&view->arena, "%s, and %u traced burst%s", view->heading,
					     findings->bursts, plural(findings->bursts));
	vec_for_each (finding, &findings->decided)
		vec_push(&view->rows, row_of(view, finding, sources, &view->arena));
	vec_for_each (finding, &findings->undecided)
		vec_push(&view->undecided, row_of(view, finding, sources, &view->arena));
	add_notes(view, code, profile->wait_sites ? &evidence->running : profile, options);
	if (sources) {
		sources_warn_missing(sources);
		sources_destroy(sources);
	}
	return NULL;
}

void why_view_deinit(struct why_view *view)
{
	findings_deinit(&view->findings);
	vec_deinit(&view->rows);
	vec_deinit(&view->undecided);
	vec_deinit(&view->notes);
	arena_deinit(&view->arena);
}

void why_title_cells(struct cells *cells, const struct why_row *row)
{
	const struct finding *finding = row->finding;
	const struct own_code *own = &finding->own;

	buffer_printf(cell_add(cells, CELL_SHARE, style_of_percent(finding->percent), "Share", SHARE_WIDTH,
			       .percent = finding->percent),
		      "%.1f%%", finding->percent);
	buffer_text(cell_add(cells, CELL_TEXT, STYLE_BOLD, "Cause", CAUSE_WIDTH, .gap = 2), row->cause);
	word_own_place(cell_add(cells, CELL_PATH, STYLE_SOURCE, "Line", .gap = 2, .code = &own->at), *own);
	struct buffer *function =
		cell_add(cells, CELL_NAME, STYLE_PLAIN, "Function", .gap = 2, .code = &finding->at);
	word_name(function, row->function);
	if (row->inside) {
		buffer_text(function, row->is_called ? ", calling " : ", inlined in ");
		word_name(function, row->inside);
	}
}

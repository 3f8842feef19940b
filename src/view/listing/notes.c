#include "view/listing/notes.h"

#include <inttypes.h>

#include "code/symbol_names.h"
#include "view/cell.h"
#include "view/why/margin.h"

/* Any instruction takes a little time; it takes more to call one that touches no memory a stall. */
#define STALL_OF_ACCESS 0.05
#define STALL_OF_OTHER 0.25

enum { MNEMONIC_WIDTH = 6, MOST_TARGETS = 4, MOST_LEVELS = 3, MOST_RUNS = 4, FEWEST_SAMPLES_FOR_STALLS = 10 };

struct noter {
	struct buffer *out;
	size_t start;
	const struct listing_costs *costs;
	const struct listing_line *line;
	uint32_t index;
	const struct path_insn *counts; /* NULL without branch stacks */
	enum type_note type;
};

void note_reference(struct buffer *out, const struct reference *reference)
{
	if (reference->name) {
		buffer_text(out, reference->name);
		if (!reference->offset)
			return;
		buffer_char(out, '+');
	}
	buffer_address(out, reference->name ? reference->offset : reference->address);
}

void note_instruction(struct buffer *out, const struct listing *listing, uint32_t index, bool has_labels)
{
	const struct listing_line *line = &listing->lines[index];
	size_t length = strlen(line->text.mnemonic);

	buffer_add(out, line->text.mnemonic, length);
	buffer_repeat(out, ' ', MAX(1, MNEMONIC_WIDTH + 1 - (ptrdiff_t)length));
	buffer_text(out, line->text.operands);
	if (!insn_has_target(line->insn))
		return;
	if (has_labels && line->target != NO_INDEX &&
	    listing->lines[line->target].insn->address == line->insn->target) {
		listing_label(out, listing, line->target);
	} else if (has_labels) {
		note_reference(out, &line->reference);
	} else {
		buffer_hex(out, line->insn->target, 0);
		if (line->reference.name) {
			buffer_text(out, " <");
			note_reference(out, &line->reference);
			buffer_char(out, '>');
		}
	}
}

struct reference reference_to_place(const struct lister *lister, struct code_address ip)
{
	struct resolved_address resolved = code_resolve(lister->code, ip);

	if (!resolved.symbol)
		return (struct reference){ .address = resolved.address };
	return (struct reference){ resolved.address, symbol_shown_name(resolved.image, resolved.symbol),
				   resolved.address - resolved.symbol->start, NULL };
}

void note_source_place(struct buffer *out, const struct listing_source *source)
{
	buffer_add(out, source->file_label, source->label_length);
	buffer_char(out, ':');
	buffer_decimal(out, source->place.line, 0);
}

/* To two digits. */
static void note_estimate(struct buffer *out, double trips)
{
	double unit = 1;

	while (trips >= 100 * unit)
		unit *= 10;
	if (trips < 10)
		buffer_printf(out, ": about %.1f trips", trips);
	else
		buffer_printf(out, ": about %.0f trips", round(trips / unit) * unit);
}

void note_loop(struct buffer *out, const struct listing_costs *costs, uint32_t loop, bool is_end)
{
	uint32_t parent = costs->listing->graph.loops[loop].parent;
	const struct loop_line *line = &costs->listing->loop_lines[loop];
	const struct path_loop *counted = costs->paths && !is_end ? &costs->paths->loops[loop] : NULL;

	buffer_text(out, is_end ? "end of loop " : "loop ");
	buffer_decimal(out, loop + 1, 0);
	if (line->place.file && !is_end)
		buffer_printf(out, " at %s:%u", line->file_label, line->place.line);
	if (parent != NO_INDEX && !is_end)
		buffer_printf(out, ", in loop %u", parent + 1);
	if (!counted || !counted->trips)
		return;
	struct loop_paths averages = loop_paths_of(counted);
	if (averages.is_estimate)
		note_estimate(out, averages.trips);
	else if (!isnan(averages.trips))
		buffer_printf(out, ": %.1f trips", averages.trips);
	else if (!isnan(averages.more_than))
		buffer_printf(out, ": more than %.0f trip%s", averages.more_than,
			      plural((uint64_t)averages.more_than));
	else if (costs->paths->is_traced)
		buffer_text(out, ": too few trips traced");
	else
		buffer_printf(out, ": no exit seen in %" PRIu64 " trips", counted->trips);
	if (counted->timed_trips > 0)
		buffer_printf(out, ", %.2f cycles each", averages.cycles);
}

void note_line_address(struct buffer *out, const struct listing *listing, uint32_t index, bool has_labels)
{
	if (has_labels)
		listing_label(out, listing, index);
	else
		buffer_hex(out, listing->lines[index].insn->address, 0);
	buffer_char(out, ':');
}

bool line_probably_stalled(const struct listing_costs *costs, uint32_t line)
{
	const struct insn *insn = costs->listing->lines[line].insn;
	bool touches_data = insn->access_count && !(insn->accesses[0].flags & ACCESS_STACK);

	return costs->stalls &&
	       costs->of_function[costs->samples_column].samples >= FEWEST_SAMPLES_FOR_STALLS &&
	       costs->stalls[line] >= (touches_data ? STALL_OF_ACCESS : STALL_OF_OTHER);
}

static struct buffer *next_note(const struct noter *noter)
{
	buffer_text(noter->out, noter->out->size > noter->start ? "; " : "");
	return noter->out;
}

static void note_address(const struct noter *noter)
{
	const struct listing_line *line = noter->line;

	if (line->reference.address && !insn_has_target(line->insn) &&
	    (line->reference.name || line->insn->accesses[0].flags & ACCESS_PC_RELATIVE))
		note_reference(next_note(noter), &line->reference);
	if (line->table_note)
		buffer_text(next_note(noter), line->table_note);
}

static void note_type(const struct noter *noter)
{
	const struct data_access *access = noter->line->access;

	if (!access || access->class == CLASS_STACK_OPERATION || noter->type >= TYPE_NOTE_APART)
		return;
	/* Scripts look for "# data-type:", so after another note it is a comment of its own, as in perf. */
	if (noter->out->size > noter->start)
		buffer_text(noter->out, "  # data-type: ");
	else if (noter->type == TYPE_NOTE_LABELLED)
		buffer_text(noter->out, "data-type: ");
	if (access->class == CLASS_TYPED)
		data_access_format(noter->out, access);
	else
		buffer_text(noter->out, data_access_type_name(access));
}

static void note_data(const struct noter *noter)
{
	if (!noter->line->data_note || noter->type == TYPE_NOTE_NONE)
		return;
	buffer_text(next_note(noter), "data: ");
	buffer_text(noter->out, noter->line->data_note);
}

static bool loop_is_explained(const struct listing_costs *costs, uint32_t loop)
{
	for (uint32_t i = 0; loop != NO_INDEX && i < costs->listing->function.insn_count; i++) {
		struct cause_site_run causes = costs_causes(costs, i);

		array_for_each (site, causes.items, costs->listing->lines[i].loop == loop ? causes.count : 0)
			if (site_explains_loop(site))
				return true;
	}
	return false;
}

/* A finding says more than that an instruction stalled. One that is undecided does not. */
static void note_stall(const struct noter *noter)
{
	struct cause_site_run causes = costs_causes(noter->costs, noter->index);
	bool is_explained = false;

	array_for_each (site, causes.items, causes.count) {
		if (!site_is_noted(site))
			continue;
		buffer_text(next_note(noter), "why: ");
		word_site(noter->out, site);
		is_explained |= !site->finding->candidates;
	}
	if (!is_explained && line_probably_stalled(noter->costs, noter->index) &&
	    !loop_is_explained(noter->costs, noter->line->loop))
		buffer_printf(next_note(noter), "probably stalled: %.1f%%",
			      line_stalled_percent(noter->costs, noter->index));
}

static void note_memory(const struct noter *noter)
{
	const struct line_memory *memory = noter->costs->memory ? &noter->costs->memory[noter->index] : NULL;

	if (memory && memory->weight)
		buffer_printf(next_note(noter), "latency %.0f",
			      (double)memory->weight / (double)memory->samples);
	for (unsigned i = 0; memory && i < MIN(memory->levels.count, MOST_LEVELS); i++)
		buffer_printf(i ? noter->out : next_note(noter), "%s%s %.0f%%", i ? ", " : "",
			      memory->levels.items[i].name,
			      percent_of(memory->levels.items[i].samples, memory->samples));
}

static void note_call(const struct noter *noter)
{
	const struct listing_costs *costs = noter->costs;

	if (!costs->of_calls || !costs->of_calls[noter->index].samples)
		return;
	buffer_printf(next_note(noter), "inclusive %.2f%% of all",
		      costs_inclusive_percent(costs, noter->index));
	if (costs->calls_column)
		buffer_printf(noter->out, " %s", costs->events.events[costs->calls_column]->name);
}

static void note_targets(const struct noter *noter, const struct path_insn *counts)
{
	for (uint32_t i = 0; i < MIN(counts->target_count, MOST_TARGETS); i++) {
		struct reference target =
			reference_to_place(noter->costs->listing->lister, counts->targets[i].ip);

		buffer_text(i ? noter->out : next_note(noter), i ? ", " : "to ");
		note_reference(noter->out, &target);
		buffer_printf(noter->out, " %.1f%%", percent_of(counts->targets[i].count, counts->branches));
	}
	if (counts->target_count > MOST_TARGETS)
		buffer_printf(noter->out, " and %u more", counts->target_count - MOST_TARGETS);
}

static void note_branch(const struct noter *noter)
{
	const struct path_insn *counts = noter->counts;

	if (!counts)
		return;
	if (counts->executed && noter->line->insn->flags & INSN_CONDITIONAL)
		buffer_printf(next_note(noter), "taken %.2f%%", percent_of(counts->taken, counts->executed));
	if (counts->mispredicted)
		buffer_printf(next_note(noter), "mispredicted %.2f%%",
			      percent_of(counts->mispredicted, counts->branches));
	note_targets(noter, counts);
}

static void note_cycles(const struct noter *noter)
{
	const struct path_insn *counts = noter->counts;
	uint32_t timed = 0, shown = 0;

	for (uint32_t i = 0; counts && i < counts->run_count; i++)
		timed += counts->runs[i].first != NO_INDEX && counts->runs[i].sums.cycles;
	for (uint32_t i = 0; timed > 1 && i < counts->run_count && shown < MOST_RUNS; i++) {
		const struct path_run *run = &counts->runs[i];

		if (run->first == NO_INDEX || !run->sums.cycles)
			continue;
		buffer_text(next_note(noter), "from +");
		listing_label(noter->out, noter->costs->listing, run->first);
		buffer_printf(noter->out, ": %.2f cycles, IPC %.2f", run_average_cycles(&run->sums),
			      path_runs_ipc(run, 1));
		shown++;
	}
	if (timed > MOST_RUNS)
		buffer_printf(next_note(noter), "%u more starts", timed - MOST_RUNS);
}

static void note_counters(const struct noter *noter)
{
	const struct paths *paths = noter->costs->paths;
	const struct lister *lister = noter->costs->listing->lister;
	struct arena arena = { 0 };

	if (!noter->counts || !paths->counter_count)
		return;
	struct run sum =
		path_runs_sum(noter->counts->runs, noter->counts->run_count, paths->counter_count, &arena);
	if (sum.counters)
		branch_counters_text(next_note(noter), lister->profile,
				     noter->costs->events.events[noter->costs->branches_column]->index, &sum,
				     lister->code->is_verbose);
	arena_deinit(&arena);
}

void note_line(struct buffer *out, const struct listing_costs *costs, uint32_t line, enum type_note type)
{
	const struct noter noter = { out,   out->size,
				     costs, &costs->listing->lines[line],
				     line,  costs->paths ? &costs->paths->insns[line] : NULL,
				     type };
	/* Beside a member, the name of the data is the first thing that a narrow screen can do without. */
	bool has_member = noter.line->access && noter.line->access->path;

	note_address(&noter);
	note_type(&noter);
	if (!has_member)
		note_data(&noter);
	note_stall(&noter);
	note_memory(&noter);
	note_call(&noter);
	note_branch(&noter);
	note_cycles(&noter);
	note_counters(&noter);
	if (has_member)
		note_data(&noter);
}

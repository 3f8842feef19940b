#include "render/script/script.h"

#include <inttypes.h>

#include "base/threads/parallel.h"
#include "profile/count/branches.h"
#include "render/escape.h"
#include "render/script/printer.h"

/* How many records make a piece, whose text should stay in a processor's cache until it is written. */
enum {
	SHORT_RECORDS = 2048,
	LONG_RECORDS = 256,
	PATH_RECORDS = 32,
	PIECES_A_THREAD = 4,
	BATCH_SIZE_A_THREAD =
		1 << 20, /* so that the next batch is in order before the others run out of pieces */
	PREFETCH_DISTANCE = 8,
	FIXED_FIELDS_SIZE = 56
};

/* Each on cache lines of its own, since neighbours are written by different threads. */
struct piece {
	_Alignas(128) struct buffer text;
};

struct job {
	struct script script;
	struct output *output;
	struct printer *printers[MAX_THREADS];
	struct piece pieces[MAX_THREADS * PIECES_A_THREAD];
	size_t piece_size, window;
	const struct stamped_record *records;
	size_t record_count;
	bool is_unread;
};

static struct printer *printer_create(const struct script *script, unsigned worker)
{
	struct printer *printer = xcalloc(1, sizeof *printer);

	printer->script = script;
	printer->worker = worker;
	printer->source_lines = TABLE_OF(struct shown_line, tid);
	memo_init(&printer->memo);
	chain_init(&printer->chain, script->code);
	return printer;
}

static void printer_destroy(struct printer *printer)
{
	for (size_t i = 0; i < REMEMBERED_TASKS; i++)
		buffer_deinit(&printer->tasks[i].text);
	names_deinit(&printer->function_texts);
	memo_deinit(&printer->memo);
	chain_deinit(&printer->chain);
	vec_deinit(&printer->path.stretches);
	buffer_deinit(&printer->executed_branches);
	steps_deinit(&printer->steps);
	table_deinit(&printer->source_lines);
	free(printer);
}

static const char *padded_name(const char *name, size_t width, struct arena *arena)
{
	struct buffer text = { 0 };

	buffer_repeat(&text, ' ', (ptrdiff_t)(width - escaped_width(name)));
	escape_text(&text, name);
	const char *padded = arena_printf(arena, "%s: ", buffer_string(&text));
	buffer_deinit(&text);
	return padded;
}

/* A pipe may bring new events at any time. */
static void follow_events(struct script *script)
{
	const struct header *header = study_header(script->study);
	struct profile *counters = &script->counters;
	size_t name_width = 0;

	if (script->styles.count == header->events.count)
		return;
	profile_deinit(counters);
	vec_for_each (event, &header->events)
		name_width = MAX(name_width, escaped_width((*event)->recorded_name));
	script->styles.count = 0;
	vec_for_each (event, &header->events) {
		struct event_style *style = vec_add(&script->styles);

		style->fields = field_choice_for(&script->options->fields, header, *event);
		style->shows_chain = style->fields & SHOW_IP && event_has_call_chains(*event) &&
				     !script->options->hides_chains;
		style->name = padded_name((*event)->recorded_name, name_width, &counters->arena);
		script->all_fields |= style->fields;
	}
	if (script->all_fields & SHOW_BRCNTR) {
		counters->events = xcalloc(header->events.count, sizeof *counters->events);
		branch_counters_describe(counters, header, script->code->warnings);
	}
}

static bool needs_one_printer(const struct script *script)
{
	return script->all_fields & ORDER_DEPENDENT_FIELDS || script->options->times_from_first ||
	       script->options->times_from_last;
}

static size_t piece_size(const struct script *script)
{
	bool is_long = script->all_fields & SHOW_ANY_BRSTACK;

	vec_for_each (style, &script->styles)
		is_long |= style->shows_chain;
	return script->all_fields & SHOW_ANY_PATH ? PATH_RECORDS : is_long ? LONG_RECORDS : SHORT_RECORDS;
}

static void print_piece(struct job *job, size_t index, struct printer *printer)
{
	struct study *study = job->script.study;
	size_t first = index * job->piece_size, end = MIN(first + job->piece_size, job->record_count);

	printer->out = &job->pieces[index % job->window].text;
	printer->out->size = 0;
	for (const struct stamped_record *at = job->records + first; at < job->records + end; at++) {
		struct record record = record_at(at->data, study_header(study)->swap);

		/* In time order, records lie all over the batch. */
		if (job->records + end - at > PREFETCH_DISTANCE) {
			__builtin_prefetch(at[PREFETCH_DISTANCE].data);
			__builtin_prefetch(at[PREFETCH_DISTANCE].data + FIXED_FIELDS_SIZE);
		}
		if (record.type == RECORD_SAMPLE)
			print_sample(printer, record, at->stamp);
		else
			print_record(printer, record, at->stamp);
	}
}

/* The first step reads the next batch, while the other threads start on the pieces of this one. */
static void run_step(void *context, size_t step, unsigned worker)
{
	struct job *job = context;

	if (step)
		print_piece(job, step - 1, job->printers[worker]);
	else
		batches_read_ahead(&job->script.study->batches);
}

static bool finish_step(void *context, size_t step)
{
	struct job *job = context;

	job->is_unread = step && !output_write(job->output, &job->pieces[(step - 1) % job->window].text);
	return !job->is_unread;
}

static void reset_locators(struct job *job)
{
	for (unsigned worker = 0; worker < job->script.code->threads; worker++)
		for (size_t i = 0; i < REMEMBERED_TASKS; i++)
			job->printers[worker]->tasks[i].locator = locator_of(&job->script.study->machine);
}

static void print_batches(struct job *job)
{
	struct script *script = &job->script;
	struct study *study = script->study;

	progress_begin(script->code->progress, "printing samples", study->recording.size);
	while (!job->is_unread && batches_next_ordered(&study->batches, &job->records, &job->record_count)) {
		code_store_follow(script->code);
		follow_events(script);
		reset_locators(job);
		/* Only now: a short recording is one batch, and so in order even if its rounds are wrong. */
		study->batches.batch_size =
			(size_t)BATCH_SIZE_A_THREAD * MIN(script->code->threads, PIECES_A_THREAD);

		unsigned threads = needs_one_printer(script) ? 1 : script->code->threads;
		job->piece_size = piece_size(script);
		job->window = threads * PIECES_A_THREAD;
		size_t pieces = (job->record_count + job->piece_size - 1) / job->piece_size;
		parallel_ordered(threads, 1 + pieces, job->window, run_step, finish_step, job);
		script->code->progress->done = study->recording.bytes_read;
	}
}

static void warn_of_omissions(const struct job *job)
{
	struct study *study = job->script.study;
	struct warnings *warnings = study->code.warnings;
	const char *name = study->recording.name;
	uint64_t left_out = 0;

	for (unsigned worker = 0; worker < study->code.threads; worker++) {
		const struct printer *printer = job->printers[worker];

		study->profile.unreadable_samples += printer->unreadable_samples;
		study->profile.cut_chains += printer->cut_chains;
		left_out += printer->path.left_out;
		if (printer->met_tracepoint)
			warnings_add(warnings,
				     "%s: the arguments of tracepoints are not decoded. `perf script` prints "
				     "them.",
				     name);
	}
	if (left_out)
		warnings_add(warnings,
			     "%s: %" PRIu64
			     " stretches between branches are left out, since they run backwards, lie in no "
			     "mapping, cross into the kernel, or are too long to be straight code.",
			     name, left_out);
	batches_warn(&study->batches, warnings);
	study_warn_of_faults(study);
	sources_warn_missing(job->script.sources);
}

static struct error *run(struct job *job)
{
	struct script *script = &job->script;
	struct code_store *code = script->code;
	struct error *error = NULL;

	script->sources = sources_create(&script->options->sources, code->warnings);
	script->unwinder = unwinder_create(code, script->options->max_stack);
	for (unsigned worker = 0; worker < code->threads; worker++)
		job->printers[worker] = printer_create(script, worker);
	print_batches(job);
	if (!job->is_unread) {
		warn_of_omissions(job);
		error = recording_finish(&script->study->recording, code->warnings);
	}
	for (unsigned worker = 0; worker < code->threads; worker++)
		printer_destroy(job->printers[worker]);
	for (size_t i = 0; i < ARRAY_SIZE(job->pieces); i++)
		buffer_deinit(&job->pieces[i].text);
	vec_deinit(&script->styles);
	profile_deinit(&script->counters);
	unwinder_finish(script->unwinder, script->study->recording.name);
	sources_destroy(script->sources);
	return error;
}

struct error *render_script(struct output *output, struct study *study, const struct script_options *options,
			    bool *used_code)
{
	struct job job = { .script = { .options = options, .study = study, .code = &study->code },
			   .output = output };
	struct error *error =
		disassembler_create(&options->disassembler, study->code.warnings, &job.script.disassembler);

	if (error)
		return error;
	error = run(&job);
	disassembler_destroy(job.script.disassembler);
	*used_code = job.script.all_fields & (SHOW_ANY_INSN | SHOW_ANY_PATH);
	return error;
}

#include "render/script/script.h"

#include <inttypes.h>

#include "render/escape.h"
#include "render/script/printer.h"
#include "samples/chains.h"

/* How many records make a piece, whose text should stay in a processor's cache until it is written. */
enum { SHORT_RECORDS = 2048, LONG_RECORDS = 256, PATH_RECORDS = 32 };

enum { WORTH_A_WRITE = 4096 }; /* bytes; shorter pieces are gathered */

static struct printer *printer_create(const struct script *script, unsigned worker)
{
	struct printer *printer = xcalloc(1, sizeof *printer);

	printer->script = script;
	printer->worker = worker;
	printer->source_lines = TABLE_OF(struct shown_line, tid);
	memo_init(&printer->memo);
	chain_init(&printer->chain, script->code, script->input.unwinder, worker);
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
	buffer_deinit(&printer->column_text);
	steps_deinit(&printer->steps);
	table_deinit(&printer->source_lines);
	free(printer);
}

static const char *padded_name(const char *name, size_t width, struct arena *arena)
{
	struct buffer text = { 0 };

	buffer_repeat(&text, ' ', (ptrdiff_t)(width - escaped_width(name)));
	escape_text(&text, name);
	buffer_text(&text, ": ");
	return buffer_move_to_arena(&text, arena);
}

/* A pipe may bring new events at any time. */
static void follow_events(struct script *script)
{
	const struct header *header = script->input.recording->header;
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
		struct chosen_fields chosen =
			field_choice_for(&script->options->fields, header, *event, &counters->arena);

		style->fields = chosen.parts;
		style->columns = chosen.columns;
		style->shows_chain = style->fields & SHOW_IP && event_has_call_chains(*event) &&
				     !script->options->fields.hides_chains;
		style->name = padded_name((*event)->recorded_name, name_width, &counters->arena);
		script->all_fields |= style->fields;
	}
	if (script->all_fields & SHOW_BRCNTR) {
		counters->events = xcalloc(header->events.count, sizeof *counters->events);
		profile_describe_counters(counters, header, script->code->warnings);
	}
}

static void begin_batch(void *context)
{
	struct script *script = context;

	code_store_follow(script->code);
	follow_events(script);
	for (unsigned worker = 0; worker < script->code->threads; worker++)
		script->printers[worker]->own_locator = locator_of(script->input.machine);
}

static struct piece_plan plan_batch(void *context)
{
	const struct script *script = context;
	bool is_long = script->all_fields & SHOW_ANY_BRSTACK;

	vec_for_each (style, &script->styles)
		is_long |= style->shows_chain;
	return (struct piece_plan){
		.records = script->all_fields & SHOW_ANY_PATH ? PATH_RECORDS
			   : is_long			      ? LONG_RECORDS
							      : SHORT_RECORDS,
		.needs_one_thread = script->all_fields & ORDER_DEPENDENT_FIELDS ||
				    script->options->times_from_first || script->options->times_from_last,
	};
}

static void begin_piece(void *context, unsigned worker, size_t slot)
{
	struct script *script = context;

	script->pieces[slot].text.size = 0;
	script->pieces[slot].samples.count = 0;
	script->printers[worker]->piece = &script->pieces[slot];
	script->printers[worker]->out = &script->pieces[slot].text;
}

static void take_sample(void *context, unsigned worker, struct located_sample *located)
{
	print_sample(((struct script *)context)->printers[worker], located);
}

static void take_record(void *context, unsigned worker, struct record record, uint64_t stamp)
{
	print_record(((struct script *)context)->printers[worker], record, stamp);
}

static bool write_piece(const struct script *script, const struct piece_text *piece)
{
	const struct sample_outlet *outlet = &script->input.outlet;
	struct output *output = script->output;
	size_t done = 0;

	if (!piece->samples.count && piece->text.size >= WORTH_A_WRITE)
		return output_write(output, &piece->text);
	vec_for_each (sample, &piece->samples) {
		struct span text = { (const uint8_t *)piece->text.data + sample->bytes.start,
				     sample->bytes.end - sample->bytes.start };

		buffer_add(&output->text, piece->text.data + done, sample->bytes.start - done);
		done = sample->bytes.end;
		if (!outlet->take(outlet->context, sample->event, text))
			return false;
	}
	if (done < piece->text.size)
		buffer_add(&output->text, piece->text.data + done, piece->text.size - done);
	return script->input.recording->size ? output_trickle(output) : output_flush(output);
}

static bool end_piece(void *context, size_t slot)
{
	struct script *script = context;

	script->is_unread = !write_piece(script, &script->pieces[slot]);
	return !script->is_unread;
}

static bool admits(void *context, struct code_address ip)
{
	return script_admits(context, ip);
}

struct sample_consumer script_consumer(struct script *script)
{
	static const struct time_order order = { plan_batch, begin_piece, take_record, end_piece, admits };

	return (struct sample_consumer){ script, &order, begin_batch, .take = take_sample };
}

struct error *script_create(struct script **created, struct output *output, struct script_input input,
			    const struct script_options *options)
{
	struct disassembler *disassembler;
	struct error *error =
		disassembler_create(&options->disassembler, input.code->warnings, &disassembler);

	if (error)
		return error;
	struct script *script = *created = xmalloc(sizeof *script);
	*script = (struct script){ options,
				   input,
				   input.code,
				   disassembler,
				   sources_create(&options->sources, input.code->warnings),
				   .output = output };
	for (unsigned worker = 0; worker < input.code->threads; worker++)
		script->printers[worker] = printer_create(script, worker);
	return NULL;
}

static void warn_of_omissions(const struct script *script)
{
	struct warnings *warnings = script->code->warnings;
	const char *name = script->input.recording->name;
	uint64_t left_out = 0, cut_chains = 0, unread_bursts = 0;

	for (unsigned worker = 0; worker < script->code->threads; worker++) {
		const struct printer *printer = script->printers[worker];

		cut_chains += printer->cut_chains;
		left_out += printer->path.left_out;
		unread_bursts += printer->path.unread_bursts;
	}
	if (left_out)
		warnings_add(warnings,
			     "%s: %" PRIu64
			     " stretches between branches are left out, since they run backwards, lie in no "
			     "mapping, cross into the kernel, or are too long to be straight code.",
			     name, left_out);
	warn_of_fields(script);
	warn_of_cut_chains(script->input.recording, cut_chains, warnings);
	warn_of_unread_bursts(script->input.recording, unread_bursts, warnings);
	sources_warn_missing(script->sources);
}

bool script_finish(struct script *script)
{
	bool used_code = script->all_fields & (SHOW_ANY_INSN | SHOW_ANY_PATH);

	if (!script->is_unread)
		warn_of_omissions(script);
	for (unsigned worker = 0; worker < script->code->threads; worker++)
		printer_destroy(script->printers[worker]);
	for (size_t i = 0; i < ARRAY_SIZE(script->pieces); i++) {
		buffer_deinit(&script->pieces[i].text);
		vec_deinit(&script->pieces[i].samples);
	}
	vec_deinit(&script->styles);
	profile_deinit(&script->counters);
	sources_destroy(script->sources);
	disassembler_destroy(script->disassembler);
	free(script);
	return used_code;
}

/*
 * Callgrind's format, for KCachegrind: a cost for each instruction, and for each call the samples that had it
 * in their chain. Those also stand for the number of calls, which sampling cannot know.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/names.h"
#include "render/escape.h"
#include "render/export/formats.h"

#define UNKNOWN_FILE "???"

/* What one instruction cost by itself, or through one callee. */
struct cost {
	struct cost_key {
		const struct code_location *location;
		const struct code_location
			*callee; /* some place in it; NULL for the instruction's own cost */
	} key;
	struct tally *tallies; /* see new_tallies() */
	const struct export_sample *last_sample;
};

struct callgrind_function {
	struct function_key key;
	const struct code_location *location;
	const char *file;
};

/* Each kind has numbers of its own, by which a name is given after its first use. */
enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct callgrind {
	const struct export_view *export;
	struct buffer *out;
	struct table costs, functions, numbers[NAME_KINDS];
	struct names names;
	struct buffer text;
	struct arena arena;
};

static const struct callgrind_function *function_of(struct callgrind *writer,
						    const struct code_location *location)
{
	struct function_key key = { location->resolved.image, location->resolved.symbol };
	struct callgrind_function *function = table_insert(&writer->functions, &key, NULL);

	if (!function->location) {
		const struct source_file *file =
			key.symbol ? symbol_source(location->resolved.image, key.symbol).file : NULL;

		function->location = &location->frames[location->frame_count - 1];
		function->file = file ? file->path : UNKNOWN_FILE;
	}
	return function;
}

/* With --wall, each state's time is a cost too. Idle waits are in none of those, but in a last one. */
static size_t state_columns(const struct callgrind *writer)
{
	return writer->export->is_wall ? STATE_COUNT + 1 : 0;
}

/* One for each event, and then for each of those columns. */
static struct tally *new_tallies(struct callgrind *writer)
{
	return arena_array(&writer->arena, struct tally,
			   writer->export->events.count + state_columns(writer));
}

static void add_to_tallies(const struct callgrind *writer, struct tally *tallies,
			   const struct export_sample *sample)
{
	const struct export_view *export = writer->export;

	tally_add(&tallies[export_event_column(export, sample->event)], sample->tally);
	if (export->is_wall)
		tally_add(&tallies[export->events.count + (sample->is_idle ? STATE_COUNT : sample->state)],
			  sample->tally);
}

/* A sample counts once for a call, however often recursion makes it. */
static void add_costs(struct callgrind *writer, const struct export_sample *sample)
{
	for (uint32_t i = 0; i < sample->depth; i++) {
		struct cost_key key = { sample->locations[i],
					i ? function_of(writer, sample->locations[i - 1])->location : NULL };
		struct cost *cost = table_insert(&writer->costs, &key, NULL);

		if (!cost->tallies)
			cost->tallies = new_tallies(writer);
		if (cost->last_sample != sample)
			add_to_tallies(writer, cost->tallies, sample);
		cost->last_sample = sample;
	}
}

static int compare_locations(const struct code_location *a, const struct code_location *b)
{
	if (!a || !b)
		return COMPARE(!b, !a);
	return resolved_compare(a->resolved, b->resolved) ?: memcmp(&a->ip, &b->ip, sizeof a->ip);
}

static int by_address(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;

	return compare_locations(a->key.location, b->key.location)
		       ?: compare_locations(a->key.callee, b->key.callee);
}

/* Takes the name from `text`. */
static void write_text_as(struct callgrind *writer, const char *key, enum name_kind kind)
{
	const char *name = names_intern(&writer->names, buffer_string(&writer->text));
	bool is_new;
	const void *entry = table_insert(&writer->numbers[kind], &name, &is_new);

	buffer_printf(writer->out, "%s=(%zu)%s%s\n", key, table_index(&writer->numbers[kind], entry) + 1,
		      is_new ? " " : "", is_new ? name : "");
	writer->text.size = 0;
}

static void write_name(struct callgrind *writer, const char *key, enum name_kind kind, const char *name)
{
	escape_text(&writer->text, name);
	write_text_as(writer, key, kind);
}

static void write_function(struct callgrind *writer, const struct callgrind_function *function,
			   bool is_callee)
{
	write_name(writer, is_callee ? "cob" : "ob", NAME_OBJECT, function->key.image->request.path);
	write_name(writer, is_callee ? "cfi" : "fl", NAME_FILE, function->file);
	export_frame_name(&writer->text, function->location);
	write_text_as(writer, is_callee ? "cfn" : "fn", NAME_FUNCTION);
}

static void write_tallies(struct callgrind *writer, const struct tally *tallies)
{
	for (size_t i = 0; i < writer->export->events.count; i++) {
		buffer_char(writer->out, ' ');
		buffer_decimal(writer->out, tallies[i].period, 0);
		buffer_char(writer->out, ' ');
		buffer_decimal(writer->out, tallies[i].samples, 0);
	}
	array_for_each (tally, tallies + writer->export->events.count, state_columns(writer)) {
		buffer_char(writer->out, ' ');
		buffer_decimal(writer->out, tally->period, 0);
	}
	buffer_char(writer->out, '\n');
}

static void write_cost(struct callgrind *writer, const struct cost *cost)
{
	const struct code_location *location = cost->key.location;
	struct buffer *out = writer->out;
	uint64_t samples = 0;

	if (cost->key.callee) {
		const struct resolved_address *callee = &cost->key.callee->resolved;

		for (size_t i = 0; i < writer->export->events.count; i++)
			samples += cost->tallies[i].samples;
		write_function(writer, function_of(writer, cost->key.callee), true);
		buffer_printf(out, "calls=%" PRIu64 " 0x%" PRIx64 " 0\n", samples,
			      callee->symbol ? callee->symbol->start : callee->address);
	}
	buffer_address(out, location->resolved.address);
	buffer_char(out, ' ');
	buffer_decimal(out, location->line.line, 0);
	write_tallies(writer, cost->tallies);
}

static void write_costs(struct callgrind *writer)
{
	const struct code_location *last_function = NULL;
	const char *last_file = NULL;

	table_for_each (const struct cost, cost, &writer->costs) {
		const struct code_location *location = cost->key.location;
		const struct callgrind_function *function = function_of(writer, location);
		const char *file = location->line.file ? location->line.file->path : function->file;

		if (function->location != last_function) {
			buffer_char(writer->out, '\n');
			write_function(writer, function, false);
			last_function = function->location;
			last_file = function->file;
		}
		if (file != last_file)
			write_name(writer, file == function->file ? "fe" : "fi", NAME_FILE, last_file = file);
		write_cost(writer, cost);
	}
}

/* An event's name is one word of letters and digits, and no two are alike. */
static void write_event_name(struct callgrind *writer, size_t column, const char *suffix)
{
	const char *name = writer->export->events.items[column]->name;

	buffer_text(writer->out, isalpha((unsigned char)*name) ? " " : " e");
	for (; *name; name++)
		buffer_char(writer->out, isalnum((unsigned char)*name) ? *name : '_');
	if (writer->export->events.count > 1)
		buffer_printf(writer->out, "_%zu", column + 1);
	buffer_text(writer->out, suffix);
}

static void write_header(struct callgrind *writer)
{
	const struct export_view *export = writer->export;
	struct tally *totals = new_tallies(writer);

	buffer_text(writer->out,
		    "# callgrind format\nversion: 1\ncreator: hotlens\npositions: instr line\nevents:");
	for (size_t i = 0; i < export->events.count; i++) {
		write_event_name(writer, i, "");
		write_event_name(writer, i, "_samples");
	}
	for (size_t i = 0; i < state_columns(writer); i++)
		buffer_printf(writer->out, " %s", i < STATE_COUNT ? state_name(i) : "idle");
	vec_for_each (sample, &export->samples)
		add_to_tallies(writer, totals, sample);
	buffer_text(writer->out,
		    export->events.count || export->is_wall ? "\nsummary:" : " samples\nsummary: 0");
	write_tallies(writer, totals);
}

void export_callgrind(struct buffer *out, const struct export_view *export)
{
	struct callgrind writer = { .export = export,
				    .out = out,
				    .costs = TABLE_OF(struct cost, key),
				    .functions = TABLE_OF(struct callgrind_function, key) };

	for (size_t i = 0; i < NAME_KINDS; i++)
		writer.numbers[i] = TABLE_OF_KEYS(char *);
	vec_for_each (sample, &export->samples)
		add_costs(&writer, sample);
	array_sort((struct cost *)writer.costs.entries, writer.costs.count, by_address);
	write_header(&writer);
	write_costs(&writer);

	for (size_t i = 0; i < NAME_KINDS; i++)
		table_deinit(&writer.numbers[i]);
	table_deinit(&writer.costs);
	table_deinit(&writer.functions);
	names_deinit(&writer.names);
	buffer_deinit(&writer.text);
	arena_deinit(&writer.arena);
}

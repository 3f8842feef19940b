/* One line for each distinct stack, from the thread's name inwards, as flame graph tools read it. */
#include "base/names.h"
#include "render/escape.h"
#include "render/export/formats.h"

struct folded_stack {
	const char *text;
	uint64_t value;
};

void export_frame_name(struct buffer *out, const struct code_location *frame)
{
	const char *name = location_function_name(frame), *binary = frame->resolved.image->name;
	bool needs_brackets = !name && *binary != '[';

	buffer_repeat(out, '[', needs_brackets);
	escape_text(out, name ? name : binary);
	buffer_repeat(out, ']', needs_brackets);
}

void export_state_name(struct buffer *out, const struct export_sample *sample)
{
	buffer_printf(out, "%s%s", sample->is_idle ? "idle: " : "", state_name(sample->state));
	if (sample->lock) {
		buffer_char(out, ' ');
		escape_text(out, sample->lock);
	}
}

/* A semicolon, as in Rust's `[u8; 4]`, would split the name. */
static void replace_semicolons(struct buffer *text, size_t start)
{
	for (size_t i = start; i < text->size; i++)
		if (text->data[i] == ';')
			text->data[i] = ':';
}

/* What each location adds to a stack. */
static const char **location_texts(const struct code_locations *locations, struct arena *arena)
{
	const char **texts = arena_array(arena, const char *, locations->table.count);
	struct buffer text = { 0 };

	for (size_t i = 0; i < locations->table.count; i++) {
		const struct code_location *location = table_at(&locations->table, i);

		for (uint32_t j = location->frame_count; j--;) {
			buffer_char(&text, ';');
			size_t start = text.size;
			export_frame_name(&text, &location->frames[j]);
			replace_semicolons(&text, start);
		}
		texts[i] = buffer_drain(&text, arena);
	}
	buffer_deinit(&text);
	return texts;
}

static void add_state(struct buffer *text, const struct export_sample *sample)
{
	buffer_text(text, ";[");
	size_t start = text->size;
	export_state_name(text, sample);
	replace_semicolons(text, start);
	buffer_char(text, ']');
}

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct folded_stack *)left)->text, ((const struct folded_stack *)right)->text);
}

void export_folded(struct buffer *out, const struct export_view *export)
{
	struct table stacks = TABLE_OF(struct folded_stack, text);
	struct arena arena = { 0 };
	struct names known = { 0 };
	struct buffer text = { 0 };
	const char **texts = location_texts(&export->locations, &arena);

	vec_for_each (sample, &export->samples) {
		text.size = 0;
		escape_text(&text, sample->comm);
		replace_semicolons(&text, 0);
		for (uint32_t i = sample->depth; i--;)
			buffer_text(&text,
				    texts[table_index(&export->locations.table, sample->locations[i])]);
		if (export->is_wall)
			add_state(&text, sample);
		const char *key = names_intern(&known, buffer_string(&text));
		((struct folded_stack *)table_insert(&stacks, &key, NULL))->value +=
			export->counts_samples ? sample->tally.samples : sample->tally.period;
	}
	array_sort((struct folded_stack *)stacks.entries, stacks.count, by_text);
	table_for_each (const struct folded_stack, stack, &stacks) {
		buffer_text(out, stack->text);
		buffer_char(out, ' ');
		buffer_decimal(out, stack->value, 0);
		buffer_char(out, '\n');
	}
	table_deinit(&stacks);
	names_deinit(&known);
	buffer_deinit(&text);
	arena_deinit(&arena);
}

#include "render/export/firefox_tables.h"

#include "render/escape.h"
#include "render/export/formats.h"

enum { RESOURCE_IS_LIBRARY = 1, GUID_SIZE = 16 };

/* What a table's row is found by. */
struct row_key {
	const void *thing;
	uint32_t first, second;
};

struct known_sample {
	const struct export_sample *sample;
	uint32_t stack;
};

void firefox_table_init(struct firefox_table *table)
{
	*table = (struct firefox_table){ .keys = TABLE_OF_KEYS(struct row_key) };
	for (size_t i = 0; i < MOST_COLUMNS; i++)
		table->columns[i].out = &table->texts[i];
}

void firefox_columns_write(struct json *json, struct firefox_table *table, const char *names)
{
	char *copy = xstrdup(names), *rest;
	struct buffer *text = table->texts;

	json_count(json, "length", table->length);
	for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest), text++) {
		json_begin_array(json, name);
		buffer_add(json->out, text->data, text->size);
		json_end_array(json);
		buffer_deinit(text);
	}
	table_deinit(&table->keys);
	free(copy);
}

void firefox_table_write(struct json *json, const char *key, struct firefox_table *table, const char *names)
{
	json_begin_object(json, key);
	firefox_columns_write(json, table, names);
	json_end_object(json);
}

/* Finds a row. If it is new, the result is its columns, for the caller to add to; else NULL. */
static struct json *find_row(struct firefox_table *table, struct row_key key, uint32_t *index)
{
	*index = table_number(&table->keys, &key);
	if (*index < table->length)
		return NULL;
	table->length++;
	return table->columns;
}

/* null for NO_INDEX. */
static void add_index(struct json *column, uint32_t index)
{
	if (index == NO_INDEX)
		json_null(column, NULL);
	else
		json_count(column, NULL, index);
}

void firefox_shared_init(struct firefox_shared *shared)
{
	*shared = (struct firefox_shared){ .strings = TABLE_OF_KEYS(char *),
					   .libraries = TABLE_OF_KEYS(struct image *) };
	firefox_table_init(&shared->files);
}

uint32_t firefox_string(struct firefox_shared *shared)
{
	const char *kept = names_intern(&shared->names, buffer_string(&shared->text));

	shared->text.size = 0;
	return table_number(&shared->strings, &kept);
}

static uint32_t string_of(struct firefox_shared *shared, const char *text)
{
	escape_text(&shared->text, text);
	return firefox_string(shared);
}

static uint32_t file_of(struct firefox_shared *shared, const struct source_file *file)
{
	uint32_t name = file ? string_of(shared, file->path) : NO_INDEX, index = NO_INDEX;
	struct json *column =
		file ? find_row(&shared->files, (struct row_key){ .first = name }, &index) : NULL;

	if (column) {
		json_null(column++, NULL);
		json_count(column, NULL, name);
	}
	return index;
}

/* Symbol servers go by this: the start of the build id as a little-endian GUID, and an age of 0. */
static void add_breakpad_id(struct buffer *out, const struct build_id *id)
{
	static const uint8_t order[GUID_SIZE] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; id->size && i < GUID_SIZE; i++)
		buffer_printf(out, "%02X", id->bytes[order[i]]);
	buffer_repeat(out, '0', id->size != 0);
}

static void write_library(struct json *json, const struct image *image, const char *architecture,
			  struct buffer *text)
{
	struct build_id id = image_build_id(image);

	add_breakpad_id(text, &id);
	json_begin_object(json, NULL);
	json_string(json, "arch", architecture);
	json_string(json, "name", image->name);
	json_string(json, "path", image->request.path);
	json_string(json, "debugName", image->name);
	json_string(json, "debugPath", image->request.path);
	json_string(json, "breakpadId", buffer_string(text));
	json_string(json, "codeId", id.size ? build_id_text(&id).hex : NULL);
	json_end_object(json);
	text->size = 0;
}

void firefox_shared_write(struct json *json, struct firefox_shared *shared, const char *architecture)
{
	json_begin_array(json, "libs");
	table_for_each (const struct image *, image, &shared->libraries)
		write_library(json, *image, architecture, &shared->text);
	json_end_array(json);
	json_begin_object(json, "shared");
	json_begin_array(json, "stringArray");
	table_for_each (const char *, text, &shared->strings)
		json_string(json, NULL, *text);
	json_end_array(json);
	firefox_table_write(json, "sources", &shared->files, "uuid filename");
	json_end_object(json);
	table_deinit(&shared->strings);
	table_deinit(&shared->libraries);
	names_deinit(&shared->names);
	buffer_deinit(&shared->text);
}

void firefox_stacks_init(struct firefox_stacks *stacks, struct firefox_shared *shared)
{
	stacks->shared = shared;
	stacks->known_samples = TABLE_OF(struct known_sample, sample);
	firefox_table_init(&stacks->stacks);
	firefox_table_init(&stacks->frames);
	firefox_table_init(&stacks->functions);
	firefox_table_init(&stacks->resources);
	firefox_table_init(&stacks->symbols);
}

static uint32_t resource_of(struct firefox_stacks *stacks, const struct image *image)
{
	uint32_t index;
	struct json *column = find_row(&stacks->resources, (struct row_key){ .thing = image }, &index);

	if (column) {
		json_count(column++, NULL, table_number(&stacks->shared->libraries, &image));
		json_count(column++, NULL, string_of(stacks->shared, image->name));
		json_null(column++, NULL);
		json_count(column, NULL, RESOURCE_IS_LIBRARY);
	}
	return index;
}

/* From the start of its library. The profiler keeps these in 32 bits, and -1 is none. */
static int64_t relative_address(const struct image *image, uint64_t address)
{
	bool is_elf = image->request.kind == BINARY_FILE || image->request.kind == BINARY_VDSO;

	address -= is_elf ? binary_address(image->binary, 0) : image->request.start;
	return address <= INT32_MAX ? (int64_t)address : -1;
}

/* `outermost` is the last frame of a location. */
static uint32_t symbol_of(struct firefox_stacks *stacks, const struct code_location *outermost)
{
	const struct image *image = outermost->resolved.image;
	const struct symbol *symbol = outermost->resolved.symbol;
	uint32_t index = NO_INDEX;
	struct json *column =
		symbol ? find_row(&stacks->symbols, (struct row_key){ .thing = symbol }, &index) : NULL;

	if (column) {
		json_count(column++, NULL, table_number(&stacks->shared->libraries, &image));
		json_count(column++, NULL, (uint64_t)MAX(relative_address(image, symbol->start), 0));
		export_frame_name(&stacks->shared->text, outermost);
		json_count(column++, NULL, firefox_string(stacks->shared));
		json_count(column, NULL, symbol->end - symbol->start);
	}
	return index;
}

/* Its copies, inlined or not, are one function. */
static uint32_t function_of(struct firefox_stacks *stacks, const struct code_location *frame, uint32_t file)
{
	export_frame_name(&stacks->shared->text, frame);

	uint32_t name = firefox_string(stacks->shared), index;
	struct json *column =
		find_row(&stacks->functions, (struct row_key){ frame->resolved.image, name, file }, &index);
	if (column) {
		json_count(column++, NULL, name);
		json_bool(column++, NULL, false);
		json_bool(column++, NULL, false);
		json_count(column++, NULL, resource_of(stacks, frame->resolved.image));
		add_index(column++, file);
		json_null(column++, NULL);
		json_null(column, NULL);
	}
	return index;
}

static enum firefox_category category_of_code(const struct code_location *location)
{
	enum binary_kind kind = location->resolved.image->request.kind;

	if (location->ip.mode == MODE_KERNEL || location->ip.mode == MODE_GUEST_KERNEL)
		return CATEGORY_KERNEL;
	if (location->ip.module == MODULE_UNKNOWN)
		return CATEGORY_OTHER;
	return kind == BINARY_ANONYMOUS || kind == BINARY_JIT ? CATEGORY_JIT : CATEGORY_USER;
}

/* A frame's line is taken to be in its function's file, so one in another file is left out. */
static uint32_t frame_of(struct firefox_stacks *stacks, const struct code_location *location, uint32_t depth,
			 unsigned category)
{
	const struct code_location *outermost = &location->frames[location->frame_count - 1],
				   *frame = outermost - depth;
	const struct resolved_address *code = &frame->resolved;
	uint32_t index;
	struct json *column = find_row(&stacks->frames, (struct row_key){ frame, .first = category }, &index);

	if (!column)
		return index;
	const struct source_file *home =
		depth || !code->symbol ? NULL : symbol_source(code->image, code->symbol).file;
	uint32_t line_file = file_of(stacks->shared, frame->line.file),
		 file = home ? file_of(stacks->shared, home) : line_file;
	json_integer(column++, NULL, relative_address(code->image, code->address));
	json_count(column++, NULL, depth);
	json_count(column++, NULL, category);
	json_count(column++, NULL, 0);
	json_count(column++, NULL, function_of(stacks, frame, file));
	add_index(column++, symbol_of(stacks, outermost));
	json_count(column++, NULL, 0);
	add_index(column++, frame->line.file && line_file == file ? frame->line.line : NO_INDEX);
	json_null(column, NULL);
	return index;
}

/* A stack has the category of its innermost frame, so that one stands for the state. */
static uint32_t add_stack(struct firefox_stacks *stacks, const struct export_sample *sample)
{
	uint32_t stack = NO_INDEX;

	for (uint32_t i = sample->depth; i--;) {
		const struct code_location *location = sample->locations[i];

		for (uint32_t depth = 0; depth < location->frame_count; depth++) {
			bool shows_state =
				!i && depth + 1 == location->frame_count && sample->state != STATE_RUNNING;
			uint32_t caller = stack, frame = frame_of(stacks, location, depth,
								  shows_state ? category_of_state(sample)
									      : category_of_code(location));
			struct json *column =
				find_row(&stacks->stacks, (struct row_key){ NULL, caller, frame }, &stack);

			if (column) {
				json_count(column++, NULL, frame);
				add_index(column, caller);
			}
		}
	}
	return stack;
}

uint32_t firefox_stack(struct firefox_stacks *stacks, const struct export_sample *sample)
{
	bool is_new;
	struct known_sample *known = table_insert(&stacks->known_samples, &sample, &is_new);

	if (is_new)
		known->stack = add_stack(stacks, sample);
	return known->stack;
}

void firefox_stacks_write(struct json *json, struct firefox_stacks *stacks)
{
	firefox_table_write(json, "stackTable", &stacks->stacks, "frame prefix");
	firefox_table_write(
		json, "frameTable", &stacks->frames,
		"address inlineDepth category subcategory func nativeSymbol innerWindowID line column");
	firefox_table_write(json, "funcTable", &stacks->functions,
			    "name isJS relevantForJS resource source lineNumber columnNumber");
	firefox_table_write(json, "resourceTable", &stacks->resources, "lib name host type");
	firefox_table_write(json, "nativeSymbols", &stacks->symbols, "libIndex address name functionSize");
	table_deinit(&stacks->known_samples);
}

#include "debuginfo/frames/go.h"

#include "base/sort.h"
#include "base/threads/once.h"
#include "binary/symbols/go_table.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/internal.h"

/* The line and the frame from `address` up to the next row. */
struct go_row {
	uint64_t address;
	struct source_location line;
	int32_t call; /* the innermost inlined one; negative if there is none */
	const struct frame *frame;
};

struct decoded_function {
	const struct go_row *rows;
	size_t count;
};

struct go_frames {
	struct binary *binary;
	struct source_files *files;

	struct once opened;
	struct go_table table;
	_Atomic(const struct decoded_function *) *functions; /* NULL if the table cannot be read */

	pthread_mutex_t lock; /* for decoding */
	struct arena memory;
};

struct known_call {
	uint64_t number;
	const struct frame *frame;
};

struct go_decoder {
	struct go_frames *frames;
	struct go_function function;
	VEC(struct go_row) rows;
	const struct frame *body;
	struct table calls;
};

struct go_frames *go_frames_create(struct binary *binary, struct source_files *files)
{
	struct go_frames *frames = xcalloc(1, sizeof *frames);

	frames->binary = binary;
	frames->files = files;
	return frames;
}

void go_frames_destroy(struct go_frames *frames)
{
	if (!frames)
		return;
	free((void *)frames->functions);
	arena_deinit(&frames->memory);
	free(frames);
}

/* Moves on to the value at `address`. False if the series ends before. */
static bool walk_to(struct go_walk *walk, uint64_t address)
{
	while (walk->end <= address)
		if (!go_walk_next(walk))
			return false;
	return true;
}

static void read_rows(struct go_decoder *decoder)
{
	const struct go_table *table = &decoder->frames->table;
	const struct go_function *function = &decoder->function;
	struct go_walk files = go_walk_of(table, function, GO_FILES),
		       lines = go_walk_of(table, function, GO_LINES),
		       calls = go_walk_of(table, function, GO_INLINED_CALLS);
	const struct source_file *file = NULL;
	const char *last_path = NULL;
	uint64_t address = function->start;

	while (walk_to(&files, address) && walk_to(&lines, address)) {
		const char *path = go_function_file(table, function, files.value);
		bool has_calls = walk_to(&calls, address);

		if (path != last_path)
			file = path ? source_files_intern(decoder->frames->files, &path, 1, NULL) : NULL;
		last_path = path;
		vec_push(&decoder->rows, (struct go_row){ address,
							  { file, (uint32_t)MAX(lines.value, 0) },
							  .call = has_calls ? calls.value : -1 });
		address = MIN(MIN(files.end, lines.end), has_calls ? calls.end : UINT64_MAX);
	}
	vec_push(&decoder->rows, (struct go_row){ address, .call = -1 });
}

static struct frame *add_frame(struct go_decoder *decoder, const char *name, struct source_location declared)
{
	struct declared_frame *known = arena_new(&decoder->frames->memory, struct declared_frame);

	*known = (struct declared_frame){ { .name = name, .style = NAME_STYLE_DOTS }, .declared = declared };
	return &known->frame;
}

/* `inside` is a row of the call, which tells the callee's file. */
static const struct frame *frame_of(struct go_decoder *decoder, const struct go_row *inside, unsigned depth)
{
	uint64_t number = (uint64_t)inside->call;
	const struct known_call *known = table_find(&decoder->calls, &number);
	struct go_inlined_call call;

	if (known)
		return known->frame;
	if (depth > DEEPEST_DIE ||
	    !go_function_inlined_call(&decoder->frames->table, &decoder->function, inside->call, &call))
		return decoder->body;
	const struct go_row *site = vec_last_up_to(&decoder->rows, call.site);
	/* A caller's number is lower, so there is no cycle. */
	const struct frame *caller =
		site && site->call < inside->call ? frame_of(decoder, site, depth + 1) : decoder->body;
	if (caller->depth >= DEEPEST_DIE)
		return caller;
	struct frame *frame =
		add_frame(decoder, call.name, (struct source_location){ inside->line.file, call.start_line });
	frame->caller = caller;
	frame->depth = caller->depth + 1;
	frame->call = site ? site->line : (struct source_location){ 0 };
	((struct known_call *)table_insert(&decoder->calls, &number, NULL))->frame = frame;
	return frame;
}

/* Before Go 1.20 the table has no line for a function itself, and that of its first instruction stands in. */
static struct source_location declaration_of(const struct go_decoder *decoder)
{
	const struct go_row *first = decoder->rows.items;

	while (first < vec_last(&decoder->rows) && first->call >= 0)
		first++;
	return (struct source_location){ first->line.file, decoder->function.start_line
								   ? decoder->function.start_line
								   : first->line.line };
}

static const struct decoded_function *decode(struct go_frames *frames, size_t index)
{
	struct go_decoder decoder = { frames, .calls = TABLE_OF(struct known_call, number) };
	struct decoded_function *decoded = arena_new(&frames->memory, struct decoded_function);

	if (!go_table_function(&frames->table, index, &decoder.function))
		return decoded;
	read_rows(&decoder);
	decoder.body = add_frame(&decoder, decoder.function.name, declaration_of(&decoder));
	for (size_t i = 0; i + 1 < decoder.rows.count; i++)
		decoder.rows.items[i].frame = frame_of(&decoder, &decoder.rows.items[i], 0);
	decoded->count = decoder.rows.count;
	decoded->rows = vec_move_to_arena(&decoder.rows, &frames->memory);
	table_deinit(&decoder.calls);
	return decoded;
}

struct go_location go_frames_locate(struct go_frames *frames, uint64_t address)
{
	size_t index;

	if (frames && once_begin(&frames->opened)) {
		if (go_table_open(&frames->table, frames->binary))
			frames->functions = xcalloc(frames->table.function_count, sizeof *frames->functions);
		once_end(&frames->opened);
	}
	if (!frames || !frames->functions || !go_table_find(&frames->table, address, &index))
		return (struct go_location){ 0 };
	if (!frames->functions[index]) {
		pthread_mutex_lock(&frames->lock);
		if (!frames->functions[index])
			frames->functions[index] = decode(frames, index);
		pthread_mutex_unlock(&frames->lock);
	}
	const struct decoded_function *function = frames->functions[index];
	const struct go_row *row = last_up_to(function->rows, function->count, sizeof *row, address);
	return row ? (struct go_location){ row->line, row->frame } : (struct go_location){ 0 };
}

/* Where in the code a sample, or an end of a branch, lies. */
#include "view/dimensions/code.h"

#include <inttypes.h>

#include "code/symbol_names.h"
#include "perfdata/unsampled.h"

static const char *binary_label(const struct key_context *context, const struct image *image)
{
	return image->request.kind == BINARY_FILE ? labels_path(&context->labels, image->request.path)
						  : image->name;
}

/* Paths and names are interned, so one binary that was mapped in several ways is one row. */
static struct key_value binary_value(KEY_INPUTS)
{
	const struct image *image = location->resolved.image;

	return key_value_of(
		(uintptr_t)(image->request.kind == BINARY_FILE ? image->request.path : image->name), 0);
}

static void binary_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, binary_label(context, location->resolved.image));
}

void key_add_level(enum cpu_mode mode, struct buffer *out)
{
	static const char *const levels[MODE_MASK + 1] = { "[H] ", "[k] ", "[.] ", "[H] ",
							   "[g] ", "[u] ", "[H] ", "[H] " };

	buffer_text(out, levels[mode]);
}

void key_add_address(uint64_t address, struct buffer *out)
{
	buffer_text(out, address ? "0x" : "");
	buffer_hex_zeros(out, address, 16);
}

static void add_mark(const struct key_context *context, const struct symbol *symbol, struct buffer *out)
{
	const char *mark = labels_symbol_mark(&context->labels, symbol);

	if (mark)
		buffer_printf(out, " (%s)", mark);
}

static const char *inlined_name(const struct key_context *context, const struct frame *frame)
{
	return context->code->search->keep_mangled && frame->linkage_name ? frame->linkage_name : frame->name;
}

struct key_value location_function_value(struct key_context *context, const struct code_location *location)
{
	const struct resolved_address *resolved = &location->resolved;

	if (location->inlined)
		return (struct key_value){ { (uintptr_t)resolved->image,
					     key_word_of(context, inlined_name(context, location->inlined)),
					     1 } };
	return resolved->symbol
		       ? key_value_of((uintptr_t)resolved->symbol, 0)
		       : key_value_of((uintptr_t)resolved->image, resolved->address + location->ip.is_return);
}

uint64_t location_function_hash(const struct code_location *location)
{
	if (location->inlined)
		return text_hash(location->inlined->name);
	if (location->ip.module == MODULE_UNKNOWN)
		return hash_mix(0, location->ip.offset);
	return hash_mix(0, location->resolved.symbol ? location->resolved.symbol->start
						     : location->resolved.address + location->ip.is_return);
}

void location_function_text(struct key_context *context, const struct code_location *location,
			    struct buffer *out)
{
	const struct resolved_address *resolved = &location->resolved;

	if (location->inlined) {
		buffer_printf(out, "%s (inlined)", inlined_name(context, location->inlined));
	} else if (resolved->symbol) {
		buffer_text(out, symbol_shown_name(resolved->image, resolved->symbol));
		add_mark(context, resolved->symbol, out);
	} else if (context->profile->wait_sites && text_equal(resolved->image->name, UNSAMPLED_PATH)) {
		buffer_text(out, UNSAMPLED_PATH);
	} else if (location->ip.module == MODULE_UNKNOWN && !resolved->address) {
		buffer_text(out, "[unknown]");
	} else {
		key_add_address(resolved->address + location->ip.is_return, out);
	}
}

static struct code_location named_location(const struct item *item, const struct code_location *location)
{
	struct code_location named = *location;

	named.inlined = item->is_as_written ? NULL : named.inlined;
	return named;
}

static struct key_value symbol_value(KEY_INPUTS)
{
	struct code_location named = named_location(item, location);

	return location_function_value(context, &named);
}

static void symbol_text(KEY_INPUTS, struct buffer *out)
{
	struct code_location named = named_location(item, location);

	key_add_level(location->ip.mode, out);
	location_function_text(context, &named, out);
}

static struct key_value written_value(KEY_INPUTS)
{
	const struct written_function *function = written_function_at(&context->written, location);

	return function ? key_value_of((uintptr_t)function, 0) : location_function_value(context, location);
}

static void written_text(KEY_INPUTS, struct buffer *out)
{
	const struct written_function *function = written_function_at(&context->written, location);

	if (function)
		buffer_text(out, function->label);
	else
		location_function_text(context, location, out);
}

static struct key_value address_value(KEY_INPUTS)
{
	return key_value_of((uintptr_t)location->resolved.image,
			    location->resolved.address + location->ip.is_return);
}

static void offset_text(KEY_INPUTS, struct buffer *out)
{
	const struct resolved_address *resolved = &location->resolved;
	uint64_t address = resolved->address + location->ip.is_return;

	key_add_level(location->ip.mode, out);
	if (!resolved->symbol) {
		key_add_address(address, out);
		return;
	}
	buffer_text(out, symbol_shown_name(resolved->image, resolved->symbol));
	buffer_text(out, "+0x");
	buffer_hex(out, address - resolved->symbol->start, 0);
	add_mark(context, resolved->symbol, out);
}

static void file_text(KEY_INPUTS, struct buffer *out)
{
	const struct source_file *file = location->line.file;

	if (file)
		buffer_text(out,
			    context->full_paths ? file->path : labels_path(&context->labels, file->path));
}

static struct key_value file_value(KEY_INPUTS)
{
	return key_value_of(location->line.file ? key_word_of(context, location->line.file->path) : 0, 0);
}

static struct key_value line_value(KEY_INPUTS)
{
	return location->line.file ? key_value_of(file_value(context, item, location, value).words[0],
						  location->line.line)
				   : address_value(context, item, location, value);
}

void location_line_text(struct key_context *context, const struct code_location *location, struct buffer *out)
{
	const struct resolved_address *resolved = &location->resolved;

	if (location->line.file) {
		file_text(context, NULL, location, NULL, out);
		buffer_char(out, ':');
		buffer_decimal(out, location->line.line, 0);
	} else if (resolved->symbol) {
		buffer_printf(out, "%s+%" PRIu64, symbol_shown_name(resolved->image, resolved->symbol),
			      resolved->address - resolved->symbol->start);
	} else {
		buffer_printf(out, "%s[%" PRIx64 "]", binary_label(context, resolved->image),
			      resolved->address);
	}
}

static void line_text(KEY_INPUTS, struct buffer *out)
{
	location_line_text(context, location, out);
}

static struct key_value own_line_value(KEY_INPUTS)
{
	return item->own_line ? line_value(context, item, location, value)
			      : (struct key_value){ { binary_value(context, item, location, value).words[0],
						      0, 1 } };
}

static void own_line_text(KEY_INPUTS, struct buffer *out)
{
	if (item->own_line)
		location_line_text(context, location, out);
	else
		buffer_printf(out, "(no own line) %s", binary_label(context, location->resolved.image));
}

static struct key_value parent_value(KEY_INPUTS)
{
	return item->parent ? location_function_value(context, item->parent) : key_value_of(0, 0);
}

static void parent_text(KEY_INPUTS, struct buffer *out)
{
	if (item->parent)
		location_function_text(context, item->parent, out);
	else
		buffer_text(out, "[other]");
}

static struct key_value size_value(KEY_INPUTS)
{
	const struct symbol *symbol = location->resolved.symbol;

	return key_value_of(symbol ? symbol->end - symbol->start : 0, !symbol);
}

static void size_text(KEY_INPUTS, struct buffer *out)
{
	if (location->resolved.symbol)
		buffer_decimal(out, size_value(context, item, location, value).words[0],
			       strlen("Symbol size"));
	else
		buffer_printf(out, "%11s", "unknown");
}

static struct key_value mapped_size_value(KEY_INPUTS)
{
	return key_value_of(code_module(context->code, location->ip.module)->mapped_size, 0);
}

static void mapped_size_text(KEY_INPUTS, struct buffer *out)
{
	uint64_t size = mapped_size_value(context, item, location, value).words[0];

	if (size)
		buffer_decimal(out, size, strlen("DSO size"));
	else
		buffer_text(out, " unknown");
}

static const struct profile_field field_ip = { FIELD_OF(sample.ip, SAMPLE_IP), .is_of_access = true };

/* Only the sample's own is kept. A caller has the address in its binary. */
static struct key_value run_time_value(KEY_INPUTS)
{
	return key_value_of(item->is_hit ? *value : location->resolved.address + location->ip.is_return, 0);
}

static void run_time_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%#" PRIx64, run_time_value(context, item, location, value).words[0]);
}

static void symbol_or_run_time_text(KEY_INPUTS, struct buffer *out)
{
	key_add_level(location->ip.mode, out);
	if (location->resolved.symbol)
		buffer_text(out, symbol_shown_name(location->resolved.image, location->resolved.symbol));
	else
		key_add_address(run_time_value(context, item, location, value).words[0], out);
}

/* The rest of a row, for each thing that is shown of a sample and also of both ends of a branch. */
#define BINARY(more) binary_value, binary_text, KEY_SHOWS_BINARY | (more), .subject = OF_BINARY
#define FUNCTION(more) \
	symbol_value, symbol_text, KEY_SHOWS_SYMBOL | KEY_IS_FUNCTION | (more), .subject = OF_FUNCTION
#define INSTRUCTION(more) address_value, offset_text, KEY_SHOWS_SYMBOL | (more), .subject = OF_INSTRUCTION
#define LINE(more) line_value, line_text, KEY_SHOWS_FILE | (more), OF_LINE, .needs = DEBUG_LINES
#define FROM (KEY_NEEDS_BRANCHES | KEY_OF_SOURCE)
#define TO KEY_NEEDS_BRANCHES

const struct dimension code_dimensions[] = {
	{ "dso", "Shared Object", BINARY(0) },
	{ "symbol", "Symbol", FUNCTION(KEY_TELLS_ADDRESSES) },
	{ "symoff", "Symbol Offset", INSTRUCTION(KEY_TELLS_ADDRESSES) },
	{ "srcline", "Source:Line", LINE(0) },
	{ "srcfile", "Source File", file_value, file_text, KEY_SHOWS_FILE, OF_FILE, .needs = DEBUG_LINES },
	{ "inline", "Function", written_value, written_text, KEY_IS_WRITTEN_FUNCTION, OF_WRITTEN_FUNCTION,
	  .needs = DEBUG_LINES | DEBUG_FRAMES },
	{ "ownline", "Own Source:Line", own_line_value, own_line_text, KEY_IS_OWN_LINE | KEY_SHOWS_FILE,
	  OF_OWN_LINE, .needs = DEBUG_LINES | DEBUG_FRAMES },
	{ "parent", "Parent symbol", parent_value, parent_text, .traits = KEY_IS_PARENT },
	{ "addr", "Address", run_time_value, run_time_text, KEY_IS_NUMBER, .field = &field_ip },
	{ "dso_from", "Source Shared Object", BINARY(FROM) },
	{ "dso_to", "Target Shared Object", BINARY(TO) },
	{ "symbol_from", "Source Symbol", FUNCTION(FROM) },
	{ "symbol_to", "Target Symbol", FUNCTION(TO) },
	{ "srcline_from", "From Source:Line", LINE(FROM) },
	{ "srcline_to", "To Source:Line", LINE(TO) },
	{ "addr_from", "Source Address", INSTRUCTION(FROM) },
	{ "addr_to", "Target Address", INSTRUCTION(TO) },
	{ "symbol_size", "Symbol size", size_value, size_text, .traits = KEY_IS_NUMBER },
	{ "dso_size", "DSO size", mapped_size_value, mapped_size_text, .traits = KEY_IS_NUMBER },
	{ "symbol_iaddr", "Code Symbol", run_time_value, symbol_or_run_time_text, KEY_SHOWS_SYMBOL,
	  .field = &field_ip },
	{ 0 },
};

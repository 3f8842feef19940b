/* What an address is called: its symbol, binary and source line. */
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "code/symbol_names.h"
#include "render/escape.h"
#include "render/script/frames.h"

enum { ADDRESS_WIDTH = 16, LINE_NUMBER_WIDTH = 8 };

void print_remembered(struct printer *printer, enum memo_use use, place_printer *make, uint64_t address,
		      struct code_address ip)
{
	/* Chains through code without frame pointers hold any number of unmapped addresses, each once. */
	if (ip.module == MODULE_UNKNOWN) {
		make(printer, address, ip);
		return;
	}
	struct memo_key key = { ip, address, printer->fields, use, 0 };
	const struct memo_entry *entry = memo_find(&printer->memo, &key);
	size_t start = printer->out->size;

	if (!entry) {
		make(printer, address, ip);
		entry = memo_keep(&printer->memo, &key, printer->out, start);
		printer->out->size = start;
	}
	memo_repeat(&printer->memo, entry, 0, printer->out);
}

static void print_offset(struct buffer *out, uint64_t offset)
{
	buffer_text(out, "+0x");
	buffer_hex(out, offset, 0);
}

void print_symbol(struct printer *printer, struct resolved_address resolved, bool with_offset)
{
	escape_text(printer->out, resolved_function_name(resolved));
	if (with_offset && resolved.symbol)
		print_offset(printer->out, resolved.address - resolved.symbol->start);
}

static const char *module_path(const struct script *script, struct code_address ip)
{
	const struct module *module = code_module(script->code, ip.module);
	const struct binary_request *request = &module->request;
	bool is_of_kernel = request->kind == BINARY_KERNEL || request->kind == BINARY_KERNEL_MODULE;

	if (is_of_kernel && script->options->shows_kernel_path)
		return binary_path(code_resolve(script->code, ip).image->binary) ?: request->path;
	return request->kind == BINARY_KERNEL_MODULE && !request->build_id.size ? module->name
										: request->path;
}

void print_module(struct printer *printer, struct code_address ip)
{
	const struct binary_request *request = &code_module(printer->script->code, ip.module)->request;

	if (!(printer->fields & (SHOW_DSO | SHOW_DSOFF)))
		return;
	if (ip.module == MODULE_UNKNOWN) {
		buffer_text(printer->out, " ([unknown])");
		return;
	}
	buffer_text(printer->out, " (");
	escape_text(printer->out, module_path(printer->script, ip));
	if (printer->fields & SHOW_DSOFF && request->kind != BINARY_KERNEL)
		print_offset(printer->out, ip.offset);
	buffer_char(printer->out, ')');
}

static struct source_location line_at(struct resolved_address resolved)
{
	struct debuginfo *debuginfo = image_debuginfo(resolved.image);

	return debuginfo ? debuginfo_line_at(debuginfo, resolved.address) : (struct source_location){ 0 };
}

static void print_line_or_address(struct printer *printer, struct source_location line,
				  struct resolved_address resolved)
{
	if (line.file) {
		escape_text(printer->out, printer->script->options->shows_full_paths
						  ? line.file->path
						  : path_base(line.file->path));
		buffer_char(printer->out, ':');
		buffer_decimal(printer->out, line.line, 0);
	} else {
		escape_text(printer->out, resolved.image->name);
		buffer_char(printer->out, '[');
		buffer_hex(printer->out, resolved.address, 0);
		buffer_char(printer->out, ']');
	}
}

void print_source_line(struct printer *printer, struct resolved_address resolved)
{
	print_line_or_address(printer, line_at(resolved), resolved);
}

void print_source_text(struct printer *printer, struct resolved_address resolved)
{
	struct source_location line = line_at(resolved);
	struct shown_line *last = table_insert(&printer->source_lines, &printer->locator->tid, NULL);

	if (!line.file || !line.line || (line.file == last->place.file && line.line == last->place.line))
		return;
	const struct source_text *text =
		resolved.symbol ? sources_open(printer->script->sources, image_debuginfo(resolved.image),
					       line.file, resolved.symbol)
				: NULL;
	if (!text)
		return;
	last->place = line;
	buffer_char(printer->out, '|');
	buffer_decimal(printer->out, line.line, -LINE_NUMBER_WIDTH);
	buffer_char(printer->out, ' ');
	escape_source(printer->out, source_text_line(text, line.line));
	buffer_char(printer->out, '\n');
}

/* No binary is opened for fields that need none. */
static struct resolved_address resolve(const struct printer *printer, struct code_address ip)
{
	struct code_store *code = printer->script->code;

	if (ip.module == MODULE_UNKNOWN || !(printer->fields & (SHOW_SYM | SHOW_SRCLINE)))
		return (struct resolved_address){ 0 };
	return code_resolve(code, ip);
}

/* A return address is named after the call before it, but its offset is its own. */
static void print_symbol_field(struct printer *printer, struct resolved_address resolved,
			       struct code_address ip)
{
	if (!(printer->fields & SHOW_SYM))
		return;
	resolved.address += ip.is_return;
	if (resolved.image && !resolved.symbol)
		resolved.symbol = binary_symbol_at(resolved.image->binary, resolved.address);
	buffer_char(printer->out, ' ');
	print_symbol(printer, resolved, printer->fields & SHOW_SYMOFF);
}

static void print_line_field(struct printer *printer, struct resolved_address resolved,
			     const struct frame *callee)
{
	if (!(printer->fields & SHOW_SRCLINE) || !resolved.image)
		return;
	buffer_text(printer->out, "\n  ");
	print_line_or_address(printer, callee ? callee->call : line_at(resolved), resolved);
}

/* `callee` is the outermost inlined frame, if those were printed. */
static void print_place(struct printer *printer, uint64_t address, struct code_address ip,
			struct resolved_address resolved, const struct frame *callee)
{
	buffer_hex(printer->out, address, ADDRESS_WIDTH);
	print_symbol_field(printer, resolved, ip);
	print_module(printer, ip);
	print_line_field(printer, resolved, callee);
}

static void print_resolved_place(struct printer *printer, uint64_t address, struct code_address ip)
{
	print_place(printer, address, ip, resolve(printer, ip), NULL);
}

/* Takes back what was printed from `start` on. */
static struct span take_text(struct printer *printer, size_t start)
{
	size_t size = printer->out->size - start;
	const char *text = names_intern(&printer->function_texts, buffer_string(printer->out) + start);

	printer->out->size = start;
	return (struct span){ (const uint8_t *)text, size };
}

/* NULL if there is none. */
static const struct known_function *function_at(struct printer *printer, struct code_address ip)
{
	struct known_function *known = &printer->functions[ip.offset / FUNCTION_GRAIN % KNOWN_FUNCTIONS];
	size_t start = printer->out->size;

	if (range_contains(known->offsets, ip.offset) && known->module == ip.module &&
	    known->fields == printer->fields)
		return known;
	struct resolved_address resolved = resolve(printer, ip);
	if (!resolved.symbol)
		return NULL;
	uint64_t bias = ip.offset - resolved.address;
	known->offsets = (struct range){ resolved.symbol->start + bias, resolved.symbol->end + bias };
	known->module = ip.module;
	known->fields = printer->fields;
	buffer_char(printer->out, ' ');
	print_symbol(printer, resolved, false);
	known->name = take_text(printer, start);
	print_module(printer, ip);
	known->module_name = take_text(printer, start);
	return known;
}

/*
 * Samples scatter over more addresses than a processor's cache holds texts for, but over few functions. So
 * texts are kept by address only where a line must be looked up.
 */
void print_sample_place(struct printer *printer, uint64_t address, struct code_address ip)
{
	struct buffer *out = printer->out;
	bool goes_by_function = (printer->fields & (SHOW_SYM | SHOW_SRCLINE | SHOW_DSOFF)) == SHOW_SYM;
	const struct known_function *known = goes_by_function ? function_at(printer, ip) : NULL;

	buffer_char(out, ' ');
	if (known) {
		buffer_hex(out, address, ADDRESS_WIDTH);
		buffer_add(out, known->name.data, known->name.size);
		if (printer->fields & SHOW_SYMOFF)
			print_offset(out, ip.offset - known->offsets.start);
		buffer_add(out, known->module_name.data, known->module_name.size);
	} else if (printer->fields & SHOW_SRCLINE) {
		print_remembered(printer, MEMO_SAMPLE, print_resolved_place, address, ip);
	} else {
		print_resolved_place(printer, address, ip);
	}
}

static void note_match(void *is_matched, UNUSED size_t index, enum name_match match)
{
	*(bool *)is_matched |= match >= MATCH_SHORT;
}

/* `callee` is the frame that was inlined into this one, if it was printed. Returns whether --stop-bt names
 * it. */
static bool print_frame_line(struct printer *printer, uint64_t address, struct code_address ip,
			     const struct frame *callee)
{
	const struct name_list *last_frames = &printer->script->options->last_frames;
	struct resolved_address resolved = resolve(printer, ip);
	bool is_last = false;

	buffer_char(printer->out, '\t');
	print_place(printer, address, ip, resolved, callee);
	buffer_char(printer->out, '\n');
	if (!last_frames->names.count)
		return false;
	resolved = code_resolve(printer->script->code, ip);
	if (resolved.symbol)
		symbol_visit_matches(resolved.image, resolved.symbol, last_frames, note_match, &is_last);
	return is_last;
}

/* It is named as a symbol of it would be: in C++ with its parameters. Returns what print_frame_line() does.
 */
static bool print_inlined_line(struct printer *printer, uint64_t address, struct code_address ip,
			       struct resolved_address resolved, const struct frame *frame,
			       const struct frame *callee)
{
	const struct script *script = printer->script;
	const struct name_list *last_frames = &script->options->last_frames;
	char *title = frame->linkage_name && !script->code->search->keep_mangled
			      ? demangle_as_title(frame->linkage_name)
			      : NULL;
	const char *name = title ?: frame->linkage_name ?: frame->name;
	bool is_last = name_list_has(last_frames, name);

	buffer_char(printer->out, '\t');
	buffer_hex(printer->out, address, ADDRESS_WIDTH);
	if (printer->fields & SHOW_SYM) {
		buffer_char(printer->out, ' ');
		escape_text(printer->out, name);
		if (printer->fields & SHOW_SYMOFF)
			print_offset(printer->out, resolved.address + ip.is_return - resolved.symbol->start);
	}
	print_line_field(printer, resolved, callee);
	buffer_text(printer->out, " (inlined)\n");
	free(title);
	if (last_frames->names.count)
		frame_visit_matches(frame, last_frames, note_match, &is_last);
	return is_last;
}

bool print_frames_at(struct printer *printer, uint64_t address, struct code_address ip, bool with_inlined)
{
	struct resolved_address resolved =
		with_inlined ? code_resolve(printer->script->code, ip) : (struct resolved_address){ 0 };
	struct debuginfo *debuginfo = resolved.symbol ? image_debuginfo(resolved.image) : NULL;
	const struct frame *frame = debuginfo ? debuginfo_frame_at(debuginfo, resolved.address) : NULL;
	const struct frame *callee = NULL;

	for (; frame && frame->caller; callee = frame, frame = frame->caller)
		if (print_inlined_line(printer, address, ip, resolved, frame, callee))
			return true;
	return print_frame_line(printer, address, ip, callee);
}

void print_data_place(struct printer *printer, uint64_t address)
{
	struct code_address ip = locator_data(printer->locator, address);
	struct resolved_address resolved = resolve(printer, ip);

	if (resolved.image && !resolved.symbol)
		resolved.symbol = binary_object_at(resolved.image->binary, resolved.address);
	print_symbol_field(printer, resolved, ip);
	print_module(printer, ip);
}

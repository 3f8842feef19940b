#include "view/report/keys.h"

#include <inttypes.h>

#include "base/text.h"
#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "perfdata/records/data_source.h"

/* The parameters of every key's two functions. */
#define KEY_INPUTS \
	UNUSED struct key_context *context, UNUSED const struct item *item, \
		UNUSED const struct code_location *location

static struct key_value value_of(uint64_t first, uint64_t second)
{
	return (struct key_value){ { first, second, 0 } };
}

static uint64_t text_value(struct key_context *context, const char *text)
{
	return (uintptr_t)names_intern(&context->names, text);
}

static void comm_text(KEY_INPUTS, struct buffer *out)
{
	char room[COMM_TEXT_SIZE];

	buffer_text(out,
		    machine_comm(&context->study->machine, item->context->comm, item->context->tid, room));
}

static struct key_value comm_value(KEY_INPUTS)
{
	return value_of(item->context->comm, item->context->comm == COMM_UNNAMED ? item->context->tid : 0);
}

/* perf's `pid` is the thread's id, with the last name that the thread had. */
static struct key_value thread_value(KEY_INPUTS)
{
	return value_of(item->context->tid, 0);
}

static struct key_value process_value(KEY_INPUTS)
{
	return value_of(item->context->pid, 0);
}

static void add_task(struct key_context *context, uint32_t id, struct buffer *out)
{
	const struct machine *machine = &context->study->machine;
	struct range stamps = { 0, UINT64_MAX };
	char room[COMM_TEXT_SIZE];

	buffer_printf(out, "%7d:%s", (int)id,
		      machine_comm(machine, machine_comm_at(machine, id, UINT64_MAX, &stamps), id, room));
}

static void thread_text(KEY_INPUTS, struct buffer *out)
{
	add_task(context, item->context->tid, out);
}

static void process_text(KEY_INPUTS, struct buffer *out)
{
	add_task(context, item->context->pid, out);
}

static struct key_value cpu_value(KEY_INPUTS)
{
	return value_of(item->context->cpu, 0);
}

static void cpu_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%.3d", (int)item->context->cpu);
}

static const char *binary_label(const struct key_context *context, const struct image *image)
{
	return image->request.kind == BINARY_FILE ? labels_path(&context->labels, image->request.path)
						  : image->name;
}

/* Paths and names are interned, so one binary that was mapped in several ways is one row. */
static struct key_value binary_value(KEY_INPUTS)
{
	const struct image *image = location->resolved.image;

	return value_of((uintptr_t)(image->request.kind == BINARY_FILE ? image->request.path : image->name),
			0);
}

static void binary_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, binary_label(context, location->resolved.image));
}

static void add_level(enum cpu_mode mode, struct buffer *out)
{
	static const char *const levels[MODE_MASK + 1] = { "[H] ", "[k] ", "[.] ", "[H] ",
							   "[g] ", "[u] ", "[H] ", "[H] " };

	buffer_text(out, levels[mode]);
}

static void add_address(uint64_t address, struct buffer *out)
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
	return context->study->options.search.keep_mangled && frame->linkage_name ? frame->linkage_name
										  : frame->name;
}

struct key_value location_function_value(struct key_context *context, const struct code_location *location)
{
	const struct resolved_address *resolved = &location->resolved;

	if (location->inlined)
		return (struct key_value){ { (uintptr_t)resolved->image,
					     text_value(context, inlined_name(context, location->inlined)),
					     1 } };
	return resolved->symbol
		       ? value_of((uintptr_t)resolved->symbol, 0)
		       : value_of((uintptr_t)resolved->image, resolved->address + location->ip.is_return);
}

uint64_t location_function_hash(const struct code_location *location)
{
	if (location->inlined)
		return hash_bytes(location->inlined->name, strlen(location->inlined->name));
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
	} else if (location->ip.module == MODULE_UNKNOWN && !resolved->address) {
		buffer_text(out, "[unknown]");
	} else {
		add_address(resolved->address + location->ip.is_return, out);
	}
}

static struct key_value symbol_value(KEY_INPUTS)
{
	return location_function_value(context, location);
}

static void symbol_text(KEY_INPUTS, struct buffer *out)
{
	add_level(location->ip.mode, out);
	location_function_text(context, location, out);
}

static struct key_value address_value(KEY_INPUTS)
{
	return value_of((uintptr_t)location->resolved.image,
			location->resolved.address + location->ip.is_return);
}

static void offset_text(KEY_INPUTS, struct buffer *out)
{
	const struct resolved_address *resolved = &location->resolved;
	uint64_t address = resolved->address + location->ip.is_return;

	add_level(location->ip.mode, out);
	if (!resolved->symbol) {
		add_address(address, out);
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
	return value_of(location->line.file ? text_value(context, location->line.file->path) : 0, 0);
}

static struct key_value line_value(KEY_INPUTS)
{
	return location->line.file
		       ? value_of(file_value(context, item, location).words[0], location->line.line)
		       : address_value(context, item, location);
}

void location_line_text(struct key_context *context, const struct code_location *location, struct buffer *out)
{
	const struct resolved_address *resolved = &location->resolved;

	if (location->line.file) {
		file_text(context, NULL, location, out);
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

static struct key_value flags_value(KEY_INPUTS)
{
	return value_of(item->edge->flags & (EDGE_MISPREDICTED | EDGE_PREDICTED), 0);
}

static void mispredict_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_PREDICTED	 ? "N"
			 : item->edge->flags & EDGE_MISPREDICTED ? "Y"
								 : "N/A");
}

static void abort_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_ABORTED ? "A" : ".");
}

static void transaction_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_IN_TRANSACTION ? "T" : ".");
}

static struct key_value cycles_value(KEY_INPUTS)
{
	return value_of(item->edge->cycles, 0);
}

static void cycles_text(KEY_INPUTS, struct buffer *out)
{
	if (item->edge->cycles)
		buffer_decimal(out, item->edge->cycles, 0);
	else
		buffer_char(out, '-');
}

/* A caller's frame touches nothing of its own. */
static const struct data_access *access_of(const struct item *item)
{
	static const struct data_access none = { .class = CLASS_NO_ACCESS };

	return item->detail ? &item->detail->access : &none;
}

static struct key_value type_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);

	return value_of(access->class == CLASS_TYPED ? (uintptr_t)access->type : access->class, 0);
}

static void type_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, data_access_type_name(access_of(item)));
}

static struct key_value field_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);

	if (access->class != CLASS_TYPED)
		return type_value(context, item, location);
	return (struct key_value){ { (uintptr_t)access->type, access->offset,
				     access->path ? text_value(context, access->path) : 0 } };
}

static void field_text(KEY_INPUTS, struct buffer *out)
{
	data_access_format(out, access_of(item));
}

static struct key_value cache_line_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);
	uint64_t offset = access->class == CLASS_TYPED ? access->offset : 0;

	return value_of(type_value(context, item, location).words[0],
			offset / feature_cache_line(study_header(context->study)));
}

static void cache_line_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%s: cache-line %" PRIu64, data_access_type_name(access_of(item)),
		      cache_line_value(context, item, location).words[1]);
}

static const struct data_use *use_of(const struct item *item)
{
	static const struct data_use none = { 0 };

	return item->data ? item->data : &none;
}

/* Defines the text of a key that is one part of the data source. */
#define SOURCE_TEXT(part) \
	static void part##_text(KEY_INPUTS, struct buffer *out) \
	{ \
		if (use_of(item)->source) \
			data_source_##part(out, use_of(item)->source); \
		else \
			buffer_text(out, "N/A"); \
	}
SOURCE_TEXT(level)
SOURCE_TEXT(snoop)
SOURCE_TEXT(tlb)
SOURCE_TEXT(lock)
SOURCE_TEXT(blocked)

static struct key_value weight_value(KEY_INPUTS)
{
	return value_of(use_of(item)->weight, 0);
}

static void weight_text(KEY_INPUTS, struct buffer *out)
{
	buffer_decimal(out, use_of(item)->weight, 0);
}

static struct key_value latency_value(KEY_INPUTS)
{
	return value_of(use_of(item)->instruction_latency, 0);
}

static void latency_text(KEY_INPUTS, struct buffer *out)
{
	buffer_decimal(out, use_of(item)->instruction_latency, 0);
}

/*
 * The zeroed end of a binary's data is mapped as anonymous memory, so it is found by its distance from the
 * code.
 */
static struct resolved_address resolve_data(struct key_context *context, const struct item *item,
					    const struct code_location *location)
{
	const struct data_use *use = use_of(item);
	struct resolved_address resolved = { location->resolved.image, NULL,
					     location->resolved.address + use->from_code };

	if (!use->is_near_code || !binary_section_at(resolved.image->binary, resolved.address))
		resolved = code_resolve(&context->study->code, use->ip);
	resolved.symbol = binary_object_at(resolved.image->binary, resolved.address);
	return resolved;
}

static void data_symbol_text(KEY_INPUTS, struct buffer *out)
{
	struct resolved_address resolved = resolve_data(context, item, location);

	add_level(location->ip.mode, out);
	if (resolved.symbol)
		buffer_printf(out, "%s+0x%" PRIx64, symbol_shown_name(resolved.image, resolved.symbol),
			      resolved.address - resolved.symbol->start);
	else
		add_address(use_of(item)->address, out);
}

static void data_binary_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, resolve_data(context, item, location).image->name);
}

#define SYMBOL KEY_SHOWS_SYMBOL
#define FUNCTION (KEY_SHOWS_SYMBOL | KEY_IS_FUNCTION)
#define FROM (KEY_NEEDS_BRANCHES | KEY_OF_SOURCE)
#define TO KEY_NEEDS_BRANCHES

/* Where a start fits several names, the first is meant. */
static const struct sort_key keys[] = {
	{ "pid", "    Pid:Command", KEY_IS_NUMBER, KEEP_THREAD, 0, thread_value, thread_text },
	{ "comm", "Command", 0, KEEP_COMM, 0, comm_value, comm_text },
	{ "dso", "Shared Object", KEY_SHOWS_BINARY, 0, 0, binary_value, binary_text },
	{ "symbol", "Symbol", FUNCTION | KEY_TELLS_ADDRESSES, 0, 0, symbol_value, symbol_text },
	{ "cpu", "CPU", KEY_IS_NUMBER, KEEP_CPU, 0, cpu_value, cpu_text },
	{ "srcline", "Source:Line", KEY_SHOWS_FILE, 0, DEBUG_LINES, line_value, line_text },
	{ "srcfile", "Source File", KEY_SHOWS_FILE, 0, DEBUG_LINES, file_value, file_text },
	{ "symoff", "Symbol Offset", SYMBOL | KEY_TELLS_ADDRESSES, 0, 0, address_value, offset_text },
	{ "tid", "    Tid:Command", KEY_IS_NUMBER, KEEP_THREAD, 0, thread_value, thread_text },
	{ "tgid", "   Tgid:Command", KEY_IS_NUMBER, KEEP_THREAD, 0, process_value, process_text },

	{ "type", "Data Type", KEY_NEEDS_TYPES, 0, 0, type_value, type_text },
	{ "typeoff", "Data Type Offset", KEY_NEEDS_TYPES, 0, 0, field_value, field_text },
	{ "typecln", "Data Type Cacheline", KEY_NEEDS_TYPES, 0, 0, cache_line_value, cache_line_text },

	{ "dso_from", "Source Shared Object", FROM | KEY_SHOWS_BINARY, 0, 0, binary_value, binary_text },
	{ "dso_to", "Target Shared Object", TO | KEY_SHOWS_BINARY, 0, 0, binary_value, binary_text },
	{ "symbol_from", "Source Symbol", FROM | FUNCTION, 0, 0, symbol_value, symbol_text },
	{ "symbol_to", "Target Symbol", TO | FUNCTION, 0, 0, symbol_value, symbol_text },
	{ "srcline_from", "From Source:Line", FROM | KEY_SHOWS_FILE, 0, DEBUG_LINES, line_value, line_text },
	{ "srcline_to", "To Source:Line", TO | KEY_SHOWS_FILE, 0, DEBUG_LINES, line_value, line_text },
	{ "addr_from", "Source Address", FROM | SYMBOL, 0, 0, address_value, offset_text },
	{ "addr_to", "Target Address", TO | SYMBOL, 0, 0, address_value, offset_text },
	{ "mispredict", "Branch Mispredicted", TO, 0, 0, flags_value, mispredict_text },
	{ "abort", "Transaction abort", TO, 0, 0, NULL, abort_text },
	{ "in_tx", "Branch in transaction", TO, 0, 0, NULL, transaction_text },
	{ "cycles", "Basic Block Cycles", TO | KEY_IS_NUMBER, KEEP_EDGE_CYCLES, 0, cycles_value,
	  cycles_text },

	{ "local_weight", "Local Weight", KEY_IS_NUMBER, KEEP_WEIGHTS, 0, weight_value, weight_text },
	{ "weight", "Weight", KEY_IS_NUMBER | KEY_SHOWS_SUM, KEEP_WEIGHTS, 0, weight_value, weight_text },
	{ "local_ins_lat", "Local INSTR Latency", KEY_IS_NUMBER, KEEP_WEIGHTS, 0, latency_value,
	  latency_text },
	{ "mem", "Memory access", 0, KEEP_DATA_SOURCE, 0, NULL, level_text },
	{ "snoop", "Snoop", 0, KEEP_DATA_SOURCE, 0, NULL, snoop_text },
	{ "tlb", "TLB access", 0, KEEP_DATA_SOURCE, 0, NULL, tlb_text },
	{ "locked", "Locked", 0, KEEP_DATA_SOURCE, 0, NULL, lock_text },
	{ "blocked", "Blocked", 0, KEEP_DATA_SOURCE, 0, NULL, blocked_text },
	{ "symbol_daddr", "Data Symbol", SYMBOL, KEEP_DATA_ADDRESS, 0, NULL, data_symbol_text },
	{ "dso_daddr", "Data Object", 0, KEEP_DATA_ADDRESS, 0, NULL, data_binary_text },
};

const struct sort_key *sort_key_named(const char *name)
{
	enum { SHORTEST_START = 3 };
	const struct sort_key *found = NULL;

	/* perf has a key of this name, the run-time address, so it is not short for addr_from. */
	if (strcasecmp(name, "addr") == 0)
		return NULL;
	for (const struct sort_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (strcasecmp(key->name, name) == 0)
			return key;
		if (!found && strlen(name) >= SHORTEST_START &&
		    strncasecmp(key->name, name, strlen(name)) == 0)
			found = key;
	}
	return found;
}

void sort_keys_list(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buffer_printf(out, "%s%s", i ? " " : "", keys[i].name);
}

void key_context_init(struct key_context *context, struct study *study, bool full_paths)
{
	*context = (struct key_context){ .study = study, .full_paths = full_paths };
	labels_init(&context->labels);
}

void key_context_deinit(struct key_context *context)
{
	labels_deinit(&context->labels);
	key_context_deinit_for_thread(context);
}

struct key_context key_context_for_thread(const struct key_context *context)
{
	return (struct key_context){ .study = context->study,
				     .labels = context->labels,
				     .full_paths = context->full_paths };
}

void key_context_deinit_for_thread(struct key_context *context)
{
	names_deinit(&context->names);
	buffer_deinit(&context->scratch);
}

void key_context_add(struct key_context *context, const struct code_location *location, unsigned traits)
{
	if (traits & KEY_SHOWS_SYMBOL && location->resolved.symbol)
		labels_add_symbol(&context->labels, location->resolved.image, location->resolved.symbol);
	if (traits & KEY_SHOWS_BINARY && location->resolved.image->request.kind == BINARY_FILE)
		labels_add_path(&context->labels, location->resolved.image->request.path);
	for (uint32_t i = 0; traits & KEY_SHOWS_FILE && i < location->frame_count; i++)
		if (location->frames[i].line.file)
			labels_add_path(&context->labels, location->frames[i].line.file->path);
}

void sort_key_text(const struct sort_key *key, struct key_context *context, const struct item *item,
		   struct buffer *out)
{
	key->text(context, item, key->traits & KEY_OF_SOURCE ? item->source : item->location, out);
}

struct key_value sort_key_value(const struct sort_key *key, struct key_context *context,
				const struct item *item)
{
	if (key->value)
		return key->value(context, item, key->traits & KEY_OF_SOURCE ? item->source : item->location);
	context->scratch.size = 0;
	sort_key_text(key, context, item, &context->scratch);
	return value_of(text_value(context, buffer_string(&context->scratch)), 0);
}

/*
 * A sample's text is made as it is counted, while its recording's formats are at hand. Counting knows no
 * symbols, so a function's name is left as a NUL and its address, and is filled in when the text is shown.
 */
#include "view/dimensions/trace.h"

#include "base/text.h"
#include "code/symbol_names.h"
#include "perfdata/tracepoints/tracepoint.h"

struct unnamed_function {
	struct code_address ip;
	uint64_t address, with_offset;
};

/* The `arguments` of a profile field. */
enum { OF_FIELD, OF_TRACEPOINT, IS_RAW };

void trace_function_text(struct code_store *code, struct code_address ip, uint64_t address, bool with_offset,
			 struct buffer *out)
{
	struct resolved_address resolved =
		ip.module == MODULE_UNKNOWN ? (struct resolved_address){ 0 } : code_resolve(code, ip);

	if (resolved.image && !resolved.symbol)
		resolved.symbol = binary_object_at(resolved.image->binary, resolved.address);
	if (!resolved.symbol) {
		buffer_address(out, address);
		return;
	}
	buffer_text(out, symbol_shown_name(resolved.image, resolved.symbol));
	if (with_offset) {
		buffer_char(out, '+');
		buffer_address(out, resolved.address - resolved.symbol->start);
	}
}

static void add_unnamed_function(const struct trace_printer *printer, uint64_t address, bool with_offset)
{
	struct unnamed_function function = { locator_code(printer->context, address, MODE_KERNEL), address,
					     with_offset };

	buffer_char(printer->out, '\0');
	buffer_add(printer->out, &function, sizeof function);
}

static void add_with_names(struct key_context *context, struct span kept, struct buffer *out)
{
	for (struct unnamed_function function; kept.size;) {
		size_t length = strnlen((const char *)kept.data, kept.size);

		buffer_add(out, kept.data, length);
		if (length == kept.size)
			break;
		memcpy(&function, kept.data + length + 1, sizeof function);
		trace_function_text(context->code, function.ip, function.address, function.with_offset, out);
		kept = span_from(kept, length + 1 + sizeof function);
	}
}

/* A stretch of elapsed time keeps the event of the sample that began it, but not its data. */
static struct trace_printer printer_of(const struct located_sample *located, struct buffer *out)
{
	const struct event *event = located->sample.event;

	return (struct trace_printer){ event->is_wall ? NULL : event->tracepoint, located->sample.raw, out,
				       add_unnamed_function, .context = located->locator };
}

static void append_trace(const struct profile_field *field, const struct located_sample *located,
			 struct buffer *out)
{
	struct trace_printer printer = printer_of(located, out);

	if (!printer.tracepoint)
		buffer_text(out, "N/A");
	else
		(field->arguments[IS_RAW] ? trace_print_raw : trace_print)(&printer);
}

static void trace_text(KEY_INPUTS, struct buffer *out)
{
	size_t start = out->size;

	add_with_names(context, field_bytes(value), out);
	out->size -= out->size > start && out->data[out->size - 1] == '\n';
}

static const struct profile_field field_trace = { SAMPLE_RAW, .size = sizeof(uint64_t),
						  .append = append_trace };
static const struct profile_field field_raw_trace = { SAMPLE_RAW, .size = sizeof(uint64_t),
						      .append = append_trace, .arguments[IS_RAW] = true };

const struct dimension trace_dimensions[] = {
	{ "trace", "Trace output", NULL, trace_text, .field = &field_trace },
	{ 0 },
};

static const struct tracepoint_field *field_in(const struct tracepoint *tracepoint,
					       const struct profile_field *field)
{
	uint64_t only = field->arguments[OF_TRACEPOINT];

	return tracepoint && (!only || only == tracepoint->name_hash)
		       ? tracepoint_field_hashed(tracepoint, field->arguments[OF_FIELD])
		       : NULL;
}

/* A word that puts numbers in order, and then the text. */
static void append_field(const struct profile_field *field, const struct located_sample *located,
			 struct buffer *out)
{
	struct trace_printer printer = printer_of(located, out);
	const struct tracepoint_field *own = field_in(printer.tracepoint, field);
	uint64_t number = 0;

	if (!own)
		return;
	if (!(own->traits & FIELD_IS_ARRAY) &&
	    tracepoint_number(printer.tracepoint, own, printer.data, &number) &&
	    own->traits & FIELD_IS_SIGNED)
		number = (uint64_t)sign_extend(number, 8 * own->size) ^ BIT(63);
	buffer_add(out, &number, sizeof number);
	trace_print_field(&printer, own, field->arguments[IS_RAW]);
}

static void member_text(KEY_INPUTS, struct buffer *out)
{
	add_with_names(context, span_from(field_bytes(value), sizeof(uint64_t)), out);
}

static struct key_value member_value(KEY_INPUTS)
{
	struct span kept = field_bytes(value);

	context->scratch.size = 0;
	member_text(context, item, location, value, &context->scratch);
	return key_value_of(kept.size ? load_u64(kept.data, false) : 0,
			    key_word_of(context, buffer_string(&context->scratch)));
}

static bool has_field(const struct dimension *key, const struct event *event)
{
	return field_in(event->tracepoint, key->field);
}

struct trace_key_search {
	const struct header *header;
	bool is_raw;
	struct arena *arena;
	VEC(struct dimension) found;
};

/* Of one tracepoint, or with NULL of all that have a field of this name. */
static void add_key(struct trace_key_search *search, const struct tracepoint *only,
		    const struct tracepoint_field *own)
{
	struct profile_field *field = arena_new(search->arena, struct profile_field);

	*field = (struct profile_field){ SAMPLE_RAW, .size = sizeof(uint64_t), .append = append_field,
					 .arguments = { own->name_hash, only ? only->name_hash : 0,
							search->is_raw } };
	vec_push(&search->found,
		 (struct dimension){ arena_printf(search->arena, "%s%s%s%s", only ? only->name : "",
						  only ? "." : "", own->name, search->is_raw ? "/raw" : ""),
				     arena_strdup(search->arena, own->name), member_value, member_text,
				     KEY_ALIGNS_RIGHT | (own->traits & FIELD_IS_ARRAY ? 0 : KEY_IS_NUMBER),
				     .field = field, .applies = has_field });
}

static void add_all_fields(struct trace_key_search *search, const struct tracepoint *tracepoint)
{
	for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++)
		if (!(tracepoint->fields[i].traits & FIELD_IS_COMMON))
			add_key(search, tracepoint, &tracepoint->fields[i]);
}

/* By its number, its whole name, or a part that no other name has. */
static struct error *find_tracepoint(const struct header *header, const char *name,
				     const struct tracepoint **found)
{
	const struct event *meant = NULL, *other = NULL;
	uint64_t number;

	if (*name == '%' && text_to_u64(name + 1, 10, &number) && number - 1 < header->events.count)
		meant = header->events.items[number - 1];
	for (size_t i = 0; *name != '%' && i < header->events.count; i++) {
		const struct event *event = header->events.items[i];

		if (text_equal(event->name, name) ||
		    (event->tracepoint && text_equal(event->tracepoint->name, name))) {
			meant = event;
			other = NULL;
			break;
		}
		if (strstr(event->name, name))
			*(meant ? &other : &meant) = event;
	}
	if (!meant)
		return error_usage("no event is called \"%s\". `hotlens evlist` lists them, from %%1 on",
				   name);
	if (other)
		return error_usage("\"%s\" fits both %s and %s. Give more of the name", name, meant->name,
				   other->name);
	*found = meant->tracepoint;
	return *found ? NULL
		      : error_usage(
				"%s is no tracepoint, or the recording lacks its format. Name another event",
				meant->name);
}

static struct error *add_fields_of_event(struct trace_key_search *search, const char *event, const char *name)
{
	const struct tracepoint *tracepoint = NULL;
	struct error *error = find_tracepoint(search->header, event, &tracepoint);
	const struct tracepoint_field *field = tracepoint_field(tracepoint, name);
	struct buffer all = { 0 };

	if (!tracepoint)
		return error;
	if (field) {
		add_key(search, tracepoint, field);
	} else if (text_equal(name, "*")) {
		add_all_fields(search, tracepoint);
	} else {
		array_for_each (own, tracepoint->fields, tracepoint->field_count)
			buffer_printf(&all, " %s", own->name);
		error = error_usage("%s has no field \"%s\". It has:%s", tracepoint->name, name,
				    buffer_string(&all));
		buffer_deinit(&all);
	}
	return error;
}

/* A field's name goes before the start of a key's name, and before the keys that perf does not have. */
static bool is_usual_key(const char *name, const struct header *header)
{
	const struct dimension *key = sort_key_named(name);

	if (key && key->traits & KEY_NEEDS_WALL)
		return header->wall;
	return key && (text_equal(key->name, name) || text_equal(name, "sym")) &&
	       !text_has_word("tid data inline ownline", name);
}

static void add_field_of_any(struct trace_key_search *search, const char *name)
{
	vec_for_each (event, &search->header->events) {
		const struct tracepoint_field *field = tracepoint_field((*event)->tracepoint, name);

		if (field) {
			add_key(search, NULL, field);
			return;
		}
	}
}

struct error *trace_keys_named(struct trace_keys *keys, const char *name, const struct header *header,
			       bool is_raw, struct arena *arena)
{
	bool has_suffix = text_ends_with(name, "/raw");
	struct trace_key_search search = { header, is_raw || has_suffix, .arena = arena };
	char *bare = arena_strndup(arena, name, strlen(name) - (has_suffix ? strlen("/raw") : 0));
	char *dot = strrchr(bare, '.');
	bool means_all = strcasecmp(bare, "trace_fields") == 0;
	struct error *error = NULL;

	if (dot) {
		*dot = '\0';
		error = add_fields_of_event(&search, bare, dot + 1);
	} else if (means_all) {
		vec_for_each (event, &header->events)
			add_all_fields(&search, (*event)->tracepoint);
	} else if (search.is_raw && sort_key_named(bare) == trace_dimensions) {
		vec_push(&search.found, trace_dimensions[0]);
		vec_last(&search.found)->name = "trace/raw";
		vec_last(&search.found)->field = &field_raw_trace;
	} else if (!is_usual_key(name, header)) {
		add_field_of_any(&search, bare);
	}
	*keys = (struct trace_keys){ dot || means_all || search.found.count, .count = search.found.count };
	keys->items = vec_move_to_arena(&search.found, arena);
	return error;
}

const char *trace_usual_keys(const struct header *header, bool is_raw)
{
	vec_for_each (event, &header->events)
		if (!(*event)->tracepoint)
			return NULL;
	return is_raw ? "trace_fields" : "trace";
}

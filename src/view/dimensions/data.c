/* The memory that a sample touched: its type and its address. */
#include <inttypes.h>

#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "profile/fields.h"
#include "view/dimensions/code.h"
#include "view/dimensions/words.h"

/* A caller's frame touches nothing of its own. */
static const struct data_access *access_of(const struct item *item)
{
	static const struct data_access none = { .class = CLASS_NO_ACCESS };

	return item->detail ? &item->detail->access : &none;
}

static struct key_value type_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);

	return key_value_of(access->class == CLASS_TYPED ? (uintptr_t)access->type : access->class, 0);
}

static void type_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, (context->full_names ? data_access_full_type_name
					      : data_access_type_name)(access_of(item)));
}

static struct key_value member_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);

	if (access->class != CLASS_TYPED)
		return type_value(context, item, location, value);
	return (struct key_value){ { (uintptr_t)access->type, access->offset,
				     access->path ? key_word_of(context, access->path) : 0 } };
}

static void member_text(KEY_INPUTS, struct buffer *out)
{
	type_text(context, item, location, value, out);
	data_access_format_member(out, access_of(item));
}

static struct key_value data_value(KEY_INPUTS)
{
	const struct data_name *name = item_data_name(item);

	return name ? key_value_of((uintptr_t)name, 0) : member_value(context, item, location, value);
}

static void data_text(KEY_INPUTS, struct buffer *out)
{
	const struct data_name *name = item_data_name(item);

	if (name)
		buffer_text(out, context->full_names ? name->full : name->text);
	else
		(access_of(item)->path ? member_text : type_text)(context, item, location, value, out);
}

static struct key_value cache_line_value(KEY_INPUTS)
{
	const struct data_access *access = access_of(item);
	uint64_t offset = access->class == CLASS_TYPED ? access->offset : 0;

	return key_value_of(type_value(context, item, location, value).words[0],
			    offset / feature_cache_line(context->profile->recording.header));
}

static void cache_line_text(KEY_INPUTS, struct buffer *out)
{
	type_text(context, item, location, value, out);
	buffer_printf(out, ": cache-line %" PRIu64,
		      cache_line_value(context, item, location, value).words[1]);
}

struct data_address {
	uint64_t address; /* at run time */
	struct code_address in_module;
	struct data_distance distance;
};

static void compute_address(const struct located_sample *located, void *value)
{
	const struct sample *sample = &located->sample;
	struct data_address data = { sample->address, locator_data(located->locator, sample->address),
				     data_distance_of(sample) };

	if (sample->event->sample_type & SAMPLE_ADDR)
		memcpy(value, &data, sizeof data);
}

static const struct profile_field field_address = { SAMPLE_ADDR, .size = sizeof(struct data_address),
						    .is_of_access = true, .compute = compute_address };

/* A binary's zeroed data is mapped as anonymous memory, so it is found by its distance from the code. */
static struct resolved_address resolve_data(KEY_INPUTS)
{
	struct data_address data;

	memcpy(&data, value, sizeof data);
	struct resolved_address resolved = { location->resolved.image, NULL,
					     location->resolved.address + data.distance.from_code };
	if (!data.distance.is_near_code || !binary_section_at(resolved.image->binary, resolved.address))
		resolved = code_resolve(context->code, data.in_module);
	resolved.symbol = binary_object_at(resolved.image->binary, resolved.address);
	return resolved;
}

static void data_symbol_text(KEY_INPUTS, struct buffer *out)
{
	struct resolved_address resolved = resolve_data(context, item, location, value);

	key_add_level(location->ip.mode, out);
	if (resolved.symbol)
		buffer_printf(out, "%s+0x%" PRIx64, symbol_shown_name(resolved.image, resolved.symbol),
			      resolved.address - resolved.symbol->start);
	else
		key_add_address(*value, out);
}

static void data_binary_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, resolve_data(context, item, location, value).image->name);
}

/* The start of the cache line, and the process unless the address is the kernel's. */
struct data_line {
	struct data_address start;
	uint64_t pid;
};

static void compute_line(const struct located_sample *located, void *value)
{
	struct located_sample moved = *located;
	struct data_line line = { 0 };

	moved.sample.address &= -(uint64_t)feature_cache_line(located->locator->machine->header);
	compute_address(&moved, &line.start);
	line.pid = line.start.address >> 63 ? 0 : located->sample.pid;
	memcpy(value, &line, sizeof line);
}

static const struct profile_field field_line = { SAMPLE_ADDR, .size = sizeof(struct data_line),
						 .is_of_access = true, .compute = compute_line };

static struct key_value data_line_value(KEY_INPUTS)
{
	struct data_line line;

	memcpy(&line, value, sizeof line);
	return key_value_of(line.start.address, line.pid);
}

/* perf marks a line in no mapping with an X. */
static void data_line_text(KEY_INPUTS, struct buffer *out)
{
	size_t start = out->size;

	data_symbol_text(context, item, location, value, out);
	if (resolve_data(context, item, location, value).image->index == MODULE_UNKNOWN)
		out->data[start + 1] = 'X';
}

static const struct profile_field field_physical = { FIELD_OF(sample.physical_address, SAMPLE_PHYS_ADDR),
						     .is_of_access = true };

static void physical_text(KEY_INPUTS, struct buffer *out)
{
	key_add_level(location->ip.mode, out);
	key_add_address(*value, out);
}

static void print_physical(const struct located_sample *located, struct buffer *out)
{
	buffer_hex(out, located->sample.physical_address, SCRIPT_NUMBER_WIDTH);
}

static const struct profile_field field_data_page = { FIELD_OF(sample.data_page_size, SAMPLE_DATA_PAGE_SIZE),
						      .is_of_access = true };
static const struct profile_field field_code_page = { FIELD_OF(sample.code_page_size, SAMPLE_CODE_PAGE_SIZE),
						      .is_of_access = true };

static void page_size_text(KEY_INPUTS, struct buffer *out)
{
	word_page_size(out, *value);
}

static void print_data_page(const struct located_sample *located, struct buffer *out)
{
	buffer_char(out, ' ');
	word_page_size(out, located->sample.data_page_size);
}

static void print_code_page(const struct located_sample *located, struct buffer *out)
{
	buffer_char(out, ' ');
	word_page_size(out, located->sample.code_page_size);
}

const struct dimension data_dimensions[] = {
	{ "type", "Data Type", type_value, type_text, .traits = KEY_NEEDS_TYPES },
	{ "typeoff", "Data Type Offset", member_value, member_text, KEY_NEEDS_TYPES, .subject = OF_MEMBER },
	{ "typecln", "Data Type Cacheline", cache_line_value, cache_line_text, .traits = KEY_NEEDS_TYPES },
	{ "data", "Data", data_value, data_text, KEY_NEEDS_TYPES | KEY_NAMES_DATA, .subject = OF_MEMBER },
	{ "symbol_daddr", "Data Symbol", NULL, data_symbol_text, KEY_SHOWS_SYMBOL, .field = &field_address },
	{ "dso_daddr", "Data Object", NULL, data_binary_text, .field = &field_address },
	{ "dcacheline", "Data Cacheline", data_line_value, data_line_text, KEY_SHOWS_SYMBOL,
	  .field = &field_line },
	{ "phys_daddr", "Data Physical Address", field_value, physical_text, KEY_IS_NUMBER | KEY_SHOWS_SYMBOL,
	  .field = &field_physical,
	  .script = { "phys_addr", print_physical, AT_LINE_END, SAMPLE_PHYS_ADDR, "PHYS_ADDR",
		      "--phys-data" } },
	{ "data_page_size", "Data Page Size", field_value, page_size_text, KEY_IS_NUMBER,
	  .field = &field_data_page,
	  .script = { "data_page_size", print_data_page, AT_LINE_END, SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE",
		      "--data-page-size" } },
	{ "code_page_size", "Code Page Size", field_value, page_size_text, KEY_IS_NUMBER,
	  .field = &field_code_page,
	  .script = { "code_page_size", print_code_page, AT_LINE_END, SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE",
		      "--code-page-size" } },
	{ 0 },
};

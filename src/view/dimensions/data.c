/* The memory that a sample touched: its type, its address, and what the access cost. */
#include <inttypes.h>

#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "perfdata/records/data_source.h"
#include "profile/fields.h"
#include "view/dimensions/code.h"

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

/* Defines the text of a key that is one part of the data source. */
#define SOURCE_TEXT(part) \
	static void part##_text(KEY_INPUTS, struct buffer *out) \
	{ \
		if (*value) \
			data_source_##part(out, *value); \
		else \
			buffer_text(out, "N/A"); \
	}
SOURCE_TEXT(level)
SOURCE_TEXT(snoop)
SOURCE_TEXT(tlb)
SOURCE_TEXT(lock)
SOURCE_TEXT(blocked)

static const struct profile_field field_weight = {
	FIELD_OF(sample.weight, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), .is_of_access = true
};

enum { SCRIPT_NUMBER_WIDTH = 16 };

static void print_weight(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.weight, SCRIPT_NUMBER_WIDTH);
}

static void print_latency(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.instruction_latency, SCRIPT_NUMBER_WIDTH);
}

static void print_retire_latency(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.retire_latency, SCRIPT_NUMBER_WIDTH);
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

const struct dimension data_dimensions[] = {
	{ "type", "Data Type", type_value, type_text, .traits = KEY_NEEDS_TYPES },
	{ "typeoff", "Data Type Offset", member_value, member_text, KEY_NEEDS_TYPES, .subject = OF_MEMBER },
	{ "typecln", "Data Type Cacheline", cache_line_value, cache_line_text, .traits = KEY_NEEDS_TYPES },
	{ "data", "Data", data_value, data_text, KEY_NEEDS_TYPES | KEY_NAMES_DATA, .subject = OF_MEMBER },
	{ "local_weight", "Local Weight", field_value, field_text, KEY_IS_NUMBER, .field = &field_weight },
	{ "weight", "Weight", field_value, field_text, KEY_IS_NUMBER | KEY_SHOWS_SUM, .field = &field_weight,
	  .script = { "weight", SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "-W", print_weight, false } },
	{ "local_ins_lat", "Local INSTR Latency", field_value, field_text, KEY_IS_NUMBER,
	  .field = &field_weight2,
	  .script = { "ins_lat", SAMPLE_WEIGHT_STRUCT, "-W", print_latency, false } },
	{ .script = { "retire_lat", SAMPLE_WEIGHT_STRUCT, "-W", print_retire_latency, false } },
	{ "mem", "Memory access", NULL, level_text, .field = &field_data_source },
	{ "snoop", "Snoop", NULL, snoop_text, .field = &field_data_source },
	{ "tlb", "TLB access", NULL, tlb_text, .field = &field_data_source },
	{ "locked", "Locked", NULL, lock_text, .field = &field_data_source },
	{ "blocked", "Blocked", NULL, blocked_text, .field = &field_data_source },
	{ "symbol_daddr", "Data Symbol", NULL, data_symbol_text, KEY_SHOWS_SYMBOL, .field = &field_address },
	{ "dso_daddr", "Data Object", NULL, data_binary_text, .field = &field_address },
	{ 0 },
};

#include "view/dimensions/dimension.h"

const struct dimension *dimension_after(const struct dimension *dimension)
{
	static const struct dimension *const tables[] = { code_dimensions,   branch_dimensions,
							  data_dimensions,   access_dimensions,
							  task_dimensions,   trace_dimensions,
							  waiting_dimensions };
	const struct dimension *last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct dimension *row = tables[i]; row->name || row->script.name; last = row++)
			if (last == dimension)
				return row;
	return NULL;
}

/* Where a start fits several names, the first is meant. */
const struct dimension *sort_key_named(const char *name)
{
	enum { SHORTEST_START = 3 };
	const struct dimension *found = NULL;

	for_each_dimension (key) {
		if (!key->name)
			continue;
		if (strcasecmp(key->name, name) == 0)
			return key;
		if (!found && strlen(name) >= SHORTEST_START &&
		    strncasecmp(key->name, name, strlen(name)) == 0)
			found = key;
	}
	return found;
}

unsigned sort_keys_traits(const char *list)
{
	char *copy = xstrdup(list), *rest;
	unsigned traits = 0;

	for (char *name = strtok_r(copy, "+, ", &rest); name; name = strtok_r(NULL, "+, ", &rest))
		traits |= sort_key_named(name) ? sort_key_named(name)->traits : 0;
	free(copy);
	return traits;
}

void sort_keys_list(struct buffer *out)
{
	for_each_dimension (key)
		if (key->name)
			buffer_printf(out, "%s%s", out->size ? " " : "", key->name);
}

void key_context_init(struct key_context *context, struct code_store *code, const struct profile *profile,
		      bool full_paths)
{
	*context = (struct key_context){ code, profile, .full_paths = full_paths };
	labels_init(&context->labels);
	written_functions_init(&context->written);
}

void key_context_deinit(struct key_context *context)
{
	labels_deinit(&context->labels);
	written_functions_deinit(&context->written);
	key_context_deinit_for_thread(context);
}

struct key_context key_context_for_thread(const struct key_context *context)
{
	return (struct key_context){ context->code,
				     context->profile,
				     context->labels,
				     .full_paths = context->full_paths,
				     .full_names = context->full_names,
				     .shows_nanoseconds = context->shows_nanoseconds,
				     .written = context->written };
}

void key_context_deinit_for_thread(struct key_context *context)
{
	names_deinit(&context->names);
	buffer_deinit(&context->scratch);
}

static void add_labels(struct key_context *context, const struct code_location *location, unsigned traits)
{
	if (traits & KEY_SHOWS_SYMBOL && location->resolved.symbol)
		labels_add_symbol(&context->labels, location->resolved.image, location->resolved.symbol);
	if (traits & KEY_IS_WRITTEN_FUNCTION)
		written_functions_add(&context->written, location);
	if (traits & (KEY_SHOWS_BINARY | KEY_IS_OWN_LINE) &&
	    location->resolved.image->request.kind == BINARY_FILE)
		labels_add_path(&context->labels, location->resolved.image->request.path);
	for (uint32_t i = 0; traits & KEY_SHOWS_FILE && i < location->frame_count; i++)
		if (location->frames[i].line.file)
			labels_add_path(&context->labels, location->frames[i].line.file->path);
}

void key_context_resolve(struct key_context *context, struct code_locations *locations, unsigned needs,
			 unsigned traits)
{
	locations_resolve(locations, context->code, needs);
	table_for_each (const struct code_location, location, &locations->table)
		add_labels(context, location, traits);
	labels_settle(&context->labels);
	written_functions_settle(&context->written, context->full_names);
}

static const uint64_t *value_in(const struct dimension *key, const struct key_context *context,
				const struct item *item)
{
	const struct profile_field *field = key->field;

	return field ? spec_value(&context->profile->spec,
				  item->is_hit || !field->is_of_access ? item->context->values : NULL, field)
		     : NULL;
}

void sort_key_text(const struct dimension *key, struct key_context *context, const struct item *item,
		   struct buffer *out)
{
	key->text(context, item, sort_key_location(key, item), value_in(key, context, item), out);
}

struct key_value sort_key_value(const struct dimension *key, struct key_context *context,
				const struct item *item)
{
	if (key->value)
		return key->value(context, item, sort_key_location(key, item), value_in(key, context, item));
	context->scratch.size = 0;
	sort_key_text(key, context, item, &context->scratch);
	return key_value_of(key_word_of(context, buffer_string(&context->scratch)), 0);
}

const char *item_full_name(const struct key_context *context, const struct item *item, unsigned traits)
{
	if (traits & KEY_NAMES_DATA && item_data_name(item))
		return item_data_name(item)->full;
	const struct hit_detail *detail = traits & KEY_NEEDS_TYPES ? item->detail : NULL;
	const struct written_function *function =
		traits & KEY_IS_WRITTEN_FUNCTION ? written_function_at(&context->written, item->location)
						 : NULL;

	if (detail && detail->access.class == CLASS_TYPED)
		return detail->access.type->full_name;
	return function ? function->name : NULL;
}

struct key_value field_value(KEY_INPUTS)
{
	return key_value_of(*value, 0);
}

void field_text(KEY_INPUTS, struct buffer *out)
{
	buffer_decimal(out, *value, 0);
}

#include "view/diff/row_identity.h"

/* By enum key_subject. */
static const struct code_key {
	enum match_depth depth;
	void (*add)(struct identity *identity, const struct code_location *location);
} code_keys[OF_MEMBER + 1] = {
	[OF_BINARY] = { MATCH_FUNCTIONS, identity_add_binary },
	[OF_FUNCTION] = { MATCH_FUNCTIONS, identity_add_function },
	[OF_INSTRUCTION] = { MATCH_INSTRUCTIONS, identity_add_address },
	[OF_FILE] = { MATCH_LINES, identity_add_file },
	[OF_LINE] = { MATCH_LINES, identity_add_line },
	[OF_WRITTEN_FUNCTION] = { MATCH_LINES, identity_add_function }, /* without debug data */
	[OF_OWN_LINE] = { MATCH_LINES, identity_add_line },
};

enum match_depth plan_match_depth(const struct report_plan *plan)
{
	enum match_depth depth = MATCH_FUNCTIONS;

	vec_for_each (key, &plan->keys)
		depth = MAX(depth, code_keys[(*key)->subject].depth);
	return depth == MATCH_LINES && plan->traits & KEY_AS_WRITTEN ? MATCH_INLINED_CALLS : depth;
}

/* A member goes by its name, wherever it has moved. */
static bool add_member(struct identity *identity, const struct dimension *key,
		       const struct hit_detail *detail)
{
	if (key->traits & KEY_NAMES_DATA && detail && detail->data) {
		identity_add_text(identity, detail->data->full);
		return true;
	}
	if (key->subject != OF_MEMBER || !detail || detail->access.class != CLASS_TYPED ||
	    !detail->access.path)
		return false;
	identity_add_text(identity, detail->access.type->name);
	identity_add_text(identity, detail->access.path);
	return true;
}

static void add_written_name(struct identity *identity, const struct written_function *function)
{
	identity_add_text(identity, function->stem);
	identity_add_definition(identity, function->definition, false);
}

void find_crowded_functions(struct identity *identity, const struct report *report, struct names *crowded)
{
	struct names seen = { 0 };

	vec_for_each (function, &report->keys.written.all) {
		if (!(*function)->stem)
			continue;
		add_written_name(identity, *function);
		if (!names_add_new(&seen, buffer_string(&identity->text)))
			names_add_new(crowded, identity->text.data);
		identity->text.size = 0;
	}
	names_deinit(&seen);
}

/* NULL if the key is another, or if the function is only a symbol. */
static const struct written_function *
defined_function(const struct dimension *key, const struct key_context *keys, const struct report_row *row)
{
	const struct written_function *function =
		key->subject == OF_WRITTEN_FUNCTION ? written_function_at(&keys->written, row->item.location)
						    : NULL;

	return function && function->stem ? function : NULL;
}

/* A lambda's name does not say which it is, even where a side has samples in just one. */
static void add_written(struct identity *identity, const struct written_function *function,
			const struct names *crowded)
{
	size_t start = identity->text.size;

	add_written_name(identity, function);
	if (strpbrk(function->stem, "{$") || names_contain(crowded, buffer_string(&identity->text) + start)) {
		identity_add_definition(identity, function->definition, true);
		identity_add_text(identity, function->mark ? function->mark : "");
	}
}

void identity_add_row(struct identity *identity, const struct report_plan *plan, struct key_context *keys,
		      const struct report_row *row, const struct names *crowded)
{
	for (uint32_t i = 0; i < plan->keys.count; i++) {
		const struct dimension *key = plan->keys.items[i];
		const struct written_function *function = defined_function(key, keys, row);

		if (function)
			add_written(identity, function, crowded);
		else if (key->subject == OF_OWN_LINE && !row->item.own_line)
			identity_add_binary(identity, row->item.location);
		else if (code_keys[key->subject].add)
			code_keys[key->subject].add(identity, sort_key_location(key, &row->item));
		else if (key->traits & KEY_IS_NUMBER && !key->applies) /* a tracepoint's go by their text */
			identity_add_number(identity, sort_key_value(key, keys, &row->item).words[0]);
		else if (!add_member(identity, key, row->item.detail))
			identity_add_text(identity, row->cells[i]);
	}
}

bool row_key_is_lumped(const struct identity *identity, const struct dimension *key,
		       const struct key_context *keys, const struct report_row *row)
{
	const struct code_location *location = sort_key_location(key, &row->item);

	return (key->subject == OF_FUNCTION || key->subject == OF_INSTRUCTION ||
		(key->subject == OF_LINE && !location->line.file) ||
		(key->subject == OF_WRITTEN_FUNCTION && !defined_function(key, keys, row))) &&
	       identity_is_lumped(identity, location);
}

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
};

enum match_depth plan_match_depth(const struct report_plan *plan)
{
	enum match_depth depth = MATCH_FUNCTIONS;

	vec_for_each (key, &plan->keys)
		depth = MAX(depth, code_keys[(*key)->subject].depth);
	return depth;
}

/* A member goes by its name, wherever it has moved. */
static bool add_member(struct identity *identity, const struct dimension *key,
		       const struct hit_detail *detail)
{
	if (key->subject != OF_MEMBER || !detail || detail->access.class != CLASS_TYPED ||
	    !detail->access.path)
		return false;
	identity_add_text(identity, detail->access.type->name);
	identity_add_text(identity, detail->access.path);
	return true;
}

void identity_add_row(struct identity *identity, const struct report_plan *plan, struct key_context *keys,
		      const struct report_row *row)
{
	for (uint32_t i = 0; i < plan->keys.count; i++) {
		const struct dimension *key = plan->keys.items[i];

		if (code_keys[key->subject].add)
			code_keys[key->subject].add(identity, sort_key_location(key, &row->item));
		else if (key->traits & KEY_IS_NUMBER)
			identity_add_number(identity, sort_key_value(key, keys, &row->item).words[0]);
		else if (!add_member(identity, key, row->item.detail))
			identity_add_text(identity, row->cells[i]);
	}
}

bool row_key_is_lumped(const struct identity *identity, const struct dimension *key,
		       const struct report_row *row)
{
	const struct code_location *location = sort_key_location(key, &row->item);

	return (key->subject == OF_FUNCTION || key->subject == OF_INSTRUCTION ||
		(key->subject == OF_LINE && !location->line.file)) &&
	       identity_is_lumped(identity, location);
}

#include "view/diff/row_identity.h"

#include "base/text.h"

static const struct code_key {
	const char *name; /* without "_from" or "_to" */
	enum match_depth depth;
	void (*add)(struct identity *identity, const struct code_location *location);
} code_keys[] = {
	{ "dso", MATCH_FUNCTIONS, identity_add_binary },
	{ "symbol", MATCH_FUNCTIONS, identity_add_function },
	{ "symoff", MATCH_INSTRUCTIONS, identity_add_address },
	{ "addr", MATCH_INSTRUCTIONS, identity_add_address },
	{ "srcfile", MATCH_LINES, identity_add_file },
	{ "srcline", MATCH_LINES, identity_add_line },
};

static const struct code_key *code_key_of(const struct sort_key *key)
{
	size_t length = key->traits & KEY_NEEDS_BRANCHES ? strcspn(key->name, "_") : strlen(key->name);

	for (const struct code_key *own = code_keys; own < code_keys + ARRAY_SIZE(code_keys); own++)
		if (strlen(own->name) == length && text_starts_with(key->name, own->name))
			return own;
	return NULL;
}

static const struct code_location *location_of(const struct sort_key *key, const struct report_row *row)
{
	return key->traits & KEY_OF_SOURCE ? row->item.source : row->item.location;
}

enum match_depth plan_match_depth(const struct report_plan *plan)
{
	enum match_depth depth = MATCH_FUNCTIONS;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		const struct code_key *key = code_key_of(plan->keys[i]);

		if (key && key->depth > depth)
			depth = key->depth;
	}
	return depth;
}

/* A member goes by its name, wherever it has moved. */
static bool add_member(struct identity *identity, const struct sort_key *key, const struct hit_detail *detail)
{
	if (!text_equal(key->name, "typeoff") || !detail || detail->access.class != CLASS_TYPED ||
	    !detail->access.path)
		return false;
	identity_add_text(identity, detail->access.type->name);
	identity_add_text(identity, detail->access.path);
	return true;
}

void identity_add_row(struct identity *identity, struct report *report, const struct report_row *row)
{
	for (uint32_t i = 0; i < report->plan->key_count; i++) {
		const struct sort_key *key = report->plan->keys[i];
		const struct code_key *code_key = code_key_of(key);

		if (code_key)
			code_key->add(identity, location_of(key, row));
		else if (key->traits & KEY_IS_NUMBER)
			identity_add_number(identity,
					    sort_key_value(key, &report->keys, &row->item).words[0]);
		else if (!add_member(identity, key, row->item.detail))
			identity_add_text(identity, row->cells[i]);
	}
}

bool row_key_is_lumped(const struct identity *identity, const struct sort_key *key,
		       const struct report_row *row)
{
	const struct code_key *code_key = code_key_of(key);
	const struct code_location *location = location_of(key, row);

	if (!code_key || code_key->add == identity_add_binary || code_key->add == identity_add_file ||
	    (code_key->add == identity_add_line && location->line.file))
		return false;
	return identity_is_lumped(identity, location);
}

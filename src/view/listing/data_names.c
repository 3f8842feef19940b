/* Names the memory that each instruction of a listing touches, as the key `data` does without stacks. */
#include "analysis/data/callers.h"
#include "base/text.h"
#include "view/listing/steps.h"

/* Whether the name says more than the type and the member, or the operand's symbol, that stand beside it. */
static bool says_more(const struct listing_line *line, const struct data_path *path)
{
	const struct data_access *access = line->access;

	if (path->part && !text_equal(path->part, "vtable pointer"))
		return true;
	if (path->kind == ROOT_GLOBAL)
		return !line->reference.name;
	if (access->class != CLASS_TYPED || !access->path)
		return true;
	return path->kind != ROOT_LIBRARY_TYPE &&
	       (!text_equal(path->root, type_name_without_keyword(access->type->full_name)) ||
		(path->members && strchr(path->members, '[') && !strchr(access->path, '[')));
}

void listing_add_data_names(struct listing *listing, struct typing *typing, unsigned worker,
			    struct arena *arena)
{
	struct data_follower **follower = &listing->lister->followers[worker];
	struct traced_function *traced = NULL;

	if (!*follower) {
		*follower = xmalloc(sizeof **follower);
		data_follower_init(*follower, listing->lister->code, worker);
	}
	for (uint32_t i = 0; i < listing->function.insn_count; i++) {
		struct listing_line *line = &listing->lines[i];

		if (!line->access || !access_may_have_origin(line->access))
			continue;
		traced = traced ? traced : origins_prepare(typing);
		struct data_path path = data_follow_access(*follower, &listing->function, traced, i);

		line->data = path_text(&path, DETAIL_FULL, arena);
		if (line->data && says_more(line, &path))
			line->data_note = path_text(&path, DETAIL_BRIEF, arena);
	}
}

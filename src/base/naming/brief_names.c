#include "base/naming/brief_names.h"

#include <ctype.h>

#include "base/naming/short_names.h"
#include "base/naming/syntax.h"
#include "base/text.h"

/* The part that starts at `name[*at]`, without its arguments. Moves on to the next part, or to the end. */
static struct span next_part(const char *name, size_t *at)
{
	size_t start = *at, length = 0, depth = 0;

	while (name[*at] && (depth || !text_starts_with(name + *at, "::"))) {
		struct name_token token = name_token_at(name, *at);

		if (token.kind == NAME_OPENING && !depth++ && !length)
			length = *at - start;
		depth -= token.kind == NAME_CLOSING && depth;
		*at += token.length;
	}
	struct span part = { (const uint8_t *)name + start, length ? length : *at - start };

	*at += name[*at] ? strlen("::") : 0;
	return part;
}

struct span name_last_part(const char *name)
{
	struct span part = { (const uint8_t *)name, 0 };

	for (size_t at = 0; name[at];)
		part = next_part(name, &at);
	return part;
}

static void add_parts(struct buffer *out, const char *name, enum name_detail detail)
{
	size_t start = out->size;
	bool keeps_scopes = detail == DETAIL_NAMESPACES;

	for (size_t at = 0; name[at];) {
		bool is_impl = text_starts_with(name + at, "{impl#");
		struct span part = next_part(name, &at);

		if (is_impl || !part.size)
			continue;
		if (detail == DETAIL_ARGUMENTS)
			part.size = name + at - (const char *)part.data - (name[at] ? strlen("::") : 0);
		/* A closure has only the name of the function around it. */
		if (!keeps_scopes && *part.data != '{')
			out->size = start;
		buffer_text(out, out->size > start ? "::" : "");
		buffer_add(out, part.data, part.size);
		keeps_scopes |= isupper(*part.data);
	}
}

void name_add_in_detail(struct buffer *out, const char *name, enum name_detail detail)
{
	struct buffer shortened = { 0 };

	if (detail == DETAIL_FULL) {
		buffer_text(out, name);
	} else if (detail == DETAIL_BOTH) {
		name_shorten(out, name);
	} else if (detail == DETAIL_ARGUMENTS) {
		name_shorten(&shortened, name);
		add_parts(out, buffer_string(&shortened), detail);
	} else {
		add_parts(out, name, detail);
	}
	buffer_deinit(&shortened);
}

#include "base/naming/forms.h"

#include "base/naming/syntax.h"
#include "base/text.h"

struct form_visit {
	enum name_style style;
	name_form_visitor *form;
	void *context;
};

void name_visit_tails(const char *name, enum name_style style, name_form_visitor *visit, void *context)
{
	const char *separators = style == NAME_STYLE_COLONS ? ":" : ":./", *end = name + strlen(name);

	for (const char *tail = name; tail < end; tail += strcspn(tail, separators) + 1)
		if (*tail != ':')
			visit(context, tail, (size_t)(end - tail));
}

/* Where the bracket at `name[at]` is closed, plus one; the end of the name if it never is. */
static size_t group_end(const char *name, size_t at)
{
	char opening = name[at];
	size_t depth = 0;

	do {
		struct name_token token = name_token_at(name, at);

		depth += token.kind == NAME_OPENING && name[at] == opening;
		depth -= token.kind == NAME_CLOSING && brackets_match(opening, name[at]);
		at += token.length;
	} while (depth && name[at]);
	return at;
}

/* The length of the token at `name[at]`, or of the whole group if it opens one. */
static size_t piece_length(const char *name, size_t at)
{
	struct name_token token = name_token_at(name, at);

	return token.kind == NAME_OPENING ? group_end(name, at) - at : token.length;
}

static bool is_rust_impl(const char *name, size_t at)
{
	return name[at] == '<' && (!at || (name[at - 1] == ':' && text_starts_with(name + at, "<impl ")));
}

/* Takes away what leads to arguments: Rust's `f::<T>`, D's `f!(T)`, and the space in `operator< <T>`. */
static void drop_lead(struct buffer *out, char opening)
{
	const char *text = buffer_string(out);

	if (out->size >= 2 && text_equal(text + out->size - 2, "::"))
		out->size -= 2;
	else if (out->size && text[out->size - 1] == (opening == '(' ? '!' : ' '))
		out->size--;
}

/* The length of the "@module.part" after a class that a C++ module owns; 0 if there is none. */
static size_t module_length(const char *text)
{
	size_t length = *text == '@' ? strcspn(text + 1, ":<(@") + 1 : 0;

	return length && (text[length] == ':' || text[length] == '<') ? length : 0;
}

static const char *strip_arguments(const char *name, bool keeps_impls, struct buffer *out)
{
	out->size = 0;
	for (size_t at = 0, length; name[at]; at += length) {
		if ((length = module_length(name + at)))
			continue;
		struct name_token token = name_token_at(name, at);
		bool opens = token.kind == NAME_OPENING &&
			     (name[at] == '<' || (at && name[at] == '[') || (at && name[at - 1] == '!'));

		length = opens ? group_end(name, at) - at : token.length;
		if (!opens || (keeps_impls && is_rust_impl(name, at)))
			buffer_add(out, name + at, length);
		else
			drop_lead(out, name[at]);
	}
	return buffer_string(out);
}

const char *name_without_arguments(const char *name, struct buffer *out)
{
	return strip_arguments(name, true, out);
}

/* The length of the name without a version, and without a suffix that a compiler gave it. */
static size_t stem_length(const char *name, enum name_style style)
{
	size_t at = 0;

	if (style != NAME_STYLE_COLONS)
		return strlen(name) -
		       (text_ends_with(name, ".abi0") || text_ends_with(name, ".cold") ? 5 : 0);
	for (size_t module; name[at]; at += module ? module : piece_length(name, at))
		if (!(module = module_length(name + at)) && at &&
		    (name[at] == '.' || text_starts_with(name + at, " [clone ") ||
		     (name[at] == '@' && !text_equal(name + at, "@plt"))))
			break;
	return at;
}

/* Removes each `part` from the text, and says whether there was any. */
static bool erase(char *text, const char *part)
{
	char *to = strstr(text, part);

	if (!to)
		return false;
	for (const char *from = to; *from;) {
		if (text_starts_with(from, part))
			from += strlen(part);
		else
			*to++ = *from++;
	}
	*to = '\0';
	return true;
}

static void visit_tails(const struct form_visit *visit, const char *name)
{
	name_visit_tails(name, visit->style, visit->form, visit->context);
}

/* `type`, which has `length` bytes, followed by `rest`. */
static void visit_method(const struct form_visit *visit, const char *type, size_t length, const char *rest)
{
	char *method = xasprintf("%.*s%s", (int)length, type, rest);
	struct buffer bare = { 0 };

	visit_tails(visit, method);
	visit_tails(visit, strip_arguments(method, false, &bare));
	buffer_deinit(&bare);
	free(method);
}

/* `<T>::f`, `<T as Trait>::f` and `<impl Trait for T>::f` go by `T::f` and by `Trait::f`. */
static void visit_rust_methods(const struct form_visit *visit, const char *name)
{
	const char *impl = *name == '<' ? name : strstr(name, "::<impl ");

	if (!impl)
		return;
	size_t start = (size_t)(strchr(impl, '<') - name), end = group_end(name, start);
	if (!text_starts_with(name + end, "::"))
		return;
	start += text_starts_with(name + start, "<impl ") ? strlen("<impl ") : 1;
	for (size_t at = start; at < end - 1; at += piece_length(name, at)) {
		if (text_starts_with(name + at, " as ") || text_starts_with(name + at, " for ")) {
			visit_method(visit, name + start, at - start, name + end);
			start = (size_t)(strchr(name + at + 1, ' ') + 1 - name);
			break;
		}
	}
	if (start < end)
		visit_method(visit, name + start, end - 1 - start, name + end);
}

void name_visit_forms(const char *name, enum name_style style, name_form_visitor *visit_form, void *context)
{
	const struct form_visit visit = { style, visit_form, context };

	visit_tails(&visit, name);
	if (!strpbrk(name, ".@<[("))
		return;
	char *stem = xstrndup(name, stem_length(name, style));
	struct buffer bare = { 0 };

	if (name[strlen(stem)])
		visit_tails(&visit, stem);
	if (!text_equal(strip_arguments(stem, false, &bare), stem))
		visit_tails(&visit, bare.data);
	if (style == NAME_STYLE_COLONS)
		visit_rust_methods(&visit, stem);
	if (style == NAME_STYLE_COLONS ? erase(bare.data, "(anonymous namespace)::")
				       : erase(bare.data, "(*") && erase(bare.data, ")"))
		visit_tails(&visit, bare.data);
	buffer_deinit(&bare);
	free(stem);
}

/* Words the way into a type: the program's own members by their names, and a library's by what they mean. */
#include <ctype.h>

#include "base/text.h"
#include "code/types/origins/data_path.h"

struct member_walk {
	struct path_texts *texts; /* its scratch buffer has the steps so far */
	struct data_path steps;
	const struct type *library; /* the library's type that the walk is in, or NULL */
	const struct type *own;
	size_t own_start; /* in the text */
};

static void close_part(struct member_walk *walk)
{
	if (walk->steps.part)
		buffer_printf(&walk->texts->scratch, " (%s)", walk->steps.part);
	walk->steps.part = NULL;
	walk->steps.link = LINK_PLAIN;
}

/* Rust's debug data calls the fields of a tuple `__0`, `__1` and so on. */
static void add_member_name(struct member_walk *walk, const struct type *type, const char *name)
{
	bool is_numbered = type->language == LANGUAGE_RUST && text_starts_with(name, "__") &&
			   isdigit((unsigned char)name[2]);

	/* A closure has a member for each variable that it borrows. */
	if (type->language == LANGUAGE_RUST && text_starts_with(name, "_ref__"))
		name += strlen("_ref__");
	close_part(walk);
	buffer_char(&walk->texts->scratch, *name == '(' ? ' ' : '.');
	buffer_text(&walk->texts->scratch, name + (is_numbered ? 2 : 0));
}

static void enter_type(struct member_walk *walk, const struct type *type)
{
	if (!type->name)
		return;
	walk->library = type_is_of_library(type) ? type : NULL;
	if (walk->library || walk->own)
		return;
	close_part(walk);
	walk->own = type;
	walk->own_start = walk->texts->scratch.size;
}

static void enter_member(struct member_walk *walk, const struct type *type, const struct member *member)
{
	struct member_meaning meaning = { .is_hidden = !member->name };

	if (walk->library)
		meaning = library_member_meaning(walk->library, member);
	if (member->is_artificial && member->name && text_starts_with(member->name, "_vptr"))
		meaning = (struct member_meaning){ true, .part = "vtable pointer" };
	if (meaning.part || meaning.link) {
		walk->steps.part = meaning.part;
		walk->steps.link = meaning.link;
	}
	if (meaning.is_element)
		close_part(walk);
	if (!meaning.is_hidden)
		add_member_name(walk, type, member->name);
	for (const struct type *array = member->type->bare; array->kind == TYPE_ARRAY && !walk->steps.part;
	     array = array->target->bare)
		buffer_text(&walk->texts->scratch, "[]");
}

/* Bit-fields of one byte, or arms with no union's name to stand for them, are listed. */
static void add_alternatives(struct member_walk *walk, const struct type *type, struct probe probe, int bit)
{
	struct buffer *text = &walk->texts->scratch;
	size_t start = text->size;

	buffer_char(text, '.');
	fit_path(text, type, probe, bit);
	if (text->size == start + 1)
		text->size = start;
	else if (text->data[start + 1] == '(')
		text->data[start] = ' ';
}

/* A pointer to bytes at the start of a struct is one to the struct, unless an array starts there. */
static bool has_arrived(const struct type *type, struct probe probe, const struct pointee *sought)
{
	if (!sought || probe.offset)
		return false;
	if (sought->type && type_is_aggregate(sought->type))
		return type_same(type, sought->type);
	if (sought->type && !sought->is_element)
		return false;
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type_is_aggregate(type); depth++) {
		const struct member *first = fit_enter(type, &probe, -1);

		if (!first)
			break;
		type = first->type->bare;
	}
	return type->kind != TYPE_ARRAY;
}

struct member_path path_through(struct path_texts *texts, const struct type *type, struct probe probe,
				int bit, const struct pointee *sought)
{
	struct member_walk walk = { .texts = texts };
	struct member_path result = { 0 };
	bool is_named = false;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type_is_aggregate(type); depth++) {
		enter_type(&walk, type);
		if (has_arrived(type, probe, sought))
			break;
		const struct member *member = fit_enter(type, &probe, bit);
		if (!member) {
			if (!walk.library && !walk.steps.part &&
			    !(is_named && (type->kind == TYPE_UNION || type->has_variants)))
				add_alternatives(&walk, type, probe, bit);
			if (walk.library && probe.size == 1 && library_is_short_string(walk.library)) {
				walk.steps.part = probe.offset ? NULL : "length";
				buffer_text(&texts->scratch, probe.offset ? "[]" : "");
			}
			break;
		}
		enter_member(&walk, type, member);
		is_named = member->name;
		type = type_element(member->type);
	}
	result.steps = walk.steps;
	if (walk.own) {
		result.own = walk.steps;
		result.own.kind = ROOT_TYPE;
		result.own.root = names_intern(&texts->names, type_name_without_keyword(walk.own->name));
		if (walk.own_start < texts->scratch.size)
			result.own.members =
				names_intern(&texts->names, buffer_string(&texts->scratch) + walk.own_start);
	}
	result.steps.members = path_texts_take(texts);
	return result;
}
